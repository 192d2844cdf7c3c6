"""What a view did when it ran in the reference host."""

from debug_server.check.collect.observed import Mounted
from debug_server.check.rule import Findings, Seen, rule
from debug_server.protocol.csp import address_of, list_for
from debug_server.protocol.spec import SILENT, apps_clause
from debug_server.protocol.values import descendants, dig, list_at, shown, some

LIFECYCLE = apps_clause("lifecycle")
DIMENSIONS = apps_clause("container-dimensions")

_MAX_VALUES_SOUGHT = 500


def _faults(mounted: Mounted, kind: str) -> list[str]:
    return [text for its_kind, text in mounted.mount.faults if its_kind == kind]


def _unless_starved(mounted: Mounted, said: str) -> Seen:
    if not mounted.mount.starved:
        return Seen(said)
    return Seen(
        f"{said}, perhaps only because its outside requests were blocked",
        "Open it with `debug-server preview`, which lets them out.",
        "note",
    )


def _is_running(mounted: Mounted) -> bool:
    return mounted.mount.handshake == "initialized" and not mounted.mount.frozen


@rule(
    Mounted,
    "browser.no-handshake",
    "error",
    LIFECYCLE,
    expected="The view sends a valid `ui/initialize`, then `ui/notifications/initialized`.",
    fix="Call connect() as the page loads, after setting the handlers. Mend any script error first.",
)
def no_handshake(mounted: Mounted) -> Findings:
    mount = mounted.mount
    if mount.handshake == "initialize":
        yield "it sent ui/initialize, and never ui/notifications/initialized"
    elif refused := _faults(mounted, "bad-handshake") if mount.handshake == "loaded" else []:
        yield Seen(refused[0], "Send `appInfo`, `appCapabilities` and `protocolVersion` in ui/initialize.")
    elif mount.handshake == "loaded" and not mount.frozen:
        yield _unless_starved(mounted, "it never sent ui/initialize")


@rule(
    Mounted,
    "browser.waits-for-openai",
    "error",
    LIFECYCLE,
    expected="The view starts without `window.openai`, which only ChatGPT has.",
    fix="Start the standard bridge at once, and use window.openai only for extras, after testing that it exists.",
)
def waits_for_openai(mounted: Mounted) -> Findings:
    if mounted.mount.waits_for_openai:
        yield _unless_starved(mounted, "it looked for window.openai, and never began the handshake")


@rule(
    Mounted,
    "browser.script-error",
    "error",
    SILENT,
    expected="The view's scripts run without an uncaught error.",
    fix="Mend the error. To step through it, run `debug-server preview` and open the browser's developer tools.",
)
def script_error(mounted: Mounted) -> Findings:
    for error in mounted.mount.script_errors:
        if mounted.mount.withheld_calls and not mounted.mount.starved:
            yield Seen(f"{shown(error, 300)}, perhaps only because its tool calls were withheld", severity="note")
        elif _is_running(mounted) and not mounted.mount.starved:
            yield Seen(shown(error, 300), severity="warning")
        else:
            yield _unless_starved(mounted, shown(error, 300))


@rule(
    Mounted,
    "browser.frozen",
    "error",
    LIFECYCLE,
    expected="The view's scripts give way, so that it can draw and answer.",
    fix="Look for a loop that never ends, such as one that waits for data without `await`.",
)
def frozen(mounted: Mounted) -> Findings:
    if mounted.mount.frozen:
        yield "the page stopped responding"


@rule(
    Mounted,
    "browser.csp-violation",
    "warning",
    apps_clause("4-content-security-policy-enforcement"),
    expected="The running view asks for nothing that its policy blocks.",
    fix="Declare the origin in `_meta.ui.csp`. "
    "No declaration allows eval, workers, or blob: and data: scripts and fonts.",
)
def csp_violation(mounted: Mounted) -> Findings:
    for directive, blocked in mounted.mount.csp_violations:
        # The SDK's validator tries eval once and does well without it. A view that needs it throws.
        if blocked != "eval":
            address, needed = address_of(blocked), list_for(directive.partition("-")[0])
            fix = f'Add "{address.origin}" to _meta.ui.csp.{needed}.' if address else ""
            yield Seen(f"{directive} blocked {shown(blocked)}", fix)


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
    if _is_running(mounted) and (mount.content_height if mount.height is None else mount.height) == 0:
        said = "it reported a height of 0" if mount.height == 0 else "what it drew has no height"
        if mounted.result is None and mount.content_height == 0:
            yield Seen(f"{said}, perhaps only because it had no result to draw", "Add --call for its tool.", "note")
        else:
            yield _unless_starved(mounted, said)


