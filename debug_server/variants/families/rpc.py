"""The JSON-RPC envelope around a correct result."""

import orjson

from debug_server.protocol.spec import INTERNAL_ERROR, SILENT, Json, core_clause
from debug_server.variants.context import Context, CorrectReply
from debug_server.variants.families.delivery_parts import FAILS, JSON_RPC_RESPONSE, SENDING, TAKES_OR_FAILS
from debug_server.variants.framing import event, stream
from debug_server.variants.points import DELIVERY
from debug_server.variants.registry import RESULT_PARAMETERS, UNUSUAL, VIOLATION, Variant
from debug_server.variants.requirements import Requirement
from debug_server.variants.steps import NEXT_MESSAGE, CannotHonour, Delivery

MESSAGES = core_clause("basic#messages")
RESULT_RESPONSES = core_clause("basic#result-responses")
ERROR_RESPONSES = core_clause("basic#error-responses")

DOES_NOT_MATCH = (
    "Does not accept it as the reply, ends the call with an error or a timeout, and can make the next call."
)


def _send(message: Json) -> Delivery:
    return Delivery([orjson.dumps(message)])


@Variant(
    "rpc-wrong-id",
    "The reply has an id that no request had.",
    VIOLATION,
    RESULT_RESPONSES,
    DOES_NOT_MATCH,
    requirement=Requirement.REFUSE | Requirement.MAY_WAIT,
).at(DELIVERY)
def wrong_id(reply: CorrectReply, context: Context) -> Delivery:
    other = f"not-{reply.id}" if isinstance(reply.id, str) else reply.id + 987_654_321
    return Delivery([CorrectReply(other, reply.result).body])


@Variant(
    "rpc-id-type",
    'The reply has the right id in the wrong type: "7" for 7, or 7 for "7".',
    VIOLATION,
    RESULT_RESPONSES,
    expect="Matches it leniently or ends the call with an error; never waits forever.",
).at(DELIVERY)
def id_type(reply: CorrectReply, context: Context) -> Delivery:
    if isinstance(reply.id, int):
        return Delivery([CorrectReply(str(reply.id), reply.result).body])
    if not reply.id.isdecimal() or len(reply.id) > 100:
        raise CannotHonour("rpc-id-type needs an id that can be written as a number too, and this request's cannot.")
    return Delivery([CorrectReply(int(reply.id), reply.result).body])


@Variant(
    "rpc-no-id",
    "The reply has a result and no id.",
    VIOLATION,
    RESULT_RESPONSES,
    DOES_NOT_MATCH,
    requirement=Requirement.REFUSE | Requirement.MAY_WAIT,
).at(DELIVERY)
def no_id(reply: CorrectReply, context: Context) -> Delivery:
    return _send({key: value for key, value in reply.envelope.items() if key != "id"})


@Variant("rpc-no-version", 'The reply lacks "jsonrpc": "2.0".', VIOLATION, MESSAGES, TAKES_OR_FAILS).at(DELIVERY)
def no_version(reply: CorrectReply, context: Context) -> Delivery:
    return _send({key: value for key, value in reply.envelope.items() if key != "jsonrpc"})


@Variant(
    "rpc-result-and-error",
    "The reply has both a result and an error.",
    VIOLATION,
    JSON_RPC_RESPONSE,
    expect="Fails the call, with that error or as malformed; does not report a plain success.",
    requirement=Requirement.REFUSE,
).at(DELIVERY)
def result_and_error(reply: CorrectReply, context: Context) -> Delivery:
    return _send(reply.envelope | {"error": {"code": INTERNAL_ERROR, "message": "This reply has a result as well."}})


@Variant(
    "rpc-null-error",
    'The reply has "error": null beside its result, as JSON-RPC 1.0 did.',
    VIOLATION,
    JSON_RPC_RESPONSE,
    expect="Accepts the result or rejects the reply as malformed; does not crash on the null.",
).at(DELIVERY)
def null_error(reply: CorrectReply, context: Context) -> Delivery:
    return _send(reply.envelope | {"error": None})


@Variant(
    "rpc-null-result",
    "The reply's result is null.",
    VIOLATION,
    RESULT_RESPONSES,
    FAILS,
    excludes=RESULT_PARAMETERS,
    requirement=Requirement.REFUSE,
).at(DELIVERY)
def null_result(reply: CorrectReply, context: Context) -> Delivery:
    return _send(reply.envelope | {"result": None})


@Variant(
    "rpc-error-string",
    "The reply's error is a bare string, with no code.",
    VIOLATION,
    ERROR_RESPONSES,
    FAILS,
    excludes=RESULT_PARAMETERS,
    requirement=Requirement.REFUSE,
).at(DELIVERY)
def error_string(reply: CorrectReply, context: Context) -> Delivery:
    return _send({"jsonrpc": "2.0", "id": reply.envelope["id"], "error": "Something went wrong."})


@Variant(
    "rpc-extra-field",
    "The reply has a top-level field that JSON-RPC does not define.",
    UNUSUAL,
    SILENT,
    expect="Ignores the field and delivers the result.",
).at(DELIVERY)
def extra_field(reply: CorrectReply, context: Context) -> Delivery:
    return _send(reply.envelope | {"traceId": "4bf92f3577b34da6"})


@Variant(
    "rpc-duplicate",
    "The same reply is sent twice: as two events on HTTP, as two lines on stdio.",
    VIOLATION,
    JSON_RPC_RESPONSE,
    expect="Delivers the first, drops the second, and does not give it to a later call.",
    requirement=Requirement.DELIVER | Requirement.MAY_REFUSE,
).at(DELIVERY)
def duplicate(reply: CorrectReply, context: Context) -> Delivery:
    body = reply.body
    return (
        stream(*[event(body)] * 2) if context.transport == "streamable-http" else Delivery([body, NEXT_MESSAGE, body])
    )


@Variant(
    "rpc-invalid-json",
    "The reply has a trailing comma, so it is not JSON.",
    VIOLATION,
    MESSAGES,
    FAILS,
    requirement=Requirement.REFUSE,
).at(DELIVERY)
def invalid_json(reply: CorrectReply, context: Context) -> Delivery:
    return Delivery([reply.body[:-1] + b",}"])


@Variant(
    "rpc-batch",
    "The reply is wrapped in an array, though the request was not a batch.",
    VIOLATION,
    SENDING,
    expect="Unwraps it or fails the call; never waits forever.",
).at(DELIVERY)
def batch(reply: CorrectReply, context: Context) -> Delivery:
    return Delivery([b"[%b]" % reply.body])
