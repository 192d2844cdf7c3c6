"""The parameters of `debug-tool`: their schema, and their validation."""

from collections.abc import Collection
from functools import cache
from typing import Annotated, Any, Literal

import orjson
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from debug_server.names import NO_VARIANT
from debug_server.protocol.spec import Json
from debug_server.protocol.values import without_none
from debug_server.samples.people import locales
from debug_server.settings import Limits, limit_variable
from debug_server.text import nearest
from debug_server.variants import CATALOGUE, UnknownName, find
from debug_server.variants.steps import CannotHonour

_SAFE_INTEGER = 2**53 - 1

# JSON Schema counts 5.0 as an integer.
Whole = Annotated[int, BeforeValidator(lambda value: int(value) if type(value) is float and value % 1 == 0 else value)]


class Arguments(BaseModel):
    """Strict, so that a host which turns `true` into `"true"` is told, and is not covered for."""

    model_config = ConfigDict(strict=True, allow_inf_nan=False)

    contentType: Literal["text", "image", "audio", "resource", "resourceLink", "mixed"] = Field(
        "text", description="The kind of content block; mixed gives text, an image and audio."
    )
    multipleBlocks: bool = Field(True, description="Three blocks, or one.")
    includeStructuredContent: bool = Field(True, description="Whether the result has structuredContent.")
    includeMeta: bool = Field(True, description="Whether the result's _meta has data for the view.")
    largeInput: str = Field("", description="Any long text. The result gives its length and digest.")
    simulateError: bool = Field(False, description="Whether the result has isError: true.")
    delayMs: int | float = Field(0, ge=0, description="Milliseconds to wait, with progress if it was asked for.")
    resultSize: Whole = Field(0, ge=0, description="Pads the result to exactly this many characters; 0 for none.")
    sizeIn: Literal["text", "structuredContent", "meta", "image"] = Field("text", description="Where padding goes.")
    variant: str = Field(NO_VARIANT, description="A named shape from the catalogue: valid, unusual or broken.")
    pin: bool = Field(False, description="Keeps a view variant active for later calls; with none, ends the pin.")
    rawResult: str = Field("", description="JSON text to send, byte for byte, as the result.")
    seed: Whole = Field(0, ge=-_SAFE_INTEGER, le=_SAFE_INTEGER, description="Selects the sample data.")
    locale: str = Field("en_US", description="The locale of the sample data, such as de_DE, ja_JP or ar_AA.")


DEFAULTS: Json = Arguments().model_dump()  # type: ignore[call-arg]


def input_schema(*, choose_variant: bool = True) -> Json:
    """A fresh copy, for a variant to edit."""
    schema: Json = orjson.loads(_schema_json())
    if not choose_variant:
        for name in ("variant", "pin", "rawResult"):
            del schema["properties"][name]
    return schema


@cache
def _schema_json() -> bytes:
    """Flat and typed, with nothing that a host is known to trip over."""
    properties = {
        name: {key: field[key] for key in ("type", "enum", "default", "description") if field.get(key, "") != ""}
        for name, field in Arguments.model_json_schema()["properties"].items()
    }
    properties["delayMs"] = {"type": "number", **properties["delayMs"]}
    properties["variant"]["enum"] = [NO_VARIANT, *CATALOGUE]
    return orjson.dumps({"type": "object", "properties": properties})


def read_arguments(given: Json, limits: Limits, also_allowed: Collection[str] = ()) -> Json:
    """Every parameter, with its default where it is absent or null. Raises `CannotHonour` for a bad one."""
    for name in given:
        if name not in DEFAULTS and name not in also_allowed:
            hint = "".join(f" Did you mean {close}?" for close in nearest(name, DEFAULTS)[:1])
            raise CannotHonour(f"There is no argument {name[:100]!r}.{hint} The arguments are {', '.join(DEFAULTS)}.")
    try:
        arguments = vars(Arguments.model_validate(without_none(given)))
    except ValidationError as error:
        # For a union, the last complaint is about its widest member.
        complaints = {problem["loc"][0]: problem for problem in error.errors()}
        raise CannotHonour(
            " ".join(_bad(str(name), problem["input"], problem["msg"]) for name, problem in complaints.items())
        ) from None
    _check_limit(arguments, "delayMs", limits.wait_seconds * 1000, "wait_seconds")
    _check_limit(arguments, "resultSize", limits.result_size, "result_size")
    if arguments["delayMs"] % 1 == 0:
        arguments["delayMs"] = int(arguments["delayMs"])
    arguments["locale"] = _known_locale(arguments["locale"])
    arguments["variant"] = _known_variant(arguments["variant"])
    return arguments


def _bad(name: str, value: Any, rule: str) -> str:
    rule = rule.replace("Input should", "It must").replace("a valid boolean", "true or false").replace("a valid", "a")
    return f"Bad argument {name}: {value!r:.80}. {rule.replace('a integer', 'a whole number')}."


def _check_limit(arguments: Json, name: str, most: int, limit: str) -> None:
    if arguments[name] > most:
        rule = f"It must be from 0 to {most} ({limit_variable(limit)})"
        raise CannotHonour(_bad(name, arguments[name], rule), limit=limit)


def _known_locale(typed: str) -> str:
    if typed in ("", DEFAULTS["locale"]):
        return str(DEFAULTS["locale"])
    if locale := locales().get(typed.strip().lower().replace("-", "_")):
        return locale
    raise CannotHonour(_bad("locale", typed, f"It must be one of {', '.join(locales().values())}"))


def _known_variant(typed: str) -> str:
    if typed.strip().lower() in ("", NO_VARIANT):
        return NO_VARIANT
    try:
        return find(typed).id
    except UnknownName as error:
        raise CannotHonour(f"Bad argument variant. {error}") from None