@rule(
    Mounted,
    "browser.no-size",
    "warning",
    DIMENSIONS,
    expected="The view reports its height with `ui/notifications/size-changed`.",
    fix="Leave the SDK's autoResize on, or send the notification from a ResizeObserver.",
)
def no_size(mounted: Mounted) -> Findings:
    if _is_running(mounted) and mounted.mount.height is None:
        yield "it never reported a height as a number, so the frame keeps the host's first height"


@rule(
    Mounted,
    "browser.too-tall",
    "note",
    DIMENSIONS,
    expected="The view keeps within the host's `maxHeight`.",
    fix="Let long content scroll inside the view. "
    "If it grows without end, its height depends on the frame's: drop 100vh.",
)
def too_tall(mounted: Mounted) -> Findings:
    return _faults(mounted, "too-tall")


@rule(
    Mounted,
    "browser.handshake-twice",
    "warning",
    LIFECYCLE,
    expected="The view connects once.",
    fix="Create one App for the page, outside any effect that may run twice. The second one gets no input or result.",
)
def handshake_twice(mounted: Mounted) -> Findings:
    return _faults(mounted, "handshake-twice")


@rule(
    Mounted,
    "browser.bad-message",
    "warning",
    apps_clause("communication-protocol"),
    expected="The view posts only JSON-RPC messages that a host knows, with the parameters that it expects.",
    fix="Use the SDK's methods, and check the host's capabilities before each optional request.",
)
def bad_message(mounted: Mounted) -> Findings:
    return _faults(mounted, "bad-message")


@rule(
    Mounted,
    "browser.teardown",
    "warning",
    apps_clause("4-cleanup"),
    expected="The view answers `ui/resource-teardown`.",
    fix="Answer each request from the host, even if there is nothing to clean up; hosts wait for it.",
)
def teardown(mounted: Mounted) -> Findings:
    return _faults(mounted, "teardown-unanswered")


@rule(
    Mounted,
    "browser.result-not-shown",
    "note",
    apps_clause("data-passing"),
    expected="The view shows something of the result that it was sent.",
    fix="Set the handlers before connect(), and read the result's own field names. "
    "A view that draws only pictures can ignore this.",
)
def result_not_shown(mounted: Mounted) -> Findings:
    if not _is_running(mounted) or mounted.result is None:
        return
    data = [
        mounted.result.get("structuredContent"),
        [dig(block, "text") for block in list_at(mounted.result, "content")],
    ]
    values = [
        text for _, value in descendants(data) if type(value) in (str, int, float) and len(text := str(value)[:30]) > 2
    ]
    if values and not any(value in mounted.mount.text for value in values[:_MAX_VALUES_SOUGHT]):
        yield "none of the result's values is in the view's text"


@rule(
    Mounted,
    "browser.outside-requests",
    "note",
    "This checker contacts only the target",
    expected="The view works without the network, or is tried in `debug-server preview` as well.",
    fix="Check that these load in a real host. "
    "For Claude on iOS, they must not depend on a Referer header: allow by Origin.",
)
def outside_requests(mounted: Mounted) -> Findings:
    return [f"blocked {shown(url)}" for url in mounted.mount.outside_requests]


@rule(
    Mounted,
    "browser.withheld-calls",
    "note",
    "This checker calls no tool unless it is asked to",
    expected="What the view does with its own tool calls is tried in `debug-server preview`.",
    fix="Open the view with `debug-server preview`, or check each tool with --call.",
)
def withheld_calls(mounted: Mounted) -> Findings:
    if mounted.mount.withheld_calls:
        yield f"the view called {some(mounted.mount.withheld_calls)}, and got an error in place of a result"
