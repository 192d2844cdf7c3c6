"""What the view asked the network and the server for, and did not get."""

from urllib.parse import urlsplit

from debug_server.check.analysis.runs import EVAL, excused, how_to_allow, is_blank, is_well, told, violations
from debug_server.check.collect.observed import Mounted
from debug_server.check.rule import Findings, Severity, Sighting, rule
from debug_server.check.rules.policy import misdeclared
from debug_server.protocol.csp import address_of, is_relative
from debug_server.protocol.spec import SILENT, apps_clause
from debug_server.protocol.values import shown, some
from debug_server.reference_host.headless.mount import DECORATION, Incident, Load

_UNDECLARED = ("policy.undeclared-origin", "policy.wrong-list")
_PICTURES = ("image", "img", "media", "video", "source")
_NOT_CODE = (*DECORATION, *_PICTURES, "style", "link", "audio", "track", "form")


def _is_aside(mounted: Mounted, sort: str) -> bool:
    """A font or a style sheet is not why a view fails, and a picture only if it was all there was to see."""
    if sort not in _NOT_CODE or is_well(mounted):
        return False
    return not (
        sort in _PICTURES and mounted.mount.is_running and is_blank(mounted) and not mounted.mount.of_kind("error")
    )


def _read_off_the_page(mounted: Mounted, incident: Incident) -> tuple[str, ...]:
    """The rules that may already have found this request in the document."""
    document = mounted.view.document
    if "relative URL" in incident.advice:
        if document.base:
            return _UNDECLARED
        is_listed = any(
            is_relative(use.url) and incident.url.endswith(use.url.lstrip("./")) for use in document.page.uses
        )
        return ("html.relative-url",) if is_listed else ()
    if not (address := address_of(incident.url)):
        return ("policy.never-allowed", "policy.not-an-origin")
    origins = {found.origin for use in document.page.uses if (found := address_of(use.url, document.base))}
    return (*(_UNDECLARED if address.origin in origins else ()), *misdeclared(mounted.view, address))


@rule(
    Mounted,
    "browser.csp-violation",
    "warning",
    apps_clause("4-content-security-policy-enforcement"),
    expected="The running view asks for nothing that its policy blocks.",
    fix="Declare the origin in `_meta.ui.csp`. No declaration allows workers, or blob: and data: scripts and fonts.",
)
def csp_violation(mounted: Mounted) -> Findings:
    # One declaration fixes all the requests to one origin.
    firsts: dict[tuple[str, str], Incident] = {}
    for incident in violations(mounted):
        if incident.url not in EVAL:
            firsts.setdefault((incident.what, incident.advice), incident)
    for incident in sorted(firsts.values(), key=lambda each: not each.what.startswith("script")):
        aside = _is_aside(mounted, incident.what.partition("-")[0])
        yield Sighting(told(incident), incident.advice, caused_by=_read_off_the_page(mounted, incident), aside=aside)


def _why_it_failed(load: Load) -> tuple[str, str]:
    """What happened, and its fix."""
    origin = address.origin if (address := address_of(load.url)) else ""
    if load.is_relative:
        return (
            "a relative URL leads to the host's sandbox",
            "Inline it as a data: URL, or load it from a declared origin.",
        )
    if load.status == 404:
        return "HTTP 404", "Serve the file at that URL. After a build, the HTML must name the new files."
    if load.status in (401, 403):
        return f"HTTP {load.status}", "Serve it without a login or an Origin check: a view's request has no token."
    if load.status:
        return f"HTTP {load.status}", f"Make {origin} answer that request with the file or the data."
    if load.content_type:
        fix = "Serve the file itself at that URL, with its own Content-Type. A fallback route may be answering instead."
        return f"its Content-Type is {shown(load.content_type)}", fix
    if load.cors:
        fix = f"Send `Access-Control-Allow-Origin: *` from {origin}. Module scripts, fonts and fetch() need CORS."
        return f"CORS: {load.cors}", fix
    if "NotSameOrigin" in load.reason or "NotSameSite" in load.reason:
        return "its Cross-Origin-Resource-Policy forbids it", "Send `Cross-Origin-Resource-Policy: cross-origin`."
    if "CERT" in load.reason or "SSL" in load.reason:
        return load.reason, f"Give {origin} a certificate that browsers trust, or fix the URL's scheme."
    if load.is_out_of_reach:
        return load.reason, "Fix the address. If this machine has no network, add --offline."
    return load.reason, f"Start the server at {origin}, or build the view with the address that it really has."


