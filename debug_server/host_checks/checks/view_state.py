"""The state that a view saves with `ui/set-view-state`. It is in the Apps types, and a host need not offer it."""

from math import inf

from debug_server.host_checks.mounts import CONTEXT_CHANGED, Mount
from debug_server.host_checks.observations import Asked
from debug_server.host_checks.registry import (
    Assessment,
    broken,
    describe,
    fact,
    inapplicable,
    of_client,
    of_each_mount,
    passed,
    quote,
    unclear,
    worst,
)
from debug_server.host_checks.seen import Seen
from debug_server.host_checks.values import is_length
from debug_server.names import LOG_TOOL, REPORT_TOOL
from debug_server.protocol.spec import METHOD_NOT_FOUND, apps_type_clause
from debug_server.protocol.values import member
from debug_server.variants.families.view_state import SAMPLE_STATE, STATE_KEY, STATE_MARKER

each_mount, client = of_each_mount("View state"), of_client("View state", "view")

SAVING = apps_type_clause("McpUiSetViewStateRequest")
_UNDECLARED = inapplicable("It does not declare viewState.")
# A view takes markers out of its reports.
_AS_REPORTED = {STATE_KEY: SAMPLE_STATE[STATE_KEY] | {"marker": "[marker]"}}


@each_mount(
    "state-context",
    "Gives the saved state once, with its limit",
    "should",
    apps_type_clause("McpUiHostContext"),
    caused_by=("init-context", "init-types"),
)
def in_context(mount: Mount) -> Assessment:
    if not mount.declares("viewState"):
        return broken("It gives viewState, and does not declare it.") if "viewState" in mount.context else _UNDECLARED
    if not is_length(most := member(mount.capabilities, "viewState").get("maxBytes")):
        return broken(f"viewState.maxBytes is {quote(most)}. A view built on the SDK fails to connect.")
    if "viewState" not in mount.context:
        return broken("It declares viewState, and hostContext has none. With nothing saved, it should be null.")
    if not isinstance(state := mount.context["viewState"], dict | None):
        return broken(f"hostContext.viewState is {quote(state)}, not an object or null.")
    if any(isinstance(each.params, dict) and "viewState" in each.params for each in mount.heard(CONTEXT_CHANGED)):
        return broken("It sent viewState in host-context-changed. That belongs in the answer to ui/initialize only.")
    return passed(f"It keeps up to {most:,.0f} bytes.")


def _why_none(mount: Mount) -> Assessment | None:
    """Why a view cannot save. The row of a variant that is there to save has then shown nothing."""
    is_read_only = member(mount.capabilities, "viewState").get("readOnly")
    if mount.declares("viewState") and not is_read_only:
        return None
    reason = "It declares viewState as readOnly." if is_read_only else _UNDECLARED.evidence
    return (unclear if mount.variant and mount.variant.clause == SAVING else inapplicable)(reason)


def _saves(mount: Mount, *, too_large: bool) -> list[Asked]:
    """Those that were answered. The view gives the size of each as its subject."""
    most = member(mount.capabilities, "viewState").get("maxBytes")
    if not isinstance(most, int | float):
        return []
    answered = [each for each in mount.asked("ui/set-view-state") if each.outcome != "none"]
    return [each for each in answered if each.subject.isdecimal() and (int(each.subject) > most) == too_large]


@each_mount("state-saved", "Accepts ui/set-view-state", "should", SAVING, needs="a click on Save view state")
def saved(mount: Mount) -> Assessment | None:
    return _why_none(mount) or worst(map(_judge_save, _saves(mount, too_large=False)))


def _judge_save(request: Asked) -> Assessment:
    if request.code == METHOD_NOT_FOUND:
        return broken("It declares viewState, and answers ui/set-view-state with -32601.")
    return (
        fact(f"It declined, as it may: {describe(request)}.")
        if request.is_refused
        else passed("It accepted the state.")
    )


@each_mount("state-limit", "Refuses a state over its maxBytes", "should", SAVING, needs="view-state-too-large")
def limit(mount: Mount) -> Assessment | None:
    return _why_none(mount) or worst(
        (passed if each.is_refused else broken)(f"A state of {int(each.subject):,} bytes got {describe(each)}.")
        for each in _saves(mount, too_large=True)
    )


@each_mount("state-restored", "Gives the state back unchanged", "should", SAVING, needs="view-state, then a reload")
def restored(mount: Mount) -> Assessment | None:
    """Only the host knows which mounts are one instance, so a state that is absent proves nothing."""
    if not mount.declares("viewState"):
        return _UNDECLARED
    if STATE_KEY not in (state := member(mount.context, "viewState")):
        return None
    return (
        passed("It gave back what the view had saved.") if state == _AS_REPORTED else broken(f"It gave {quote(state)}.")
    )


def _first_save(seen: Seen) -> int | None:
    """The place in the journal of the first report that the host has accepted the state of `view-state`."""
    mounts = (mount for mount in seen.fair_mounts if mount.record.clues.variant == "view-state")
    saved = (mount for mount in mounts if any(not each.is_refused for each in _saves(mount, too_large=False)))
    return next((mount.event.seq for mount in saved), None)


@client("state-kept-from-server", "Keeps a view's state from the server", "should", SAVING, needs="view-state")
def not_sent(seen: Seen) -> Assessment | None:
    for request in seen.requests:
        # The view reports the state that it was given back, and a model the markers that it saw.
        sent = (
            str(request.meta).encode()
            if request.entry.name in (LOG_TOOL, REPORT_TOOL)
            else request.entry.request.excerpt
        )
        if request.entry.method == "ui/set-view-state" or STATE_MARKER.encode() in sent:
            return broken(f"The state reached the server, in {request.label}.", request.entry.seq)
    saved_at = _first_save(seen)
    return passed("It saved the state, and no request has it.", saved_at) if saved_at else None


@client("state-kept-from-model", "Keeps a view's state from the model", "should", SAVING, "view-state, then the model")
def kept_from_model(seen: Seen) -> Assessment | None:
    # A view that has its state back shows it and reports it, and a host may pass that on.
    restored = (mount for mount in seen.fair_mounts if STATE_KEY in member(mount.context, "viewState"))
    until = min(((mount.earlier[0].event if mount.earlier else mount.event).seq for mount in restored), default=inf)
    asked = [(each.seq, each.has_view_state) for each in seen.model_requests if each.api]
    told = [(seq, each.has_view_state) for each, seq in seen.model_reports]
    if leaks := [seq for seq, has_state in asked + told if has_state and seq < until]:
        return broken("The model got the state that the view saved.", leaks[0])
    saved_at = _first_save(seen)
    # A real model's silence proves nothing, since the tour asks only about results.
    later = [seq for seq, _ in asked if saved_at and saved_at < seq < until]
    return (
        passed("The scripted model was asked after the save, and did not get the state.", later[-1]) if later else None
    )
