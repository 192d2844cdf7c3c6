"""A trip as a command for a POSIX shell."""

import shlex
from collections.abc import Sequence

from debug_server.show.in_process import Trip

_SESSION = "mcp-session-id"
_SENT_BY_CURL = ("host", "content-length", "accept-encoding")


def curl_command(trip: Trip, earlier: Sequence[Trip] = ()) -> str:
    """Prints the trip's response. The earlier trips are made first, quietly; a stream among them prints to stderr."""
    commands = []
    for step in earlier:
        if step.method == "initialize":
            session = f"tr -d '\\r' | sed -n 's/^{_SESSION}: //p'"
            commands.append(f"session=$({curl_line(step, '-si')} | {session})")
        elif step.ending == "open":
            commands.append(f"({curl_line(step, '-sN --max-time 3')} >&2 &); sleep 1")
        else:
            commands.append(curl_line(step, "-s -o /dev/null"))
    return "; \\\n".join([*commands, curl_line(trip, "-sSiN")])


def curl_line(trip: Trip, flags: str) -> str:
    words = ["curl", flags, shlex.quote(trip.url)]
    if "[" in trip.url:
        words.append("--globoff")
    if trip.verb not in ("GET", "POST"):
        words.append(f"-X {trip.verb}")
    if trip.header("content-encoding"):
        words.append("--compressed")
    for name, value in trip.headers.items():
        if name not in _SENT_BY_CURL:
            words += ["-H", f'"{name}: $session"' if name == _SESSION else shlex.quote(f"{name}: {value}")]
    if trip.request_body:
        words += ["-d", shlex.quote(trip.request_body.decode())]
    return " ".join(words)
