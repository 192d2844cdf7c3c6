"""What a client sends when the server has asked it for input."""

from collections import defaultdict, deque
from collections.abc import Iterator
from typing import NamedTuple

import orjson

from debug_server.host_checks.registry import (
    Assessment,
    Group,
    broken,
    inapplicable,
    listing,
    of_each_request,
    passed,
    quote,
)
from debug_server.host_checks.requests import Request
from debug_server.host_checks.seen import Seen
from debug_server.protocol.spec import core_clause
from debug_server.protocol.values import member

CLIENT_RULES = core_clause("basic/patterns/mrtr#client-requirements-basic-workflow")
ASKS = "a modern call that asks for input"

_MOST_ORIGINALS = 8
_NO_RETRIES = inapplicable("The legacy era asks for input with requests of the server's.")


class Retry(NamedTuple):
    call: Request
    # The latest calls with the same name and arguments that were given the state that this one has. Each state is
    # new, so there are several only if they were given none.
    originals: list[Request]


def _retries(seen: Seen) -> Iterator[tuple[Retry | None, int]]:
    """None stands for a client that speaks the legacy era alone."""
    if seen.requests and not any(request.is_modern for request in seen.requests):
        yield None, 0
    asked: dict[bytes, dict[str | None, deque[Request]]] = defaultdict(dict)
    for call in seen.sent("tools/call"):
        is_retry = "inputResponses" in call.params or "requestState" in call.params
        asks = call.entry.outcome == "input-required"
        if not (is_retry or asks) or not call.is_modern or not call.message:
            continue
        same = [call.entry.endpoint, call.entry.name, member(call.params, "arguments")]
        try:
            earlier = asked[orjson.dumps(same, option=orjson.OPT_SORT_KEYS)]
        except orjson.JSONEncodeError:
            # orjson reads deeper nesting than it writes.
            continue
        if is_retry and earlier:
            echoed = call.params.get("requestState")
            yield Retry(call, list(earlier.get(echoed, ())) if isinstance(echoed, str | None) else []), call.entry.seq
        result = call.result or {}
        if result.get("resultType") == "input_required" and isinstance(state := result.get("requestState"), str | None):
            earlier.setdefault(state, deque(maxlen=_MOST_ORIGINALS)).append(call)
        elif asks and not result:
            # The journal has only the start of this round, so the next retry cannot be judged.
            earlier.clear()


each_retry: Group[Retry | None] = Group("Calls", "wire", _retries)


@each_retry("call-request-state", "Echoes requestState when it repeats a call with input", "must", CLIENT_RULES, ASKS)
def request_state(retry: Retry | None) -> Assessment | None:
    if retry is None:
        return _NO_RETRIES
    state = retry.call.params.get("requestState")
    if not retry.originals:
        return broken(f"On the repeated call, requestState is {quote(state)}.")
    return None if state is None else passed("It echoed requestState exactly.")


@each_retry("call-retry-inputs", "Answers every question before it repeats the call", "must", CLIENT_RULES, ASKS)
def retry_inputs(retry: Retry | None) -> Assessment | None:
    if retry is None:
        return _NO_RETRIES
    questions = member(retry.originals[-1].result or {}, "inputRequests") if retry.originals else {}
    if missing := [key for key in questions if key not in member(retry.call.params, "inputResponses")]:
        return broken(f"The repeated call has no answer to {listing(missing)}.")
    return passed("The repeated call answers each question.") if questions else None


@each_retry("call-retry-id", "Gives the repeated call a new id", "must", CLIENT_RULES, ASKS)
def retry_id(retry: Retry | None) -> Assessment | None:
    if retry is None:
        return _NO_RETRIES
    request_id = retry.call.message.get("id")
    repeats = {original.message.get("id") == request_id for original in retry.originals}
    if repeats == {True}:
        return broken(f"The repeated call has the id {quote(request_id)} again.")
    return passed("The repeated call has a new id.") if repeats == {False} else None


@of_each_request("Calls")(
    "call-roots", "Gives only file:// roots", "must", core_clause("client/roots#root"), "a call that asks for roots"
)
def roots(request: Request) -> Assessment | None:
    if request.entry.method and "inputResponses" not in request.params:
        return None
    answers = [request.message.get("result"), *member(request.params, "inputResponses").values()]
    lists = [answer.get("roots") for answer in answers if isinstance(answer, dict)]
    uris = [
        root.get("uri") if isinstance(root, dict) else root for each in lists if isinstance(each, list) for root in each
    ]
    for uri in uris:
        if not (isinstance(uri, str) and uri.lower().startswith("file://")):
            return broken(f"A root's uri is {quote(uri)}.")
    return passed("Each root is a file:// URI.") if uris else None
