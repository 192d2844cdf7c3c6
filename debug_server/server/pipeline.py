"""Takes a message from any transport to its backend, and gives back what to send.

transport → record (`Service.begin`) → faults → backend
"""

import asyncio
import traceback
from collections.abc import Mapping
from typing import TypeVar

from debug_server.journal.terminal import say_lines
from debug_server.protocol import jsonrpc
from debug_server.protocol.jsonrpc import Batch, NotJson, RequestId
from debug_server.protocol.redaction import mask_name
from debug_server.protocol.spec import (
    BATCH_VERSION,
    INTERNAL_ERROR,
    INVALID_REQUEST,
    MODERN_VERSION,
    PARSE_ERROR,
    Json,
)
from debug_server.protocol.values import member
from debug_server.samples.blocks import text_block
from debug_server.server import faults, kernel, lifecycle
from debug_server.server.call import Backend, Call
from debug_server.server.exchange import Exchange
from debug_server.server.messaging.rounds import InputRequired
from debug_server.server.own_replies import note_error
from debug_server.server.service import Service
from debug_server.settings import limit_variable
from debug_server.variants.framing import rpc_refusal
from debug_server.variants.points import DELIVERY, REPLY
from debug_server.variants.steps import CannotHonour, Delivery, RpcError

Value = TypeVar("Value")

ACCEPTED = Delivery([], 202, {})
_REASON_LENGTH = 500


async def dispatch(service: Service, backend: Backend, exchange: Exchange) -> Delivery | None:
    """None for a request that was cancelled, which gets no reply."""
    variant = exchange.endpoint.variant
    if variant is None or REPLY not in variant.changes or variant.method != exchange.request.method:
        return await _answer(service, backend, exchange)
    # The variant writes the whole response.
    exchange.channel = None if exchange.endpoint.transport == "streamable-http" else exchange.channel
    correct = await _answer(service, backend, exchange)
    return correct and faults.rewrite(service, exchange, variant, correct)


async def _answer(service: Service, backend: Backend, exchange: Exchange) -> Delivery | None:
    message = exchange.request.message
    try:
        if isinstance(exchange.request.payload, Batch):
            return await _answer_batch(service, backend, exchange, exchange.request.payload)
        if isinstance(unread := exchange.request.payload, NotJson):
            return _refusal(exchange, RpcError(PARSE_ERROR, f"Parse error. {unread.reason}.", status=400))
        if defect := jsonrpc.defect(message):
            raise RpcError(INVALID_REQUEST, defect, status=400)
        if "method" not in message or "id" not in message:
            _take_note(service, exchange)
            return ACCEPTED
        if exchange.session is None:
            return await _reply(service, backend, exchange)
        return await _reply_unless_cancelled(service, backend, exchange, exchange.session.calls)
    except RpcError as error:
        return _refusal(exchange, error)
    except Exception:
        say_lines(traceback.format_exc())
        return _refusal(exchange, RpcError(INTERNAL_ERROR, "debug-server itself failed. See its terminal for details."))


def _refusal(exchange: Exchange, error: RpcError) -> Delivery:
    entry, payload = exchange.entry, exchange.request.payload
    note_error(entry, error)
    status = error.status or (kernel.modern_status(error.code) if entry.era == "modern" else 200)
    request_id = payload.request_id if isinstance(payload, NotJson) else jsonrpc.request_id(exchange.request.message)
    return rpc_refusal(status, error.code, error.message, request_id, error.data)


def _take_note(service: Service, exchange: Exchange) -> None:
    """Of a notification, or of the answer to a question of ours."""
    request, session = exchange.request, exchange.session
    if exchange.entry.era == "modern" and exchange.endpoint.transport == "streamable-http":
        if not request.method:
            raise RpcError(INVALID_REQUEST, "A modern client sends only requests and notifications.", status=400)
        if exchange.entry.version != MODERN_VERSION:
            raise kernel.unsupported_version(exchange.entry.version)
    if session is None:
        return
    if not request.method:
        if (question := _under_id(session.questions, request.message.get("id"))) and not question.done():
            question.set_result(request.message)
    elif request.method == "notifications/cancelled" and (
        call := _under_id(session.calls, request.params.get("requestId"))
    ):
        (call.in_place_of_cancel or call.cancel)()
        service.journal.touch(call.entry)


def _under_id(table: Mapping[RequestId, Value], given: object) -> Value | None:
    """Takes "7" for 7 and 7 for "7", as the SDKs do."""
    if not isinstance(given, str | int):
        return None
    text = str(given)
    return (
        table.get(given) or table.get(text) or (table.get(int(text)) if text.isdecimal() and len(text) < 20 else None)
    )


