"""Requests to the client: whether it can take them, and how the legacy era sends them."""

from typing import Any

import anyio
from mcp.shared.exceptions import ConnectionClosedError, MCPError, RequestTimeoutError
from mcp.shared.message import ServerMessageMetadata
from mcp_types import Request
from pydantic import RootModel, ValidationError

from debug_server.protocol.spec import MISSING_CAPABILITY, Json
from debug_server.server.call import Call, complaints
from debug_server.server.notifications import NO_STREAM
from debug_server.settings import limit_variable
from debug_server.variants.asking import missing_capabilities
from debug_server.variants.revisions import require_revision
from debug_server.variants.steps import Answer, Ask, CannotHonour, Question, RpcError


def require_support(ask: Ask, call: Call) -> None:
    exchange = call.exchange
    methods = " and ".join(dict.fromkeys(question.method for question in ask.questions.values()))
    if not call.is_modern:
        if exchange.connection is None:
            raise CannotHonour(f"With no session, an answer to {methods} could not come back. Send initialize first.")
        if not exchange.can_stream:
            raise CannotHonour(f"There is no way to send {methods}: {NO_STREAM}.")
        if any(question.method == "elicitation/create" for question in ask.questions.values()):
            require_revision(exchange.entry.version, "2025-06-18", "elicitation/create requests")
    if not ask.ignores_capabilities and (missing := missing_capabilities(ask.questions, exchange.capabilities)):
        names = " and ".join(f"{name} ({', '.join(modes)} mode)" if modes else name for name, modes in missing.items())
        message = f"This request needs {names}, which the client has not declared in its capabilities."
        if call.is_modern:
            raise RpcError(MISSING_CAPABILITY, message, {"requiredCapabilities": missing})
        raise CannotHonour(message)


async def put(ask: Ask, call: Call) -> dict[str, Answer]:
    """Sends the questions side by side, on the stream of the call, and waits for them all."""
    answers = dict.fromkeys(ask.questions, Answer())

    async def collect(key: str, question: Question) -> None:
        answers[key] = await _answer_to(question, call)

    async with anyio.create_task_group() as tasks:
        for key, question in ask.questions.items():
            tasks.start_soon(collect, key, question)
    return answers


async def _answer_to(question: Question, call: Call) -> Answer:
    request: Any = Request[Json, str](method=question.method, params=question.params)
    seconds = call.service.limits.wait_seconds
    on_this_stream = ServerMessageMetadata(related_request_id=call.sdk.request_id)
    try:
        return Answer((await call.sdk.session.send_request(request, RootModel[Json], seconds, on_this_stream)).root)
    except RequestTimeoutError:
        return Answer(problem=f"gave no answer in {seconds} s, the limit ({limit_variable('wait_seconds')})")
    except ConnectionClosedError:
        return Answer(problem="closed the connection without an answer")
    except MCPError as error:
        return Answer(problem=f"failed with error {error.code}: {error.message[:500]!r}")
    except ValidationError as error:
        return Answer(problem=f"sent a malformed result ({complaints(error)})")
