"""Sizing and display modes."""

from typing import Any

from debug_server.host_checks.checks.context import CONTEXT
from debug_server.host_checks.mounts import CONTEXT_CHANGED, Mount
from debug_server.host_checks.observations import Asked
from debug_server.host_checks.registry import (
    Assessment,
    bad_reply,
    broken,
    describe,
    fact,
    inapplicable,
    listing,
    of_each_mount,
    overdue,
    passed,
    quote,
    trait,
    unclear,
    worst,
)
from debug_server.host_checks.values import are_dimensions, is_length
from debug_server.protocol.spec import DISPLAY_MODES, apps_clause, apps_type_clause

each_mount = of_each_mount("Size and display mode")

DIMENSIONS = apps_clause("container-dimensions")
REQUIREMENTS = apps_clause("requirements")
RESOURCE_META = apps_type_clause("McpUiResourceMeta")
REQUEST_MODE = "ui/request-display-mode"

# Room for a border, and for rounding under zoom.
_SLACK = 4
_AXES = {"height": "maxHeight", "width": "maxWidth"}


@each_mount("frame-container", "Gives each dimension as fixed or flexible, not both", "should", DIMENSIONS)
def container(mount: Mount) -> Assessment:
    if "containerDimensions" not in mount.context:
        return fact("It gives no containerDimensions, which means no limit.")
    given = mount.context["containerDimensions"]
    evidence = f"containerDimensions is {quote(given)}."
    if not are_dimensions(given):
        return unclear(f"{evidence} See init-types.")
    return (broken if any(fixed in given and most in given for fixed, most in _AXES.items()) else passed)(evidence)


@each_mount("frame-fixed-size", "Makes the frame as large as it says", "should", apps_clause("dimension-modes"))
def fixed_size(mount: Mount) -> Assessment | None:
    size = mount.view.size
    if size is None or not size.width:
        return None
    fixed = {axis: size.container[axis] for axis in _AXES if is_length(size.container.get(axis))}
    if not fixed:
        return fact(f"It fixes neither dimension; the frame is {size.width:g} by {size.height:g} px.")
    for axis, said in fixed.items():
        if abs(getattr(size, axis) - said) > _SLACK and not size.has_fitted:
            return broken(f"It says that the {axis} is {said:g} px, and the frame's is {getattr(size, axis):g} px.")
    return passed(f"It gave the frame the {' and '.join(fixed)} that it said.")


@each_mount("frame-follows-size", "Resizes the frame on size-changed", "must", DIMENSIONS)
def followed(mount: Mount) -> Assessment | None:
    size = mount.view.unmet_size or mount.view.size
    # A frame that is not laid out has no width.
    if size is None or size.asked is None or not size.width:
        return None
    if "height" in size.container:
        return inapplicable("It fixes the height.")
    most = size.container.get("maxHeight")
    wanted = min(size.asked, most) if most and is_length(most) else size.asked
    evidence = f"The view asked for {size.asked:g} px, maxHeight is {quote(most)}, and the frame is {size.height:g} px."
    is_met = min(abs(size.height - wanted), abs(size.height - size.asked)) <= _SLACK
    return passed(evidence) if is_met else overdue(evidence)


@each_mount("display-mode", "Names only the spec's display modes", "must", CONTEXT)
def display_mode(mount: Mount) -> Assessment:
    contexts = [mount.context, *(each.params for each in mount.heard(CONTEXT_CHANGED))]
    modes = [context["displayMode"] for context in contexts if isinstance(context, dict) and "displayMode" in context]
    if odd := [mode for mode in modes if mode not in DISPLAY_MODES]:
        return broken(f"displayMode is {quote(odd[0])}, not one of {listing(DISPLAY_MODES)}.")
    return passed(f"It used {listing(dict.fromkeys(modes))}.") if modes else fact("It gives no displayMode.")


@each_mount("display-modes-offered", "The display modes it offers", "fact", apps_clause("declaring-support"))
def offered(mount: Mount) -> Assessment:
    return trait(f"availableDisplayModes is {quote(mount.context.get('availableDisplayModes'))}.")


def _mode_of(request: Asked) -> Any:
    return request.reply.get("mode") if request.outcome == "result" and isinstance(request.reply, dict) else None


