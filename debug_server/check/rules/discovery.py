"""The handshake: versions, eras and capabilities."""

from debug_server.check.analysis.shapes import icon_problems, is_meta_key
from debug_server.check.collect.observed import Survey, Visit
from debug_server.check.collect.replies import lacks_capability, refusal
from debug_server.check.rule import Findings, Sighting, rule
from debug_server.protocol.spec import (
    APPS_EXTENSION,
    LEGACY_VERSION,
    LEGACY_VERSIONS,
    METHOD_NOT_FOUND,
    MODERN_VERSION,
    SERVER_INFO_KEY,
    core_clause,
)
from debug_server.protocol.values import dig, field_problems, list_at, object_at, shown

COMPATIBILITY = core_clause("basic/versioning#compatibility-matrix")
NEGOTIATION = core_clause("basic/lifecycle#version-negotiation", LEGACY_VERSION)

_DECLARED_BY = {
    "prompts/get": "`prompts`",
    "completion/complete": "`completions`",
    "resources/subscribe": "`resources.subscribe`",
    "logging/setLevel": "`logging`",
}
_STRUCTURED_SINCE = "2025-06-18"


def _closed_beside_open(survey: Survey) -> list[Visit]:
    """The visit in the era that the server does not speak, when it speaks the other."""
    return [visit for visit in survey.visits if visit.apps and not visit.is_open] if survey.open_visits else []


@rule(
    Visit,
    "discovery.refused",
    "error",
    core_clause("basic/versioning#protocol-version-negotiation"),
    expected="The server accepts `initialize` or `server/discover`.",
    fix="Handle `initialize`: ignore capabilities and keys that you do not know, and answer a version that you "
    "do not support with your newest one.",
    caused_by=("connection.one-session", "discovery.needs-apps"),
)
def refused(visit: Visit) -> Findings:
    if (said := refusal(visit.hello)) and not lacks_capability(visit, visit.hello):
        yield Sighting(said, subject=visit.hello.method + ("" if visit.apps else " without Apps"))


@rule(
    Visit,
    "discovery.needs-apps",
    "warning",
    core_clause("basic/versioning#extension-negotiation"),
    expected="A host without MCP Apps can use the server too. Refusing it is legal.",
    fix="List the tools for every client, and return text to one that did not advertise the Apps extension.",
)
def needs_apps(visit: Visit) -> Findings:
    for exchange in [visit.hello, *visit.tools.pages[:1]]:
        second = visit.probes.get("second-session") if not visit.is_open else None
        if lacks_capability(visit, exchange) or (second and second.result is not None):
            yield Sighting(exchange.summary, subject=f"{exchange.method} without Apps")


@rule(
    Visit,
    "discovery.unserved",
    "warning",
    core_clause("basic/lifecycle#capability-negotiation", LEGACY_VERSION),
    expected="A server answers the requests of each capability that it declares.",
    fix="Add a handler for the method, or stop declaring the capability.",
)
def unserved(visit: Visit) -> Findings:
    for exchange in {each.method: each for each in visit.further}.values():
        if exchange.method in _DECLARED_BY and dig(exchange.error, "code") == METHOD_NOT_FOUND:
            declared = _DECLARED_BY[exchange.method]
            fix = f"Add a handler for {exchange.method}, or remove {declared} from the capabilities."
            said = f"{declared} is declared, and the request got {exchange.summary}"
            # A host does without updates, and its user loses nothing that was there.
            yield Sighting(said, fix, "note" if exchange.method == "resources/subscribe" else None, exchange.method)


@rule(
    Visit,
    "discovery.extension-id",
    "warning",
    core_clause("basic/versioning#extension-negotiation"),
    expected=f"An extension's id is a prefix, a slash and a name, as in {APPS_EXTENSION}.",
    fix="Put your domain in front, reversed, as in com.example/my-extension.",
    aside=True,
)
def extension_id(visit: Visit) -> Findings:
    for key in object_at(visit.capabilities, "extensions"):
        if "/" not in key or not is_meta_key(key):
            yield f"capabilities.extensions has {shown(key)}"


@rule(
    Visit,
    "discovery.version",
    "error",
    NEGOTIATION,
    expected=f"The server offers a published protocol version: {', '.join(LEGACY_VERSIONS)} or {MODERN_VERSION}.",
    fix="Answer `initialize` with the client's version if you support it, or else with your newest up to 2025-11-25. "
    "This is the protocol's date, not your server's version.",
    field="server.protocolVersion",
)
def version(visit: Visit) -> Findings:
    key = "protocolVersion" if visit.era == "legacy" else "supportedVersions"
    if visit.hello.result is not None and not visit.is_open:
        yield Sighting(f"{key} is {shown(dig(visit.greeting, key))}", subject=visit.hello.method)


