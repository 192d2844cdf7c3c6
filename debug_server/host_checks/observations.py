"""The events that verdicts rest on. A view's report is anyone's input, so one that does not fit is left out."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from debug_server.journal.entries import Event
from debug_server.protocol.outline import Outline, require_outline
from debug_server.protocol.spec import Json

# The server writes these itself, so a caller of `debug-log` cannot say what was sent or what a model saw.
REPORT_EVENT = "view-report"
CALL_EVENT = "view-call"
LOOKUP_EVENT = "view-lookup"
MODEL_EVENT = "model-report"

# In the `_meta` of each request that the view makes unasked.
PROBE_KEY = "debug-server/probe"

# The view's one trial call: it sends this as the payload, and the result comes back.
PROBE_EVENT = "view-probe"
PROBE_VALUE: Json = {"text": "ünï ✓ 🙂 <b>", "numbers": [0, -1.5], "nothing": None, "no": False, "empty": {}}
PROBE_RESULT: Json = {
    "content": [{"type": "text", "text": "The view's trial call came through."}],
    "structuredContent": {"logged": True, "sample": PROBE_VALUE},
    "_meta": {"debug-server/sample": PROBE_VALUE},
}
PROBE_CONTENTS: Json = {
    "uri": "debug://trial/sample.txt",
    "mimeType": "text/plain",
    "text": PROBE_VALUE["text"],
    "_meta": PROBE_RESULT["_meta"],
}

# Each round of the tour takes ten of these.
TOUR_SEEDS = range(7_000_000, 7_100_000)

# How long a host may take over something that needs no person.
PATIENCE_SECONDS = 4

Word = Annotated[str, Field(max_length=300)]
Number = Annotated[float, Field(ge=-1e12, le=1e12)]
Outlined = Annotated[Outline, AfterValidator(require_outline)]


class _Observed(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True)


class Clues(_Observed):
    """What a view knows of a call, by which the server finds it."""

    mount: Annotated[str, Field(pattern=r"^\w{1,32}$")]
    # The variant whose view this is.
    variant: Word | None = None
    tool: Word | None = None
    id: Word | None = None
    # Digests: of the arguments, and of each marker in the result.
    input: Word | None = None
    markers: Annotated[list[Word], Field(max_length=8)] = []
    has_result: bool = False
    # The host mounted it for `debug-refresh` or `debug-log`, whose calls are not kept.
    is_of_side_tool: bool = False
    # Since the view was mounted, or since a later call began.
    seconds: Number = 0
    # 0 for the call that the view was mounted for. Later calls count up from 1.
    later: Annotated[int, Field(ge=0, le=10**9)] = 0
    # A later call is one that the view made, or else one that the host delivered to it.
    is_own_call: bool = False
    # The digest of the result's `content`.
    content: Word | None = None


class Heard(_Observed):
    """A request or notification from the host."""

    method: Word
    # Before the view had sent `initialized`.
    early: bool = False
    # After the view had called a tool on a click, which a host may answer with notifications too.
    after_call: bool = False
    times: Annotated[int, Field(ge=1, le=10**9)] = 1
    params: Any = None


class Asked(_Observed):
    """A request of the view's, and what became of it."""

    method: Word
    # The tool, URI or display mode that it named, and the name of the probe if it was one.
    subject: Word = ""
    probe: Word = ""
    outcome: Literal["result", "error", "none"] = "none"
    seconds: Number = 0
    reply: Any = None
    outline: Outlined | None = None
    # The display mode in force, and those on offer, when it was sent.
    mode: Any = None
    modes: Any = None

    @property
    def is_pending(self) -> bool:
        """Whether it is too soon to say that no reply will come."""
        return self.outcome == "none" and self.seconds < PATIENCE_SECONDS

    @property
    def code(self) -> Any:
        return self.reply.get("code") if self.outcome == "error" and isinstance(self.reply, dict) else None

    @property
    def is_refused(self) -> bool:
        return self.outcome == "error" or (isinstance(self.reply, dict) and self.reply.get("isError") is True)


class Frame(_Observed):
    origin: Word
    parent_origin: Word | None = None
    depth: int
    reaches_top: bool
    sandboxed: bool | None = None
    secure: bool
    storage: bool
    valid_locale: bool
    valid_time_zone: bool
    # None in a browser that does not tell.
    features: list[Word] | None = None


class Size(_Observed):
    asked: Number | None = None
    width: Number
    height: Number
    container: Json = {}
    # Whether the frame has had the container's fixed dimensions at some time.
    has_fitted: bool = False


class Received(_Observed):
    """The view's end of one call."""

    clues: Clues
    input: Outlined | None = None
    result: Outlined | None = None
    # The JSON-RPC error that the view's own call got.
    error: Any = None


class ViewReport(Received):
    greeting: Json
    # Since the input came, or else since the handshake.
    waited: Number = 0
    heard: list[Heard] = []
    asked: list[Asked] = []
    malformed: list[Word] = []
    stray_replies: int = 0
    # Whether the host sends the results of the view's own calls as notifications too.
    echoes: bool = False
    # How many messages of the host's `heard` had no room for.
    omitted: int = 0
    # Later calls that no earlier report has told of.
    calls: Annotated[list[Received], Field(max_length=10)] = []
    frame: Frame | None = None
    size: Size | None = None
    # A height that the view asked for, and that the frame has not reached since.
    unmet_size: Size | None = None
    loads: dict[Word, Literal["allowed", "blocked", "failed"]] = {}
    # The origin that the loads aimed at.
    target: Word | None = None


class Lookup(_Observed):
    """The server's word on a view that asked what was sent."""

    clues: Clues
    # The call's place in the journal, if the clues single one out.
    call: int | None = None


class Compared(Lookup):
    """The view's end of a call, beside the server's."""

    view: Received
    input: Outlined | None = None
    result: Outlined | None = None
    is_raw: bool = False


class Reported(Compared):
    """A view's report, beside the server's end of the call that it was mounted for."""

    view: ViewReport
    # The view's `_meta.ui`.
    declared: Json = {}


class ModelReport(_Observed):
    # For each step of the tour that was called, whether the model quoted each channel's marker.
    steps: dict[str, dict[str, bool]]
    # Which of this server's tools it named; None if it gave no list.
    tools: list[str] | None
    # It quoted the marker of the state that `view-state` saves.
    has_view_state: bool = False
    # Only then is the host bound by a tool's visibility. It is read from the client's requests.
    claims_apps: Annotated[bool, Field(exclude=True)] = True


Payload = TypeVar("Payload", bound=BaseModel)


def read_event(event: Event, shape: type[Payload]) -> Payload | None:
    try:
        return shape.model_validate_json(event.payload.excerpt) if event.payload.is_whole else None
    except ValidationError:
        return None
