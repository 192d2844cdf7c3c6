"""What the view threw and logged, and what it tried that a sandbox forbids."""

import re

from debug_server.check.analysis.runs import (
    EVAL,
    LATE_HANDLER,
    excused_incident,
    is_well,
    shown_error,
    told,
    violations,
)
from debug_server.check.collect.observed import Mounted
from debug_server.check.rule import Findings, Severity, Sighting, rule
from debug_server.protocol.spec import SILENT, apps_clause
from debug_server.protocol.values import shown, some
from debug_server.reference_host.headless.mount import Incident

SANDBOXING = apps_clause("1-iframe-sandboxing")
# What can leave a view without the fields that it reads.
ODD_RESULT = (
    "result.misspelt-key",
    "result.wrapped-twice",
    "result.structured-type",
    "result.no-structured",
    "result.tool-error",
    "result.output-missing",
    "result.output-mismatch",
    "result.shape",
    "browser.call-failed",
)

_LEAVING = ("navigation", "reload")
_NO_CODE = ("browser.load-failed", "browser.csp-violation")
# The rules that can explain an error, by the error's words.
_CAUSES = {
    r"unsafe-eval|EvalError|WebAssembly": ("browser.eval",),
    r"SyntaxError": ("html.closing-tag",),
    r"module specifier": ("html.bare-import",),
    r"cross-origin frame": ("html.parent-access",),
    r"not defined|not a (function|constructor)|(?i:fetch|import|load|socket|network|worker|Content Security)": _NO_CODE,
    r"undefined|null|not iterable|not valid JSON|MCP error": ODD_RESULT,
    r"NotAllowedError|(?i:permissions? policy)": ("browser.forbidden",),
}


def _causes(mounted: Mounted, incident: Incident) -> tuple[str, ...]:
    causes = [cause for words, causes in _CAUSES.items() if re.search(words, incident.message) for cause in causes]
    if not mounted.mount.is_running:
        causes = [cause for cause in causes if cause not in ODD_RESULT]
    if "openai" in incident.excerpt + incident.message:
        causes += ["bridge.openai-only", "browser.waits-for-openai"]
    words = incident.message.rpartition(": ")[2]
    if words and any(kind == "bad-message" and words in text for kind, text in mounted.mount.faults):
        causes.append("browser.bad-message")
    causes += ["browser.call-failed"] * any(
        why and why in incident.message for why in mounted.mount.failed_calls.values()
    )
    return tuple(causes)


def _seen(mounted: Mounted, incident: Incident, severity: Severity | None) -> Sighting:
    seen = Sighting(told(incident), incident.advice, severity, caused_by=_causes(mounted, incident))
    return excused_incident(mounted, incident, seen)


@rule(
    Mounted,
    "browser.script-error",
    "error",
    SILENT,
    expected="The view's scripts run without an uncaught error.",
    fix="Change the code that throws so that it handles this case. `debug-server preview` shows the whole stack.",
    caused_by=("browser.eval", *_NO_CODE),
)
def script_error(mounted: Mounted) -> Findings:
    mount = mounted.mount
    for incident in mount.of_kind("error"):
        lost_the_result = incident.what == "handler" and mount.delivered == "result" and not mount.shows_result
        if incident.level != "info":
            yield _seen(mounted, incident, "warning" if is_well(mounted) and not lost_the_result else None)


@rule(
    Mounted,
    "browser.console-error",
    "warning",
    SILENT,
    expected="The view logs no error.",
    fix="Change the code that fails so that it handles this case, and show the user what went wrong.",
    caused_by=("browser.script-error",),
)
def console_error(mounted: Mounted) -> Findings:
    thrown = [each.message for each in mounted.mount.of_kind("error")]
    for incident in mounted.mount.of_kind("console"):
        if incident.what == "error":
            seen = _seen(mounted, incident, "note" if is_well(mounted) else None)
            is_echo = any(message.removeprefix("Uncaught ") in incident.message for message in thrown)
            yield seen._replace(caused_by=("browser.script-error",)) if is_echo else seen


