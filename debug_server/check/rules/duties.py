"""Answers that the spec fixes, to requests that no host needs to show a view. So a broken MUST is a warning here."""

from debug_server.check.collect.observed import Probe, Visit
from debug_server.check.collect.probes import UNKNOWN_METHOD, UNKNOWN_URI, UNKNOWN_VERSION
from debug_server.check.rule import RULES, Findings, Seen, rule
from debug_server.client.exchange import Exchange
from debug_server.protocol.spec import (
    HEADER_MISMATCH,
    INVALID_PARAMS,
    LEGACY_VERSION,
    METHOD_NOT_FOUND,
    UNSUPPORTED_VERSION,
    core_clause,
)
from debug_server.protocol.values import dig, list_at


def _answer(visit: Visit, name: Probe) -> Exchange | None:
    """What the probe drew, unless a login, a rate limit, a gateway or a lost session stood in its way."""
    probe = visit.probes.get(name)
    return probe if probe and not visit.lost_sessions and probe.status not in (401, 403, 429, 502, 503, 504) else None


def _is_refusal(probe: Exchange, code: int, status: int) -> bool:
    return dig(probe.error, "code") == code and probe.status in (None, status)


def _came(probe: Exchange) -> str:
    is_status_unsaid = probe.error and not probe.failure and probe.status == 200
    return f"{probe.status_line}, {probe.summary}" if is_status_unsaid else probe.summary


@rule(
    Visit,
    "connection.ping",
    "warning",
    core_clause("basic/utilities/ping#behavior-requirements", LEGACY_VERSION),
    expected="Before 2026-07-28, `ping` gets an empty result.",
    fix='Answer it with "result": {}. A host that pings may take anything else for a dead connection.',
    aside=True,
)
def ping(visit: Visit) -> Findings:
    if (probe := _answer(visit, "ping")) and probe.result is None:
        yield Seen(probe.summary, subject="ping")


@rule(
    Visit,
    "connection.ended-session",
    "warning",
    core_clause("basic/transports#session-management", LEGACY_VERSION),
    expected="A request with the id of a session that has ended gets HTTP 404.",
    fix="Answer an unknown Mcp-Session-Id with 404. Only that makes a host start a new session, as after a restart.",
    aside=True,
)
def ended_session(visit: Visit) -> Findings:
    # A server that still answers has only kept the session, which it may.
    if (probe := _answer(visit, "ended-session")) and probe.result is None and probe.status not in (None, 404):
        yield f"after a DELETE of the session, ping got {_came(probe)}"


@rule(
    Visit,
    "connection.header-mismatch",
    "warning",
    core_clause("basic/transports/streamable-http#server-validation"),
    expected=f"In 2026-07-28, a request whose headers contradict its body gets HTTP 400 and error {HEADER_MISMATCH}.",
    fix="Compare MCP-Protocol-Version, Mcp-Method and Mcp-Name with the body. A gateway trusts the headers.",
    aside=True,
)
def header_mismatch(visit: Visit) -> Findings:
    if (probe := _answer(visit, "header-mismatch")) and not _is_refusal(probe, HEADER_MISMATCH, 400):
        yield f"{probe.method} with another method in Mcp-Method got {_came(probe)}"


@rule(
    Visit,
    "rpc.unknown-method",
    "warning",
    core_clause("basic/transports/streamable-http#protocol-version-header"),
    expected=f"An unknown method gets an error. In 2026-07-28 it is {METHOD_NOT_FOUND}, over HTTP with 404.",
    fix=f"Answer each request that has no handler with error {METHOD_NOT_FOUND}, or a host that sends one waits.",
    aside=True,
)
def unknown_method(visit: Visit) -> Findings:
    if not (probe := _answer(visit, "unknown-method")):
        return
    said = f"{UNKNOWN_METHOD} got {_came(probe)}"
    if visit.era == "legacy" and not probe.error:
        yield Seen(said, clause="https://www.jsonrpc.org/specification#error_object")
    elif visit.era == "modern" and not _is_refusal(probe, METHOD_NOT_FOUND, 404):
        yield said


@rule(
    Visit,
    "rpc.unknown-version",
    "warning",
    core_clause("basic/versioning#protocol-version-negotiation"),
    expected="A request in an unknown protocol version gets HTTP 400. "
    f"In 2026-07-28 the error is {UNSUPPORTED_VERSION}, and `data.supported` lists the server's versions.",
    fix="Check the version of each request. A newer host learns from the refusal which one to use.",
    aside=True,
)
def unknown_version(visit: Visit) -> Findings:
    if not (probe := _answer(visit, "unknown-version")):
        return
    said = f"{probe.method} in version {UNKNOWN_VERSION} got {_came(probe)}"
    if visit.era == "legacy":
        if probe.status != 400:
            yield Seen(said, clause=core_clause("basic/transports#protocol-version-header", LEGACY_VERSION))
    elif not _is_refusal(probe, UNSUPPORTED_VERSION, 400):
        yield said
    elif not list_at(probe.error, "data", "supported"):
        yield f"{said}, with no data.supported"


@rule(
    Visit,
    "rpc.request-meta",
    "warning",
    core_clause("basic#meta"),
    expected=f"In 2026-07-28, a request that lacks a required `_meta` field gets error {INVALID_PARAMS}, "
    "over HTTP with 400.",
    fix="Require the protocol version and the client's capabilities in each request, and remember neither.",
    aside=True,
)
def request_meta(visit: Visit) -> Findings:
    if (probe := _answer(visit, "no-capabilities")) and not _is_refusal(probe, INVALID_PARAMS, 400):
        yield f"{probe.method} without clientCapabilities got {_came(probe)}"


@rule(
    Visit,
    "rpc.unknown-resource",
    "warning",
    core_clause("server/resources#error-handling"),
    expected=f"In 2026-07-28, a read of a resource that does not exist gets error {INVALID_PARAMS}.",
    fix=f"Answer an unknown URI with {INVALID_PARAMS}: not with -32002, an internal error or empty `contents`.",
    aside=True,
)
def unknown_resource(visit: Visit) -> Findings:
    probe = _answer(visit, "unknown-resource")
    # A template may match any URI, so contents are no fault.
    if probe and not list_at(probe.result, "contents") and dig(probe.error, "code") != INVALID_PARAMS:
        yield f"{UNKNOWN_URI} got {probe.summary}"


DUTIES = {each.id for each in RULES.values() if each.apply.__module__ == __name__}
