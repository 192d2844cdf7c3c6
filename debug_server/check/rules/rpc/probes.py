"""Errors that the spec fixes, to requests that no host needs to show a view. So a broken MUST only warns."""

from debug_server.check.collect.observed import Visit
from debug_server.check.collect.probes import UNKNOWN_METHOD, UNKNOWN_URI, UNKNOWN_VERSION
from debug_server.check.collect.replies import answer_to, described, is_refusal
from debug_server.check.rule import Findings, Sighting, rule
from debug_server.protocol.spec import (
    INVALID_PARAMS,
    LEGACY_VERSION,
    METHOD_NOT_FOUND,
    UNSUPPORTED_VERSION,
    core_clause,
)
from debug_server.protocol.values import dig, list_at, shown


@rule(
    Visit,
    "rpc.request-id",
    "warning",
    core_clause("basic#requests"),
    expected="A request's id may be any string or integer. The TypeScript SDK gives `initialize` the id 0.",
    fix="Treat a message as a notification only if it has no `id` key, and copy the id back with its own type.",
)
def request_id(visit: Visit) -> Findings:
    for probe in filter(None, [answer_to(visit, "zero-id"), answer_to(visit, "string-id")]):
        if probe.response is None:
            yield f"ping is answered, but with the id {shown(probe.request['id'])} it got {probe.summary}"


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
    if not (probe := answer_to(visit, "unknown-method")):
        return
    said = f"{UNKNOWN_METHOD} got {described(probe)}"
    if visit.era == "legacy" and not probe.error:
        yield Sighting(said, clause="https://www.jsonrpc.org/specification#error_object")
    elif visit.era == "modern" and not is_refusal(probe, METHOD_NOT_FOUND, 404):
        yield said


@rule(
    Visit,
    "rpc.unknown-version",
    "warning",
    core_clause("basic/versioning#protocol-version-negotiation"),
    expected="A request in an unknown protocol version gets HTTP 400. "
    f"In 2026-07-28 the error is {UNSUPPORTED_VERSION}, and `data.supported` lists the server's versions.",
    fix="Refuse a request whose version you do not support with HTTP 400. "
    "In 2026-07-28, add error -32022 and list your versions in `data.supported`.",
    aside=True,
)
def unknown_version(visit: Visit) -> Findings:
    if not (probe := answer_to(visit, "unknown-version")):
        return
    said = f"{probe.method} in version {UNKNOWN_VERSION} got {described(probe)}"
    if visit.era == "legacy":
        if probe.status != 400:
            yield Sighting(said, clause=core_clause("basic/transports#protocol-version-header", LEGACY_VERSION))
    elif not is_refusal(probe, UNSUPPORTED_VERSION, 400):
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
    fix="Refuse a request that lacks the protocol version or the client's capabilities with error -32602, and "
    "remember neither from an earlier request.",
    aside=True,
)
def request_meta(visit: Visit) -> Findings:
    if (probe := answer_to(visit, "no-capabilities")) and not is_refusal(probe, INVALID_PARAMS, 400):
        yield f"{probe.method} without clientCapabilities got {described(probe)}"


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
    probe = answer_to(visit, "unknown-resource")
    # A template may match any URI, so contents are no fault.
    if probe and not list_at(probe.result, "contents") and dig(probe.error, "code") != INVALID_PARAMS:
        yield f"{UNKNOWN_URI} got {probe.summary}"