async def _reply_unless_cancelled(
    service: Service, backend: Backend, exchange: Exchange, calls: dict[RequestId, Exchange]
) -> Delivery | None:
    request_id = exchange.request.message["id"]
    if calls.setdefault(request_id, exchange) is not exchange:
        refusal = RpcError(INVALID_REQUEST, "Another request with this id is still open.", status=400)
        if exchange.endpoint.transport == "streamable-http":
            raise refusal
        # On a shared stream, an error with that id would be taken for the reply to the first request.
        return rpc_refusal(400, refusal.code, refusal.message)
    task = exchange.task = asyncio.current_task()
    try:
        return await _reply(service, backend, exchange)
    except asyncio.CancelledError:
        if not exchange.is_cancelled or task is None or task.uncancel():
            raise
        service.journal.touch(exchange.entry)
        return None
    finally:
        exchange.task = None
        del calls[request_id]


async def _reply(service: Service, backend: Backend, exchange: Exchange) -> Delivery:
    call, standing = Call(service, exchange), exchange.endpoint.variant
    is_tool_call = exchange.request.method == "tools/call"
    if is_tool_call and standing is not None and DELIVERY in standing.changes:
        # The variant writes the whole response.
        call.variants, exchange.channel = (standing,), None
    if exchange.entry.era == "modern":
        kernel.check_envelope(exchange)
    is_known = kernel.has_method(exchange)
    if is_known and is_tool_call and exchange.entry.era == "modern":
        _check_mirrored_headers(call, backend)
    call.sent = service.sent.open(exchange) if is_known else None
    try:
        delivery, result = faults.deliver(call, await (_result(call, backend) if is_known else kernel.answer(exchange)))
        if not exchange.reserved_bytes:
            service.reserve(exchange, len(result))
    except CannotHonour as refusal:
        if not is_tool_call:
            raise RpcError(INTERNAL_ERROR, str(refusal), limit=refusal.limit) from None
        exchange.entry.outcome, exchange.entry.variants, call.variants = "refused", (), ()
        exchange.entry.reason, exchange.entry.limit = mask_name(str(refusal), _REASON_LENGTH), refusal.limit
        texts = filter(None, (str(refusal), exchange.endpoint.pin_reminder))
        delivery, result = faults.deliver(call, call.complete({"content": [*map(text_block, texts)], "isError": True}))
    if call.task_id is None:
        service.sent.close(call.sent, result, call.variant_context)
    return delivery


def _check_mirrored_headers(call: Call, backend: Backend) -> None:
    if call.exchange.endpoint.transport == "streamable-http" and (schema := backend.mirrored_schema(call)):
        try:
            kernel.check_mirrored_headers(schema, member(call.params, "arguments"), call.exchange.request.headers)
        except RpcError:
            call.exchange.entry.outcome = "bad-param-header"
            raise


async def _result(call: Call, backend: Backend) -> Json | bytes:
    method = call.exchange.request.method
    if handler := backend.handlers.get(method):
        try:
            return await handler(call)
        except InputRequired as unfinished:
            call.exchange.entry.outcome = "input-required"
            return call.complete(unfinished.result)
    if shared := lifecycle.HANDLERS.get(method):
        return await shared(call, backend.introduction(call))
    return await kernel.answer(call.exchange)


async def _answer_batch(service: Service, backend: Backend, exchange: Exchange, batch: Batch) -> Delivery | None:
    """Its messages run side by side, each with an entry of its own. The replies go back as one array."""
    session, most = exchange.session, service.limits.batch_messages
    names_version = session.is_initialized if session else "mcp-protocol-version" in exchange.request.headers
    if (names_version or exchange.entry.era == "modern") and exchange.entry.version != BATCH_VERSION:
        problem = f"Protocol {exchange.entry.version} has no batches. Send each message by itself."
    elif batch.size > most:
        problem = f"The batch has over {most} messages, the limit ({limit_variable('batch_messages')})."
        raise RpcError(INVALID_REQUEST, problem, status=400, limit="batch_messages")
    elif not batch.size or exchange.entry.batch:
        problem = "A batch must contain one or more messages, and no other batch."
    else:
        problem = None
    if problem:
        raise RpcError(INVALID_REQUEST, problem, status=400)
    members = exchange.members = {service.begin_member(exchange, body): b"" for body in batch.members()}
    # As in any call of a session, the caller's leaving does not stop the work.
    exchange.task = asyncio.current_task() if session else None
    try:
        replies = await asyncio.gather(*(_answer_member(service, backend, each) for each in members))
    finally:
        exchange.task = None
    members.update({each: reply for each, reply in zip(members, replies, strict=True) if reply})
    exchange.may_echo_secrets = any(each.may_echo_secrets for each in members)
    if any(replies):
        return Delivery([b"[", b",".join(filter(None, replies)), b"]"])
    return None if None in replies else ACCEPTED


async def _answer_member(service: Service, backend: Backend, exchange: Exchange) -> bytes | None:
    delivery: Delivery | None
    if exchange.request.method == "initialize" or exchange.entry.era == "modern":
        delivery = _refusal(exchange, RpcError(INVALID_REQUEST, "This request cannot be part of a batch."))
    else:
        delivery = faults.intercept(service, exchange) or await dispatch(service, backend, exchange)
    return delivery.body if delivery else None