def _is_offered(request: Asked) -> bool:
    return isinstance(request.modes, list) and request.subject in request.modes


@each_mount("display-mode-reply", "Answers a request for a mode with the resulting mode", "must", REQUIREMENTS)
def mode_reply(mount: Mount) -> Assessment | None:
    # A click's request may be waiting for a person.
    requests = [each for each in mount.asked(REQUEST_MODE) if _is_offered(each) and not each.is_pending]
    requests = [each for each in requests if each.probe or each.outcome != "none"]
    for request in requests:
        if _mode_of(request) not in DISPLAY_MODES:
            return bad_reply(request, f"A request for {quote(request.subject)} got {describe(request)}.")
    if requests:
        return passed(f"A request for {quote(requests[-1].subject)} got {quote(_mode_of(requests[-1]))}.")
    return None if mount.context.get("availableDisplayModes") else inapplicable("It offers no display modes.")


@each_mount(
    "display-mode-unavailable",
    "Answers a request for a mode that it lacks with the current one",
    "should",
    REQUIREMENTS,
    needs="a click that asks for a mode that the host does not offer",
)
def mode_unavailable(mount: Mount) -> Assessment | None:
    findings = (
        (passed if _mode_of(request) == request.mode else broken)(
            f"In {quote(request.mode)}, a request for {quote(request.subject)} got {describe(request)}."
        )
        for request in reversed(mount.asked(REQUEST_MODE))
        if isinstance(request.modes, list) and not _is_offered(request) and request.outcome != "none" and request.mode
    )
    if finding := worst(findings):
        return finding
    offers = mount.context.get("availableDisplayModes")
    return (
        inapplicable("It offers every mode.")
        if isinstance(offers, list) and all(m in offers for m in DISPLAY_MODES)
        else None
    )


@each_mount(
    "display-mode-notified",
    "Announces a change of mode in host-context-changed",
    "should",
    apps_clause("notifying-changes"),
    needs="a click that changes the mode",
)
def mode_notified(mount: Mount) -> Assessment | None:
    announced = [
        each.params.get("displayMode") for each in mount.heard(CONTEXT_CHANGED) if isinstance(each.params, dict)
    ]
    changes = [
        mode
        for each in mount.asked(REQUEST_MODE)
        if (mode := _mode_of(each)) in DISPLAY_MODES and mode != (each.mode or "inline")
    ]
    for mode in changes:
        if mode not in announced:
            return overdue(f"It switched to {mode}, and no host-context-changed said so.")
    return passed(f"It announced {listing(dict.fromkeys(changes))}.") if changes else None


@each_mount(
    "display-mode-declared",
    "Whether it keeps to the display modes that the view's resource declares",
    "fact",
    RESOURCE_META,
    needs="view-modes-inline-only",
)
def mode_declared(mount: Mount) -> Assessment | None:
    """The stable spec goes by the modes in `ui/initialize`, and the types allow for hosts that read no others."""
    if not isinstance(declared := mount.record.declared.get("availableDisplayModes"), list):
        return None
    contexts = [mount.context, *(each.params for each in mount.heard(CONTEXT_CHANGED))]
    used = [each.get("displayMode") for each in contexts if isinstance(each, dict)]
    requests = mount.asked(REQUEST_MODE)
    # A host that has none of the view's modes can still show it inline.
    if odd := [mode for mode in (*used, *map(_mode_of, requests)) if mode not in (*declared, "inline", None)]:
        return trait(f"It does not: the resource declares {quote(declared)}, and it used {quote(odd[0])}.")
    if any(request.outcome == "none" for request in requests):
        return unclear("A request for a mode has had no reply.")
    offers = mount.context.get("availableDisplayModes")
    if not isinstance(offers, list) or all(mode in (*declared, "inline") for mode in offers):
        return fact(f"It offers no mode besides {quote(declared)}.")
    return trait("It does.")


@each_mount(
    "display-mode-preferred",
    "Whether it starts a view in its preferred mode",
    "fact",
    RESOURCE_META,
    needs="view-modes-preferred",
)
def mode_preferred(mount: Mount) -> Assessment | None:
    if (wanted := mount.record.declared.get("preferredDisplayMode")) is None:
        return None
    return trait(f"The resource prefers {quote(wanted)}, and displayMode is {quote(mount.context.get('displayMode'))}.")
