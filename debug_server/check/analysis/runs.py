"""How a view's run went as a whole, and whether we are to blame. The browser's rules share these."""

import json
import re
import shlex

from debug_server.check.collect.observed import Mounted
from debug_server.check.rule import Sighting
from debug_server.protocol.values import descendants, dig, object_at, some
from debug_server.reference_host.headless.mount import DECORATION, REFUSAL, Incident

# Words of the SDK's warning.
LATE_HANDLER = "registered after connect"
# What a browser gives as the blocked URL when code is compiled.
EVAL = ("eval", "wasm-eval")

# Only a script that failed writes these.
_THROWN = re.compile(
    r"^.{0,200}?(?:\b(?:Type|Reference|Syntax|Eval|Range)Error\b|Cannot read properties of|'unsafe-eval'"
    r"|Failed to fetch dynamically imported module).*$",
    re.MULTILINE,
)
_COMPLAINT = re.compile(
    r"^\W{0,3}(?:error(?::| \w+ing\b)|failed to|could not|couldn't|unable to"
    r"|something went wrong|unexpected application error).*$",
    re.IGNORECASE | re.MULTILINE,
)
_EMPTY_STATE = re.compile(r"\bno (?:data|results?)\b", re.IGNORECASE)
_MOST_READ = 20_000
_SHORT_TEXT = 100
_MOST_FLAGS = 5


def shown_error(mounted: Mounted) -> str:
    """A line in which the view says that it failed, unless it is only showing what it was given."""
    mount = mounted.mount
    if dig(mounted.result, "isError") is True or REFUSAL in mount.text:
        return ""
    has_failed = mount.failed_calls or mount.failed_loads or mount.hindered_at or errors(mounted) or violations(mounted)
    patterns = [_THROWN] if has_failed or not mount.got_own_data else []
    patterns += [_COMPLAINT] if has_failed and not mount.shows_result else []
    given = given_text(mounted)
    lines = (line.strip() for pattern in patterns for line in pattern.findall(mount.text[:_MOST_READ]))
    return next((line for line in lines if not _is_quoted(line, given)), "")


def _is_quoted(line: str, given: str) -> bool:
    telling = re.search(r"\w+Error|Cannot read properties|unsafe-eval", line)
    return (telling[0] if telling else json.dumps(line[:20], ensure_ascii=False)[1:-1]) in given


def given_text(mounted: Mounted) -> str:
    return json.dumps([mounted.result, mounted.call and mounted.call.arguments], ensure_ascii=False)


def errors(mounted: Mounted) -> list[Incident]:
    """Those that were thrown and those that were logged."""
    return [each for each in mounted.mount.incidents if each.kind in ("error", "console") and each.level == "error"]


def violations(mounted: Mounted) -> list[Incident]:
    return [each for each in mounted.mount.of_kind("csp") if each.level != "info"]


def late_handler(mounted: Mounted) -> Incident | None:
    return next((each for each in mounted.mount.incidents if LATE_HANDLER in each.message), None)


def found_nothing(mounted: Mounted) -> bool:
    """The result has lists, and all are empty, so the view's empty state is right before it and after."""
    lists = [value for _, value in descendants(dig(mounted.result, "structuredContent")) if isinstance(value, list)]
    return bool(lists) and not any(lists)


def is_stuck(mounted: Mounted) -> bool:
    """Its result changed nothing, and there is a sign that it should have."""
    mount = mounted.mount
    if not mount.is_unchanged:
        return False
    look = mount.looks["light"]
    has_data = bool(object_at(mounted.result, "structuredContent"))
    is_rightly_empty = found_nothing(mounted) and _EMPTY_STATE.search(look.placeholder)
    says_so = bool(look.placeholder) and not is_rightly_empty and (has_data or len(look.text) < _SHORT_TEXT)
    is_waiting = says_so or (has_data and look.is_animated and not look.text)
    has_thrown = any(each.what == "handler" for each in errors(mounted))
    return is_waiting or has_thrown or (late_handler(mounted) is not None and not mount.got_own_data)


