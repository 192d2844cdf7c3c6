"""What a variant from a JSON file does to a reply."""

import copy
import json
from collections.abc import Callable
from dataclasses import dataclass

import jsonpatch
import jsonpointer

from debug_server.protocol.spec import Json
from debug_server.protocol.values import compact_json, kind_of, shown, some
from debug_server.variants.context import Context, CorrectReply
from debug_server.variants.points import Edit
from debug_server.variants.steps import Delivery, VariantFailed


def compact(value: object) -> bytes:
    """Half a surrogate pair comes out as JSON's escape for it."""
    return compact_json(value).encode(errors="backslashreplace")


@dataclass(frozen=True)
class Rewrite:
    variant_id: str
    place: str
    status: int | None
    # None removes a header.
    headers: dict[str, str | None]
    body: bytes | None
    patch: list[Json]

    def of_call(self, reply: CorrectReply, context: Context) -> Delivery:
        return self.of_reply(Delivery([reply.body]), context)

    def of_reply(self, correct: Delivery, context: Context) -> Delivery:
        steps = correct.steps
        if self.patch:
            steps = [self._patched(correct.body)]
        elif self.body is not None:
            steps = [self.body] if self.body else []
        self._set_headers(headers := dict(correct.headers))
        return Delivery(steps, self.status or correct.status, headers)

    def in_place_of_verb(self, verb: str) -> Callable[[Context], Delivery | None]:
        return lambda context: self.of_reply(Delivery([], 200, {}), context) if context.request.verb == verb else None

    def of_headers(self, method: str) -> Edit:
        def edit(headers: Json, context: Context) -> None:
            if method in (context.request.verb, context.request.method):
                self._set_headers(headers)

        return edit

    def _set_headers(self, headers: Json) -> None:
        for name, value in self.headers.items():
            if value is None:
                headers.pop(name, None)
            else:
                headers[name] = value

    def _patched(self, body: bytes) -> bytes:
        try:
            reply = json.loads(body)
        except (ValueError, RecursionError):
            raise VariantFailed(self.variant_id, f"{self.place}.patch does not apply: the reply is not JSON") from None
        # A later operation may edit a value that an earlier one put in.
        for index, operation in enumerate(copy.deepcopy(self.patch)):
            try:
                reply = jsonpatch.apply_patch(reply, [operation], in_place=True)
            except (jsonpatch.JsonPatchException, jsonpointer.JsonPointerException) as error:
                cause = _why_not(reply, operation, error)
                raise VariantFailed(self.variant_id, f"{self.place}.patch[{index}] does not apply: {cause}") from None
        return compact(reply)


def _why_not(reply: object, operation: Json, error: Exception) -> str:
    """The library's own message quotes the whole reply."""
    if isinstance(reply, dict) and "error" in reply and operation["path"].startswith("/result"):
        return f"the reply is an error, {shown(reply['error'])}"
    for pointer in (operation.get("from", ""), operation["path"]):
        value, reached = reply, ""
        for step in pointer.split("/")[1:]:
            try:
                inner = jsonpointer.resolve_pointer(value, f"/{step}") if isinstance(value, dict | list) else error
            except jsonpointer.JsonPointerException:
                inner = error
            if inner is error or isinstance(inner, jsonpointer.EndOfList):
                return f"the reply has no {reached}/{step}. {reached or 'It'} {_contents(value)}"
            value, reached = inner, f"{reached}/{step}"
    return f"{operation['path']} is {shown(value)}" if operation["op"] == "test" else str(error)[:200]


def _contents(value: object) -> str:
    if isinstance(value, dict):
        return f"has {some(value, 10) or 'no keys'}"
    return f"is an array of {len(value)}" if isinstance(value, list) else f"is {kind_of(value)}"
