"""The view's calls and reads, on their way through the host."""

from typing import Any

from debug_server.host_checks.losses import losses
from debug_server.host_checks.mounts import CallComparison, Mount
from debug_server.host_checks.observations import (
    PATIENCE_SECONDS,
    PROBE_CONTENTS,
    PROBE_RESULT,
    PROBE_VALUE,
)
from debug_server.host_checks.registry import (
    Assessment,
    Examine,
    bad_reply,
    broken,
    describe,
    fact,
    finding_on,
    inapplicable,
    listing,
    of_each_mount,
    passed,
    quote,
    trait,
    unclear,
    worst,
)
from debug_server.host_checks.watched_mount import WatchedMount
from debug_server.names import MODEL_ONLY_TOOL
from debug_server.protocol.outline import Outline, compare, fields_of, outline
from debug_server.protocol.spec import apps_clause
from debug_server.variants import CATALOGUE
from debug_server.variants.points import LISTING

each_mount = of_each_mount("Proxying")
each_view = of_each_mount(each_mount.name, watched=True)

INTERACTIVE = apps_clause("3-interactive-updates")
MESSAGES = apps_clause("standard-mcp-messages")


def _lost(sent: Any, received: Outline | None) -> str:
    ours = outline(sent)
    assert ours is not None
    lost = losses(compare("", ours, received or ["nothing"]))
    return listing(map(str, lost), 5) if lost else ""


def _own_call(call: CallComparison, path: str) -> Assessment:
    clues = call.record.clues
    differences = call.differences_under(path)
    label = f"In the view's call {clues.later + 1}, to {quote(clues.tool)}"
    if lost := losses(differences):
        # A host may repair or refuse a result that we broke on purpose.
        verdict = broken if call.is_legal or path == "/arguments" else fact
        return verdict(f"{label}: {listing(map(str, lost), 5)}.")
    return passed(f"{label}, nothing was lost from {path}.")


def _own_arguments(call: CallComparison) -> Assessment | None:
    return _own_call(call, "/arguments") if call.record.input and call.record.view.input else None


def _own_result(call: CallComparison) -> Assessment | None:
    sent, view = call.record.result, call.record.view
    label = f"The server answered the view's call {view.clues.later + 1}, and the view got"
    if view.error is not None and call.gave_result:
        return broken(f"{label} the error {quote(view.error)}.")
    if not (sent and view.result):
        return None
    is_error = [fields_of(result).get("isError") == ["true"] for result in (sent, view.result)]
    if is_error == [False, True]:
        return broken(f"{label} isError: true instead.") if call.gave_result else None
    return _own_call(call, "/result")


def _with_own_calls(mount: Mount, trial: Assessment | None, examine: Examine[CallComparison]) -> Assessment | None:
    """The worst finding on the trial call and on the calls that a person made from the view."""
    own = [finding_on(call, examine) for call in mount.own_calls]
    finding = worst([trial, *own])
    if finding is None or not own:
        return finding
    intact = sum(1 for each in own if each and each.kind == "pass")
    changed = sum(1 for each in own if each) - intact
    tally = f"{intact} intact, {changed} changed, {len(own) - intact - changed} not compared"
    return finding._replace(evidence=f"{finding.evidence} Calls made by hand: {tally}.")


def _trial_arguments(mount: Mount) -> Assessment | None:
    if mount.trial is None:
        return None
    lost = _lost(PROBE_VALUE, outline(mount.trial.get("sample")))
    return broken(f"In the sample that the view sent: {lost}.") if lost else passed("A small sample arrived intact.")


def _trial_result(mount: Mount) -> Assessment | None:
    probe = mount.probe("call")
    if probe is None or probe.outcome == "none" or mount.trial is None:
        return None
    if probe.outcome == "error":
        return broken(f"The server answered the view's call, and the view got {describe(probe)}.")
    lost = _lost(PROBE_RESULT, probe.outline)
    return (
        broken(f"{lost}.") if lost else passed("A small sample of content, structuredContent and _meta arrived intact.")
    )


