"""A request to a model and the model's answer, in the same terms for every API."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from debug_server.protocol.spec import Json


class BadRequest(Exception):
    """The body is not a request of this API."""


@dataclass(frozen=True)
class ModelTool:
    name: str
    description: str = ""
    schema: Json = field(default_factory=dict)
    namespace: str = ""
    # The Responses API has a kind of call of its own for a tool search.
    is_native_search: bool = False


class Attachment(NamedTuple):
    mime_type: str
    # Base64. None if the request only points to the file.
    data: str | None

    @property
    def kind(self) -> str:
        return self.mime_type.partition("/")[0]


Part = str | Attachment


@dataclass
class ToolOutput:
    """What the host gave the model in answer to one call."""

    call_id: str
    # The call's name and arguments as text. Empty if the request does not repeat the call.
    call: str
    parts: list[Part]
    # None if the API has no such flag.
    is_error: bool | None = None

    @property
    def text(self) -> str:
        return "\n".join(part for part in self.parts if isinstance(part, str))


@dataclass
class Conversation:
    tools: list[ModelTool] = field(default_factory=list)
    outputs: list[ToolOutput] = field(default_factory=list)
    wants_json: bool = False
    has_attachment_in_output: bool = False
    _calls: dict[str, str] = field(default_factory=dict)
    _is_hosts_turn: bool = False

    def add_model_turn(self, calls: Iterable[tuple[object, object, object]] = ()) -> None:
        """Each call is its id, name and arguments."""
        self._is_hosts_turn = False
        self._calls |= {str(call_id): f"{name} {arguments}" for call_id, name, arguments in calls}

    def add_output(self, call_id: object, parts: list[Part], is_error: bool | None = None) -> None:
        self._is_hosts_turn = True
        self.has_attachment_in_output |= any(isinstance(part, Attachment) for part in parts)
        self.outputs.append(ToolOutput(str(call_id), self._calls.get(str(call_id), ""), parts, is_error))

    def add_user_parts(self, parts: list[Part]) -> None:
        """Where a tool's output cannot hold an attachment, hosts send it right after, as if from the user."""
        if self._is_hosts_turn:
            self.outputs[-1].parts += parts


@dataclass(frozen=True)
class ToolCall:
    id: str
    tool: ModelTool
    arguments: Json

    @property
    def arguments_json(self) -> str:
        return json.dumps(self.arguments)


# The model calls a tool, or says something and stops.
ModelAnswer = ToolCall | str
# A server-sent event's name, if the API gives one, and its data.
StreamEvent = tuple[str | None, Json | str]


@dataclass(frozen=True)
class Api:
    name: str
    read: Callable[[Json], Conversation]
    # Both take the answer and the name of the model that was asked.
    reply: Callable[[ModelAnswer, str], Json]
    stream: Callable[[ModelAnswer, str], Iterable[StreamEvent]]


def objects(value: object) -> list[Json]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def string(parent: Json, key: str) -> str:
    value = parent.get(key)
    return value if isinstance(value, str) else ""


def required_list(body: Json, key: str) -> list[Json]:
    if not isinstance(body.get(key), list):
        raise BadRequest(f"The request needs a list named {key}.")
    return objects(body[key])


def read_parts(content: object, read_part: Callable[[Json], Part]) -> list[Part]:
    """A string, or a list of typed parts."""
    if isinstance(content, list):
        return [read_part(each) if isinstance(each, dict) else as_text(each) for each in content]
    return [] if content is None else [as_text(content)]


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def well_formed(text: str) -> str:
    """A host's text may hold lone surrogates, which UTF-8 cannot."""
    return text.encode(errors="replace").decode()


def from_data_url(url: str, usual_type: str = "") -> Attachment:
    head, is_base64, data = url.partition(";base64,")
    if is_base64 and head.startswith("data:"):
        return Attachment(head.removeprefix("data:") or usual_type, data)
    return Attachment(usual_type, url if url and "://" not in url[:12] else None)
