"""The state that all transports and handlers share, and the start and end of each exchange."""

from collections import OrderedDict
from collections.abc import Sequence
from functools import partial

import anyio
import pydantic_core

from debug_server.backends.debug.pins import Pins
from debug_server.backends.debug.sent import SentCalls
from debug_server.backends.debug.view import render_view
from debug_server.journal.entries import Body, State, Traffic
from debug_server.journal.store import Journal, Listener
from debug_server.protocol.redaction import mask_body
from debug_server.protocol.spec import Json
from debug_server.server.announcer import Announcer
from debug_server.server.budget import Budget
from debug_server.server.collector import Sweeper
from debug_server.server.exchange import NAME_LENGTH, Connection, Endpoint, Exchange, identify
from debug_server.settings import MIB, Settings
from debug_server.variants import Variant, find
from debug_server.variants.context import Context, Incoming
from debug_server.variants.steps import CannotHonour


class Service:
    def __init__(self, settings: Settings, listeners: Sequence[Listener] = ()) -> None:
        self.settings = settings
        self.limits = settings.limits
        self.journal = Journal(self.limits, listeners)
        self.sent = SentCalls(self.limits)
        self.announcer = Announcer()
        self.pins = Pins(self.limits, self.announcer)
        self.fixed_variant = find(settings.variant) if settings.variant else None
        self.debug_tool_calls = 0
        self.is_stopping = False
        self.judging = anyio.Lock()
        self._memories: OrderedDict[tuple[str, str, str], Json] = OrderedDict()
        self._large_replies = Budget(self.limits, "large_reply_bytes", "reply")
        self._sweeper = Sweeper()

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
        connection: Connection | None,
        *,
        peer: str = "",
        target: str = "",
        masked_headers: bytes = b"",
    ) -> Exchange:
        era, version, client, capabilities = identify(request, connection)
        name = request.params.get("name") or request.params.get("uri")
        entry = Traffic(
            run=endpoint.run,
            client=client,
            endpoint=endpoint.path,
            connection=connection.id if connection else None,
            variants=(endpoint.variant.id,) if endpoint.variant else (),
            era=era,
            version=version,
            verb=request.verb if target else "",
            target=target,
            method=request.method[:NAME_LENGTH],
            name=name[:NAME_LENGTH] if isinstance(name, str) else "",
            request_id=_short_id(request.message.get("id")),
            request_headers=masked_headers,
            request=Body(self.limits.excerpt_bytes),
            response=Body(self.limits.excerpt_bytes),
        )
        entry.request.add(body)
        if entry.request.may_hold_secrets:
            entry.name = mask_body(entry.name.encode()).decode()
        self.journal.add(entry)
        return Exchange(endpoint, request, entry, capabilities, connection, f"{peer} {client}", weight)

    def end(self, exchange: Exchange, state: State) -> None:
        held_bytes = exchange.request_weight + exchange.reserved_bytes
        self._large_replies.give_back(exchange.reserved_bytes)
        exchange.reserved_bytes, exchange.result, exchange.delivery = 0, None, None
        self.journal.close(exchange.entry, state)
        # The end of a stream cancels tasks too.
        if exchange.entry.state != "done" or exchange.can_stream:
            exchange.after_handling(partial(self._sweeper.note_garbage, held_bytes))

    def context(self, exchange: Exchange, variant: Variant | None = None) -> Context:
        endpoint = exchange.endpoint
        return Context(
            exchange.request,
            exchange.entry.era,
            exchange.entry.version,
            exchange.capabilities,
            endpoint.address,
            endpoint.url,
            recall=partial(self._recall, (endpoint.run, endpoint.path, exchange.caller)),
            render_view=partial(render_view, self.settings, endpoint, variant),
        )

    async def pause(self, seconds: float) -> None:
        """Every deliberate wait goes through here."""
        await anyio.sleep(min(seconds, self.limits.wait_seconds))

    def reserve(self, exchange: Exchange, size: int) -> None:
        """Counts a large reply against the budget for all that are in flight, until its exchange ends."""
        if size < MIB // 4:
            return
        if not self._large_replies.take(size):
            raise CannotHonour(self._large_replies.refusal)
        exchange.reserved_bytes += size

    def _recall(self, key: tuple[str, str, str]) -> Json:
        memory = self._memories.setdefault(key, {})
        self._memories.move_to_end(key)
        if len(self._memories) > self.limits.runs:
            self._memories.popitem(last=False)
        return memory


def parse_message(body: bytes) -> Json:
    """Read with the SDK's own parser, so that the two never disagree about what a request says."""
    try:
        message = pydantic_core.from_json(body)
    except ValueError:
        return {}
    return message if isinstance(message, dict) else {}


def _short_id(request_id: object) -> str | int | None:
    if request_id is None or (isinstance(request_id, int) and abs(request_id) < 2**63):
        return request_id
    return str(request_id)[:NAME_LENGTH]
