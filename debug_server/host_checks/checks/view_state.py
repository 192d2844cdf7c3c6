"""The state that a view saves with `ui/set-view-state`. It is in the Apps types, and a host need not offer it."""

from debug_server.host_checks.mounts import CONTEXT_CHANGED, Mount
from debug_server.host_checks.observations import Asked
from debug_server.host_checks.registry import (
    Assessment,
    broken,
    describe,
    fact,
    inapplicable,
    of_each_mount,
    passed,
    quote,
    unclear,
    worst,
)
from debug_server.host_checks.values import is_length
from debug_server.protocol.spec import METHOD_NOT_FOUND, apps_type_clause
from debug_server.protocol.values import member
from debug_server.variants.families.view_state import SAMPLE_STATE, STATE_KEY

each_mount = of_each_mount("View state")

SAVING = apps_type_clause("McpUiSetViewStateRequest")
_UNDECLARED = inapplicable("It does not declare viewState.")


@each_mount(
    "state-context",
    "Gives the saved state once, with its limit",
    "should",
    apps_type_clause("McpUiHostContext"),
    caused_by=("init-types",),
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
        passed("It gave back what the view had saved.") if state == SAMPLE_STATE else broken(f"It gave {quote(state)}.")
    )
