"""`completion/complete`, for the sample prompt and the template of the notes."""

from collections.abc import Iterable

from debug_server.backends.debug.offers import as_offered
from debug_server.backends.debug.prompts import known_prompt
from debug_server.protocol.spec import INVALID_PARAMS, Json
from debug_server.samples.notes import URI_TEMPLATE
from debug_server.samples.people import locales
from debug_server.server.call import Call
from debug_server.variants.points import COMPLETION
from debug_server.variants.steps import RpcError

_COLOURS = ("black", "blue", "brown", "green", "red")
_MOST_VALUES = 100


async def complete(call: Call) -> Json:
    argument = call.params["argument"]
    typed = argument["value"].lower()
    values = [word for word in _choices(call.params["ref"], argument["name"], call) if word.lower().startswith(typed)]
    completion = {"values": values[:_MOST_VALUES], "total": len(values), "hasMore": len(values) > _MOST_VALUES}
    return as_offered(COMPLETION, call.complete({"completion": completion}), call)


def _choices(reference: Json, argument: str, call: Call) -> Iterable[str]:
    if reference["type"] == "ref/prompt":
        known_prompt(reference["name"], call)
        return _COLOURS if argument == "colour" else ()
    if reference["uri"] != URI_TEMPLATE:
        raise RpcError(INVALID_PARAMS, f"The only template with suggestions is {URI_TEMPLATE}.")
    return sorted(locales().values()) if argument == "locale" else ("1", "2", "3") if argument == "number" else ()
