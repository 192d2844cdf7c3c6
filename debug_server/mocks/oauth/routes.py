"""Which login a path belongs to, and which step of it."""

import re
from dataclasses import dataclass

from debug_server.journal.logins import Place, Step
from debug_server.mocks.oauth.site import NAMED_DOCUMENT
from debug_server.variants.login import ORIGIN_TENANT

_DOCUMENT = r"/\.well-known/(?P<document>oauth-protected-resource|oauth-authorization-server|openid-configuration)"
_BASE = r"(?P<base>(?:/run/(?P<run>[^/]*))?(?:/variant/(?P<variant>[^/]*)|/(?P<mount>auth)(?=/|$))?)"
_TENANT = r"/oauth(?P<tenant>(?:/[\w-]{1,40}){0,3}?)"
_STEPS: dict[str, Step] = {"authorize": "authorization", "token": "token", "register": "registration"}

_INSERTED = re.compile(rf"{_DOCUMENT}{_BASE}(?:(?P<leaf>/(?:mcp|sse)/?)|{_TENANT}/?|(?P<rest>/.*))?")
_APPENDED = re.compile(rf"{_BASE}(?:{_TENANT}|/mcp|/sse)?{_DOCUMENT}")
_ENDPOINT = re.compile(rf"{_BASE}{_TENANT}/(?P<name>authorize|token|register|jwks|resource-metadata)/?")


@dataclass(frozen=True)
class Route:
    step: Step
    # None at the origin's root, where the path names no endpoint.
    base: str | None = None
    run: str | None = None
    variant: str | None = None
    mount: str | None = None
    leaf: str = "/mcp"
    tenant: str | None = None
    place: Place | None = None


def route_of(path: str, prefix: str) -> Route | None:
    """`prefix` is the path of the public URL, which a well-known URL has after the document's name."""
    if path[1:] in _STEPS:
        return Route(_STEPS[path[1:]], tenant=ORIGIN_TENANT)
    if prefix:
        path = re.sub(rf"^({_DOCUMENT}){re.escape(prefix)}(?=/)", r"\1", path)
    found = _INSERTED.fullmatch(path) or _APPENDED.fullmatch(path) or _ENDPOINT.fullmatch(path)
    if found is None:
        return None
    part = found.groupdict()
    endpoint = (part["base"], part["run"], part["variant"], part["mount"])
    tenant = part["tenant"]
    if found.re is _ENDPOINT:
        if path == part["base"] + NAMED_DOCUMENT:
            return Route("resource-metadata", *endpoint, place="named")
        return Route(_STEPS.get(part["name"], "other"), *endpoint, tenant=tenant)
    is_inserted = found.re is _INSERTED
    is_root = path.removesuffix("/") == f"/.well-known/{part['document']}"
    if part["document"] == "oauth-protected-resource":
        if is_root:
            return Route("resource-metadata", place="root")
        leaf = part.get("leaf")
        return Route("resource-metadata", *endpoint, leaf=leaf or "/mcp", place="path" if leaf else "other")
    place: Place = "openid" if part["document"] == "openid-configuration" else "oauth"
    if is_root:
        return Route("server-metadata", tenant=ORIGIN_TENANT, place=place)
    if tenant is None or not is_inserted:
        place = "appended" if tenant is not None and place == "openid" else "other"
    return Route("server-metadata", *endpoint, tenant=tenant, place=place)
