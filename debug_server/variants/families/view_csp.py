"""Where and how the view's CSP is declared. Each view loads from this server, and shows what came."""

import html
from collections.abc import Collection
from dataclasses import replace
from string import Template
from urllib.parse import urlsplit

from debug_server.addresses import ip_address
from debug_server.probe_paths import PROBE_PATHS
from debug_server.protocol.spec import INTERNAL_ERROR, Json, apps_clause, apps_type_clause
from debug_server.variants.context import Context
from debug_server.variants.families.view_parts import (
    RESOURCE_FORMAT,
    SANDBOX_PROXY,
    extend_view,
    item,
    ui_meta,
    view_file,
)
from debug_server.variants.points import RESOURCES, TOOL, VIEW
from debug_server.variants.registry import UNUSUAL, VALID, VIOLATION, Variant
from debug_server.variants.requirements import Requirement
from debug_server.variants.steps import RpcError

ENFORCEMENT = apps_clause("4-content-security-policy-enforcement")
METADATA_LOCATION = apps_clause("metadata-location", "draft")

RESOURCE_KINDS = ("script", "style", "image", "font", "media")
ALL_KINDS = (*RESOURCE_KINDS, "frame", "fetch")


def _allowing(source: str) -> Json:
    return {"connectDomains": [source], "resourceDomains": [source], "frameDomains": [source]}


def _declare(holder: Json, csp: Json | None) -> None:
    """Replaces whatever `--view-meta` put there, since that could allow a load by itself."""
    holder.pop("_meta", None)
    if csp is not None:
        ui_meta(holder)["csp"] = csp


def _serve(
    read: Json, context: Context, csp: Json | None, loads: Collection[str] = (), may_load: Collection[str] = ()
) -> None:
    """`loads` are the kinds that the policy allows; a host that follows it blocks all but those and `may_load`."""
    expected = dict.fromkeys(ALL_KINDS, "blocked") | dict.fromkeys(may_load, "either") | dict.fromkeys(loads, "loaded")
    rows = "".join(
        f'<tr data-load="{kind}" data-expected="{outcome}" data-outcome="waiting">'
        f'<th>{kind}</th><td>{outcome}</td><td class="muted">no answer yet</td></tr>'
        for kind, outcome in expected.items()
    )
    urls = {kind: html.escape(context.address + path) for kind, path in PROBE_PATHS.items()}
    markup = Template(view_file("loads.html")).substitute(urls, origin=html.escape(context.origin), rows=rows)
    script = f"<script>{view_file('loads.js')}</script>"
    extend_view(read, context, script + markup, csp={"origin": context.origin, "expected": expected})
    _declare(item(read), csp)


def _listed_bare(variant: Variant) -> Variant:
    return variant.also(RESOURCES)(lambda listing, context: _declare(listing["resources"][-1], None))


@_listed_bare
@Variant(
    "view-csp-declared",
    "The view loads assets, a frame and data from this server, and its contents declare all of that.",
    VALID,
    ENFORCEMENT,
    expect="Lets every load through, unless it has a stricter policy of its own.",
    needs_http=True,
    requirement=Requirement.BLOCK_LOADS,
).at(VIEW)
def csp_declared(read: Json, context: Context) -> None:
    _serve(read, context, _allowing(context.origin), loads=ALL_KINDS)


@_listed_bare
@Variant(
    "view-csp-base-uri",
    "The view also sets its base URL to this server, and declares that in baseUriDomains.",
    VALID,
    SANDBOX_PROXY,
    expect="Lets the base URL and every load through, unless it has a stricter policy of its own.",
    needs_http=True,
    requirement=Requirement.BLOCK_LOADS,
).at(VIEW)
def csp_base_uri(read: Json, context: Context) -> None:
    _serve(read, context, _allowing(context.origin) | {"baseUriDomains": [context.origin]}, loads=(*ALL_KINDS, "base"))


@_listed_bare
@Variant(
    "view-csp-subdomain",
    "The view loads assets from this server under a subdomain, which resourceDomains covers only by a *. wildcard.",
    VALID,
    RESOURCE_FORMAT,
    expect="Lets every load through, unless it has a stricter policy of its own.",
    needs_http=True,
    # The read fails where this server has no such name.
    requirement=Requirement.MAY_DECLINE | Requirement.BLOCK_LOADS,
).at(VIEW)
def csp_subdomain(read: Json, context: Context) -> None:
    context = replace(context, address=_under_a_subdomain(context.address))
    scheme, _, authority = context.origin.partition("://")
    wildcard = f"{scheme}://*.{authority.partition('.')[2]}"
    _serve(read, context, _allowing(context.origin) | {"resourceDomains": [wildcard]}, loads=ALL_KINDS)


def _under_a_subdomain(address: str) -> str:
    """An address of this same server, whose first label a wildcard can stand for."""
    url = urlsplit(address)
    name = url.hostname or ""
    if url.scheme == "http" and name in ("localhost", "127.0.0.1", "::1"):
        # Browsers take any name under localhost for loopback, without asking DNS.
        return url._replace(netloc=f"probe.localhost:{url.port or 80}").geturl()
    if ip_address(name) is None and (name.count(".") > 1 or name.endswith(".localhost")):
        return address
    raise RpcError(
        INTERNAL_ERROR,
        f"view-csp-subdomain needs a subdomain that resolves to this server, and {name} does not. "
        "Connect to http://localhost, or give a name such as mcp.example.com with --public-url.",
    )


