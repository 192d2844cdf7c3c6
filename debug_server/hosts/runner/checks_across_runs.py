"""`test` makes a run for each call. This gives each check one result, from wherever it was observed."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from debug_server.host_checks.registry import BROKEN, with_causes
from debug_server.host_checks.rows import CONTROL
from debug_server.protocol.spec import Json
from debug_server.report.model import Report, Result
from debug_server.variants import CATALOGUE, Variant

_ALONE = {"includeStructuredContent": False}
_MODEL_CALLS: dict[str, Json] = {
    "text": _ALONE,
    "image": _ALONE | {"contentType": "image"},
    "error": _ALONE | {"simulateError": True},
}
_WORST_FIRST = ("error", "fail", "warn", "info", "pass", "not-applicable", "not-observed")


def model_controls(users_arguments: Json) -> list[Variant]:
    """The further known-good calls that decide the model's checks for an agent, in place of the tour.

    The control itself has all the channels, unless the user's arguments have changed it.
    """
    calls: dict[str, Json] = _MODEL_CALLS | ({"all": {}} if users_arguments else {})
    return [replace(CONTROL, id=f"{CONTROL.id}-{name}", arguments=arguments) for name, arguments in calls.items()]


def checks_across(runs: Mapping[str, Report], reproduce: Callable[[str], str]) -> list[Result]:
    """`runs` are by variant, with the control first."""
    found: dict[str, list[tuple[str, Result]]] = {}
    for name, report in runs.items():
        for result in report.results:
            if name == CONTROL.id or name in CATALOGUE or result.source == "model":
                found.setdefault(result.id, []).append((name if name in CATALOGUE else CONTROL.id, result))
    return with_causes([_placed(*min(same, key=lambda each: _rank(*each)), reproduce) for same in found.values()])


def _rank(run: str, result: Result) -> tuple[int, ...]:
    """A fault counts wherever it shows. Without one, a known-good call says most, and then the first variant."""
    severity = _WORST_FIRST.index(result.verdict)
    if result.verdict in ("error", *BROKEN):
        return 0, severity
    if run == CONTROL.id:
        return (1 if result.verdict in ("info", "pass") else 3), severity
    return (2, result.verdict != "pass") if result.verdict in ("info", "pass") else (4, 0)


def _placed(run: str, result: Result, reproduce: Callable[[str], str]) -> Result:
    where = {} if run == CONTROL.id else {"seenIn": run, "evidence": f"With {run}: {result.evidence}"}
    return result.model_copy(update={"reproduce": reproduce(run)} | where)
