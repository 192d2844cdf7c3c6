"""The relay's ASGI application. It acts with the user's authority, so only a program on this machine needs no key."""

import hmac
import re
from functools import lru_cache

from starlette.routing import BaseRoute
from starlette.types import Receive, Scope, Send

from debug_server.addresses import is_loopback
from debug_server.relay.carrier import Carrier
from debug_server.relay.http_hosts import HttpHosts
from debug_server.server import guard
from debug_server.server.app import App
from debug_server.server.endpoint import Endpoint
from debug_server.settings import Settings
from debug_server.variants import UnknownName, Variant
from debug_server.variants.fixtures import fixture_reason

_KEYED = re.compile(r"(/key/[^/]*)(/.*)?")
# What tunnels and reverse proxies add.
_FORWARDED = ("forwarded", "via", "x-forwarded-", "x-real-ip", "x-original-", "true-client-ip", "cf-", "ngrok-")
_USE_THE_KEY = "Use the URL with /key/… that the command printed at start-up."


def key_path(settings: Settings) -> str:
    """It comes from the dashboard's token, so it lasts as long, and does not give that away."""
    token = (settings.token or "").encode(errors="surrogateescape")
    return f"/key/{hmac.new(token, b'relay', 'sha256').hexdigest()[:32]}"


def refuse_fixture(variant: Variant) -> None:
    if reason := fixture_reason(variant):
        raise UnknownName(
            f"{variant.id} cannot act on your server, because {reason}. `debug-server serve` has it. "
            "The dashboard's catalogue lists those that can."
        )


class RelayApp(App):
    def __init__(self, carrier: Carrier, pages: list[BaseRoute], *, serves_mcp: bool = True) -> None:
        super().__init__(carrier.service, {"": HttpHosts(carrier)}, pages)
        self._key_path = key_path(carrier.service.settings).encode()
        self._serves_mcp = serves_mcp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        reason = None
        if keyed := _KEYED.fullmatch(scope["path"]):
            # Neither the journal nor the terminal shows the key.
            scope = {**scope, "root_path": keyed[1], "path": keyed[2] or "/"}
            if not hmac.compare_digest(keyed[1].encode(errors="replace"), self._key_path):
                reason = f"That is not this proxy's key. {_USE_THE_KEY}"
            elif not self._mcp_path.fullmatch(scope["path"]):
                reason = "The key opens only the MCP endpoints, such as /key/…/mcp."
        if not reason and self._mcp_path.fullmatch(scope["path"]):
            if not self._serves_mcp:
                reason = "This proxy serves its one host on stdio, and only its dashboard here."
            elif not keyed and (caller := _stranger(scope, self.service.settings)):
                reason = f"The proxy acts with your authority, so {caller} needs its key. {_USE_THE_KEY}"
        if reason:
            await guard.refuse(403, reason, scope, receive, send)
        else:
            await super().__call__(scope, receive, send)

    def _endpoint(self, run: str | None, kind: str | None, name: str | None, mount: str | None) -> Endpoint:
        if kind == "gallery":
            raise UnknownName("A gallery has debug-server's own tools. Use /variant/<id>/mcp.")
        endpoint = super()._endpoint(run, kind, name, mount)
        if endpoint.variant:
            refuse_fixture(endpoint.variant)
        return endpoint


def _stranger(scope: Scope, settings: Settings) -> str | None:
    """Who may be calling, unless it is a program on this machine."""
    if settings.public_url:
        return "with --public-url every caller"
    headers = guard.request_headers(scope)
    host = headers.get("host", "").lower()
    if "sec-fetch-site" in headers or headers.get("origin", f"http://{host}").lower() != f"http://{host}":
        return "a web page"
    if not _is_local(guard.host_name(host), scope["client"][0] if scope.get("client") else ""):
        return "a caller from another machine"
    return "a caller through a tunnel" if any(name.startswith(_FORWARDED) for name in headers) else None


@lru_cache(maxsize=16)
def _is_local(name: str, peer: str) -> bool:
    return is_loopback(name) and is_loopback(peer)
