"""How a process uses its standard streams."""

import re

from debug_server.check.collect.observed import Visit
from debug_server.check.collect.replies import SeenReply
from debug_server.check.rule import Findings, Sighting, rule
from debug_server.client.exchange import ClientExchange, excerpt
from debug_server.protocol.spec import core_clause

STDIO = core_clause("basic/transports/stdio")

_PIPE_BYTES = 2**16
_LENGTH_HEADER = re.compile(rb"content-(?:length|type):", re.IGNORECASE)
_LISTENING = re.compile(r"(?:listening|running|started|serving)\b[^\n]{0,40}?(https?://\S+|port:? \d+)", re.IGNORECASE)
_ONE_LINE = "Write each message as JSON on one line, and end it with one newline."


def _answered(visit: Visit, probe: str) -> bool:
    return any(name == probe and exchange.response for name, exchange in visit.probes.items())


def _framing_mistake(visit: Visit, exchange: ClientExchange) -> Sighting | None:
    garbled = exchange.garbled.strip()
    if _LENGTH_HEADER.match(garbled) or (exchange is visit.hello and _answered(visit, "length-framed")):
        did = "it writes" if garbled else "it ignores a line of JSON, and answers one that has"
        return Sighting(
            f"{did} a Content-Length header before the message, as in the Language Server Protocol",
            f"Drop the Content-Length headers. Read one message from each line of stdin. {_ONE_LINE}",
        )
    if garbled in (b"{", b"["):
        return Sighting(
            "a message is spread over several lines", f"Turn off indenting in the JSON encoder. {_ONE_LINE}"
        )
    if garbled.startswith((b"data:", b"event:")):
        return Sighting(f"stdout has an event stream: {excerpt(garbled)}", f"Leave out `data:` on stdio. {_ONE_LINE}")
    if garbled.startswith(b'{"') and "(Extra data" in exchange.not_json:
        return Sighting(f"more follows a message on its line: {excerpt(garbled)}")
    if exchange.unfinished.startswith(b"{"):
        return Sighting(f"no newline follows {excerpt(exchange.unfinished)}", f"{_ONE_LINE} Then flush.")
    return None


@rule(
    SeenReply,
    "connection.stdio-framing",
    "error",
    STDIO,
    expected="On stdio, each message is one line that ends with a newline, with no header.",
    fix=_ONE_LINE,
    caused_by=("connection.encoding",),
)
def framing(reply: SeenReply) -> Findings:
    if reply.target.command and (seen := _framing_mistake(reply.visit, reply.exchange)):
        yield seen._replace(subject="stdout")


@rule(
    Visit,
    "connection.unflushed",
    "error",
    STDIO,
    expected="A stdio server answers each request while its input is still open.",
    fix="Flush stdout after each message: in Python, print(..., flush=True). "
    "Read stdin one line at a time, not to its end.",
)
def unflushed(visit: Visit) -> Findings:
    if _answered(visit, "closed-input") and not _answered(visit, "open-input"):
        yield Sighting("the response arrives only after stdin is closed, which no host does", subject="stdout")


@rule(
    Visit,
    "connection.not-on-stdio",
    "error",
    STDIO,
    expected="A server that is started as a command serves on stdin and stdout.",
    fix="Pass the flag or setting that selects stdio, often --stdio. Or start it yourself, and give hosts its URL.",
)
def not_on_stdio(visit: Visit) -> Findings:
    hello = visit.hello
    if hello.failure == "timeout" and not hello.status and not any(each.response for each in visit.probes.values()):
        for found in filter(None, map(_LISTENING.search, [hello.stderr, hello.body_start.decode(errors="replace")])):
            yield f"it does not answer on stdio, and says that it serves HTTP: {found[0]}"
            return


@rule(
    SeenReply,
    "connection.stdout-noise",
    "error",
    STDIO,
    expected="A stdio server writes only messages to stdout.",
    fix="Log to stderr: console.error, or print(..., file=sys.stderr). Under npm, add --silent.",
    caused_by=("connection.not-on-stdio",),
)
def stdout_noise(reply: SeenReply) -> Findings:
    exchange = reply.exchange
    if not reply.target.command or _framing_mistake(reply.visit, exchange) or b"\0" in exchange.garbled:
        return
    if exchange.not_json and not exchange.garbled.startswith(b'{"jsonrpc"'):
        is_repr = exchange.garbled.startswith((b"{'jsonrpc'", b"{ jsonrpc", b"[object Object]"))
        fix = "Write the message with json.dumps or JSON.stringify, instead of printing the object."
        yield Sighting(exchange.not_json, fix if is_repr else "", subject="stdout")
    elif exchange.unfinished.strip():
        yield Sighting(f"{excerpt(exchange.unfinished)}, with no newline after it", subject="stdout")
    elif exchange.body_start.startswith((b"\n", b"\r\n")):
        fix = "End each message with one newline, and print no empty line. Some hosts log an error for each."
        yield Sighting("an empty line", fix, "warning", subject="stdout")


@rule(
    SeenReply,
    "connection.stderr-flood",
    "warning",
    "Clients that never read a server's stderr, as some on mcp-go, hang once its pipe is full",
    expected="A stdio server writes less than 64 KiB, the size of a pipe's buffer, "
    "to stderr while a host connects and calls it.",
    fix="Lower the log level, or log to a file.",
)
def stderr_flood(reply: SeenReply) -> Findings:
    if (size := reply.exchange.stderr_size) > _PIPE_BYTES:
        yield Sighting(
            f"{size // 1024:,} KiB had been written by the reply to {reply.exchange.method}", subject="stderr"
        )
