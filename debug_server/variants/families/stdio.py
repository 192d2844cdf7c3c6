"""How a server's process uses its standard streams: noise, framing, encoding, stderr, its start and its end."""

import codecs

import orjson

from debug_server.protocol.spec import MODERN_VERSION, SILENT, Json, core_clause
from debug_server.samples.blocks import text_block
from debug_server.variants.context import Context, CorrectReply
from debug_server.variants.points import DELIVERY, FRAMING, INPUT_END, REQUEST, RESULT, START
from debug_server.variants.process_output import Exit, Output, ProcessOutput, Stderr
from debug_server.variants.registry import UNUSUAL, VALID, VIOLATION, Variant
from debug_server.variants.requirements import Requirement
from debug_server.variants.steps import HANG, Delivery, Wait

SLOW_START_SECONDS = 5

# These rules come before the first heading of the page.
STREAMS = core_clause("basic/transports/stdio")
_ENCODING = core_clause("basic/transports#messages")
SHUTDOWN = core_clause("basic/transports/stdio#shutdown")
_TERMINATION = core_clause("basic/transports/stdio#unexpected-termination")

_DELIVERS = "Delivers the result intact."
_SKIPS = "Skips lines that are not messages and delivers the result, or fails and says what it read. It does not hang."
_GIVES_UP = "Reads the message anyway, or fails after its own timeout and says what it read."
_OWL = "\N{OWL}"
_FLOOD_LINES = 16_384


def _violation(
    name: str, summary: str, expect: str, clause: str = STREAMS, requirement: Requirement = Requirement.USUAL
) -> Variant:
    return Variant(name, summary, VIOLATION, clause, expect, requirement=requirement)


def _line(reply: CorrectReply) -> bytes:
    return reply.body + b"\n"


def _add_text(result: Json, text: str) -> None:
    if isinstance(result.get("content"), list):
        result["content"].append(text_block(text))


@_violation("stdio-banner", "A line of plain text is on stdout before the first message.", _SKIPS).at(START)
def banner() -> Output:
    return [b"Server running on stdio\n"]


@_violation("stdio-log-line", "A coloured log line is on stdout before the call's reply.", _SKIPS).at(DELIVERY)
def log_line(reply: CorrectReply, context: Context) -> Delivery:
    return ProcessOutput(b"\x1b[32minfo\x1b[39m: Calling the tool\n", _line(reply))


@_violation("stdio-json-log", "A log line that is JSON, but not a message, is on stdout before the reply.", _SKIPS).at(
    DELIVERY
)
def json_log(reply: CorrectReply, context: Context) -> Delivery:
    return ProcessOutput(b'{"level":30,"name":"server","msg":"Calling the tool"}\n', _line(reply))


@_violation("stdio-blank-line", "An empty line is on stdout before the call's reply.", _SKIPS).at(DELIVERY)
def blank_line(reply: CorrectReply, context: Context) -> Delivery:
    return ProcessOutput(b"\n", _line(reply))


@_violation(
    "stdio-text-before-reply",
    "Text with no newline is printed during the call, so the reply's line starts with it.",
    _GIVES_UP,
    requirement=Requirement.MAY_WAIT,
).at(DELIVERY)
def text_before_reply(reply: CorrectReply, context: Context) -> Delivery:
    return ProcessOutput(b"Working... ", _line(reply))


@_violation(
    "stdio-pretty", "The call's reply is indented JSON, over five lines.", _GIVES_UP, requirement=Requirement.MAY_WAIT
).at(DELIVERY)
def pretty(reply: CorrectReply, context: Context) -> Delivery:
    # The result stays on one line, since parsing it again could change it.
    return ProcessOutput(orjson.dumps(reply.envelope, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))


@_violation("stdio-no-newline", "No newline follows any message.", _GIVES_UP, requirement=Requirement.MAY_WAIT).at(
    FRAMING
)
def no_newline(message: bytes) -> bytes:
    return message


@_violation(
    "stdio-content-length",
    "Each message has a Content-Length header instead of a newline, as in the Language Server Protocol.",
    _GIVES_UP,
    requirement=Requirement.MAY_WAIT,
).at(FRAMING)
def content_length(message: bytes) -> bytes:
    return b"Content-Length: %d\r\n\r\n%b" % (len(message), message)


@Variant(
    "stdio-crlf",
    "Each line ends with CR LF, as when a server on Windows writes in text mode.",
    UNUSUAL,
    STREAMS,
    _DELIVERS,
).at(FRAMING)
def crlf(message: bytes) -> bytes:
    return message + b"\r\n"


