"""JSON replies and refusals, which no other origin can read, embed or frame."""

from collections.abc import Awaitable, Callable, Mapping

import orjson
from starlette.requests import Request
from starlette.responses import Response

from debug_server.protocol.spec import JSON_TYPE

Handler = Callable[[Request], Awaitable[Response]]

PRIVATE = {
    "cache-control": "no-store",
    "content-security-policy": "default-src 'none'; frame-ancestors 'none'",
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
}


class Refusal(Exception):
    def __init__(self, status: int, reason: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(reason)
        self.response = json_reply({"error": reason}, status, headers)


def json_reply(value: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    body = value if isinstance(value, bytes) else orjson.dumps(value)
    return Response(body, status, {**PRIVATE, **(headers or {})}, JSON_TYPE)


def checked(check: Callable[[Request], None], handler: Handler) -> Handler:
    """The handler behind a check. Either may raise a `Refusal`."""

    async def handle(request: Request) -> Response:
        try:
            check(request)
            return await handler(request)
        except Refusal as refusal:
            return refusal.response

    return handle
