"""Mistakes of transport that look alike. Each finding here must be the first, since it is the cause."""

import itertools
import json
import queue
import uuid
from dataclasses import replace
from urllib.parse import urlsplit

from tests.check.cases import Case, stdio
from tests.check.cases.wire import CALL, LIST, NGINX, QUICK, always, endless, session
from tests.check.fake import Raw, as_json, events

SSE = "text/event-stream"
SESSION = "mcp-session-id"
LEGACY = {"era": "legacy"}


def on_stdio(rule, says, *mode, **more):
    never_answers = mode[0] in ("lsp", "indent", "no-newline", "unflushed", "utf-16", "http")
    return Case(rule, says, at=lambda _: stdio(*mode), options=QUICK if never_answers else LEGACY, **more)


def stream(template):
    return lambda _, good: Raw(template.replace(b"JSON", json.dumps(good).encode()), type=SSE)


def ends_early(resumed):
    """A call's stream ends after its first event, and `resumed` answers the GET with what is owed."""
    owed = []

    def call(_, good):
        owed.append(good)
        return Raw(b"id: %d\nretry: 10\ndata:\n\n" % len(owed), type=SSE)

    return {CALL: call, "GET": lambda request, good: resumed(owed[-1]) if "last-event-id" in request.headers else good}


def http_sse(endpoint="{root}/messages?s={key}", shared=False, in_body=False):
    """The transport of 2024-11-05. With `shared`, every response goes to the stream that was opened last."""
    streams = {}

    def read(messages, first):
        yield first
        while True:
            try:
                yield events(messages.get(timeout=1)).body
            except queue.Empty:
                yield b": here\n\n"

    def answer(request, good):
        url = urlsplit(request.path)
        if "invalid" in request.headers.get("origin", ""):
            return good
        if request.verb == "GET":
            streams[key := uuid.uuid4().hex] = streams["last"] = messages = queue.Queue()
            data = endpoint.format(root=url.path.removesuffix("/mcp"), key=key)
            return Raw(read(messages, f"event: endpoint\ndata: {data}\n\n".encode()), type=SSE)
        if not url.path.endswith("/messages"):
            return Raw(status=405)
        if in_body:
            return good
        if "id" in request.message:
            response = json.loads(good.body) if isinstance(good, Raw) else good
            streams["last" if shared else url.query[2:]].put(response)
        return Raw(b"Accepted", 202)

    return {"*": answer}


def only_first(later):
    count = itertools.count()
    return {"initialize": lambda request, good: later(request) if next(count) else good}


def newest_session_only():
    ids = []

    def answer(request, good):
        if request.method == "initialize":
            ids.append(uuid.uuid4().hex)
            return as_json(good, headers={SESSION: ids[-1]})
        return good if request.headers.get(SESSION, ids[-1]) == ids[-1] else Raw(b"Unknown session", 404)

    return {"*": answer}


def one_at_a_time(status):
    sessions = []

    def initialize(request, good):
        return Raw(status=status) if sessions else sessions.append("s") or session("s")["initialize"](request, good)

    return {"initialize": initialize, "DELETE": lambda _, good: sessions.clear() or good}


def no_session(request, good):
    is_exempt = request.method == "initialize" or request.verb != "POST"
    return good if is_exempt else Raw(b"Bad Request: Missing session ID", 400, "text/plain")


def two_instances():
    turns = itertools.cycle([True, False])
    return {
        **session("s"),
        LIST: always(Raw(b"Session not found", 404)),
        "ping": lambda _, good: good if next(turns) else Raw(status=404),
    }


def at_path(ending, otherwise):
    return {"*": lambda request, good: good if request.path.endswith(ending) else otherwise}


def compressed(request, good):
    if request.headers.get("accept-encoding") == "identity":
        return good
    return Raw(endless(b"\x1f\x8b", b""), type=SSE, headers={"content-encoding": "gzip"})


def dies_at_call():
    calls = []
    return {"*": lambda request, good: NGINX if calls or (request.method == CALL and not calls.append(1)) else good}


def batches(version):
    return {"greeting.protocolVersion": version}, {LIST: lambda _, good: events([good])}


def blocks_claude(request, good):
    return Raw(b"Blocked", 403) if "Claude" in request.headers["user-agent"] else good


def counts_characters(_, good):
    text = json.dumps({**good, "é": "ééé"}, ensure_ascii=False)
    return Raw(text.encode()[: len(text)])


