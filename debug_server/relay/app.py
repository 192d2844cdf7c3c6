"""The relay's ASGI application. Where it acts with the user's authority, every caller needs its key."""

import hmac
import re
from functools import lru_cache
from urllib.parse import urlsplit

from starlette.routing import BaseRoute
from starlette.types import Receive, Scope, Send

from debug_server.addresses import is_loopback
from debug_server.client.target import Target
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


def why_keyed(settings: Settings, target: Target) -> str:
    """Why a program on this machine needs the key too. Empty if it gains nothing that it could not have without us.

    A tunnel that adds no header looks just like such a program.
    """
    if settings.public_url:
        return "has a --public-url"
    if target.recording:
        return ""
    if target.command:
        return "runs your server as you"
    if target.headers or target.login or urlsplit(target.url).query or target.secrets:
        return "adds your credentials"
    # Its URL may be the secret, or it may trust this machine's address.
    return "" if target.is_local else "reaches another machine as you"


def refuse_fixture(variant: Variant) -> None:
    if reason := fixture_reason(variant):
        raise UnknownName(
            f"{variant.id} cannot act on your server, because {reason}. `debug-server serve` has it. "
            "The dashboard's catalogue lists those that can."
        )


class RelayApp(App):
    def __init__(self, carrier: Carrier, target: Target, pages: list[BaseRoute], *, serves_mcp: bool = True) -> None:
        super().__init__(carrier.service, {"": HttpHosts(carrier)}, pages)
        self._key_path = key_path(carrier.service.settings).encode()
        self._why_keyed = why_keyed(carrier.service.settings, target)
        self._serves_mcp = serves_mcp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        reason = None
        if keyed := _KEYED.fullmatch(scope["path"]):
            # Neither the journal nor the terminal shows the key.
            scope = {**scope, "root_path": keyed[1], "path": keyed[2] or "/"}
            if not hmac.compare_digest(keyed[1].encode(errors="replace"), self._key_path):
                reason = f"That is not this proxy's key. {_USE_THE_KEY}"
            elif not self._mcp_path.fullmatch(scope["path"]):
                reason = "The key is valid only for the MCP endpoints, such as /key/…/mcp."
        if not reason and self._mcp_path.fullmatch(scope["path"]):
            if not self._serves_mcp:
                reason = "This proxy serves its one host on stdio, and only its dashboard here."
            elif not keyed and self._why_keyed:
                reason = f"The proxy {self._why_keyed}, so every caller needs its key. {_USE_THE_KEY}"
            elif not keyed and (caller := _stranger(scope)):
                reason = f"{caller} needs the proxy's key. {_USE_THE_KEY}"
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


def _stranger(scope: Scope) -> str | None:
    """Who may be calling, unless it is a program on this machine."""
    headers = guard.request_headers(scope)
    host = headers.get("host", "").lower()
    if "sec-fetch-site" in headers or headers.get("origin", f"http://{host}").lower() != f"http://{host}":
        return "A web page"
    if not _is_local(guard.host_name(host), scope["client"][0] if scope.get("client") else ""):
        return "A caller from another machine"
    port = host.rpartition("]")[2].partition(":")[2] or "80"
    is_forwarded = port != str(scope["server"][1]) or any(name.startswith(_FORWARDED) for name in headers)
    return "A caller through a tunnel" if is_forwarded else None


@lru_cache(maxsize=16)
def _is_local(name: str, peer: str) -> bool:
    return is_loopback(name) and is_loopback(peer)
