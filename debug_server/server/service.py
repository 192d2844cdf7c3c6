"""The state that all transports and handlers share, and the start and end of each exchange."""

import asyncio
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial

from debug_server.journal.body import Body
from debug_server.journal.entries import State, Traffic
from debug_server.journal.store import EntryListener, Journal
from debug_server.protocol import jsonrpc
from debug_server.protocol.redaction import mask_name
from debug_server.protocol.spec import APPS_EXTENSION, INTERNAL_ERROR, Json
from debug_server.protocol.values import member
from debug_server.server.announcer import Announcer
from debug_server.server.budget import Budget, parsed_size
from debug_server.server.endpoint import Endpoint
from debug_server.server.exchange import NAME_LENGTH, Exchange, Session, identify
from debug_server.server.pins import Pins
from debug_server.server.sent import SentCalls
from debug_server.server.tasks.store import TaskStore
from debug_server.settings import MIB, Settings, limit_variable
from debug_server.variants import find
from debug_server.variants.context import Context, Incoming
from debug_server.variants.steps import CannotHonour, RpcError


class Service:
    def __init__(self, settings: Settings, listeners: Sequence[EntryListener] = ()) -> None:
        self.settings = settings
        self.limits = settings.limits
        self.journal = Journal(self.limits, listeners)
        self.sent = SentCalls(self.limits)
        self.tasks = TaskStore(self.limits)
        self.announcer = Announcer()
        self.pins = Pins(self.limits, self.announcer)
        self.fixed_variant = find(settings.variant) if settings.variant else None
        self.debug_tool_calls = 0
        self.judging = asyncio.Lock()
        self._memories: OrderedDict[tuple[str, str, str], Json] = OrderedDict()
        self._large_replies = Budget(self.limits, "large_reply_bytes", "reply")
        self._waiting = 0

    def main_endpoint(self, run: str) -> Endpoint:
        """`/mcp` as it stands now."""
        pin = self.pins.by_run.get(run)
        return Endpoint(run, variant=pin.variant if pin else self.fixed_variant, is_pinned=pin is not None)

    def begin(
        self,
        endpoint: Endpoint,
        request: Incoming,
        body: bytes,
        weight: int,
        session: Session | None,
        *,
        peer: str = "",
        target: str = "",
        masked_headers: bytes = b"",
    ) -> Exchange:
        era, version, client, capabilities = identify(request, session)
        name = request.params.get("name") or request.params.get("uri")
        entry = Traffic(
            run=endpoint.run,
            client=_masked(client),
            endpoint=endpoint.path,
            connection=session.id if session else None,
            variants=(endpoint.variant.id,) if endpoint.variant else (),
            era=era,
            version=_masked(version),
            verb=request.verb if target else "",
            target=target,
            transport=endpoint.transport,
            method="batch" if isinstance(request.payload, jsonrpc.Batch) else _masked(request.method),
            name=_masked(name) if isinstance(name, str) else "",
            request_id=_short_id(request.message.get("id")),
            advertises_apps="extensions" in capabilities and APPS_EXTENSION in member(capabilities, "extensions"),
            request_headers=masked_headers,
            request=Body(self.limits.excerpt_bytes),
            response=Body(self.limits.excerpt_bytes),
        )
        if entry.method == "notifications/cancelled":
            entry.cancels = _short_id(request.params.get("requestId"))
        elif not entry.method and "error" in request.message:
            entry.outcome = "error-answer"
        entry.request.add(body)
        self.journal.add(entry)
        return Exchange(endpoint, request, entry, capabilities, session, f"{peer} {client}", weight)

    def begin_member(self, batch: Exchange, body: bytes) -> Exchange:
        """One message of a batch. It shares the batch's headers and its way to the client."""
        request, entry = replace(batch.request, payload=jsonrpc.parse(body)), batch.entry
        exchange = self.begin(
            batch.endpoint,
            request,
            body,
            parsed_size(body),
            batch.session,
            target=entry.target,
            masked_headers=entry.request_headers,
        )
        exchange.caller, exchange.channel, exchange.entry.batch = batch.caller, batch.channel, entry.seq
        return exchange

    def end(self, exchange: Exchange, state: State) -> None:
        self._large_replies.give_back(exchange.reserved_bytes)
        self._waiting -= exchange.is_waiting
        # The channel refers back to the exchange, and a cycle would keep a large body until the next collection.
        exchange.channel = None
        self.journal.close(exchange.entry, state)
        for each, reply in exchange.members.items() if exchange.members else ():
            if exchange.entry.state == "done":
                each.record_reply(reply)
            self.end(each, exchange.entry.state)

    def context(self, exchange: Exchange) -> Context:
        endpoint = exchange.endpoint
        return Context(
            exchange.request,
            exchange.entry.era,
            exchange.entry.version,
            exchange.capabilities,
            endpoint.transport,
            endpoint.address,
            endpoint.url,
            recall=partial(self._recall, (endpoint.run, endpoint.path, exchange.caller)),
        )

    async def pause(self, seconds: float) -> None:
        """Every deliberate wait goes through here."""
        await asyncio.sleep(min(seconds, self.limits.wait_seconds))

    def admit_wait(self, exchange: Exchange) -> None:
        """Counts a stream or a slow reply against their limit, until its exchange ends."""
        if exchange.is_waiting:
            return
        if self._waiting >= (most := self.limits.open_streams):
            message = f"{most} slow replies and streams are open, the limit ({limit_variable('open_streams')})."
            raise RpcError(INTERNAL_ERROR, message, status=503, limit="open_streams")
        self._waiting += 1
        exchange.is_waiting = True

    def reserve(self, exchange: Exchange, size: int) -> None:
        """Counts a large reply against the budget for all that are in flight, until its exchange ends."""
        if size < MIB // 4:
            return
        if not self._large_replies.take(size):
            raise CannotHonour(self._large_replies.refusal, limit=self._large_replies.limit)
        exchange.reserved_bytes += size

    def _recall(self, key: tuple[str, str, str]) -> Json:
        memory = self._memories.setdefault(key, {})
        self._memories.move_to_end(key)
        if len(self._memories) > self.limits.runs:
            self._memories.popitem(last=False)
        return memory


def _masked(name: str) -> str:
    return _masked_short(name) if len(name) <= NAME_LENGTH else mask_name(name, NAME_LENGTH)


# A client sends the same names again and again.
_masked_short = lru_cache(maxsize=256)(partial(mask_name, length=NAME_LENGTH))


def _short_id(request_id: object) -> str | int | None:
    if request_id is None or (isinstance(request_id, int) and abs(request_id) < 2**63):
        return request_id
    return mask_name(str(request_id), NAME_LENGTH)