FIRST = [
    on_stdio("connection.stdio-framing", "Content-Length", "lsp"),
    on_stdio("connection.stdio-framing", "several lines", "indent"),
    on_stdio("connection.stdio-framing", "no newline follows", "no-newline"),
    on_stdio("connection.unflushed", "after stdin is closed", "unflushed"),
    on_stdio("connection.encoding", "0xE9", "cp1252"),
    on_stdio("connection.encoding", "UTF-16", "utf-16"),
    on_stdio("connection.not-on-stdio", "http://127.0.0.1:8000", "http"),
    on_stdio("connection.stderr-flood", "128 KiB", "loud", verdict="warn"),
    on_stdio("rpc.answered-notification", "no `id`", "answers-all"),
    on_stdio("connection.cut", "Install zod", "says", "Error: Cannot find package 'zod' imported from /a.js"),
    on_stdio("connection.cut", "no file /a/b.js", "says", "Error: Cannot find module '/a/b.js'"),
    on_stdio("connection.cut", "Set WEATHER_URL", "says", "WEATHER_URL environment variable is required"),
    Case("connection.sse-framing", "no `data:`", on={CALL: stream(b"Bad gateway")}),
    Case("connection.sse-framing", "no blank line", on={CALL: stream(b"data: JSON\n")}),
    Case("connection.sse-framing", "a backslash", on={LIST: stream(b"data: {}\\n\\n")}),
    Case("connection.sse-framing", "event: result", on={CALL: stream(b"event: result\ndata: JSON\n\n")}),
    Case("connection.not-json", "Label it", on={CALL: lambda _, good: Raw(events(good).body)}),
    Case("connection.not-json", "UTF-8 bytes", on={CALL: counts_characters}),
    Case("connection.buffered", "compression middleware", on={"*": compressed}, options=QUICK),
    Case("connection.resume", "got HTTP/1.0 405", on=ends_early(lambda _: Raw(status=405)), options=LEGACY),
    Case("connection.resume", "an empty stream", on=ends_early(lambda _: events()), options=QUICK),
    Case(
        "connection.event-id",
        "events have the id",
        on={
            "*": lambda request, good: (
                stream(b"id: 1\ndata: JSON\n\n")(request, good) if isinstance(good, dict) else good
            )
        },
    ),
    Case(
        "connection.notification-status", "202", on={"notifications/initialized": always(Raw(b"null"))}, verdict="fail"
    ),
    Case("connection.one-session", "only the first", on=only_first(lambda _: Raw(status=500)), options=LEGACY),
    Case("connection.one-session", "only the first", on={"*": always(Raw(b"Server already initialized", 400))}),
    Case("connection.one-session", "while one session", on=one_at_a_time(500), options=LEGACY, verdict="fail"),
    Case("connection.one-session", "while one session", on=one_at_a_time(409), options=LEGACY, verdict="warn"),
    Case("connection.one-session", "from the first", on=newest_session_only(), options=LEGACY),
    Case("connection.one-session", "from the first", on=http_sse(shared=True), options=QUICK),
    Case("connection.session-lost", "had no Mcp-Session-Id", on={"*": no_session}, options=LEGACY, verdict="fail"),
    Case("connection.session-lost", "pass the Mcp-Session-Id", on={**session("s"), "*": no_session}, options=LEGACY),
    Case("connection.session-lost", "several instances", on=two_instances(), options=LEGACY),
    Case("connection.host-header", "allowed_hosts", on={"*": always(Raw(b"Invalid Host header", 421))}),
    Case("connection.host-header", "allowedHosts", on={"*": always(Raw(b'This host ("a") is not allowed.', 403))}),
    Case("connection.agent-blocked", "403", on={"*": blocks_claude}),
    Case("connection.http-status", "/mcp, where", on=at_path("/mcp", Raw(status=404)), at=lambda url: url[:-4]),
    Case("connection.http-status", "/mcp/, where", on=at_path("/mcp/", Raw(status=405))),
    Case(
        "connection.web-page",
        "/mcp, where",
        on=at_path("/mcp", Raw(b"<html>", type="text/html")),
        at=lambda url: url[:-3],
    ),
    Case("connection.http-status", "cannot reach the server", on={"*": always(NGINX)}),
    Case("connection.http-status", "drops only this request", on={CALL: always(NGINX)}),
    Case("connection.http-status", "went down at tools/call", on=dies_at_call(), options=LEGACY),
    Case("connection.http-status", "read timeout", on={CALL: always(Raw(status=504))}),
    Case("connection.http-status", "Accept header", on={"*": always(Raw(status=406))}),
    Case("connection.old-transport", "HTTP+SSE", on=http_sse(), verdict="warn"),
    Case("connection.sse-endpoint", "mounted under", on=http_sse("/messages?s={key}")),
    Case("connection.sse-endpoint", "another origin", on=http_sse("http://localhost:1/messages")),
    Case("connection.sse-endpoint", "body of the POST", on=http_sse(in_body=True), options=QUICK),
    Case("rpc.batch", "legal", *batches("2025-03-26"), verdict="warn", options=LEGACY),
    Case("rpc.not-a-message", "only 2025-03-26", *batches("2025-06-18"), options=LEGACY),
]
CASES = [
    *(replace(case, is_first=True) for case in FIRST),
    Case("connection.resume", None, on=ends_early(events), options=LEGACY),
    Case("connection.one-session", None, on=http_sse()),
    Case("connection.get", "204", on={"GET": always(Raw(status=204))}, verdict="info"),
]
