import codecs
import itertools
import json
import time

from tests.check.cases import Case, stdio, with_result
from tests.check.fake import DROP, Raw, as_json, error, events
from tests.support.server import free_port

CALL, LIST = "tools/call", "tools/list"
QUICK = {"timeout": 2, "era": "legacy"}


def always(reply):
    return lambda *_: reply


def endless(first, then, pause=0.05):
    yield first
    while True:
        time.sleep(pause)
        yield then


def note(method, **params):
    return {"jsonrpc": "2.0", "method": method, "params": params}


def progress(*values, token=None):
    def reply(request, good):
        given = token or request.params["_meta"]["progressToken"]
        return events(*(note("notifications/progress", progressToken=given, progress=value) for value in values), good)

    return {CALL: reply}


def announces(request, good):
    return events(note("notifications/tools/list_changed"), good)


def needs_capability(status, **more):
    return {CALL: lambda request, _: as_json(error(request, -32021, **more), status=status)}


def session(value):
    return {"initialize": lambda _, good: as_json(good, headers={"mcp-session-id": value})}


def forgets_session(request, good):
    return Raw(b"Unknown session", 404) if "mcp-session-id" in request.headers else good


def moves(status):
    def reply(request, good):
        return good if request.path.endswith("/") else Raw(status=status, headers={"location": request.path + "/"})

    return {"*": reply}


def nested(depth):
    return json.loads('{"a":' * depth + "1" + "}" * depth)


def asks(method):
    return lambda request, good: good if request.modern else events({**note(method), "id": "s1"}, good)


def refuses(code=-32601):
    return lambda request, _: error(request, code)


NEEDED = {"data": {"requiredCapabilities": {"elicitation": {}}}}
LATE = {
    "at": lambda _: stdio("late"),
    "options": {"calls": {"slow": {}, "forecast": {}}, **QUICK},
}
LOGS = {
    CALL: lambda request, good: good if request.modern else events(note("notifications/message", level="info"), good)
}
NGINX = Raw(b"<html><title>502 Bad Gateway</title></html>", 502, "text/html")
LOGIN = Raw(b"Sign in", 401, "text/plain", {"www-authenticate": "Bearer realm=weather"})