def is_blank(mounted: Mounted) -> bool:
    """In both themes, or with nothing on the page in one. Otherwise it is only unreadable in that one."""
    looks = mounted.mount.looks.values()
    return bool(looks) and (
        all(look.is_blank for look in looks) or any(look.is_blank and not look.has_content for look in looks)
    )


def is_waiting_for_a_call(mounted: Mounted) -> bool:
    """It is empty or waiting, and may be right to be: it was given nothing to draw."""
    mount = mounted.mount
    has_failed = mount.of_kind("error") or any(load.type == "script" for load in mount.failed_loads)
    is_empty = not any(look.has_content for look in mount.looks.values())
    return mount.is_running and not mounted.call and is_empty and not has_failed


def shows_our_refusal(mounted: Mounted) -> bool:
    """In place of its content, that is. Beside the result, as in a log, it does no harm."""
    return REFUSAL in mounted.mount.text and not mounted.mount.shows_result


def is_well(mounted: Mounted) -> bool:
    """A user would get something from it. What went wrong in it is then no more than a warning."""
    if not mounted.mount.is_running or is_stuck(mounted) or shown_error(mounted) or shows_our_refusal(mounted):
        return False
    return not is_blank(mounted) or is_waiting_for_a_call(mounted)


def how_to_allow(mounted: Mounted) -> str:
    named = {name for name, _ in mounted.view.survey.wanted_calls}
    flags = [f"--call {shlex.quote(name)}" for name in mounted.mount.withheld_calls if name not in named]
    if not flags:
        # It was allowed, and needed a form or a connection that we could not give.
        return "Open it with `debug-server preview`."
    return f"Add `{' '.join(flags[:_MOST_FLAGS])}` to allow that. A tool with readOnlyHint needs no flag."


def hindrance(mounted: Mounted, decoration: tuple[str, ...] = ()) -> Sighting | None:
    """What we kept from the view, and how to let it through. `decoration` names the kinds of that which count."""
    mount = mounted.mount
    for blocked in mount.blocked:
        if blocked.type not in DECORATION or blocked.type in decoration:
            fix = "Run it without --offline." if mounted.view.survey.offline else "Open it with `debug-server preview`."
            return Sighting(f"we blocked its request for {blocked.url[:120]}", fix)
    if mount.withheld_calls:
        return Sighting(f"we did not forward its call of {some(mount.withheld_calls)}", how_to_allow(mounted))
    call = mounted.call
    has_state = call and dig(call.tool.descriptor, "annotations", "readOnlyHint") is not True
    if mount.failed_calls and call and has_state and (call.survey.target.command or call.visit.era == "legacy"):
        why = f"its call of {some(mount.failed_calls)} went to a different session from the one that gave its result"
        return Sighting(why, "Open it with `debug-server preview`.")
    return None


def excused(mounted: Mounted, seen: Sighting, decoration: tuple[str, ...] = ()) -> Sighting:
    if not (ours := hindrance(mounted, decoration)):
        return seen
    said = f"{seen.message}, perhaps only because {ours.message}"
    return Sighting(
        said, ours.fix, "note", caused_by=("browser.outside-requests", "browser.withheld-calls"), aside=True
    )


def excused_incident(mounted: Mounted, incident: Incident, seen: Sighting) -> Sighting:
    """What came before we hindered the view is the author's own."""
    hindered_at = mounted.mount.hindered_at
    is_own = (hindered_at is not None and incident.time < hindered_at) or "unsafe-eval" in incident.message
    return seen if is_own else excused(mounted, seen)


def told(incident: Incident) -> str:
    """The incident in one line, with the code at its place and the calls that led there."""
    frames = [frame.removeprefix("at ") for frame in incident.stack.splitlines()]
    parts = [incident.summary.removesuffix(".")]
    parts += [f"near `{incident.excerpt}`"] if incident.excerpt else []
    parts += [f"stack: {' < '.join(frames[:4])}"] if incident.kind in ("error", "console") and frames else []
    return "; ".join(parts)
