"""The steps of a login that a variant changes, and a command that repeats one of them."""

import re
import shlex
from dataclasses import replace

from debug_server.names import LOGIN_MOUNT
from debug_server.protocol.redaction.names import OWN_KEY_PREFIX
from debug_server.protocol.spec import Era, Json
from debug_server.show.curl import curl_line
from debug_server.show.difference import difference
from debug_server.show.in_process import InProcessServer, Trip
from debug_server.show.login_visit import LoginVisit
from debug_server.show.wire_text import request_lines, response_lines
from debug_server.variants import Variant

_MOST_STEPS = 5
# What the server makes up anew each time.
_FRESH = {
    "secret": rf"{OWN_KEY_PREFIX}[0-9a-f]{{48}}",
    "id": r"client-[0-9a-f]{16}",
    "time": r'(?<="client_id_issued_at":)\d+',
    "id and secret": r"(?<=^Basic )[\w+/]+=*$",
}
_GIVEN = re.compile(rf"""(\w+)"?[=:]"?({_FRESH["secret"]}|{_FRESH["id"]})""")
# Shown in full, these would say nothing about the login.
_ADMITTED = Trip(
    "POST",
    "",
    {},
    status=200,
    response_headers=[("date", "«the time»")],
    parts=["«the result»".encode()],
    ending="done",
)

_known_good: dict[tuple[Era, str], LoginVisit] = {}


async def show_login(variant: Variant, era: Era, address: str, *, full: bool) -> Json:
    if (era, address) not in _known_good:
        if len(_known_good) > 10:
            _known_good.clear()
        _known_good[era, address] = await _visit(f"/{LOGIN_MOUNT}/mcp", era, address)
    good, visit = _known_good[era, address], await _visit(variant.path, era, address)
    changes = _changes(good, visit, variant)
    notes = [f"Known-good is the login of /{LOGIN_MOUNT}/mcp."]
    if len(changes) > _MOST_STEPS:
        notes.append(f"Only the first {_MOST_STEPS} replies that differ are shown.")
    shown = list(changes)[:_MOST_STEPS]
    if not changes:
        notes, (first, trip) = ["Known-good is /mcp, which has no login."], next(iter(visit.trips.items()))
        changes = {first: difference(_ADMITTED, _comparable(trip, variant), variant)}
        changes |= {title: None for title in visit.trips if "," not in title}
        shown = list(changes)
    # Many variants also change the server's metadata, only to steer a host to their subject.
    focus = min((title for title in shown if changes[title]), key=lambda title: title == "server metadata")
    steps = [
        {
            "title": title,
            "request": request_lines(_masked(visit.trips[title]), full=full),
            "response": response_lines(_masked(visit.trips[title]), full=full),
            "comparedWith": None if changes[title] is None else "known-good",
            "difference": changes[title] or [],
        }
        for title in shown
    ]
    about = {"era": era, "url": address + variant.path, "notes": notes, "steps": steps}
    return (
        variant.describe()
        | about
        | {"curl": _command(visit, focus, needs_root=variant.needs_root), "curlStep": shown.index(focus)}
    )


async def _visit(path: str, era: Era, address: str) -> LoginVisit:
    async with InProcessServer(address) as server:
        visit = LoginVisit(server, path, era)
        await visit.run()
    return visit


def _changes(good: LoginVisit, visit: LoginVisit, variant: Variant) -> dict[str, list[str] | None]:
    """By title, each change once. None for a request that the known-good login does not draw."""
    changes: dict[str, list[str] | None] = {}
    known: set[frozenset[str]] = set()
    for title, trip in visit.trips.items():
        if title not in good.trips:
            if not title.endswith((", again", ", for more scopes")):
                changes[title] = None
            continue
        before, after = _comparable(good.trips[title], variant), _comparable(trip, variant)
        if (before.status, before.response_headers, before.parts) == (
            after.status,
            after.response_headers,
            after.parts,
        ):
            continue
        lines = difference(before, after, variant)
        # A reply that differs as an earlier one did adds nothing, wherever it redirects.
        bare = [re.sub(r"location: [^?]*", "", line) for line in lines]
        added = frozenset(line for line in bare if line[0] == "+") or frozenset(line for line in bare if line[0] == "-")
        if added not in known:
            changes[title] = lines
        known.add(added)
    return changes


def _comparable(trip: Trip, variant: Variant) -> Trip:
    """With the variant's path in place of the known-good one."""
    if trip.status == 200 and b'"result":' in trip.body and b"www_authenticate" not in trip.body:
        return _ADMITTED
    own = variant.path.removesuffix("/mcp")
    moved = {rf"/{LOGIN_MOUNT}(?=/(?:mcp|oauth))": own, rf"%2F{LOGIN_MOUNT}(?=%2Foauth)": own.replace("/", "%2F")}
    trip = _rewritten(_masked(trip), moved)
    return replace(trip, response_headers=[pair for pair in trip.response_headers if pair[0] != "content-length"])


def _masked(trip: Trip) -> Trip:
    return _rewritten(trip, {pattern: f"«{name}»" for name, pattern in _FRESH.items()})


def _rewritten(trip: Trip, replacements: dict[str, str]) -> Trip:
    def rewrite(text: str) -> str:
        for pattern, replacement in replacements.items():
            text = re.sub(pattern, replacement, text)
        return text

    return replace(
        trip,
        url=rewrite(trip.url),
        headers={name: rewrite(value) for name, value in trip.headers.items()},
        request_body=rewrite(trip.request_body.decode()).encode(),
        response_headers=[(name, rewrite(value)) for name, value in trip.response_headers],
        parts=[rewrite(trip.body.decode()).encode()] if trip.body else [],
    )


def _command(visit: LoginVisit, focus: str, *, needs_root: bool) -> str:
    """The requests before it are sent quietly, and what their replies give is kept in variables of the shell."""
    titles = list(visit.trips)
    earlier = [title for title in titles[: titles.index(focus)] if title not in visit.asides]
    variables: dict[str, str] = {}
    commands = []
    for title in earlier:
        trip = visit.trips[title]
        given = _GIVEN.findall(trip.header("location") + trip.body.decode())
        # The root answers for the login that was challenged last, and a request with a token may end it.
        if given or "authorization" in trip.headers or (needs_root and title == titles[0]):
            commands.append(f"reply=$({_with_variables(trip, '-si', variables)})")
        for name, value in given:
            variables[value] = name
            pattern = shlex.quote(rf's/.*[?&"]{name}"*[=:]"*\([a-z0-9_-]*\).*/\1/p')
            commands.append(f"""{name}=$(echo "$reply" | sed -n {pattern})""")
    return "; \\\n".join([*commands, _with_variables(visit.trips[focus], "-sSiN", variables)])


def _with_variables(trip: Trip, flags: str, variables: dict[str, str]) -> str:
    if trip.headers.get("authorization", "").startswith("Basic "):
        trip = replace(trip, headers={name: value for name, value in trip.headers.items() if name != "authorization"})
        flags += ' -u "$client_id:$client_secret"'
    line = curl_line(trip, flags)
    for value, name in variables.items():
        # Each stands in a word that has single quotes.
        line = line.replace(value, f"""'"${name}"'""")
    return line
