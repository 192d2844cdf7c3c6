"""Reads a JSON file of variants."""

import json
import re
from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Literal, NoReturn, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator
from pydantic_core import ErrorDetails

from debug_server.own_variants.mistakes import LoadError
from debug_server.own_variants.rewrite import Rewrite, compact
from debug_server.protocol.headers import HEADER_NAME
from debug_server.protocol.spec import ERAS, Era, Json
from debug_server.protocol.values import lookalike, shown
from debug_server.text import decoded, nearest
from debug_server.variants import CATALOGUE, Variant, uses
from debug_server.variants.points import DELIVERY, HEADERS, REPLY, REQUEST
from debug_server.variants.registry import RESULT_PARAMETERS, Legality

_VERBS = ("GET", "DELETE", "OPTIONS")
_LEGACY_METHODS = (
    *("GET", "DELETE", "initialize", "ping", "logging/setLevel", "resources/subscribe", "resources/unsubscribe"),
    *("notifications/initialized", "notifications/roots/list_changed"),
)
_MODERN_METHODS = ("server/discover", "subscriptions/listen")
_METHODS = (
    *("tools/list", "tools/call", "resources/list", "resources/templates/list", "resources/read", "prompts/list"),
    *("prompts/get", "completion/complete", "tasks/get", "tasks/list", "tasks/result", "tasks/update", "tasks/cancel"),
    *("notifications/cancelled", "notifications/progress", "OPTIONS", *_LEGACY_METHODS, *_MODERN_METHODS),
)
# A host makes these only when its user asks.
_USES = (uses.LIST_PROMPTS, uses.GET_PROMPT, uses.LIST_RESOURCES, uses.LIST_TEMPLATES, uses.COMPLETE_PROMPT)
_HEADER_VALUE = re.compile(r"[\t\x20-\x7e\x80-\xff]*")
# The transport adds these after a delivery is made.
_LATE_HEADERS = ("mcp-session-id", "access-control-", "vary")
_POINTER = re.compile(r"(?:/(?:[^/~]|~[01])*)*")
_EXPECTATIONS = {
    "valid": "Behaves as with a known-good server, and reports an error as an error.",
    "unusual": "Behaves as with a known-good server, and reports an error as an error.",
    "violation": "Accepts the reply or refuses it, and does not crash or hang.",
    "unstated": "Does not crash or hang.",
}


class _Operation(BaseModel):
    # RFC 6902 says to ignore other members.
    model_config = ConfigDict(strict=True)

    op: Literal["add", "remove", "replace", "move", "copy", "test"]
    path: str
    source: str = Field("", alias="from")
    value: Any = None

    @field_validator("path", "source")
    @classmethod
    def _is_pointer(cls, pointer: str) -> str:
        if not _POINTER.fullmatch(pointer):
            raise ValueError("it must be a JSON Pointer, such as /result/tools/0. In a key, write ~ as ~0 and / as ~1")
        return pointer

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.op in ("move", "copy") and "source" not in self.model_fields_set:
            raise ValueError(f'{self.op} needs "from"')
        if self.op in ("add", "replace", "test") and "value" not in self.model_fields_set:
            raise ValueError(f'{self.op} needs "value"')
        return self


