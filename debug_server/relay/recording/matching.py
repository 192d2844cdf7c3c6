"""What of a request decides its reply, and how near two requests are."""

import hashlib
import json
from collections.abc import Iterable
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from debug_server.protocol import jsonrpc
from debug_server.protocol.spec import APPS_EXTENSION, CLIENT_CAPABILITIES_KEY, VERSION_KEY, Json
from debug_server.protocol.values import member, object_at, text_at
from debug_server.relay.messages import objects_in
from debug_server.text import printable

ANSWER = "the answer to"
_SHOWN_LENGTH = 300


class Signature(NamedTuple):
    # Or the HTTP verb, if there is no message.
    method: str
    # Of the tool, prompt or resource.
    name: str
    # As JSON, in one spelling.
    params: str
    is_modern: bool = False

    @property
    def key(self) -> bytes:
        text = f"{self.method} {self.is_modern} {self.params}"
        return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=12).digest()

    def __str__(self) -> str:
        return printable(f"{self.method} {self.params}".removesuffix(" {}").strip(), _SHOWN_LENGTH)


def messages_in(body: bytes) -> list[Json]:
    payload = jsonrpc.parse(body)
    return objects_in([*map(jsonrpc.parse, payload.members())] if isinstance(payload, jsonrpc.Batch) else payload)


def signature(verb: str, headers: dict[str, str], body: bytes, messages: list[Json]) -> Signature:
    if not messages:
        return Signature(verb, "", headers.get("last-event-id", "") or body.decode(errors="replace"))
    if body.lstrip().startswith(b"["):
        return Signature("batch", "", ", ".join(" ".join(_of_message(each)[::2]) for each in messages))
    return _of_message(messages[0])


def answer_signature(question_id: object) -> Signature:
    return Signature(ANSWER, "", _spelled(question_id))


def answer_text(answer: Json) -> str:
    """What of a host's answer may decide how the server goes on."""
    return _spelled(_deciding(member(answer, "result"))) if "result" in answer else "(an error)"


def _deciding(fields: Json) -> Json:
    return {key: value for key, value in fields.items() if key != "_meta" and value not in (None, {})}


def _of_message(message: Json) -> Signature:
    if "method" not in message:
        return answer_signature(message.get("id"))
    method, params = str(message["method"]), member(message, "params")
    # The rest says who is asking, or names a request by its id.
    is_about_the_caller = method in ("initialize", "notifications/cancelled", "notifications/progress")
    deciding = _deciding(params)
    name = text_at(params, "name") or text_at(params, "uri")
    is_modern = VERSION_KEY in member(params, "_meta")
    return Signature(
        method[:_SHOWN_LENGTH], name[:_SHOWN_LENGTH], _spelled({} if is_about_the_caller else deciding), is_modern
    )


def _spelled(value: object) -> str:
    return json.dumps(_with_whole_numbers(value), sort_keys=True, ensure_ascii=False)


def _with_whole_numbers(value: Any) -> Any:
    """One host writes 1.0 where another writes 1."""
    if isinstance(value, dict):
        return {key: _with_whole_numbers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [*map(_with_whole_numbers, value)]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def kind_of_client(message: Json) -> str | None:
    """What a server may answer differently for: the version, and Apps. None if the message does not say."""
    params = member(message, "params")
    meta = member(params, "_meta")
    if VERSION_KEY in meta:
        version, capabilities = text_at(meta, VERSION_KEY), member(meta, CLIENT_CAPABILITIES_KEY)
    elif message.get("method") == "initialize":
        version, capabilities = text_at(params, "protocolVersion"), member(params, "capabilities")
    else:
        return None
    return f"{version[:20]} {APPS_EXTENSION in object_at(capabilities, 'extensions')}"


def nearest_to(wanted: Signature, recorded: Iterable[Signature]) -> Signature | None:
    text = str(wanted)

    def nearness(other: Signature) -> tuple[bool, bool, float]:
        is_same_method = other.method == wanted.method
        return (
            is_same_method,
            is_same_method and other.name == wanted.name,
            SequenceMatcher(None, text, str(other)).ratio(),
        )

    return max(recorded, key=nearness, default=None)
