"""What a user would see of the view, in light and in dark."""

import re

from debug_server.check.analysis.runs import (
    excused,
    found_nothing,
    given_text,
    is_blank,
    is_stuck,
    is_waiting_for_a_call,
    is_well,
    late_handler,
    shown_error,
)
from debug_server.check.collect.observed import Mounted
from debug_server.check.rule import Findings, Sighting, rule
from debug_server.check.rules.browser.console import ODD_RESULT
from debug_server.check.rules.browser.lifecycle import BROKEN_CODE, faults
from debug_server.protocol.spec import SILENT, apps_clause
from debug_server.protocol.values import object_at, shown
from debug_server.reference_host.headless.mount import NOTICEABLE_SHARE

DIMENSIONS = apps_clause("container-dimensions")
DATA_PASSING = apps_clause("data-passing")

_NO_DATA = (*BROKEN_CODE, *ODD_RESULT, "browser.handshake-twice", "browser.bad-message")
# Nothing that we withhold can cause these.
_BLOCKED_BY_POLICY = re.compile(r"unsafe-eval|imported module: (?:blob|data):")
_RAW_VALUE = re.compile(r"\[object (?:Object|Promise)\]|\bundefined\b|\bNaN\b|Invalid Date")
_THEME_FIX = (
    "Use the host's text colour (`var(--color-text-primary)`, with `color-scheme` set from "
    "hostContext.theme), or give the page a background of its own."
)
_HANDLER_FIX = "Set the handlers before connect(), and use the field names that the result really has."


@rule(
    Mounted,
    "browser.blank",
    "error",
    SILENT,
    expected="The view shows something.",
    fix="Render the result on `ui/notifications/tool-result`, into an element that is in the page and not hidden.",
    caused_by=(*BROKEN_CODE, "browser.no-handshake", "browser.zero-height"),
)
def blank(mounted: Mounted) -> Findings:
    mount = mounted.mount
    if mount.frozen or not is_blank(mounted):
        return
    themes = [theme for theme, look in mount.looks.items() if look.is_blank]
    look, where = mount.looks[themes[0]], f" in the {themes[0]} theme" * (len(themes) < len(mount.looks))
    if is_waiting_for_a_call(mounted):
        yield Sighting(
            "it shows nothing, and had no result to render", "Add --call for its tool.", "note", caused_by=()
        )
    elif look.faint:
        seen = Sighting(f"its text cannot be seen: {look.faint}", f"Change the colours. {_THEME_FIX}", caused_by=())
        yield excused(mounted, seen) if any(each.type == "stylesheet" for each in mount.blocked) else seen
    elif not look.picture and look.has_content:
        yield Sighting("its frame is 0 px high", caused_by=("browser.zero-height",))
    elif look.cut_share == 1:
        yield Sighting("it is blank: all of its text is outside the frame", caused_by=("browser.cut-off",))
    else:
        what = "what is on its page cannot be seen" if look.has_content else "its page has no visible text or image"
        what += "; it looked right a moment before" * mount.looked_well_at_first
        what += f"; {look.hidden} hides text" if look.hidden else ""
        causes = (*_NO_DATA, "browser.no-handshake", "browser.result-not-shown")
        what += f"; {look.cover} covers its text" if look.cover else ""
        fix = "Remove or hide that element when the result arrives." if look.cover else ""
        yield excused(mounted, Sighting(f"it is blank{where}: {what}", fix, caused_by=causes), ("image", "media"))


@rule(
    Mounted,
    "browser.unreadable",
    "warning",
    apps_clause("theming"),
    expected="The view's text has enough contrast with its background, in the host's light theme and in its dark one.",
    fix=_THEME_FIX,
)
def unreadable(mounted: Mounted) -> Findings:
    if is_blank(mounted) or not mounted.mount.is_running:
        return
    for theme, look in mounted.mount.looks.items():
        if not look.is_legible:
            said = f"{look.faint_share:.0%} of its text is hard to see: {look.faint}" if look.faint else "nothing shows"
            seen = Sighting(f"in the {theme} theme, {said}", caused_by=())
            has_no_style = any(each.type in ("stylesheet", "image") for each in mounted.mount.blocked)
            yield excused(mounted, seen, ("stylesheet", "image")) if has_no_style else seen


@rule(
    Mounted,
    "browser.cut-off",
    "warning",
    DIMENSIONS,
    expected="The view's content fits its frame.",
    fix="Report the height of the whole content, and remove `height: 100vh` and `overflow: "
    "hidden` from the page's root.",
    caused_by=("html.viewport-height", "browser.no-size"),
)
def cut_off(mounted: Mounted) -> Findings:
    mount = mounted.mount
    look = mount.looks.get("light")
    if not look or look.cut_share < NOTICEABLE_SHARE or not mount.is_running:
        return
    if faults(mounted, "too-tall"):
        return
    side, fix = "below", ""
    if look.cut_side == "beside":
        side, fix = "to the right of", "Drop the fixed width, or let the wide part scroll with `overflow-x: auto`."
    scrolling = "the user must scroll inside it" if look.scrolls else "it does not scroll"
    seen = Sighting(
        f"{look.cut_share:.0%} of its text is {side} the frame, from {shown(look.cut)} on; {scrolling}", fix
    )
    seen = seen._replace(caused_by=()) if fix else seen
    yield excused(mounted, seen, ("stylesheet",)) if mount.blocked else seen


