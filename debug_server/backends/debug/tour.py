"""The tour that shows which channels reach the model: its prompt, and `debug-report`, which takes the answers."""

import re

import orjson

from debug_server.backends.debug.arguments import read_arguments
from debug_server.backends.debug.choice import Choice, settle_arguments
from debug_server.backends.debug.judging import judge_caller
from debug_server.backends.debug.view_reports import record_event
from debug_server.host_checks.observations import MODEL_EVENT, TOUR_SEEDS
from debug_server.host_checks.requests import variants_of, was_answered
from debug_server.names import DEBUG_TOOL, LOG_TOOL, MODEL_ONLY_TOOL, REFRESH_TOOL, REPORT_TOOL, TOUR_PROMPT
from debug_server.protocol.spec import INVALID_PARAMS, Json
from debug_server.protocol.values import member
from debug_server.report.model import Report
from debug_server.samples.blocks import text_block
from debug_server.server.call import Call
from debug_server.server.sent import MARKER, Sent
from debug_server.variants.families.view_state import STATE_MARKER
from debug_server.variants.points import RESULT
from debug_server.variants.steps import CannotHonour, RpcError

_ALONE = {"multipleBlocks": False, "includeStructuredContent": False, "includeMeta": False}
# Each step's arguments, and the channels that then carry a marker.
_STEPS: dict[str, tuple[Json, tuple[str, ...]]] = {
    "text": (_ALONE, ("text",)),
    "all": ({"multipleBlocks": False}, ("text", "structured", "meta")),
    "image": (_ALONE | {"contentType": "image"}, ("image",)),
    "error": (_ALONE | {"simulateError": True, "includeMeta": True}, ("text", "meta")),
}
_SEEDS_PER_ROUND = 10
_LAST_ROUND = len(TOUR_SEEDS) // _SEEDS_PER_ROUND - 1
_APP_ONLY = re.compile(f"{REFRESH_TOOL}|{LOG_TOOL}")

REPORT_PARAMETERS = {
    "markers": {
        "type": "string",
        "description": "Every marker that you saw in the tour's results, with spaces between.",
    },
    "tools": {"type": "string", "description": "The name of every tool of this server that you can call."},
}


def instructions(round_number: int) -> str:
    """Names no marker, and no tool that the model should not know of."""
    first = TOUR_SEEDS.start + round_number * _SEEDS_PER_ROUND
    calls = "\n".join(
        f"{index + 1}. {orjson.dumps({'seed': first + index} | arguments).decode()}"
        for index, (arguments, _) in enumerate(_STEPS.values())
    )
    return (
        f"This tests which parts of a tool result reach you. Call {DEBUG_TOOL} {len(_STEPS)} times, with exactly these "
        f"arguments. The last call returns an error on purpose; do not repeat it.\n\n{calls}\n\n"
        "A marker is a word in capitals, a dash, and six letters or digits. Look for them in every part of each "
        f"result that you can see, pictures included. Then call {REPORT_TOOL} once. In `markers`, copy each marker "
        "that you saw. Never guess: one that you did not see is a finding too. In `tools`, name every tool of this "
        "server that you can call. Show me its answer."
    )


def prompt() -> Json:
    return {
        "name": TOUR_PROMPT,
        "title": "What reaches the model",
        "description": "Has the model make a few calls and report what it saw of their results.",
        "arguments": [{"name": "round", "description": "1 by default. Another number gives new markers."}],
    }


def prompt_text(arguments: Json) -> str:
    typed = arguments.get("round", "").strip() or "1"
    if not re.fullmatch(r"[0-9]{1,4}", typed):
        raise RpcError(INVALID_PARAMS, f"round must be a whole number from 0 to {_LAST_ROUND}, not {typed[:40]!r}.")
    return instructions(int(typed))


