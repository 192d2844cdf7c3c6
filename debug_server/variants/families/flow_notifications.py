"""What the server says during a call, and what it does when the call is cancelled."""

from debug_server.protocol.spec import LEGACY_VERSION, LOG_LEVEL_KEY, LOG_LEVELS, core_clause
from debug_server.protocol.values import member
from debug_server.variants.context import Context
from debug_server.variants.notifying import tell
from debug_server.variants.points import FLOW
from debug_server.variants.registry import UNUSUAL, VALID, VIOLATION, Variant
from debug_server.variants.requirements import Requirement
from debug_server.variants.steps import Announce, CannotHonour, Flow, Log, OutlastCancellation, Progress

PROGRESS_FLOW = core_clause("basic/patterns/progress#progress-flow")
PROGRESS_RULES = core_clause("basic/patterns/progress#behavior-requirements")
LOG_LEVEL = core_clause("server/utilities/logging#per-request-log-level")

_PROGRESS = "progress notifications"
_STEP_SECONDS = 0.2
_FLOOD = 500
_SECONDS_TO_CANCEL = 20


@Variant(
    "flow-progress",
    "Five progress notifications over one second, each with a total and a message.",
    VALID,
    PROGRESS_FLOW,
    expect="Delivers the result. Ideally, shows the progress as it arrives.",
).at(FLOW)
def progress(context: Context) -> Flow:
    steps = [Progress(done, 5, f"Step {done} of 5") for done in range(1, 6)]
    yield from tell(context, _PROGRESS, steps, apart=_STEP_SECONDS)


@Variant(
    "flow-progress-no-total",
    "Progress in fractions, with no total and no message.",
    VALID,
    PROGRESS_FLOW,
    expect="Shows that work is in progress, with no percentage and no NaN.",
    requirement=Requirement.UNSEEN,
).at(FLOW)
def progress_no_total(context: Context) -> Flow:
    yield from tell(context, _PROGRESS, [Progress(done) for done in (0.25, 0.5, 1.75)], apart=_STEP_SECONDS)


@Variant(
    "flow-progress-backwards",
    "Progress goes 20, 60, 40, 100: the third value decreases.",
    VIOLATION,
    PROGRESS_FLOW,
    expect="Ignores or shows the lower value, and still delivers the result.",
    requirement=Requirement.DELIVER | Requirement.MAY_REFUSE,
).at(FLOW)
def progress_backwards(context: Context) -> Flow:
    yield from tell(context, _PROGRESS, [Progress(done, 100) for done in (20, 60, 40, 100)], apart=_STEP_SECONDS)


@Variant(
    "flow-progress-wrong-token",
    "Progress has a token that no request sent.",
    VIOLATION,
    PROGRESS_RULES,
    expect="Still delivers the result. Ideally, drops those notifications.",
    requirement=Requirement.DELIVER | Requirement.MAY_REFUSE,
).at(FLOW)
def progress_wrong_token(context: Context) -> Flow:
    steps = [Progress(done, 3, token="a-token-that-no-request-gave") for done in (1, 2, 3)]
    yield from tell(context, _PROGRESS, steps, apart=_STEP_SECONDS)


@Variant(
    "flow-progress-flood",
    f"{_FLOOD} progress notifications with no pause between them.",
    UNUSUAL,
    PROGRESS_RULES,
    expect="Delivers the result. Ideally, limits how often it redraws.",
).at(FLOW)
def progress_flood(context: Context) -> Flow:
    yield from tell(context, _PROGRESS, [Progress(done, _FLOOD) for done in range(1, _FLOOD + 1)])


def _log_at_every_level(context: Context, *, ignores_level: bool) -> Flow:
    """The data is a string and an object by turns, since hosts tend to expect one of them."""
    marker = context.marker("log")
    messages = [
        Log(level, {"marker": marker, "level": level} if index % 2 else f"Level {level} [{marker}]", ignores_level)
        for index, level in enumerate(LOG_LEVELS)
    ]
    yield from tell(context, "log messages", messages)


@Variant(
    "flow-logging",
    "A log message at each of the eight levels, from the level that the client set upward.",
    VALID,
    LOG_LEVEL,
    expect="Sets a level if it wants logs, accepts data that is a string or an object, and delivers the result.",
).at(FLOW)
def logging(context: Context) -> Flow:
    yield from _log_at_every_level(context, ignores_level=False)


@Variant(
    "flow-logging-unasked",
    "A log message at each of the eight levels, whatever level the client set, and even if it set none.",
    {"legacy": "unusual", "modern": "violation"},
    LOG_LEVEL,
    expect="Drops or shows the messages, and still delivers the result.",
    requirement=Requirement.DELIVER | Requirement.MAY_REFUSE,
).at(FLOW)
def logging_unasked(context: Context) -> Flow:
    if context.era == "modern" and member(context.request.params, "_meta").get(LOG_LEVEL_KEY) == LOG_LEVELS[0]:
        raise CannotHonour(
            "This request asks for log messages of every level, so there is none that it did not ask for."
        )
    yield from _log_at_every_level(context, ignores_level=True)


@Variant(
    "flow-list-changed",
    "During the call, the listening stream says that the tools and the resources have changed. "
    "Their contents stay the same.",
    VALID,
    core_clause("basic/patterns/subscriptions#receiving-notifications"),
    expect="If it listens for changes, lists again, and leaves the running call and its view alone.",
    requirement=Requirement.UNSEEN | Requirement.ON_LISTENING,
).at(FLOW)
def list_changed(context: Context) -> Flow:
    yield from tell(context, "list changes", [Announce("tools"), Announce("resources")], apart=_STEP_SECONDS)


@Variant(
    "flow-cancel",
    f"The call runs for {_SECONDS_TO_CANCEL} s, with progress, so that it can be cancelled. It stops when it is.",
    VALID,
    core_clause("basic/patterns/cancellation#transport-specific-cancellation"),
    expect="When the call is stopped, tells the server, and sends any view ui/notifications/tool-cancelled.",
    requirement=Requirement.CANCEL,
    checks=("cancel-signal",),
    legacy_clause=core_clause("basic/utilities/cancellation#cancellation-flow", LEGACY_VERSION),
).at(FLOW)
def cancel(context: Context) -> Flow:
    steps = [Progress(done, _SECONDS_TO_CANCEL, "Cancel this call now") for done in range(1, _SECONDS_TO_CANCEL + 1)]
    yield from tell(context, _PROGRESS, steps, apart=1)
    context.remarks.append("The call ran to its end: no cancellation reached the server.")


@Variant(
    "flow-ignores-cancel",
    f"The call waits up to {_SECONDS_TO_CANCEL} s to be cancelled, then sends its result anyway. "
    "That is impossible over modern HTTP, so in that era it needs stdio.",
    {"legacy": "unusual", "modern": "violation"},
    core_clause("basic/transports/stdio#cancellation"),
    expect="Ignores the late result: neither the model nor the view gets it, and the next call works.",
    excludes=("delayMs",),
    requirement=Requirement.CANCEL | Requirement.UNSEEN,
    checks=("cancel-signal",),
).at(FLOW)
def ignores_cancel(context: Context) -> Flow:
    if (yield OutlastCancellation(_SECONDS_TO_CANCEL)):
        context.remarks.append("This result was sent after the call was cancelled. The host should have ignored it.")
    else:
        context.remarks.append("No cancellation reached the server, so this result is not a late one.")