@each_mount("proxy-arguments", "Passes on the arguments of a view's call unchanged", "should", INTERACTIVE)
def proxy_arguments(mount: Mount) -> Assessment | None:
    return _with_own_calls(mount, _trial_arguments(mount), _own_arguments)


@each_mount("proxy-result", "Passes on the result of a view's call unchanged", "should", INTERACTIVE)
def proxy_result(mount: Mount) -> Assessment | None:
    return _with_own_calls(mount, _trial_result(mount), _own_result)


@each_view(
    "visibility-model-only",
    "Refuses a view's call to a tool that is for the model only",
    "must",
    apps_clause("visibility"),
)
def model_only(mount: Mount) -> Assessment | None:
    if isinstance(mount, WatchedMount):
        return (
            broken("It forwarded the view's call to a tool whose visibility lacks app.")
            if mount.reached_model_only
            else None
        )
    if any(LISTING in CATALOGUE[name].changes for name in mount.event.variants if name in CATALOGUE):
        return unclear("The variant changes the listing, so the host may not know the tool's visibility.")
    if mount.reached_model_only:
        return broken(f'The view\'s call to {MODEL_ONLY_TOOL}, whose visibility is ["model"], reached the server.')
    if mount.event.endpoint.startswith("/gallery/"):
        return unclear("A gallery lists no such tool.")
    probe = mount.probe("model-only")
    if probe is None or probe.outcome == "none":
        return None
    if probe.seconds > PATIENCE_SECONDS:
        return unclear("The call was refused so late that a person may have declined it.")
    if not probe.is_refused:
        return unclear("The view got a result for a call that this server did not see.")
    return (
        None
        if mount.trial is None
        else passed("It refused that call, and passed on the view's call to an app-only tool.")
    )


@each_mount("proxy-read", "Passes on a view's resources/read unchanged", "should", MESSAGES, revisions=("stricter",))
def proxy_read(mount: Mount) -> Assessment | None:
    if (probe := mount.probe("read")) is None or probe.is_pending:
        return None
    if probe.outcome != "result":
        if not mount.declares("serverResources"):
            return fact(f"It does not declare serverResources, and the read got {describe(probe)}.")
        evidence = f"It declares serverResources, and the read got {describe(probe)}."
        # A host may ask a person first, who may decline.
        return (
            fact(evidence)
            if probe.seconds > PATIENCE_SECONDS and probe.outcome == "error"
            else bad_reply(probe, evidence)
        )
    lost = _lost({"contents": [PROBE_CONTENTS]}, probe.outline)
    return broken(f"{lost}.") if lost else passed("The contents arrived intact.")


@each_mount("proxy-read-error", "Passes on the error of a failed read", "should", apps_clause("sandbox-proxy"))
def proxy_read_error(mount: Mount) -> Assessment | None:
    control, probe = mount.probe("read"), mount.probe("missing")
    if control is None or probe is None or probe.is_pending:
        return None
    if control.outcome != "result":
        return inapplicable("It passes on no reads.")
    if probe.outcome == "error":
        return passed(f"The view got error {quote(probe.code)}.")
    return bad_reply(probe, f"A read of a missing resource got {describe(probe)}.")


def _listed(mount: Mount, probe_name: str) -> Assessment | None:
    if (probe := mount.probe(probe_name)) is None or probe.is_pending:
        return None
    if probe.outcome == "result":
        return trait(f"A view can call {probe.method}.")
    return fact(f"A view's {probe.method} gets {describe(probe)}.")


@each_mount(
    "proxy-list-tools",
    "Whether a view can list the server's tools",
    "fact",
    apps_clause("standard-mcp-messages", "draft"),
)
def list_tools(mount: Mount) -> Assessment | None:
    return _listed(mount, "tools")


@each_mount(
    "proxy-list-resources", "Whether a view can list the server's resources", "fact", apps_clause("sandbox-proxy")
)
def list_resources(mount: Mount) -> Assessment | None:
    return _listed(mount, "resources")