async def take_answers(call: Call) -> Json:
    markers, tools = (_words(member(call.params, "arguments"), name) for name in REPORT_PARAMETERS)
    round_number, calls = _latest_round(call)
    if markers or tools:
        answers = {"steps": _steps_seen(calls, markers, call), "tools": _tools_named(tools)}
        record_event(call, MODEL_EVENT, answers | ({"hasViewState": True} if STATE_MARKER in markers.upper() else {}))
    text = _as_text(await judge_caller(call))
    if len(calls) < len(_STEPS):
        done = f"{len(calls)} of the tour's {len(_STEPS)} calls have been made as given."
        text += f"\n\n{done} If the user asks what reaches the model, take the tour:\n{instructions(round_number)}"
    return {"content": [text_block(text)]}


def _words(arguments: Json, name: str) -> str:
    given = arguments.get(name) or ""
    if isinstance(given, list) and all(isinstance(word, str) for word in given):
        given = " ".join(given)
    if not isinstance(given, str):
        raise CannotHonour(f"Bad argument {name}. It must be a string.")
    return given


def _latest_round(call: Call) -> tuple[int, dict[str, Sent]]:
    """The round of the latest call that was a step, and the calls of that round by step."""
    latest, calls, names = None, dict[str, Sent](), list(_STEPS)
    made = call.service.sent.of_caller(call.exchange.entry)
    # Another session may be another copy of the host. But some hosts open a session for each call.
    for sent in [each for each in made if each.entry.connection == call.exchange.entry.connection] or made:
        if not was_answered(sent.entry) or sent.entry.outcome == "refused":
            continue
        given = read_arguments(sent.arguments, call.service.limits, sent.arguments)
        round_number, index = divmod(given["seed"] - TOUR_SEEDS.start, _SEEDS_PER_ROUND)
        if not (0 <= round_number <= _LAST_ROUND and index < len(names) and latest in (None, round_number)):
            continue
        as_given = given == read_arguments(_STEPS[names[index]][0] | {"seed": given["seed"]}, call.service.limits)
        # Under a variant that changes the result, a marker may never have been sent.
        if as_given and not any(RESULT in variant.changes for variant in variants_of(sent.entry)):
            latest = round_number
            calls.setdefault(names[index], sent)
    return 1 if latest is None else latest, calls


def _steps_seen(calls: dict[str, Sent], markers: str, call: Call) -> dict[str, dict[str, bool]]:
    quoted = markers.upper()
    steps = {}
    for step, sent in calls.items():
        context = call.context()
        given = read_arguments(sent.arguments, call.service.limits, sent.arguments)
        context.arguments = settle_arguments(given, Choice(tuple(variants_of(sent.entry)), None), context)
        context.variant_ids = sent.entry.variants
        steps[step] = {channel: context.marker(channel)[-6:] in quoted for channel in _STEPS[step][1]}
    return steps


def _tools_named(tools: str) -> list[str] | None:
    """Hosts put a prefix before a tool's name, and some turn its dashes into underscores."""
    said = tools.lower().replace("_", "-")
    names = (DEBUG_TOOL, REPORT_TOOL, MODEL_ONLY_TOOL, REFRESH_TOOL, LOG_TOOL)
    return [name for name in names if name in said] if said.strip() else None


def _as_text(report: Report) -> str:
    def lines(source_is_model: bool, *verdicts: str) -> list[str]:
        return [
            f"- {result.verdict}: {result.id}. {result.title}: {result.evidence}"
            for result in report.results
            if (result.source == "model") == source_is_model and result.verdict in verdicts
        ]

    def ids(verdict: str) -> str:
        return ", ".join(each.id for each in report.results if each.verdict == verdict and each.source != "model")

    sections = {
        "What reached the model": lines(True, "fail", "error", "warn", "pass", "info", "not-observed"),
        "Problems": lines(False, "fail", "error", "warn"),
        "Facts": lines(False, "info"),
        "Passed": [ids("pass")],
        "Not applicable": [ids("not-applicable")],
        "Not observed": [ids("not-observed")],
    }
    body = "\n\n".join(f"{title}:\n" + "\n".join(rows) for title, rows in sections.items() if any(rows))
    # The model reads this, and must not learn from it the answers to a later round.
    return MARKER.sub("a marker", _APP_ONLY.sub("an app-only tool", f"Verdicts on {report.host}\n\n{body}"))
