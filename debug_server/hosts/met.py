"""The report of a run that nobody scripted: a result for each variant that the host met, then the checks.

Only the wire and the view were watching. That a reply went out says nothing of what the host did with it.
"""

import shlex
from collections import defaultdict
from collections.abc import Collection, Iterator

from debug_server.hosts.live import LiveServer, ServerError
from debug_server.report.model import Report, Result, Source, Verdict
from debug_server.spec import Json
from debug_server.variants import CATALOGUE, Variant
from debug_server.variants.points import ARGUMENTS, RESULT
from debug_server.verdicts.checks.fidelity import losses
from debug_server.verdicts.outline import Difference

_CALL_WORDS = {"done": "answered", "open": "unanswered", "left": "abandoned"}
_CHANNEL_CHECKS = {
    "content": "output-content",
    "structuredContent": "output-structured",
    "_meta": "output-meta",
    "isError": "output-is-error",
}
_GRAVEST_LAST: tuple[Verdict, ...] = ("not-observed", "info", "pass", "fail")
_MOST_PATHS = 5


def run_report(server: LiveServer, run: str, client: str | None = None) -> Report:
    """`client` is a name or a part of one; by default, the client that last called a tool."""
    report = server.report(run)
    if client is not None and (name := _client_named(client, (report.model_extra or {})["clients"])) != report.host:
        report = server.report(run, name)
    journeys = (report.model_extra or {}).pop("journeys")
    (report.model_extra or {})["calls"] = sum(journey["client"] == report.host for journey in journeys)
    command = ["debug-server", "report", "--server", server.url, "--run", run, "--client", report.host, "--only"]
    for check in report.results:
        check.reproduce = shlex.join([*command, check.id]) if check.verdict in ("fail", "warn", "error") else ""
    report.results[:0] = variants_met(report, journeys, server.journal(run, summary=True)["entries"])
    return report


def variants_met(checks: Report, journeys: list[Json], entries: list[Json]) -> Iterator[Result]:
    """In the catalogue's order. `entries` are the journal's summaries."""
    eras = {entry["seq"]: entry.get("era") for entry in entries}
    failed = {result.id for result in checks.results if result.verdict == "fail"}
    broken_channels = [channel for channel, check in _CHANNEL_CHECKS.items() if check in failed]
    calls: dict[str, list[Json]] = defaultdict(list)
    for journey in journeys:
        if journey["client"] == checks.host:
            calls[journey["variant"]].append(journey)
    touched = {entry["variant"] for entry in entries if entry["client"] == checks.host}
    met = {name for names in touched | calls.keys() if names for name in names.split(",")}
    for variant in CATALOGUE.values():
        if variant.id in calls:
            graded = [_grade(variant, call, eras.get(call["seq"]), broken_channels) for call in calls[variant.id]]
            # A person may call twice. A good call never hides a bad one, nor a silent call one that showed more.
            yield max(reversed(graded), key=lambda each: (_GRAVEST_LAST.index(each.verdict), len(each.outcome)))
        elif variant.id in met:
            evidence = "The host reached this variant, but made no call that met it alone."
            yield _result(variant, "not-observed", "wire", evidence, {"call": "not-made"})


def _grade(variant: Variant, journey: Json, era: str | None, broken_channels: Collection[str]) -> Result:
    call = {"call": str(_CALL_WORDS.get(journey["state"], journey["state"]))}
    reached = journey["evidence"].keys()
    # A host that never read the variant's view can only have mounted another, as from its cache under a pin.
    if "handshake" not in reached or (variant.has_own_view and "view-read" not in reached):
        read = {"view": "read"} if variant.has_own_view and "view-read" in reached else {}
        evidence = f"The call was {call['call']}{' and the view was read' * bool(read)}; no view reported on it."
        has_acted = journey["state"] in ("cancelled", "left")
        return _result(variant, "info" if has_acted else "not-observed", "wire", evidence, call | read)
    if "result-delivered" not in reached:
        evidence = f"The call was {call['call']} and the view ran, but it has not told of a result."
        return _result(variant, "info", "view", evidence, {"view": "ran"} | call)
    if journey["differences"] is None:
        evidence = "The view got a result, which could not be compared with what was sent."
        return _result(variant, "info", "view", evidence, {"result": "delivered", "view": "ran"} | call)

    differences = [Difference(**each) for each in journey["differences"] if each["path"].startswith("/result")]
    faults = losses(differences)
    lost = [each for each in differences if each in faults or each.change == "changed"]
    words = sorted(f"{each.path.removeprefix('/result/')} {each.change}" for each in lost)
    outcome = {"result": ", ".join(words[:_MOST_PATHS]) or "intact", "view": "ran"} | call
    is_legal = any(name == era and legality != "violation" for name, legality in variant.legality.items())
    if lost:
        # The checks know which losses break a host's duty.
        is_fault = is_legal and any([*each.path.split("/"), ""][2] in broken_channels for each in faults)
        evidence = f"On the way to the view: {', '.join(map(str, lost[:_MOST_PATHS]))}."
        return _result(variant, "fail" if is_fault else "info", "view", evidence, outcome)
    # Where a variant changes more than the result, delivering that is not the whole of the host's duty.
    is_whole_duty = is_legal and variant.changes.keys() <= {ARGUMENTS, RESULT} and not variant.has_own_view
    return _result(variant, "pass" if is_whole_duty else "info", "view", "The result reached the view intact.", outcome)


def _result(variant: Variant, verdict: Verdict, source: Source, evidence: str, outcome: dict[str, str]) -> Result:
    return Result(
        id=variant.id,
        group=variant.family,
        title=variant.summary,
        expected=variant.expect,
        clause=variant.clause,
        verdict=verdict,
        source=source,
        evidence=evidence,
        outcome=outcome,
        reproduce=f"debug-server serve --variant {variant.id}  # then call the tool from the host",
    )


def _client_named(typed: str, clients: list[str]) -> str:
    found = [typed] if typed in clients else [name for name in clients if typed.strip().lower() in name.lower()]
    if len(found) != 1:
        names = ", ".join(map(repr, (found or clients)[:20])) or "none"
        raise ServerError(
            f"{'several clients match' if found else 'no client matches'} {typed!r}. The run has {names}."
        )
    return found[0]