@Variant(
    "stdio-split-utf8",
    "The reply is sent in two writes, with a pause in the middle of a four-byte character.",
    VALID,
    STREAMS,
    "Waits for the whole line, and delivers the character intact.",
    is_about_blocks=True,
).at(DELIVERY)
def split_utf8(reply: CorrectReply, context: Context) -> Delivery:
    line = _line(reply)
    middle = line.rfind(_OWL.encode()) + 2
    return ProcessOutput(line[:middle], Wait(0.2), line[middle:])


@split_utf8.also(RESULT)
def _(result: Json, context: Context) -> None:
    _add_text(result, f"An owl, written in two halves: {_OWL}")


@_violation(
    "stdio-bom",
    "A byte order mark is on stdout before the first message.",
    _GIVES_UP,
    "https://www.rfc-editor.org/rfc/rfc8259#section-8.1",
    Requirement.MAY_WAIT,
).at(START)
def bom() -> Output:
    return [codecs.BOM_UTF8]


@Variant(
    "stdio-cp1252",
    "The call's reply is in the Windows code page 1252, and has letters that are not valid UTF-8.",
    VIOLATION,
    _ENCODING,
    "Delivers the result with replacement characters, or fails the call, at the latest after its own timeout.",
    requirement=Requirement.MAY_WAIT,
    is_about_blocks=True,
).at(DELIVERY)
def cp1252(reply: CorrectReply, context: Context) -> Delivery:
    return ProcessOutput(_line(reply).decode().encode("cp1252", "replace"))


@cp1252.also(RESULT)
def _(result: Json, context: Context) -> None:
    _add_text(result, "Crème brûlée costs 7 €.")


@Variant(
    "stdio-stderr-errors",
    "Lines that look like errors are on stderr during a call that succeeds.",
    VALID,
    STREAMS,
    "Does not treat stderr as a failure, and delivers the result intact.",
).at(DELIVERY)
def stderr_errors(reply: CorrectReply, context: Context) -> Delivery:
    lines = b"ERROR: The cache is not available. Going on without it.\nTraceback (most recent call last): none\n"
    return ProcessOutput(Stderr(lines), Wait(0.2), _line(reply))


@Variant(
    "stdio-stderr-flood",
    "1 MiB of log lines is written to stderr before the reply. The server waits for as long as that pipe is full.",
    VALID,
    STREAMS,
    "Reads or discards stderr, and delivers the result intact.",
).at(DELIVERY)
def stderr_flood(reply: CorrectReply, context: Context) -> Delivery:
    return ProcessOutput(Stderr((b"DEBUG: Still working".ljust(63, b".") + b"\n") * _FLOOD_LINES), _line(reply))


@Variant(
    "stdio-stderr-cp1252",
    "A log line on stderr is in the Windows code page 1252, and is not valid UTF-8.",
    UNUSUAL,
    STREAMS,
    _DELIVERS,
).at(DELIVERY)
def stderr_cp1252(reply: CorrectReply, context: Context) -> Delivery:
    return ProcessOutput(Stderr("INFO: Opened café.txt\n".encode("cp1252")), Wait(0.2), _line(reply))


@Variant(
    "stdio-slow-start",
    f"The server answers nothing for its first {SLOW_START_SECONDS} seconds, as when npx downloads it.",
    VALID,
    SILENT,
    "Waits for the server and delivers the result, or says that the start timed out.",
    requirement=Requirement.MAY_REFUSE,
).at(START)
def slow_start() -> Output:
    return [Wait(SLOW_START_SECONDS)]


@Variant(
    "stdio-exit-at-start",
    "The server writes why it cannot start to stderr, and exits with status 1 instead of its first reply.",
    UNUSUAL,
    _TERMINATION,
    "Fails to connect, and does not hang. Ideally, shows what the server wrote.",
    requirement=Requirement.REFUSE,
    legacy_clause=SILENT,
).at(REQUEST)
def exit_at_start(context: Context) -> Delivery:
    return ProcessOutput(Stderr(b"Error: stdio-exit-at-start makes this server exit.\n"), Exit(1))


@Variant(
    "stdio-exit-in-call",
    "The server exits with status 1 instead of the call's reply.",
    UNUSUAL,
    _TERMINATION,
    "Fails the call, and does not hang. A modern host starts the server again for the next one.",
    requirement=Requirement.REFUSE,
    required_in=(MODERN_VERSION,),
    legacy_clause=SILENT,
).at(DELIVERY)
def exit_in_call(reply: CorrectReply, context: Context) -> Delivery:
    return ProcessOutput(Stderr(b"Error: stdio-exit-in-call makes this server exit.\n"), Exit(1))


@Variant(
    "stdio-stays-alive",
    "The server does not exit when its input is closed.",
    UNUSUAL,
    SHUTDOWN,
    "Delivers the result. When it is done, it closes the server's input, waits, and then ends the process.",
    checks=("stdin-shutdown",),
).at(INPUT_END)
def stays_alive() -> Output:
    return [HANG]