CASES = [
    Case("connection.unreachable", "Connect call failed", at=lambda _: f"127.0.0.1:{free_port()}/mcp"),
    Case("connection.unreachable", "did not start", at=lambda _: ["no-such-program"]),
    Case("connection.tls", "SSL", at=lambda url: url.replace("http:", "https:")),
    Case(
        "connection.timeout",
        "200 OK, text/event-stream; body: : tick",
        on={LIST: lambda *_: Raw(endless(b": tick\n\n", b": tick\n\n"), type="text/event-stream")},
        options=QUICK,
    ),
    Case("connection.timeout", "no response in 2 s", at=lambda _: stdio("mute"), options=QUICK),
    Case("connection.timeout", None, at=lambda _: stdio("silent")),
    Case(
        "connection.too-large",
        '200 OK, application/json; body: {"xxx',
        on={LIST: lambda *_: Raw(itertools.chain([b'{"'], itertools.repeat(b"x" * 2**20)))},
        options={"timeout": 60},
    ),
    Case("connection.too-large", "32 MiB", at=lambda _: stdio("flood"), options={"era": "modern", "timeout": 60}),
    Case("connection.too-large", "32 MiB", at=lambda _: stdio("chatter"), options={"era": "modern", "timeout": 60}),
    Case(
        "connection.cut", "complete message body", on={CALL: always(Raw(b'{"jsonrpc"', headers={"content-length": 99}))}
    ),
    Case("connection.cut", "exited with 1; its stderr ends: ModuleNotFoundError", at=lambda _: stdio("crash")),
    Case("connection.redirect", "turns the POST into a GET", on=moves(302)),
    Case(
        "connection.redirect",
        "more than 5",
        on={"*": lambda request, _: Raw(status=307, headers={"location": request.path})},
    ),
    Case("connection.redirect", None, on=moves(307)),
    Case("connection.redirected", "/mcp/", on=moves(307)),
    Case(
        "connection.login",
        "401 Unauthorized, text/plain; body: Sign in; WWW-Authenticate: Bearer",
        on={"*": always(LOGIN)},
    ),
    Case("connection.http-status", "502 Bad Gateway, text/html; body: <html>", on={CALL: always(NGINX)}),
    Case("connection.http-status", "It is usually /mcp", on={"*": always(Raw(status=404))}, at=lambda url: url[:-3]),
    Case("connection.http-status", "Retry-After: 7", on={CALL: always(Raw(status=429, headers={"retry-after": 7}))}),
    Case("connection.http-status", None, on={"server/discover": always(Raw(b"Bad Request", 400, "text/plain"))}),
    Case(
        "connection.web-page",
        "200 OK, text/html; body: <!DOCTYPE",
        on={"*": always(Raw(b"<!DOCTYPE html>", type="text/html"))},
    ),
    Case("connection.content-type", "text/plain", on={CALL: lambda _, good: as_json(good, type="text/plain")}),
    Case("connection.content-type", "bare JSON", on={CALL: lambda _, good: as_json(good, type="text/event-stream")}),
    Case(
        "connection.content-type",
        None,
        on={CALL: lambda _, good: as_json(good, type="Application/JSON; charset=utf-8")},
    ),
    Case("connection.not-json", "NaN is not JSON", {"result.structuredContent.degrees": float("nan")}),
    Case("connection.encoding", "0xE9", on={CALL: always(Raw(b'"caf\xe9"'))}),
    Case("connection.bom", "EF BB BF", on={CALL: lambda _, good: Raw(codecs.BOM_UTF8 + as_json(good).body)}),
    Case(
        "connection.bom",
        None,
        on={CALL: lambda _, good: Raw(codecs.BOM_UTF8 + events(good).body, type="text/event-stream")},
    ),
    Case("connection.stdout-noise", "Weather server ready", at=lambda _: stdio("banner")),
    Case("connection.stdout-noise", None, at=lambda _: stdio("good")),
    Case("connection.no-response", "202 Accepted", on={CALL: always(Raw(status=202))}),
    Case("connection.no-response", "stream ended", on={CALL: always(events())}),
    Case(
        "connection.stream-open",
        "still open",
        on={LIST: lambda _, good: Raw(endless(events(good).body, b":\n"), type="text/event-stream")},
        options={"era": "modern"},
    ),
    Case("connection.stream-open", None, on={LIST: lambda _, good: events(good)}),
    Case(
        "connection.large-event",
        "an event of 1,",
        {"result._meta.pad": "x" * 2**20},
        {CALL: lambda _, good: events(good)},
    ),
    Case("connection.large-event", None, {"result._meta.pad": "x" * 2**20}),
    Case("connection.notification-status", "204", on={"notifications/initialized": always(Raw(status=204))}),
    Case("connection.session-id", "space", on=session("a b")),
    Case("connection.session-id", None, on=session("a-b")),
    Case("connection.session-lost", "Unknown session", on={**session("s"), CALL: forgets_session}),
    Case("connection.get", "404", on={"GET": always(Raw(status=404))}),
    Case("connection.get", None, on={"GET": always(events())}),
    Case("connection.no-cors", "405", on={"OPTIONS": always(Raw(status=405))}),
    Case(
        "connection.cors-incomplete",
        "lacks mcp-protocol-version",
        on={"OPTIONS": always(Raw(headers={"access-control-allow-headers": "Content-Type"}))},
    ),
    Case(
        "connection.cors-incomplete",
        "Expose-Headers",
        on={
            **session("s"),
            "ping": lambda _, good: (
                good if isinstance(good, Raw) else as_json(good, headers={"access-control-expose-headers": DROP})
            ),
        },
    ),
    Case(
        "connection.any-origin",
        "was answered",
        on={"ping": lambda request, _: {"jsonrpc": "2.0", "id": request.message["id"], "result": {}}},
    ),
    Case("rpc.id", "except for its type", on={CALL: lambda _, good: {**good, "id": str(good["id"])}}),
    Case("rpc.id", "was null", on={CALL: lambda _, good: {**good, "id": None}}),
    Case("rpc.id", None, on={CALL: lambda _, good: events(good, good)}),
    Case("rpc.duplicate", "second response", on={CALL: lambda _, good: events(good, good)}),
    Case("rpc.not-a-message", "a batch", on={CALL: lambda _, good: [good]}),
    Case("rpc.not-a-message", "Serialize the message once", on={CALL: lambda _, good: json.dumps(good)}),
    Case(
        "rpc.not-a-message",
        "proxy integration",
        on={CALL: lambda _, good: {"statusCode": 200, "body": json.dumps(good)}},
    ),
    Case("rpc.not-a-message", "degrees", on={CALL: lambda _, good: good["result"]}),
    Case("rpc.version", "jsonrpc is 2.0", on={CALL: lambda _, good: {**good, "jsonrpc": 2.0}}),
    Case("rpc.result-or-error", "both", on={CALL: lambda _, good: {**good, "error": None}}),
    Case("rpc.result-or-error", "neither", on={CALL: lambda _, good: {"jsonrpc": "2.0", "id": good["id"]}}),
    Case("rpc.extra-key", "took", on={CALL: lambda _, good: {**good, "took": 3}}),
    Case("rpc.result-not-object", "null", on={LIST: lambda _, good: {**good, "result": None}}),
    Case("rpc.error-shape", "error.code", on={CALL: refuses("E_FAIL")}),
    Case("rpc.error-shape", None, on={CALL: refuses()}),
    Case("rpc.error-code", "-32002", on={CALL: refuses(-32002)}),
    Case("rpc.error-code", None, on={CALL: refuses(-32002)}, options={"era": "legacy"}),
    Case("rpc.result-type", '"done"', {"result.resultType": "done"}),
    Case("rpc.cache-hints", "ttlMs is -1", {"read.ttlMs": -1}),
    Case("rpc.undeclared-request", "roots/list", on={CALL: asks("roots/list")}),
    Case(
        "rpc.undeclared-request",
        "roots/list",
        {"result": {"resultType": "input_required", "inputRequests": {"a": {"method": "roots/list"}}}},
    ),
    Case("rpc.undeclared-request", None, on={CALL: asks("ping")}),
    Case("rpc.progress", "went 1, 1", on=progress(1, 1)),
    Case("rpc.progress", "never gave", on=progress(1, token=7)),
    Case("rpc.progress", None, on=progress(0, 0.5, 2)),
    Case("rpc.after-cancel", "then its result arrived", **LATE),
    Case("rpc.unasked-notification", "tools/list_changed", on={CALL: announces}),
    Case("rpc.unasked-notification", None, on={CALL: announces}, options={"era": "legacy"}),
    Case("rpc.missing-capability", "error.data is absent", on=needs_capability(400)),
    Case("rpc.missing-capability", "200 OK", on=needs_capability(200, **NEEDED)),
    Case("rpc.missing-capability", None, on=needs_capability(400, **NEEDED)),
    Case("rpc.logging", "no `logging`", on=LOGS),
    Case("rpc.logging", None, {"greeting.capabilities.logging": {}}, LOGS),
    Case("rpc.deep-nesting", "128 levels", {"result.structuredContent": nested(200)}),
    Case("rpc.deep-nesting", None, {"result.structuredContent": nested(120)}),
    Case("discovery.refused", "It broke", on={"initialize": refuses(), "server/discover": refuses()}),
    Case("discovery.refused", None, on={"server/discover": refuses()}),
    Case("discovery.version", '"1.0"', {"greeting.protocolVersion": "1.0"}, {"server/discover": refuses()}),
    Case("discovery.shape", "capabilities.tools is true", {"greeting.capabilities.tools": True}),
    Case("discovery.shape", "tools.listChanged is null", {"greeting.capabilities.tools.listChanged": None}),
    Case("discovery.shape", "serverInfo.version is absent", {"greeting.serverInfo.version": DROP}),
    Case("discovery.tools-undeclared", "tools/list answers", {"greeting.capabilities.tools": DROP}),
    Case("discovery.resources-undeclared", "links a view", {"greeting.capabilities.resources": DROP}),
    Case("discovery.resources-undeclared", None, {"greeting.capabilities.resources": DROP, "tool._meta": DROP}),
    Case("discovery.apps-undeclared", "[]", {"greeting.capabilities.extensions": DROP}),
    Case("discovery.old-version", "2024-11-05", {"greeting.protocolVersion": "2024-11-05"}),
    Case("discovery.old-version", None, {"greeting.protocolVersion": "2025-06-18"}),
    Case("discovery.legacy-only", "-32601", on={"server/discover": refuses()}),
    Case("discovery.modern-only", "-32601", on={"initialize": refuses()}),
    Case("discovery.bad-refusal", "502", on={"server/discover": always(NGINX)}, verdict="warn"),
    Case(
        "discovery.bad-refusal", "soon", on={"server/discover": with_result(supportedVersions="soon")}, verdict="fail"
    ),
    Case("discovery.bad-refusal", None, at=lambda _: stdio("silent")),
]
