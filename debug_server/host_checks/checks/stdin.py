"""What a host writes to a stdio server, and how it ends the process."""

from debug_server.host_checks.registry import (
    Assessment,
    broken,
    inapplicable,
    of_client,
    of_each_request,
    passed,
    quote,
    unclear,
)
from debug_server.host_checks.requests import Request
from debug_server.host_checks.seen import Seen
from debug_server.variants.families.stdio import SHUTDOWN, STREAMS

each_request, client = of_each_request("Transport"), of_client("Transport")

_NOT_STDIO = inapplicable("Only stdio has this rule.")
# A host that signals at once can still seem to have waited this long.
_NO_WAIT_MS = 250


@each_request("stdin-framing", "Writes one message to a line, and nothing else", "must", STREAMS, "a request on stdio")
def framing(request: Request) -> Assessment | None:
    entry = request.entry
    if entry.verb:
        return _NOT_STDIO
    if request.is_unreadable:
        line = entry.request.excerpt.decode(errors="backslashreplace")
        return broken(f"It wrote a line that is not a message: {quote(line)}.")
    return passed("Each line is one message.") if request.message else None


@client("stdin-shutdown", "Closes the input, waits, then ends the server", "should", SHUTDOWN, "stdio-stays-alive")
def shutdown(seen: Seen) -> Assessment | None:
    if all(request.entry.verb for request in seen.requests):
        return _NOT_STDIO
    run = seen.variant_run
    if not (run and run.call and seen.is_over and "stdin-shutdown" in run.variant.checks):
        return None
    if run.driver.left_running == "itself":
        return unclear("The test ended the host before the host had ended the server.")
    if run.driver.left_running == "server":
        return broken("It finished, and left the server running.", run.call.seq)
    calls = (each for each in reversed(run.sent("tools/call")) if each.connection == run.call.connection)
    last = next(calls)
    if last.shutdown is None:
        return None
    if (last.shutdown.waited_ms or 0) < _NO_WAIT_MS:
        return broken("It ended the server without first closing its input and waiting for it to exit.", last.seq)
    return passed("It closed the server's input, waited, and then ended it.", last.seq)