@rule(
    Visit,
    "discovery.shape",
    "error",
    core_clause("basic/lifecycle#initialization", LEGACY_VERSION),
    expected="The handshake's result has `capabilities`, each an object, and names the server and its version.",
    fix='Send, for example, "capabilities": {"tools": {}} and "serverInfo": {"name": "weather", "version": "1.0.0"}.',
    field="server.capabilities",
)
def shape(visit: Visit) -> Findings:
    if not visit.is_open:
        return
    greeting = visit.greeting
    yield from field_problems(greeting, "", {"capabilities": dict}, {"instructions": str, "_meta": dict})
    known = dict.fromkeys(
        ["tools", "resources", "prompts", "logging", "completions", "experimental", "extensions"], dict
    )
    yield from field_problems(visit.capabilities, "capabilities", {}, known)
    for name in ("tools", "resources", "prompts"):
        flags = object_at(visit.capabilities, name)
        yield from field_problems(flags, f"capabilities.{name}", {}, {"listChanged": bool, "subscribe": bool})
    info = dig(greeting, "serverInfo") if visit.era == "legacy" else dig(greeting, "_meta", SERVER_INFO_KEY)
    if info or visit.era == "legacy":
        yield from field_problems(info, "serverInfo", {"name": str, "version": str}, {"title": str, "icons": list})
        yield from (
            Sighting(problem, "Fix that field of the icon, or leave it out.")
            for problem in icon_problems(info, "serverInfo")
        )
    for group in ("extensions", "experimental"):
        settings = object_at(visit.capabilities, group)
        for problem in field_problems(settings, f"capabilities.{group}", dict.fromkeys(settings, dict)):
            yield Sighting(problem, "Write {} for one that has no settings.")


@rule(
    Visit,
    "discovery.tools-undeclared",
    "error",
    core_clause("server/tools#capabilities"),
    expected="A server with tools declares the `tools` capability.",
    fix='Add "tools": {} to the capabilities. Without it, hosts never ask for the list.',
    field="server.capabilities.tools",
)
def tools_undeclared(visit: Visit) -> Findings:
    if visit.tools.items and "tools" not in visit.capabilities:
        yield f"tools/list answers, but capabilities is {shown(dig(visit.greeting, 'capabilities'))}"


@rule(
    Visit,
    "discovery.resources-undeclared",
    "error",
    core_clause("server/resources#capabilities"),
    expected="A server with views declares the `resources` capability.",
    fix='Add "resources": {} to the capabilities. Without it, a strict host never reads the view.',
    field="server.capabilities.resources",
)
def resources_undeclared(visit: Visit) -> Findings:
    if visit.views and "resources" not in visit.capabilities:
        yield f"a tool links a view, but capabilities is {shown(dig(visit.greeting, 'capabilities'))}"


@rule(
    Visit,
    "discovery.apps-undeclared",
    "note",
    core_clause("basic/versioning#extension-negotiation"),
    expected="In 2026-07-28, a server with views lists the Apps extension in its capabilities.",
    fix=f'Add "extensions": {{"{APPS_EXTENSION}": {{}}}} to the capabilities.',
    field="server.capabilities.extensions",
)
def apps_undeclared(visit: Visit) -> Findings:
    extensions = object_at(visit.capabilities, "extensions")
    if visit.era == "modern" and visit.views and APPS_EXTENSION not in extensions:
        yield f"the extensions are {shown(list(extensions))}"


@rule(
    Visit,
    "discovery.old-version",
    "note",
    NEGOTIATION,
    expected=f"The server speaks {_STRUCTURED_SINCE} or later, which added `structuredContent` and resource links.",
    fix="Upgrade the server's SDK.",
    field="server.protocolVersion",
)
def old_version(visit: Visit) -> Findings:
    if visit.is_open and visit.era == "legacy" and visit.greeting["protocolVersion"] < _STRUCTURED_SINCE:
        yield f"offered {LEGACY_VERSION}, the server chose {visit.greeting['protocolVersion']}"


@rule(
    Survey,
    "discovery.legacy-only",
    "note",
    COMPATIBILITY,
    expected=f"The server also speaks {MODERN_VERSION}, for hosts that speak nothing older.",
    fix="Upgrade to an SDK that serves both eras. Hosts that fall back to `initialize` already work.",
    caused_by=("connection.old-transport", "discovery.bad-refusal"),
)
def legacy_only(survey: Survey) -> Findings:
    for visit in _closed_beside_open(survey):
        if visit.era == "modern":
            yield Sighting(visit.hello.summary, subject=visit.hello.method)


@rule(
    Survey,
    "discovery.modern-only",
    "warning",
    COMPATIBILITY,
    expected="The server also accepts `initialize`, which is all that hosts before 2026-07-28 can send.",
    fix="Also answer `initialize`: turn on the SDK's support for the protocol versions before 2026-07-28.",
)
def modern_only(survey: Survey) -> Findings:
    for visit in _closed_beside_open(survey):
        if visit.era == "legacy":
            yield Sighting(visit.hello.summary, subject=visit.hello.method)


@rule(
    Survey,
    "discovery.bad-refusal",
    "error",
    core_clause("basic/versioning#backward-compatibility-with-initialization-based-versions"),
    expected="A server that does not speak an era says so with an error, so that hosts can try the other.",
    fix="Answer a method that you do not know with JSON-RPC error -32601, or with HTTP 400.",
)
def bad_refusal(survey: Survey) -> Findings:
    for visit in _closed_beside_open(survey):
        hello = visit.hello
        silent_on_stdio = survey.target.command and hello.failure == "timeout"
        lists_versions = list_at(hello.result, "supportedVersions")
        if not (hello.error or 400 <= (hello.status or 0) < 500 or silent_on_stdio or lists_versions):
            # Anything short of a result that pretends to be one still lets a host fall back.
            yield Sighting(hello.summary, severity=None if hello.result else "warning", subject=hello.method)