@rule(
    Mounted,
    "browser.console-warning",
    "warning",
    SILENT,
    expected="The view logs no warning. A warning from the SDK means that it is used wrongly.",
    fix="Do what the warning says, or leave it if the view works.",
    aside=True,
)
def console_warning(mounted: Mounted) -> Findings:
    for incident in mounted.mount.of_kind("console"):
        if incident.what == "warn" and LATE_HANDLER in incident.message:
            yield Sighting(told(incident), incident.advice, caused_by=("browser.result-not-shown",), aside=False)
        elif incident.what == "warn":
            yield _seen(mounted, incident, None if incident.message.startswith("[ext-apps]") else "note")


@rule(
    Mounted,
    "browser.eval",
    "error",
    apps_clause("4-content-security-policy-enforcement"),
    expected="The view compiles no code as it runs. No declaration allows `eval`, `new Function` or WebAssembly.",
    fix="Remove the call, compile templates and schemas when you build, or use the library's CSP-safe build.",
)
def blocked_eval(mounted: Mounted) -> Findings:
    said = " ".join([*(each.message for each in mounted.mount.incidents if each.kind != "csp"), shown_error(mounted)])
    was_missed = bool(re.search("unsafe-eval|EvalError|WebAssembly", said))
    has_other_cause = not was_missed and bool(mounted.mount.of_kind("error") or mounted.mount.hindered_at)
    for incident in violations(mounted):
        if incident.url in EVAL:
            # Many libraries try it, and have a slower way.
            severity: Severity = "warning" if was_missed else "note"
            yield Sighting(told(incident), incident.advice, severity if is_well(mounted) or has_other_cause else None)


@rule(
    Mounted,
    "browser.forbidden",
    "warning",
    SANDBOXING,
    expected="The view asks its host for links, downloads and display modes, opens no browser dialog, "
    "and declares each permission that it uses.",
    fix="Call preventDefault() on the click, and send ui/open-link (app.openLink in the SDK).",
)
def forbidden(mounted: Mounted) -> Findings:
    for incident in mounted.mount.of_kind("sandbox"):
        if incident.what not in (*_LEAVING, "storage"):
            yield Sighting(told(incident), incident.advice)
    links: dict[str, list[str]] = {}
    for url, target in mounted.mount.plain_links:
        links.setdefault(target if target in ("download", "") else "" if target == "_self" else "other", []).append(url)
    for target, urls in links.items():
        effect = {"": "would navigate the view's frame away", "download": "starts a download, which a sandbox blocks"}
        what = effect.get(target, 'opens a window (target="_blank"), which a sandbox blocks')
        fix = "Call preventDefault() on the click, and send ui/download-file." if target == "download" else ""
        yield Sighting(f"a click on the link to {some(map(shown, dict.fromkeys(urls)), 2)} {what}", fix)


@rule(
    Mounted,
    "browser.navigation",
    "error",
    SANDBOXING,
    expected="The view stays in its document: a host sends the HTML only once.",
    fix="For a link, send ui/open-link. Reset the state in the script instead of a reload.",
)
def navigation(mounted: Mounted) -> Findings:
    for incident in mounted.mount.of_kind("sandbox"):
        if incident.what in _LEAVING:
            # A view that looked well left only when we clicked a link.
            severity: Severity | None = "warning" if is_well(mounted) and "dark" in mounted.mount.looks else None
            yield excused_incident(mounted, incident, Sighting(told(incident), incident.advice, severity))


@rule(
    Mounted,
    "browser.storage",
    "note",
    SANDBOXING,
    expected="The view works without cookies and browser storage, which some hosts refuse, clear or share.",
    fix="Put each use in try/catch, and store lasting data on the server.",
    aside=True,
)
def storage(mounted: Mounted) -> Findings:
    return [told(each) for each in mounted.mount.of_kind("sandbox") if each.what == "storage"][:1]
