"""Takes one recorded request through the variant in force and past the witness, to the upstream."""

from debug_server.protocol import jsonrpc
from debug_server.protocol.redaction import mask_name
from debug_server.protocol.spec import INTERNAL_ERROR
from debug_server.relay.faults import Fault, HostReply
from debug_server.relay.upstream import NoReply, Upstream, UpstreamRequest
from debug_server.relay.witness import Tap, Witness
from debug_server.server.exchange import Exchange
from debug_server.server.service import Service
from debug_server.variants.framing import rpc_refusal
from debug_server.variants.steps import Delivery

# Marks what the relay answers itself, in the server's place.
REFUSAL_HEADERS = {"debug-server-relay": "refusal"}

_REASON_LENGTH = 500


class Carrier:
    def __init__(self, service: Service, upstream: Upstream) -> None:
        self.service, self.upstream = service, upstream
        self.witness = Witness(service)

    async def carry(self, exchange: Exchange, request: UpstreamRequest, host: HostReply) -> None:
        """Raises `NoReply`, and `RpcError` at a limit."""
        self.witness.note_request(exchange)
        self.service.admit_wait(exchange)
        calls = exchange.session.calls if exchange.session else {}
        if (own_id := exchange.entry.request_id) is not None and exchange.entry.method:
            calls.setdefault(own_id, exchange)
        fault = Fault.on(self.service, self.witness, exchange, host)
        tap, is_over = Tap(self.witness, exchange, fault or host), False
        try:
            if (onward := await fault.before(request) if fault else request) is None:
                return
            await self.upstream.forward(onward, tap)
            is_over = not exchange.is_cancelled
            if fault:
                await fault.after()
        except NoReply as failure:
            tap.heard.failure, is_over = str(failure), True
            raise
        finally:
            tap.close(is_over)
            if fault:
                fault.release()
            if own_id is not None and calls.get(own_id) is exchange:
                del calls[own_id]


def refusal(exchange: Exchange, failure: NoReply) -> Delivery:
    exchange.entry.error_code, exchange.entry.reason = INTERNAL_ERROR, mask_name(str(failure), _REASON_LENGTH)
    request_id, text = jsonrpc.request_id(exchange.request.message), f"debug-server: {failure}"
    text = text.encode(errors="replace").decode()
    return rpc_refusal(failure.status, INTERNAL_ERROR, text, request_id, headers=REFUSAL_HEADERS)