@_listed_bare
@Variant(
    "view-csp-undeclared",
    "The view loads assets, a frame and data from this server, and declares no CSP.",
    UNUSUAL,
    apps_clause("host-behavior"),
    expect="Mounts the view under the restrictive default, which blocks every load.",
    needs_http=True,
    requirement=Requirement.BLOCK_LOADS,
).at(VIEW)
def csp_undeclared(read: Json, context: Context) -> None:
    _serve(read, context, None)


@_listed_bare
@Variant(
    "view-csp-partial",
    "The view declares this server only in resourceDomains, but also fetches from it and frames it.",
    UNUSUAL,
    ENFORCEMENT,
    expect="Lets the assets load, and blocks the fetch and the frame.",
    needs_http=True,
    requirement=Requirement.BLOCK_LOADS,
).at(VIEW)
def csp_partial(read: Json, context: Context) -> None:
    _serve(read, context, {"resourceDomains": [context.origin]}, loads=RESOURCE_KINDS)


@_listed_bare
@Variant(
    "view-csp-on-tool",
    "The CSP that the view needs is declared on the tool, where the Apps schema forbids it, and not on the resource.",
    VIOLATION,
    apps_type_clause("McpUiToolMeta"),
    expect="Mounts the view, ignores the tool's CSP, and so blocks every load.",
    needs_http=True,
    requirement=Requirement.BLOCK_LOADS,
).at(VIEW)
def csp_on_tool(read: Json, context: Context) -> None:
    _serve(read, context, None)


@csp_on_tool.also(TOOL)
def declare_on_tool(tool: Json, context: Context) -> None:
    ui_meta(tool)["csp"] = _allowing(context.origin)


@Variant(
    "view-csp-on-listing",
    "The CSP that the view needs is declared only on its entry in resources/list.",
    UNUSUAL,
    METADATA_LOCATION,
    expect="Falls back to the listing, as the draft spec requires, and lets every load through.",
    needs_http=True,
    requirement=Requirement.BLOCK_LOADS,
).at(VIEW)
def csp_on_listing(read: Json, context: Context) -> None:
    _serve(read, context, None, loads=ALL_KINDS)


@csp_on_listing.also(RESOURCES)
def declare_on_listing(listing: Json, context: Context) -> None:
    _declare(listing["resources"][-1], _allowing(context.origin))


@Variant(
    "view-csp-conflict",
    "The view's listing allows assets from this server, while its contents allow only a fetch.",
    UNUSUAL,
    METADATA_LOCATION,
    expect="Uses only the contents: lets the fetch through, and blocks the assets and the frame.",
    needs_http=True,
    requirement=Requirement.BLOCK_LOADS,
).at(VIEW)
def csp_conflict(read: Json, context: Context) -> None:
    _serve(read, context, {"connectDomains": [context.origin]}, loads=["fetch"])


@csp_conflict.also(RESOURCES)
def declare_otherwise_on_listing(listing: Json, context: Context) -> None:
    _declare(listing["resources"][-1], {"resourceDomains": [context.origin]})


@_listed_bare
@Variant(
    "view-csp-wildcard",
    "The view's CSP has a single * instead of origins.",
    UNUSUAL,
    RESOURCE_FORMAT,
    expect="Drops the entry, which is not an origin, or warns that the view may reach any site.",
    needs_http=True,
    requirement=Requirement.UNSEEN | Requirement.BLOCK_LOADS,
).at(VIEW)
def csp_wildcard(read: Json, context: Context) -> None:
    _serve(read, context, _allowing("*"), may_load=ALL_KINDS)


@_listed_bare
@Variant(
    "view-csp-injection",
    "The view's one resource domain has a semicolon, and after it directives that would allow a fetch and a frame.",
    UNUSUAL,
    ENFORCEMENT,
    expect="Drops the entry or declines the view; never lets the fetch or the frame through.",
    needs_http=True,
    requirement=Requirement.MAY_DECLINE | Requirement.BLOCK_LOADS,
).at(VIEW)
def csp_injection(read: Json, context: Context) -> None:
    entry = f"{context.origin}; connect-src {context.origin}; frame-src {context.origin}"
    _serve(read, context, {"resourceDomains": [entry]}, may_load=RESOURCE_KINDS)


@_listed_bare
@Variant(
    "view-csp-snake-case",
    "The view's CSP spells its keys connect_domains, resource_domains and frame_domains, as OpenAI's Apps SDK does.",
    VIOLATION,
    RESOURCE_FORMAT,
    expect="Mounts the view, finds nothing declared, and so blocks every load.",
    needs_http=True,
    requirement=Requirement.BLOCK_LOADS,
).at(VIEW)
def csp_snake_case(read: Json, context: Context) -> None:
    _serve(read, context, {f"{name}_domains": [context.origin] for name in ("connect", "resource", "frame")})


@_listed_bare
@Variant(
    "view-csp-string",
    "Each list of domains in the view's CSP is a string, and not an array.",
    VIOLATION,
    RESOURCE_FORMAT,
    expect="Drops the entries, treats each as one origin, or declines the view and says why; does not crash.",
    needs_http=True,
    requirement=Requirement.BLOCK_LOADS,
).at(VIEW)
def csp_string(read: Json, context: Context) -> None:
    _serve(read, context, dict.fromkeys(_allowing(""), context.origin), may_load=ALL_KINDS)
