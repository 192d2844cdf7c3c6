"""What real agent hosts gave their model. `make grid` measures it, and writes `measured_hosts.json`."""

from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, TypeAdapter

from debug_server.host_checks.model_input import Fate

Kind = Literal["text", "image", "audio", "pdf", "resource", "link"]
# noted: missing, and the host said so to the model.
Treatment = Fate | Literal["noted"]
Channel = Literal["text", "structuredContent"]

FILE = Path(__file__).with_suffix(".json")


class MeasuredHost(BaseModel):
    """What could not be measured is absent."""

    # With its version.
    name: str
    # What became of each kind of block, in a result without structuredContent and in one with it.
    alone: dict[Kind, Treatment] = {}
    with_structured: dict[Kind, Treatment] = {}
    # Whether the model got structuredContent, where the result had no blocks.
    gives_structured_alone: bool | None = None
    # The shortest that was not given whole, in characters.
    cuts_at: dict[Channel, int] = {}


HOSTS = TypeAdapter(list[MeasuredHost])


@cache
def measured_hosts() -> list[MeasuredHost]:
    return HOSTS.validate_json(FILE.read_bytes())