class _Entry(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")

    id: str
    method: Annotated[str, Field(min_length=1)]
    status: Annotated[int, Field(ge=200, le=599)] | None = None
    headers: dict[str, str | None] = {}
    body: Any = None
    patch: list[_Operation] = []
    summary: str = ""
    legality: Legality = "unstated"

    @property
    def has_body(self) -> bool:
        return "body" in self.model_fields_set

    @field_validator("method")
    @classmethod
    def _is_no_typo(cls, method: str) -> str:
        """Any other method may be an extension's."""
        if method.upper() == "POST":
            raise ValueError("name the JSON-RPC method that is posted, such as tools/call")
        if method not in _METHODS and (meant := lookalike(method, _METHODS)):
            raise ValueError(f"no host sends {shown(method)}. Did you mean {meant}?")
        return method

    @field_validator("headers")
    @classmethod
    def _can_be_sent(cls, headers: dict[str, str | None]) -> dict[str, str | None]:
        for name, value in headers.items():
            if not HEADER_NAME.fullmatch(name):
                raise ValueError(f"{shown(name)} is not a header's name")
            if not _HEADER_VALUE.fullmatch(value or ""):
                raise ValueError(f"the value of {name} must be one line of Latin-1 text")
            if name.lower() in ("content-length", "transfer-encoding"):
                raise ValueError(f"leave out {name}, which the server sets to fit the body")
        return {name.lower(): value for name, value in headers.items()}

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if not (self.status or self.headers or self.has_body or self.patch):
            raise ValueError("it changes nothing. Give a status, headers, a body or a patch")
        if self.patch and self.has_body:
            raise ValueError("give a body or a patch, not both")
        if self.patch and (self.method in _VERBS or self.method.startswith("notifications/")):
            raise ValueError(f"{self.method} has no JSON-RPC reply to patch. Give a body")
        if self.status in (204, 304) and (self.patch or self.body):
            raise ValueError(f"HTTP allows no body with the status {self.status}")
        return self


class _File(BaseModel):
    model_config = ConfigDict(strict=True)

    variants: list[_Entry]


def read_json_file(path: Path) -> None:
    try:
        value = json.loads(decoded(path.read_bytes()), object_pairs_hook=_each_key_once, parse_constant=_no_constant)
        entries = _File.model_validate(value).variants
    except json.JSONDecodeError as error:
        raise LoadError(f"line {error.lineno}, column {error.colno}: it is not JSON ({error.msg})") from None
    except ValidationError as error:
        # A misspelt key is also a missing one, and says more.
        raise LoadError(_complaint(min(error.errors(), key=lambda each: each["type"] != "extra_forbidden"))) from None
    except UnicodeError as error:
        raise LoadError(f"save it as UTF-8 ({error})") from None
    except RecursionError:
        raise LoadError("it nests too deeply") from None
    for index, entry in enumerate(entries):
        if entry.id in CATALOGUE:
            raise LoadError(f"variants[{index}].id: another variant is named {entry.id}")
        _register(entry, path.name, f"variants[{index}]")


def _each_key_once(pairs: list[tuple[str, Any]]) -> Json:
    for key, count in Counter(key for key, _ in pairs).most_common(1):
        if count > 1:
            raise LoadError(f"the key {shown(key)} is written twice in {shown(dict(pairs), 80)}")
    return dict(pairs)


def _no_constant(word: str) -> NoReturn:
    raise LoadError(f"JSON has no {word}. To send it, write the body as a string")


def _complaint(error: ErrorDetails) -> str:
    place = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in error["loc"]).lstrip(".")
    if error["loc"] in ((), ("variants",)):
        return 'it must be like {"variants": [{"id": "my-busy", "method": "tools/call", "status": 503}]}'
    if error["type"] == "extra_forbidden":
        known = nearest(str(error["loc"][-1]), _Entry.model_fields)[:1] or _Entry.model_fields
        return f"{place}: there is no such key. Try {', '.join(known)}"
    if error["type"] == "missing":
        return f"{place} is missing"
    if error["type"] == "value_error":
        return f"{place}: {error['msg'].removeprefix('Value error, ')}"
    rule = "it must be an object" if error["type"] == "model_type" else error["msg"].replace("Input should", "it must")
    return f"{place} is {shown(error['input'], 60)}: {rule}"


def _register(entry: _Entry, file_name: str, place: str) -> None:
    method = entry.method
    eras: tuple[Era, ...] = (
        ("legacy",) if method in _LEGACY_METHODS else ("modern",) if method in _MODERN_METHODS else ERAS
    )
    body = entry.body.encode(errors="surrogatepass") if isinstance(entry.body, str) else compact(entry.body)
    rewrite = Rewrite(
        entry.id,
        f"{file_name}: {place}",
        entry.status,
        entry.headers,
        b"" if entry.status in (204, 304) else body if entry.has_body else None,
        [operation.model_dump(by_alias=True, exclude_unset=True) for operation in entry.patch],
    )
    variant = Variant(
        entry.id,
        entry.summary or _summary(entry),
        dict.fromkeys(eras, entry.legality),
        f"none; it is from {file_name}",
        _EXPECTATIONS[entry.legality],
        method=method,
        uses=tuple(use for use in _USES if use.method == method),
        excludes=RESULT_PARAMETERS if method == "tools/call" and entry.has_body else (),
        invites_fallback=method == "server/discover",
    )
    # Whatever family its id names.
    variant.needs_http, variant.can_pin = bool(entry.status or entry.headers or method in _VERBS), False
    if method == "tools/call":
        variant.at(DELIVERY)(rewrite.of_call)
    elif method not in _VERBS:
        variant.at(REPLY)(rewrite.of_reply)
    elif entry.status or entry.has_body:
        variant.at(REQUEST)(rewrite.in_place_of_verb(method))
    if entry.headers and (
        method in _VERBS
        or None in entry.headers.values()
        or any(name.startswith(_LATE_HEADERS) for name in entry.headers)
    ):
        variant.at(HEADERS)(rewrite.of_headers(method))


def _summary(entry: _Entry) -> str:
    changes = [
        *([f"the status {entry.status}"] if entry.status else []),
        *(f"no {name}" if value is None else f"the header {name}" for name, value in entry.headers.items()),
        *(["another body"] if entry.has_body else []),
        *([f"a patch at {entry.patch[0].path or 'its root'}"] if entry.patch else []),
    ]
    return f"The reply to {entry.method} has {', '.join(changes)}."
