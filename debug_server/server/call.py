"""What a handler is given, and the envelope that the modern era puts around its result."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from mcp.server.context import ServerRequestContext
from pydantic import ValidationError

from debug_server import __version__
from debug_server.protocol.spec import SERVER_INFO_KEY, Json
from debug_server.server.announcer import Audience
from debug_server.server.exchange import Exchange
from debug_server.server.service import Service
from debug_server.variants import Variant
from debug_server.variants.context import Context

SERVER_INFO = {"name": "debug-server", "version": __version__}


@dataclass(slots=True)
class Call:
    service: Service
    exchange: Exchange
    sdk: ServerRequestContext[Any, Any]

    @property
    def params(self) -> Json:
        return self.exchange.request.params

    @property
    def is_modern(self) -> bool:
        return self.exchange.entry.era == "modern"

    @property
    def audience(self) -> Audience:
        """This caller alone: its session, or with none its era and name."""
        exchange = self.exchange
        session = None if self.is_modern else exchange.entry.connection
        return Audience(
            exchange.endpoint.run, exchange.endpoint.path, session or f"{exchange.entry.era} {exchange.caller}"
        )

    def context(self, variant: Variant | None = None) -> Context:
        return self.service.context(self.exchange, variant)

    def complete(self, result: Json) -> Json:
        if not self.is_modern:
            return result
        meta = {**result.get("_meta", {}), SERVER_INFO_KEY: dict(SERVER_INFO)}
        return {"resultType": "complete", **result, "_meta": meta}

    def cacheable(self, result: Json) -> Json:
        """Stale at once, since a pin or `--view` can change any listing or read; private, since runs differ."""
        return self.complete(result | {"ttlMs": 0, "cacheScope": "private"}) if self.is_modern else result


# Returns the result, as an object or as the very bytes to send.
Handler = Callable[[Call], Awaitable[Json | bytes]]


def complaints(error: ValidationError) -> str:
    """The first few fields that are wrong in a client's message, and why."""
    return "; ".join(f"{'.'.join(map(str, problem['loc']))[:200]}: {problem['msg']}" for problem in error.errors()[:3])