@rule(
    Mounted,
    "browser.result-not-shown",
    "error",
    DATA_PASSING,
    expected="The tool's result changes what the view shows.",
    fix=_HANDLER_FIX,
    caused_by=BROKEN_CODE,
)
def result_not_shown(mounted: Mounted) -> Findings:
    mount, late = mounted.mount, late_handler(mounted)
    if not mount.is_running or mounted.result is None:
        return
    if mount.delivered == "cancelled":
        yield Sighting(
            f"the host could not pass the result on: {mount.error}", severity="warning", caused_by=("result.*",)
        )
    elif late and (is_stuck(mounted) or is_blank(mounted)):
        yield Sighting(f"the result changed nothing, and the SDK warned: {late.message}", late.advice, caused_by=())
    elif mount.is_unchanged and not shown_error(mounted):
        look = mount.looks["light"]
        words = look.placeholder or look.text
        said = "the result changed nothing" + (f": the view still says {shown(words, 60)}" if words else "")
        said += ": the view shows only a spinner or another animation" if look.is_animated and not words else ""
        # It may draw from the arguments, or from data of its own.
        draws_arguments = mount.shows_arguments or (not look.markup and mounted.call and mounted.call.arguments)
        has_no_other_source = not mount.got_own_data and not draws_arguments
        if is_stuck(mounted):
            yield excused(mounted, Sighting(said, caused_by=_NO_DATA))
        elif found_nothing(mounted):
            fix = "Pass arguments in --call that find something, to see whether the view renders it."
            yield Sighting(f"{said}, and the result's lists are empty", fix, "note", caused_by=())
        elif has_no_other_source and object_at(mounted.result, "structuredContent"):
            yield excused(mounted, Sighting(said, severity="warning", caused_by=_NO_DATA))
        else:
            yield Sighting(said, f"If it should: {_HANDLER_FIX}", "note", caused_by=())


@rule(
    Mounted,
    "browser.shows-error",
    "error",
    SILENT,
    expected="The view shows its content, and not an error of its own.",
    fix="Change the code that fails so that it handles this case.",
    caused_by=BROKEN_CODE,
)
def shows_error(mounted: Mounted) -> Findings:
    if line := shown_error(mounted):
        seen = Sighting(f"it shows {shown(line, 200)}", caused_by=_NO_DATA)
        yield seen if _BLOCKED_BY_POLICY.search(line) else excused(mounted, seen)


@rule(
    Mounted,
    "browser.raw-value",
    "warning",
    DATA_PASSING,
    expected="The view shows no `undefined`, `NaN` or `[object Object]`.",
    fix="Read the fields that the result really has, with their real names and types.",
    caused_by=ODD_RESULT,
)
def raw_value(mounted: Mounted) -> Findings:
    if mounted.result is None or not is_well(mounted):
        return
    given = given_text(mounted)
    for line in mounted.mount.text.splitlines()[:1000]:
        # The same words in the document are a label.
        is_label = f">{line.strip()}<" in mounted.view.html
        if (found := _RAW_VALUE.search(line[:200])) and found[0] not in given and not is_label:
            yield excused(mounted, Sighting(f"it shows {shown(line.strip(), 100)}"))
            return


@rule(
    Mounted,
    "browser.zero-height",
    "warning",
    DIMENSIONS,
    expected="The view has a height above zero, and reports it.",
    fix="Give the root element content or a height in pixels. "
    "Fixed or absolute positioning, and a height of 100%, both measure as 0.",
)
def zero_height(mounted: Mounted) -> Findings:
    mount = mounted.mount
    has_content = any(look.has_content for look in mount.looks.values())
    if mount.is_running and has_content and (mount.content_height if mount.height is None else mount.height) == 0:
        yield "it reported a height of 0" if mount.height == 0 else "its content has no height"


@rule(
    Mounted,
    "browser.no-size",
    "warning",
    DIMENSIONS,
    expected="The view reports its height with `ui/notifications/size-changed`.",
    fix="Leave the SDK's autoResize on, or send the notification from a ResizeObserver.",
    caused_by=("bridge.never-sized",),
)
def no_size(mounted: Mounted) -> Findings:
    if is_well(mounted) and mounted.mount.height is None:
        yield excused(
            mounted, Sighting("it never reported a height as a number, so the frame keeps the host's first height")
        )


@rule(
    Mounted,
    "browser.too-tall",
    "note",
    DIMENSIONS,
    expected="The view stays within the host's `maxHeight`.",
    fix="Let long content scroll inside the view. If it keeps growing, its height depends on the frame's: drop 100vh.",
)
def too_tall(mounted: Mounted) -> Findings:
    return faults(mounted, "too-tall")
