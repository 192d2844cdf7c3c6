"""How a client uses prompts and resources."""

from debug_server.host_checks.observations import PROBE_KEY
from debug_server.host_checks.registry import Assessment, broken, fact, held, listing, of_client, quote
from debug_server.host_checks.requests import Request
from debug_server.host_checks.seen import Seen
from debug_server.names import SAMPLE_PROMPT
from debug_server.protocol.spec import core_clause
from debug_server.protocol.values import member

client = of_client("Prompts and resources")

_PROMPT_METHODS = ("prompts/list", "prompts/get")
_OFFER_METHODS = (
    *_PROMPT_METHODS,
    "resources/list",
    "resources/templates/list",
    "resources/subscribe",
    "completion/complete",
)


def _own(seen: Seen, method: str) -> list[Request]:
    """Without those that the reference view sends through the host."""
    return [request for request in seen.sent(method) if PROBE_KEY not in request.meta]


@client(
    "offers-used",
    "What it asks for besides tools",
    "fact",
    core_clause("server/prompts#user-interaction-model"),
    needs="a request about prompts or resources",
)
def used(seen: Seen) -> Assessment | None:
    methods = [method for method in _OFFER_METHODS if _own(seen, method)]
    return fact(f"It sent {listing(methods)}.") if methods else None


@client(
    "capabilities-respected",
    "Asks for no prompts where none are declared",
    "should",
    core_clause("server/prompts#implementation-considerations"),
    needs="prompt-undeclared, and a server with prompts",
)
def capabilities_respected(seen: Seen) -> Assessment | None:
    greetings = [each for each in (*seen.sent("initialize"), *seen.sent("server/discover")) if each.result]
    bare = {
        each.entry.endpoint: each for each in greetings if "prompts" not in member(each.result or {}, "capabilities")
    }
    asked = [request.entry for method in _PROMPT_METHODS for request in _own(seen, method)]
    for entry in asked:
        if entry.endpoint in bare and entry.seq > bare[entry.endpoint].entry.seq:
            return broken(f"The server declared no prompts, and it sent {entry.method}.", entry.seq)
    # A host that never uses prompts has shown nothing.
    return held("It asked for prompts only where they were declared.") if bare and asked else None


@client(
    "offers-arguments",
    "Gives a prompt its required arguments, as strings",
    "should",
    core_clause("server/prompts#getting-a-prompt"),
    needs=f"the prompt {SAMPLE_PROMPT}",
)
def prompt_arguments(seen: Seen) -> Assessment | None:
    finding = None
    for request in (each for each in seen.sent("prompts/get") if each.params.get("name") == SAMPLE_PROMPT):
        given = member(request.params, "arguments")
        if "subject" not in given or not all(isinstance(value, str) for value in given.values()):
            return broken(f"subject is required, and the arguments are {quote(given)}.", request.entry.seq)
        finding = held("It gave the required argument.", request.entry.seq)
    return finding
