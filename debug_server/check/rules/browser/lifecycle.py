"""Whether the view starts, keeps to the protocol, and ends."""

from debug_server.check.analysis.runs import excused
from debug_server.check.collect.observed import Mounted
from debug_server.check.rule import Findings, Sighting, rule
from debug_server.protocol.spec import apps_clause

LIFECYCLE = apps_clause("lifecycle")
# What can keep a view's code from running, or from running to its end.
BROKEN_CODE = (
    "browser.script-error",
    "browser.console-error",
    "browser.eval",
    "browser.csp-violation",
    "browser.load-failed",
    "browser.navigation",
)


def faults(mounted: Mounted, kind: str) -> list[str]:
    return [text for its_kind, text in mounted.mount.faults if its_kind == kind]


@rule(
    Mounted,
    "browser.no-handshake",
    "error",
    LIFECYCLE,
    expected="The view sends a valid `ui/initialize`, then `ui/notifications/initialized`.",
    fix="Call connect() as the page loads, after setting the handlers.",
    caused_by=(*BROKEN_CODE, "browser.waits-for-openai", "html.closing-tag"),
)
def no_handshake(mounted: Mounted) -> Findings:
    mount, causes = mounted.mount, (*BROKEN_CODE, "html.closing-tag")
    if mount.frozen:
        return
    if mount.handshake == "initialize":
        fix = "Send ui/notifications/initialized when the host answers ui/initialize."
        said = "it sent ui/initialize, and never ui/notifications/initialized"
        yield excused(mounted, Sighting(said, fix, caused_by=(*causes, "bridge.never-initialized")))
    elif mount.handshake == "loaded" and (refused := faults(mounted, "bad-handshake")):
        fix = "Send `appInfo`, `appCapabilities` and `protocolVersion` in ui/initialize."
        yield Sighting(refused[0], fix, caused_by=("bridge.app-info",))
    elif mount.handshake == "loaded":
        others = ("browser.waits-for-openai", "browser.bad-message", "bridge.absent", "bridge.openai-only")
        yield excused(mounted, Sighting("it never sent ui/initialize", caused_by=(*causes, *others)))


@rule(
    Mounted,
    "browser.waits-for-openai",
    "error",
    LIFECYCLE,
    expected="The view starts without `window.openai`, which only ChatGPT has.",
    fix="Start the standard bridge at once, and use window.openai only for extras, after testing that it exists.",
    caused_by=("bridge.openai-only",),
)
def waits_for_openai(mounted: Mounted) -> Findings:
    if mounted.mount.waits_for_openai:
        yield excused(mounted, Sighting("it looked for window.openai, and never began the handshake"))


@rule(
    Mounted,
    "browser.frozen",
    "error",
    LIFECYCLE,
    expected="The view's scripts do not block the main thread, so that it can render and respond.",
    fix="End the loop that never yields: wait for data with `await` or an event handler, not in a loop.",
)
def frozen(mounted: Mounted) -> Findings:
    if mounted.mount.frozen:
        yield "the page stopped responding, or crashed"


@rule(
    Mounted,
    "browser.handshake-twice",
    "warning",
    LIFECYCLE,
    expected="The view connects once.",
    fix="Create one App for the page, outside any effect that may run twice. The second one gets no input or result.",
)
def handshake_twice(mounted: Mounted) -> Findings:
    return faults(mounted, "handshake-twice")


@rule(
    Mounted,
    "browser.bad-message",
    "warning",
    apps_clause("communication-protocol"),
    expected="The view posts only JSON-RPC messages that a host knows, with the parameters that it expects.",
    fix="Use the SDK's methods, and check the host's capabilities before each optional request.",
)
def bad_message(mounted: Mounted) -> Findings:
    fix = "Call the tool by the name that tools/list gives, and list it there even if only the view calls it."
    return [Sighting(text, fix if "lists no tool" in text else "") for text in faults(mounted, "bad-message")]


@rule(
    Mounted,
    "browser.teardown",
    "warning",
    apps_clause("4-cleanup"),
    expected="The view answers `ui/resource-teardown`.",
    fix="Answer each request from the host, even if there is nothing to clean up; hosts wait for it.",
    caused_by=("browser.navigation",),
    aside=True,
)
def teardown(mounted: Mounted) -> Findings:
    return faults(mounted, "teardown-unanswered")