def _severity(mounted: Mounted, sort: str) -> Severity | None:
    return "warning" if is_well(mounted) or _is_aside(mounted, sort) else None


@rule(
    Mounted,
    "browser.load-failed",
    "error",
    SILENT,
    expected="What the view loads is there, has the right Content-Type, and allows other origins where that is needed.",
    fix="Fix the URL, or put the file in the document.",
)
def load_failed(mounted: Mounted) -> Findings:
    mount = mounted.mount
    for load in sorted(mount.failed_loads, key=lambda load: load.type != "script"):
        why, fix = _why_it_failed(load)
        severity = _severity(mounted, load.type)
        what = "request for" if load.type in ("fetch", "xhr", "other") else load.type
        yield Sighting(
            f"the {what} {shown(urlsplit(load.url).path if load.is_relative else load.url)} did not load: {why}",
            fix,
            "note" if severity and load.is_out_of_reach else severity,
            caused_by=("html.relative-url",) if load.is_relative else (),
            aside=_is_aside(mounted, load.type),
        )
    missed = [(each.url, each.type) for each in mount.failed_loads] + [(each.url, each.type) for each in mount.blocked]
    missed += [(each.url, each.what) for each in violations(mounted) if each.url]
    stopped = tuple(url for url, _ in missed)
    # A module fails if anything that it imports does.
    lacks_a_module = any(sort in ("script", "script-src-elem") for _, sort in missed)
    for incident in mount.of_kind("load"):
        if not incident.url.startswith(stopped) and not (incident.what == "script" and lacks_a_module):
            yield Sighting(
                told(incident),
                incident.advice,
                _severity(mounted, incident.what),
                caused_by=_read_off_the_page(mounted, incident) if incident.url else ("html.relative-url",),
                aside=_is_aside(mounted, incident.what),
            )


@rule(
    Mounted,
    "browser.call-failed",
    "warning",
    apps_clause("standard-mcp-messages"),
    expected="The view's own tool calls get a result.",
    fix="Send the arguments that the tool's inputSchema asks for, or fix the tool; --call runs it without the view.",
)
def call_failed(mounted: Mounted) -> Findings:
    for name, why in mounted.mount.failed_calls.items():
        yield excused(mounted, Sighting(f"the view called {name}, and got the error {shown(why, 300)}"))


@rule(
    Mounted,
    "browser.outside-requests",
    "note",
    "This checker lets a view reach only what it declares, and a remote server's view only public addresses",
    expected="What the view does with these is tried without --offline, or in `debug-server preview`.",
    fix="Check that these load in a real host. "
    "For Claude on iOS, they must not depend on a Referer header: allow by Origin.",
    aside=True,
)
def outside_requests(mounted: Mounted) -> Findings:
    for why in dict.fromkeys(blocked.why for blocked in mounted.mount.blocked):
        yield f"we blocked {some((shown(each.url) for each in mounted.mount.blocked if each.why == why), 3)}: {why}"


@rule(
    Mounted,
    "browser.withheld-calls",
    "note",
    "This checker calls only tools that are read-only, or named in --call",
    expected="What the view does with its other tool calls is tried in `debug-server preview`.",
    fix="Name the tool in --call, give it readOnlyHint if it changes nothing, or use `debug-server preview`.",
    aside=True,
)
def withheld_calls(mounted: Mounted) -> Findings:
    if mounted.mount.withheld_calls:
        said = f"the view called {some(mounted.mount.withheld_calls)}, and we answered with an error"
        yield Sighting(said, how_to_allow(mounted))
