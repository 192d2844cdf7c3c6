"""Questions in the modern era: each ends the request, and the retry replays the flow up to where it stopped.

The server keeps nothing between the two. The answers so far travel in `requestState`. It is encrypted, since the
journal could not mask a secret inside it.
"""

import hashlib
import json
import time
from dataclasses import asdict, dataclass, field

from debug_server.protocol.spec import INVALID_PARAMS, Json
from debug_server.protocol.values import member
from debug_server.server import kernel
from debug_server.server.call import Call
from debug_server.settings import limit_variable
from debug_server.variants.steps import Answer, Ask, RpcError

_MOST_ATTEMPTS = 3


class InputRequired(Exception):
    """Raised to end a request with an `input_required` result."""

    def __init__(self, result: Json) -> None:
        self.result = result


@dataclass
class _State:
    # How many `Ask` steps the flow has reached, and how often the last of them has been put.
    asks: int = 0
    attempts: int = 0
    results: dict[str, Json] = field(default_factory=dict)
    # The questions that were answered in a retry with no `requestState`.
    answered_without_state: list[str] = field(default_factory=list)


class Rounds:
    def __init__(self, call: Call) -> None:
        self._call = call
        self._responses = member(call.params, "inputResponses")
        token = call.params.get("requestState")
        self._has_state = token is not None
        self._state = _State() if token is None else self._unseal(token)
        self._asks = 0

    @property
    def is_replaying(self) -> bool:
        """True while the flow goes over steps that an earlier round has played."""
        return self._asks < self._state.asks

    def answers(self, ask: Ask) -> dict[str, Answer]:
        state = self._state
        self._asks += 1
        lost_state = self._asks == 1 and not self._has_state and not self._responses.keys().isdisjoint(ask.questions)
        if self._asks == state.asks or lost_state:
            self._take_responses(ask)
            if state.attempts < _MOST_ATTEMPTS and any(key not in state.results for key in ask.questions):
                raise self._round(ask)
        elif self._asks > state.asks:
            state.attempts = 0
            raise self._round(ask)
        return {key: self._answer(key) for key in ask.questions}

    def _take_responses(self, ask: Ask) -> None:
        for key, question in ask.questions.items():
            if key not in self._responses:
                continue
            kernel.require_answer(key, question.method, self._responses[key])
            self._state.results[key] = self._responses[key]
            if not self._has_state:
                self._state.answered_without_state.append(key)

    def _answer(self, key: str) -> Answer:
        if key not in self._state.results:
            return Answer(problem=f"left {key!r} out of inputResponses in {_MOST_ATTEMPTS} retries")
        lost_state = key in self._state.answered_without_state
        return Answer(self._state.results[key], "did not echo requestState, as it must" if lost_state else "")

    def _round(self, ask: Ask) -> InputRequired:
        state = self._state
        state.asks, state.attempts = self._asks, state.attempts + 1
        requests = {key: asdict(question) for key, question in ask.questions.items() if key not in state.results}
        sealed = kernel.seal(json.dumps([self._request_digest(), int(time.time()), vars(state)]).encode())
        return InputRequired(
            {"resultType": "input_required"}
            | ({"inputRequests": requests} if requests else {})
            | {"requestState": sealed}
        )

    def _unseal(self, token: str) -> _State:
        request_digest, issued, state = json.loads(kernel.unseal(token))
        if request_digest != self._request_digest():
            raise RpcError(INVALID_PARAMS, "This requestState was issued for another URL, name or arguments.")
        if time.time() - issued > (most := self._call.service.limits.idle_seconds):
            message = f"This requestState is over {most} s old, the limit ({limit_variable('idle_seconds')})."
            raise RpcError(INVALID_PARAMS, message, limit="idle_seconds")
        return _State(**state)

    def _request_digest(self) -> str:
        exchange, params = self._call.exchange, self._call.params
        endpoint = exchange.endpoint
        request = [endpoint.run, endpoint.path, exchange.request.method, params.get("name"), params.get("uri")]
        return hashlib.sha256(json.dumps([request, member(params, "arguments")], sort_keys=True).encode()).hexdigest()
