"""What to change, read from what a server or its process said when it failed."""

import re
from urllib.parse import urlsplit

from debug_server.check.collect.replies import SeenReply
from debug_server.client.exchange import ClientExchange

# What a process wrote to stderr, and the fix. The first match counts, and {0} is its first group.
_CRASHES = (
    (
        r"No module named '?([\w.]+)",
        "Install {0} for the Python that this command starts, or start the Python of the project's own environment "
        "by its full path.",
    ),
    (
        r"Cannot find (?:module|package) '([^./\\'][^':]*)'",
        "Install {0}: run `npm install` in the server's folder, and list it under `dependencies`.",
    ),
    (
        r"(?:Cannot find module|can't open file) '([^']+)'",
        "There is no file {0}. Build the server, and give the file's full path: a host starts it in another folder.",
    ),
    (
        r"(?:ENOENT: no such file or directory, \w+|No such file or directory:) '([^']+)'",
        "Create {0}, or open it by a path that starts from the program's own file: a host starts it in another folder.",
    ),
    (r"EADDRINUSE|[Aa]ddress already in use", "Stop the other copy of the server, or open no port when on stdio."),
    (
        r"KeyError: '([A-Z][A-Z0-9_]{2,})'"
        r"|\b([A-Z][A-Z0-9]*_[A-Z0-9_]+)\b[^\n]{0,40}\b(?:not set|required|missing|must be set)"
        r"|(?:[Mm]issing|[Pp]lease set)[^\n]{0,40}?\b([A-Z][A-Z0-9]*_[A-Z0-9_]+)\b",
        "Set {0}: in `env` of the host's entry for this server, and here with --env {0}.",
    ),
    (
        r"ERR_UNKNOWN_FILE_EXTENSION|Cannot use import statement|ERR_REQUIRE_ESM|require is not defined",
        'Start the built JavaScript file, and make "type" in package.json match its module format.',
    ),
    (r"\bE404\b|was not found in the package registry", "Fix the package's name in the command."),
    (r"SyntaxError", "Fix the syntax at that line, or start a runtime that is new enough for it."),
    (r"UnicodeEncodeError", "Write stdout as UTF-8: set PYTHONUTF8=1 in the server's environment."),
    (r"(?im)^usage:", "Give the command the arguments that its usage text asks for, and the one that selects stdio."),
)
_GATEWAY_STATUSES = (502, 503, 504, *range(520, 531))


def fix_for_exit(exchange: ClientExchange) -> str:
    for pattern, fix in _CRASHES:
        if found := re.search(pattern, exchange.stderr):
            return fix.format(next(filter(None, found.groups()), ""))
    if exchange.method not in ("initialize", "server/discover"):
        return f"Catch the failure in the handler of {exchange.method}, answer with an error, and keep reading stdin."
    if exchange.detail.startswith("the process exited with 0"):
        return (
            "Start the stdio transport and keep running: call run() or connect(), or pass the flag that selects stdio."
        )
    if exchange.stderr:
        return (
            "Remove the cause of the error at the end of its stderr, so that the process gets as far as reading stdin."
        )
    return "Make the command start the server on stdio, and have it print to stderr why it stops."


def fix_for_status(reply: SeenReply) -> str:
    exchange, status = reply.exchange, reply.exchange.status or 0
    if "id" not in exchange.request:
        return "Answer a message that has no id with 202 and an empty body, even if there is no handler for it."
    if status == 429:
        wait = exchange.headers.get("retry-after", "absent")
        return f"The server is limiting the rate (Retry-After: {wait}). Wait, or raise its limit."
    if status in (404, 405) and reply.stage == "connection":
        path = urlsplit(reply.target.url).path
        guess = "Add a POST route there, or fix the port." if path.endswith("/mcp") else "It is usually /mcp."
        return use_working_url(reply) or f"No MCP endpoint accepts a POST at {path or '/'}. Check the path. {guess}"
    if status in _GATEWAY_STATUSES:
        return _fix_for_gateway(reply)
    for pattern, fix in _REFUSALS:
        if re.search(pattern, f"{status} {exchange.body_start.decode(errors='replace')}", re.IGNORECASE):
            return fix
    if status >= 500 and exchange is reply.visit.hello:
        return (
            "The server fails before any tool is involved. If the MCP app is mounted in another app, pass its lifespan "
            "on; otherwise remove the cause of the exception, whose stack is in the server's log."
        )
    if status >= 500:
        return (
            f"Catch the exception in the handler of {exchange.method}, and answer with HTTP 200 and a result or a "
            "JSON-RPC error. The server's log has its stack."
        )
    return ""


_REFUSALS = (
    (r"^406", "Accept `application/json, text/event-stream`, and let any proxy pass the Accept header on unchanged."),
    (r"^415", "Accept a body of type application/json, and let any proxy pass the Content-Type header on."),
    (r"^41[13]", "Raise the limit on a request's body in the server and in any proxy."),
    (r"^400 .*plain HTTP request was sent to HTTPS|^400 .*HTTP request to an HTTPS", "Start the URL with https://."),
    (
        r"^4.*protocol.?version",
        "Accept the MCP-Protocol-Version header with the version that the server itself chose in `initialize`.",
    ),
    (
        r"parse error|invalid json|stream is not readable",
        "The body was read before the transport got it. Pass the parsed body on, as in "
        "handleRequest(req, res, req.body), or remove the body parser from this route.",
    ),
    (
        r"cannot be reused|already connected",
        "Create a new transport and a new server object for each request, or for each session if you keep sessions.",
    ),
    (r"task group is not initialized", "Pass the MCP app's lifespan to the app that it is mounted in."),
)


def use_working_url(reply: SeenReply) -> str:
    return f"Use {reply.visit.working_url}, where the server answers." if reply.visit.working_url else ""


def is_still_up(reply: SeenReply) -> bool | None:
    """Whether the server answered again after a request had failed; None if it was not asked."""
    probe = reply.visit.probes.get("still-up")
    return None if probe is None else probe.response is not None and (probe.status or 0) < 500


def _fix_for_gateway(reply: SeenReply) -> str:
    exchange = reply.exchange
    if exchange.status in (504, 524):
        return (
            f"A gateway timed out after {exchange.seconds:.0f} s. Raise its read timeout, or answer sooner: "
            "open an event stream at once and send progress."
        )
    if is_still_up(reply):
        return (
            f"The server behind the gateway is up, and drops only this request. Catch the failure in the handler of "
            f"{exchange.method}, and raise the gateway's limit on the size of a reply."
        )
    if is_still_up(reply) is False:
        return f"The server behind the gateway went down at {exchange.method}. Catch the failure in that handler."
    return "A gateway or tunnel cannot reach the server. Start the server, and point the gateway at its host and port."
