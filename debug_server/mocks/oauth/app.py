"""Serves each endpoint's login, and records its requests in the endpoint's run."""

import re
from contextlib import suppress
from dataclasses import fields
from functools import cached_property
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl, quote

import orjson
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from debug_server.journal.body import Body
from debug_server.journal.entries import LoginTraffic
from debug_server.journal.logins import Access, LoginFacts
from debug_server.mocks.oauth import clients, gate, metadata, pages
from debug_server.mocks.oauth.routes import Route, route_of
from debug_server.mocks.oauth.site import Site
from debug_server.mocks.oauth.store import Store
from debug_server.mocks.oauth.trails import Trail, Trails
from debug_server.names import CLIENT_DOCUMENT, DEFAULT_RUN
from debug_server.protocol.redaction import MASKED, mask_headers, mask_name, mask_query
from debug_server.protocol.spec import Json
from debug_server.server.app import FindEndpoint
from debug_server.server.endpoint import Endpoint
from debug_server.server.guard import cors_headers, own_address, preflight, request_headers
from debug_server.server.service import Service
from debug_server.server.transport.http import Responder
from debug_server.server.transport.uploads import Upload, Uploads
from debug_server.settings import origin_of
from debug_server.variants import UnknownName
from debug_server.variants.login import OAuthError, json_delivery
from debug_server.variants.steps import Delivery

if TYPE_CHECKING:
    from debug_server.mocks.oauth.client_documents import ClientDocuments

MOST_BYTES = 8 * 1024
_FACT_LENGTH = 500
_FORM_TYPE = "application/x-www-form-urlencoded"
_VERBS = {"registration": ("POST",), "token": ("POST",), "refresh": ("POST",), "authorization": ("GET", "POST")}


