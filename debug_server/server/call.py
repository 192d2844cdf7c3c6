"""The seam between the pipeline and a backend: what a backend is, and what its handlers are given."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass

from debug_server import __version__
from debug_server.protocol.spec import INVALID_PARAMS, SERVER_INFO_KEY, Json
from debug_server.protocol.tasks import RELATED_TASK_KEY
from debug_server.server.exchange import Exchange
from debug_server.server.sent import Sent
from debug_server.server.service import Service
from debug_server.variants import Variant
from debug_server.variants.context import Context
from debug_server.variants.steps import RpcError

SERVER_INFO = {"name": "debug-server", "version": __version__}


@dataclass(slots=True)
class Call:
    service: Service
    exchange: Exchange
    # The variants that may change how the reply is delivered, and what they are told. A handler may replace either.
    variants: tuple[Variant, ...] = ()
    variant_context: Context | None = None
    sent: Sent | None = None
    # Set once the call has become a task, whose result comes later.
    task_id: str | None = None

    @property
    def params(self) -> Json:
        return self.exchange.request.params

    @property
    def is_modern(self) -> bool:
        return self.exchange.entry.era == "modern"

    def context(self) -> Context:
        return self.service.context(self.exchange)

    def complete(self, result: Json) -> Json:
        """Adds what the modern era asks of every result, and the legacy one of a task's."""
        if not self.is_modern:
            if self.task_id:
                result.setdefault("_meta", {})[RELATED_TASK_KEY] = {"taskId": self.task_id}
            return result
        meta = {**result.get("_meta", {}), SERVER_INFO_KEY: dict(SERVER_INFO)}
        return {"resultType": "complete", **result, "_meta": meta}

    def cacheable(self, result: Json) -> Json:
        """Stale at once, since a pin or `--view` can change any listing or read; private, since runs differ."""
        return self.complete(result | {"ttlMs": 0, "cacheScope": "private"}) if self.is_modern else result

    def refuse_cursor(self) -> None:
        if self.params.get("cursor"):
            raise RpcError(INVALID_PARAMS, "This listing has one page, and returned no cursor.")


# Returns the result, as an object or as the very bytes to send.
Handler = Callable[[Call], Awaitable[Json | bytes]]


@dataclass(frozen=True)
class Backend:
    """What answers requests. The pipeline adds the handshake, discovery, subscriptions, log levels and ping."""

    # By method. Each is given only params that the SDK finds valid.
    handlers: Mapping[str, Handler]
    # Its `capabilities` and `instructions`.
    introduction: Callable[[Call], Json]
    # The input schema of the tool being called, if that may ask for `Mcp-Param-*` headers.
    mirrored_schema: Callable[[Call], Json | None] = lambda call: None
