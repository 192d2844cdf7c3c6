"""The check of an MCP request's token."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from debug_server.journal.logins import Access
from debug_server.mocks.oauth.site import Site
from debug_server.mocks.oauth.store import AccessToken
from debug_server.protocol.jsonrpc import Batch, parse
from debug_server.protocol.redaction.names import OWN_KEY_PREFIX
from debug_server.protocol.spec import Json
from debug_server.server.endpoint import Endpoint
from debug_server.server.exchange import Exchange, Session
from debug_server.server.transport.http import Responder
from debug_server.server.transport.response import HttpResponse
from debug_server.settings import Limits
from debug_server.variants.context import Incoming
from debug_server.variants.login import ORIGIN_TENANT, challenge
from debug_server.variants.points import CHALLENGE
from debug_server.variants.steps import Delivery


@dataclass(slots=True)
class Gate:
    """Stands before what answers the endpoint's requests."""

    behind: Responder
    site: Site
    limits: Limits
    on_challenge: Callable[[Access | None], None]

    def session_of(self, endpoint: Endpoint, request: Incoming) -> Session | None:
        return self.behind.session_of(endpoint, request)

    def respond(self, exchange: Exchange, response: HttpResponse) -> Awaitable[None]:
        if exchange.request.verb != "OPTIONS" and (refusal := _refusal(self.site, exchange, self.limits)):
            self.on_challenge(exchange.entry.access)
            return response.play(refusal)
        return self.behind.respond(exchange, response)


def _refusal(site: Site, exchange: Exchange, limits: Limits) -> Delivery | None:
    """None if the request may pass. Either way, its entry says how it fared."""
    request, setup = exchange.request, site.setup
    tools = _called_tools(request, limits.batch_messages)
    needed = [*setup.scopes, *dict.fromkeys(setup.tool_scopes[tool] for tool in tools if tool in setup.tool_scopes)]
    access = exchange.entry.access = Access(has_token_in_url=has_token(request.query))
    if presented := bearer_token(request.headers):
        token = site.store.access_tokens.get(presented)
        _assess(site, token, needed, access)
        if token and access.token == "valid" and _ends_now(site, token, exchange):
            access.token = "expired"
    is_open = setup.guards == "nothing" or (setup.guards == "calls" and not tools)
    if access.token == "valid" or (access.token == "none" and is_open):
        return None
    status, error = (403, "insufficient_scope") if access.token == "lacks-scope" else (401, "invalid_token")
    parameters: Json = {"error": error} if presented else {}
    if site.metadata_place:
        parameters["resource_metadata"] = site.metadata_url
    if needed:
        parameters["scope"] = " ".join(needed)
    delivery = site.edit(CHALLENGE, parameters, request.message, status) or challenge(parameters, status)
    if delivery.status == 200:
        # A variant has put the challenge in a tool error.
        exchange.entry.outcome = "isError"
    access.is_refused, access.scope = True, parameters.get("scope")
    access.names_metadata = site.metadata_place if "resource_metadata" in parameters else None
    return delivery


def bearer_token(headers: dict[str, str]) -> str:
    scheme, _, token = headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def has_token(query: str) -> bool:
    return bool(re.search(rf"(?:^|&)access_token=[^&]|{OWN_KEY_PREFIX}", query))


def _called_tools(request: Incoming, most: int) -> list[str]:
    parts = [request]
    # A larger batch is refused as a whole.
    if isinstance(request.payload, Batch) and request.payload.size <= most:
        parts = [Incoming("POST", {}, parse(each)) for each in request.payload.members()]
    return [str(part.params.get("name")) for part in parts if part.method == "tools/call"]


def _assess(site: Site, token: AccessToken | None, needed: list[str], access: Access) -> None:
    if token is None:
        access.token = "unknown"
    elif token.grant.realm[:2] != site.key:
        # To a host, all that the origin has issued comes from one server.
        access.token = "unknown" if token.grant.realm[2] == ORIGIN_TENANT else "other-audience"
    else:
        access.grant = token.grant.number
        has_moved = token.grant.realm[2] not in (site.current_tenant, ORIGIN_TENANT)
        if token.grant.is_revoked or has_moved or token.ends <= site.store.clock():
            access.token = "expired"
        else:
            access.token = "valid" if set(needed) <= set(token.scopes) else "lacks-scope"


def _ends_now(site: Site, token: AccessToken, exchange: Exchange) -> bool:
    """A variant ends a token at a request, so that nobody has to wait for it."""
    store, setup, key = site.store, site.setup, (site.key, exchange.caller)
    count = store.expiries.get(key) or 0
    if setup.token_ends_at[count : count + 1] != (exchange.request.method,):
        return False
    store.expiries.put(key, count + 1)
    token.ends = 0
    if setup.with_expiry == "grant-ends":
        token.grant.is_revoked = True
    elif setup.with_expiry == "client-is-pruned":
        store.clients.remove(token.grant.client_id)
    elif setup.with_expiry == "issuer-moves":
        store.moves.put(site.key, (store.moves.get(site.key) or 0) + 1)
    return True