class OAuthServer:
    def __init__(self, service: Service, store: Store | None = None) -> None:
        self._service = service
        self._uploads = Uploads(service.limits)
        self._store = store or Store(service.limits.logins)
        self._trails = Trails(service.journal, service.limits.logins, self._store.clock)
        public = service.settings.public_url or ""
        self._prefix = public.removeprefix(origin_of(public))

    @cached_property
    def documents(self) -> "ClientDocuments":
        from debug_server.mocks.oauth.client_documents import ClientDocuments

        return ClientDocuments()

    def protect(self, responder: Responder, endpoint: Endpoint, scope: Scope) -> Responder:
        base, leaf = re.split(r"(?=/(?:mcp|sse)/?$)", scope["path"])[-2:]
        base = _as_in_url(base)
        site = Site(self._store, endpoint, endpoint.address, base, leaf)

        def note_challenge(access: Access | None) -> None:
            self._trails.note(scope, Trail(endpoint.run, base, endpoint, access))

        return gate.Gate(responder, site, self._service.limits, note_challenge)

    async def serve(self, find: FindEndpoint, scope: Scope, receive: Receive, send: Send) -> bool:
        if (route := route_of(scope["path"], self._prefix)) is None:
            return False
        headers = request_headers(scope)
        upload = await self._uploads.read(headers, receive)
        try:
            trail = self._at_root(scope, upload) if route.base is None else self._named(route, find, scope)
            if trail is None or trail.endpoint is None:
                return False
            address = own_address(self._service.settings, scope, headers)
            site = Site(self._store, trail.endpoint, address, trail.base, route.leaf, route.tenant, headers)
            entry = self._begin(route, site, scope, upload)
            try:
                delivery = await self._answer(route, site, scope, upload, entry)
                body = b"".join(step for step in delivery.steps if isinstance(step, bytes))
                response = Response(body, delivery.status, delivery.headers | cors_headers(headers))
                entry.status, entry.response_headers = delivery.status, mask_headers(response.raw_headers)
                entry.response.add(body)
            finally:
                has_token = route.step == "token" and entry.status == 200
                self._trails.note(scope, Trail(trail.run, trail.base, trail.endpoint, entry.facts, has_token))
                _mask_facts(entry)
                self._service.journal.close(entry, "stopped" if entry.status is None else "done")
        finally:
            self._uploads.release(upload)
        await response(scope, receive, send)
        return True

    def _named(self, route: Route, find: FindEndpoint, scope: Scope) -> Trail | None:
        trail = Trail(route.run or DEFAULT_RUN, _as_in_url(route.base or ""))
        with suppress(UnknownName):
            endpoint = find(route.run, None if route.variant is None else "variant", route.variant, route.mount)
            if endpoint.has_login:
                return Trail(trail.run, trail.base, endpoint)
            self._trails.note(scope, trail)
        return None

    def _at_root(self, scope: Scope, upload: Upload) -> Trail | None:
        asked = dict(parse_qsl((scope["query_string"] or upload.body[:MOST_BYTES]).decode("latin-1")))
        trails = self._trails.follow(scope, asked.get("client_id"))
        if len(trails) < 2:
            return next(iter(trails), None)
        # A wrong guess sends one run's host into another's login, so it is made only where the root is needed.
        endpoint = trails[0].endpoint
        guesses = endpoint is not None and (endpoint.variant is None or endpoint.variant.needs_root)
        for facts in (trail.facts for trail in trails if trail.facts):
            facts.mixup = "guessed" if guesses else facts.mixup or "refused"
        return trails[0] if guesses else None

    def _begin(self, route: Route, site: Site, scope: Scope, upload: Upload) -> LoginTraffic:
        query, room, variant = scope["query_string"], self._service.limits.excerpt_bytes, site.endpoint.variant
        facts = LoginFacts(issuer=site.issuer, place=route.place)
        facts.has_token_in_url = gate.has_token(query.decode("latin-1"))
        facts.has_bearer_token = bool(self._store.access_tokens.get(gate.bearer_token(site.headers)))
        if b"code_challenge_method=S256" not in query:
            # Then the challenge is the verifier itself.
            query = re.sub(rb"(?<=code_challenge=)[^&]+", MASKED.encode(), query)
        entry = LoginTraffic(
            run=site.endpoint.run,
            client="",
            endpoint=site.endpoint.path,
            variants=(variant.id,) if variant else (),
            verb=scope["method"],
            target=mask_name(scope["path"], _FACT_LENGTH) + (query and b"?" + mask_query(query)).decode("latin-1"),
            request_headers=mask_headers(scope["headers"]),
            request=Body(room),
            response=Body(room),
            step="other" if scope["method"] == "OPTIONS" else route.step,
            facts=facts,
        )
        entry.request.add(upload.body)
        entry.request.lacks_end = not upload.is_whole
        self._service.journal.add(entry)
        return entry

    async def _answer(self, route: Route, site: Site, scope: Scope, upload: Upload, entry: LoginTraffic) -> Delivery:
        if entry.verb == "OPTIONS":
            return preflight(site.headers)
        try:
            if not upload.is_whole or len(upload.body) + len(scope["query_string"]) > MOST_BYTES:
                raise OAuthError("invalid_request", f"The request is incomplete, or over {MOST_BYTES:,} bytes.", 413)
            if entry.verb not in (verbs := _VERBS.get(route.step, ("GET",))):
                error = OAuthError("invalid_request", f"Use {verbs[0]}.", 405)
                error.delivery = json_delivery(error.fields, 405)
                error.delivery.headers["allow"] = ", ".join(verbs)
                raise error
            return await self._take_step(route, site, scope, upload.body, entry)
        except OAuthError as error:
            entry.problem = str(error)
            is_for_a_person = route.step == "authorization"
            return error.delivery or (
                pages.refusal(error) if is_for_a_person else json_delivery(error.fields, error.status)
            )

    async def _take_step(self, route: Route, site: Site, scope: Scope, body: bytes, entry: LoginTraffic) -> Delivery:
        if route.step == "resource-metadata":
            return metadata.resource_metadata(site, entry.facts)
        if route.step == "server-metadata":
            return metadata.server_metadata(site, entry.facts)
        if not site.has_tenant or (route.step == "registration" and not site.setup.has_registration):
            raise OAuthError("not_found", "This authorization server has no such endpoint.", 404)
        if route.step == "other":
            return json_delivery({"keys": []})
        if route.step == "registration":
            delivery = clients.register(site, _json_object(body), entry.facts)
            if route.base is None and entry.facts.client_id:
                self._trails.note_client(entry.facts.client_id, Trail(site.endpoint.run, site.base, site.endpoint))
            return delivery
        # This loads oauthlib.
        from debug_server.mocks.oauth import endpoints

        if route.step == "token":
            if not site.headers.get("content-type", "").lower().startswith(_FORM_TYPE):
                raise OAuthError("invalid_request", f"Send the parameters in the body, as {_FORM_TYPE}.")
            asked = _parameters(body)
            entry.step = "refresh" if asked.get("grant_type") == "refresh_token" else "token"
            return endpoints.token(site, asked, entry.facts)
        asked, decision = _parameters(scope["query_string"]), _parameters(body).get("decision")
        if decision and not _is_from_own_page(site):
            raise OAuthError("access_denied", "Only this server's own consent page may send a decision.", 403)
        client_id = asked.get("client_id", "")
        is_document = client_id.startswith(("https://", "http://")) and client_id != CLIENT_DOCUMENT
        if is_document and site.setup.takes_client_documents:
            entry.facts.client_id, entry.facts.client_kind = client_id, "document"
            self._store.clients.put(client_id, await self.documents.fetch(client_id))
        return endpoints.authorize(site, asked, decision if entry.verb == "POST" else None, entry)


def _as_in_url(base: str) -> str:
    """A variant is found even with spaces or line breaks around its name, and this goes into headers."""
    return quote(base[:_FACT_LENGTH], errors="replace")


def _is_from_own_page(site: Site) -> bool:
    origin = site.headers.get("origin", site.origin).lower()
    return origin == site.origin or origin.partition("://")[2] == site.headers["host"].lower()


def _parameters(encoded: bytes) -> Json:
    pairs = parse_qsl(encoded.decode(errors="replace"), keep_blank_values=True)
    # RFC 8707 lets `resource` alone be repeated.
    names = [name for name, _ in pairs if name != "resource"]
    if len(set(names)) < len(names):
        raise OAuthError("invalid_request", "A parameter is given twice.")
    return dict(pairs)


def _json_object(body: bytes) -> Json:
    with suppress(orjson.JSONDecodeError):
        if isinstance(value := orjson.loads(body), dict):
            return value
    raise OAuthError("invalid_client_metadata", "The body must be a JSON object.")


def _mask_facts(entry: LoginTraffic) -> None:
    for field in fields(entry.facts):
        if isinstance(value := getattr(entry.facts, field.name), str):
            setattr(entry.facts, field.name, mask_name(value, _FACT_LENGTH))
    entry.problem = mask_name(entry.problem, _FACT_LENGTH)
