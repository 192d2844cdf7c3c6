"""Requests to the client: whether it can take them, and how the legacy era sends them."""

import asyncio

from debug_server.protocol import jsonrpc
from debug_server.protocol.spec import MISSING_CAPABILITY, Json
from debug_server.server import kernel
from debug_server.server.call import Call
from debug_server.server.messaging.notifications import NO_STREAM
from debug_server.settings import limit_variable
from debug_server.variants.asking import missing_capabilities
from debug_server.variants.revisions import require_revision
from debug_server.variants.steps import Answer, Ask, CannotHonour, Question, RpcError


def require_support(ask: Ask, call: Call) -> None:
    exchange = call.exchange
    methods = " and ".join(dict.fromkeys(question.method for question in ask.questions.values()))
    if not call.is_modern:
        if exchange.session is None:
            raise CannotHonour(f"With no session, an answer to {methods} cannot be received. Send initialize first.")
        if exchange.channel is None:
            raise CannotHonour(f"There is no way to send {methods}: {NO_STREAM}.")
        if any(question.method == "elicitation/create" for question in ask.questions.values()):
            require_revision(exchange.entry.version, "2025-06-18", "elicitation/create requests")
    if not ask.ignores_capabilities and (missing := missing_capabilities(ask.questions, exchange.capabilities)):
        names = " and ".join(f"{name} ({', '.join(modes)} mode)" if modes else name for name, modes in missing.items())
        message = f"This request needs {names}, which the client has not declared in its capabilities."
        if call.is_modern:
            exchange.entry.reason = message
            raise RpcError(MISSING_CAPABILITY, message, {"requiredCapabilities": missing})
        raise CannotHonour(message)


async def put(ask: Ask, call: Call) -> dict[str, Answer]:
    """Sends the questions one after the other, on the stream of the call, and waits for them all."""
    session, channel, seconds = call.exchange.session, call.exchange.channel, call.service.limits.wait_seconds
    assert session is not None and channel is not None
    ids = {key: session.questions_asked + number for number, key in enumerate(ask.questions, 1)}
    session.questions_asked += len(ids)
    replies = {own_id: asyncio.Future[Json]() for own_id in ids.values()}
    session.questions.update(replies.items())
    try:
        for key, question in ask.questions.items():
            call.exchange.entry.note_sent(question.method)
            await channel.send(jsonrpc.call(question.method, question.params, ids[key]))
        if replies:
            await asyncio.wait(replies.values(), timeout=seconds)
    finally:
        for own_id in replies:
            del session.questions[own_id]
        for own_id, reply in replies.items():
            if not reply.done():
                await channel.send(jsonrpc.call("notifications/cancelled", {"requestId": own_id}))
    late = Answer(problem=f"gave no answer in {seconds} s, the limit ({limit_variable('wait_seconds')})")
    return {
        key: _answer(ask.questions[key], replies[own_id].result()) if replies[own_id].done() else late
        for key, own_id in ids.items()
    }


def _answer(question: Question, reply: Json) -> Answer:
    if isinstance(error := reply.get("error"), dict):
        return Answer(problem=f"failed with error {error.get('code')!r:.20}: {str(error.get('message'))[:500]!r}")
    if defect := kernel.answer_defect(question.method, reply["result"]):
        return Answer(problem=f"sent a malformed result ({defect})")
    return Answer(reply["result"])
