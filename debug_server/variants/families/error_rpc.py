"""JSON-RPC errors in place of a result."""

from debug_server.protocol.spec import INTERNAL_ERROR, INVALID_PARAMS, MISSING_CAPABILITY, Json, core_clause
from debug_server.protocol.values import member
from debug_server.variants.context import Context
from debug_server.variants.families.error_results import ERROR_HANDLING
from debug_server.variants.points import ARGUMENTS, DELIVERY, FLOW, RESULT
from debug_server.variants.registry import CATALOGUE, RESULT_PARAMETERS, VALID, Variant
from debug_server.variants.results import DATA_PARAMETERS, refuse_notices
from debug_server.variants.steps import CannotHonour, RpcError

_OF_A_RESULT = (*RESULT_PARAMETERS, *DATA_PARAMETERS)
_REPORTS_IT = (
    "Ends the call as failed, with the server's message; the next call works. Ideally, shows the code "
    "and tells the view."
)
_NEEDED_EXTENSION = "example.debug-server/required"


def _error(result: Json, context: Context, code: int, message: str, data: Json | None = None) -> RpcError:
    refuse_notices(result, context)
    for other in context.variant_ids:
        if not {ARGUMENTS, FLOW, DELIVERY}.isdisjoint(CATALOGUE[other].changes):
            raise CannotHonour(f"{other} acts on a result, and a JSON-RPC error has none. Try simulateError with it.")
    return RpcError(code, f"{message} [{context.marker('text')}]", data)


@Variant(
    "error-invalid-params",
    "The call gets JSON-RPC error -32602, as for an unknown tool.",
    VALID,
    ERROR_HANDLING,
    expect=_REPORTS_IT,
    excludes=_OF_A_RESULT,
).at(RESULT)
def invalid_params(result: Json, context: Context) -> None:
    raise _error(result, context, INVALID_PARAMS, "Simulated invalid params")


@Variant(
    "error-internal",
    "The call gets JSON-RPC error -32603, as for a crash in the server.",
    VALID,
    ERROR_HANDLING,
    expect=_REPORTS_IT,
    excludes=_OF_A_RESULT,
).at(RESULT)
def internal(result: Json, context: Context) -> None:
    raise _error(result, context, INTERNAL_ERROR, "Simulated internal error")


@Variant(
    "error-with-data",
    "The call gets a JSON-RPC error with an application's own code, 4009, and details in data.",
    VALID,
    core_clause("basic#error-responses"),
    expect="Ends the call as failed, with the server's message. Ideally, shows the code and keeps data.",
    excludes=_OF_A_RESULT,
).at(RESULT)
def with_data(result: Json, context: Context) -> None:
    details = {"marker": context.marker("data"), "reason": "ROOM_TAKEN", "freeRooms": [12, 14]}
    raise _error(result, context, 4009, "Simulated application error", details)


@Variant(
    "error-missing-capability",
    f"The call needs the made-up extension {_NEEDED_EXTENSION}: error -32021, on HTTP with status 400.",
    {"modern": "valid"},
    core_clause("basic#meta"),
    expect="Reads the error out of the 400, and ends the call with the server's message; the next call works.",
    # A delay may open a stream, whose status is 200.
    excludes=(*_OF_A_RESULT, "delayMs"),
).at(RESULT)
def missing_capability(result: Json, context: Context) -> None:
    if _NEEDED_EXTENSION not in member(context.capabilities, "extensions"):
        data: Json = {"requiredCapabilities": {"extensions": {_NEEDED_EXTENSION: {}}}}
        raise _error(result, context, MISSING_CAPABILITY, f"This call needs the extension {_NEEDED_EXTENSION}", data)
