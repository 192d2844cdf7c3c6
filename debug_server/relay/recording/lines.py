"""The lines of a recording, which is JSON Lines. docs/reference/proxy.md describes them."""

import base64
from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, TypeAdapter

from debug_server.protocol.spec import Json, Transport
from debug_server.relay.server_output import Source

FORMAT = 1
# A longer chunk takes several lines.
PIECE_BYTES = 256 * 1024

# The server ended its reply, cut it, or sent none; or the host left; or the proxy stopped.
Ending = Literal["done", "cut", "no-reply", "left", "stopped"]

# A recording may come from a stranger, so it must not be able to write a header that is two.
_HeaderName = Annotated[str, Field(pattern=r"^[!#$%&'*+.^_`|~0-9a-z-]+$")]
_HeaderValue = Annotated[str, Field(pattern=r"^[\t\x20-\x7e\x80-\xff]*$")]
_Status = Annotated[int, Field(ge=200, le=599)]


@dataclass(slots=True, kw_only=True)
class Opening:
    """The first line."""

    format: int
    target: str
    transport: Transport
    # Empty for a server on stdio.
    url: str = ""
    # The proxy's `--variant`.
    variant: str | None = None


@dataclass(slots=True, kw_only=True)
class _Line:
    __pydantic_config__ = ConfigDict(val_json_bytes="base64")

    # The exchange, counted from 1, and the time since the recording began.
    n: Annotated[int, Field(ge=1, lt=2**63)]
    ms: Annotated[float, Field(ge=0, allow_inf_nan=False)]


@dataclass(slots=True, kw_only=True)
class _WithBytes(_Line):
    text: str = ""
    base64: bytes = b""
    # Where in the bytes a mask stands for a credential.
    hidden: list[int] = field(default_factory=list)

    @property
    def data(self) -> bytes:
        return self.base64 or self.text.encode()


@dataclass(slots=True, kw_only=True)
class RequestLine(_WithBytes):
    type: Literal["request"]
    verb: str
    headers: dict[str, str]
    query: str = ""
    connection: str = ""


@dataclass(slots=True, kw_only=True)
class HeadLine(_Line):
    type: Literal["head"]
    status: _Status
    headers: list[tuple[_HeaderName, _HeaderValue]]


@dataclass(slots=True, kw_only=True)
class ChunkLine(_WithBytes):
    type: Literal["chunk"]
    # How many bytes of the wire it stands for, if not as many as it has.
    size: int | None = None
    # It was sent compressed. `wire` has those bytes, until the body has held a credential.
    decoded: bool = False
    wire: bytes = b""
    # It could not be decompressed, so it could not be searched for credentials.
    omitted: bool = False


@dataclass(slots=True, kw_only=True)
class EndLine(_Line):
    type: Literal["end"]
    ending: Ending
    # Of `no-reply`: what the proxy told the host.
    status: _Status = 502
    reason: str = ""


@dataclass(slots=True, kw_only=True)
class OutputLine:
    """What a server on stdio printed for people, or what became of its process."""

    type: Literal["output"]
    source: Source
    text: str
    # The first line on this process's stdout that was not JSON.
    noise: str = ""


Line = RequestLine | HeadLine | ChunkLine | EndLine | OutputLine

OPENING = TypeAdapter(Opening)
LINE: TypeAdapter[Line] = TypeAdapter(Annotated[Line, Field(discriminator="type")])


def bytes_fields(data: bytes, hidden: list[int]) -> Json:
    try:
        fields: Json = {"text": data.decode()}
    except UnicodeDecodeError:
        fields = {"base64": base64.b64encode(data).decode()}
    return fields | {"hidden": hidden} if hidden else fields
