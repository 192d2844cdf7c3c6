"""A variant's exact exchange, its difference from known-good, and a command that repeats it."""

from dataclasses import dataclass, replace

from debug_server.protocol.spec import ERAS, Era, Json
from debug_server.show.curl import curl_command
from debug_server.show.difference import difference
from debug_server.show.in_process import InProcessServer, Trip
from debug_server.show.login import show_login
from debug_server.show.stdio import show_stdio
from debug_server.show.visit import MOST_ROUNDS, Key, PlainVisit
from debug_server.show.wire_text import request_lines, response_lines
from debug_server.variants import Variant, points

_STOP_OF_POINT = {
    points.DISCOVERY: "greet",
    points.LISTING: "list",
    points.TOOL: "list",
    points.RESOURCES: "resources",
    points.READ_FLOW: "read",
    points.VIEW: "read",
    points.TASK: "call",
} | dict.fromkeys(points.CALL_POINTS, "call")
# Of requests that no point names. A fault of the connection may touch every one of them alike.
_MOST_EXTRA_STOPS = 2


class WrongEra(ValueError):
    """The era does not exist, or the variant cannot occur in it."""


@dataclass(frozen=True)
class _Step:
    key: Key
    trip: Trip
    # None if a known-good server draws no such request.
    difference: list[str] | None
    is_repeat: bool = False


def eras_to_try(variant: Variant, asked: str | None) -> list[Era]:
    """The era that was asked for; with none, each that the variant can occur in, newest first."""
    word = (asked or "").strip().lower()
    if word and word not in ERAS:
        raise WrongEra(f"The era is {' or '.join(ERAS)}, not {word[:40]!r}.")
    # An old server's transport shows only after `initialize`.
    order = ERAS if variant.family == "era" and variant.needs_http else reversed(ERAS)
    if eras := [era for era in order if era in variant.legality and word in (era, "")]:
        return eras
    raise WrongEra(f"{variant.id} can occur only in the {next(iter(variant.legality))} era.")


async def show(variant: Variant, asked_era: str | None, address: str, *, full: bool = False) -> Json:
    """What a server at `address`, with default settings, sends to the first client that meets the variant."""
    if variant.needs_login:
        return await show_login(variant, eras_to_try(variant, asked_era)[0], address, full=full)
    if variant.needs_stdio:
        return await show_stdio(variant, eras_to_try(variant, asked_era)[0], full=full)
    clients = [(era, capable) for era in eras_to_try(variant, asked_era) for capable in (True, False)]
    for era, capable in [*clients, clients[0]]:
        async with InProcessServer(address) as server:
            good, visit = (PlainVisit(server, variant, era, known_good=flag, capable=capable) for flag in (True, False))
            await good.run()
            await visit.run()
        baseline = good.trips | await _plain_listing(variant, era, address)
        steps = _choose_steps(baseline, visit, variant)
        if any(step.difference for step in steps) and not server.has_refused:
            break
    notes = [] if capable else ["This is what a client gets that declares no capabilities and sets no log level."]
    if not any(step.difference for step in steps):
        notes.append(f"In the {era} era, these requests get what a known-good server sends.")
    if ("answer", MOST_ROUNDS) in visit.trips or visit.is_asked_for_more:
        notes.append(f"The server keeps asking for input. Only the first {MOST_ROUNDS} rounds are shown.")
    if variant.view_tries:
        notes.append(f"Once mounted, the view tries to call {variant.view_tries} through the host.")
    failure = {"failure": server.failure} if server.failure else {}
    firsts = [step for step in steps if step.key[1] == 0 and step.difference is not None]
    changed = [step for step in firsts if step.difference] or firsts
    named = [step for step in changed if step.key[0] in _named_stops(variant)]
    # A listening stream carries what another request sets off, so by itself it would show nothing.
    focus = named[-1] if named else next((step for step in changed if step.key[0] != "listen"), changed[0])
    return variant.describe() | {
        "era": era,
        "clause": variant.clause_in(era),
        "url": address + variant.path,
        "notes": [*notes, *failure.values()],
        "steps": [_describe(step, full) for step in steps],
        "curl": await _command(focus, steps, visit, variant, address),
        "curlStep": steps.index(focus),
        **failure,
    }


def _named_stops(variant: Variant) -> set[str]:
    if variant.uses:
        return {"use"} | ({"greet"} if points.DISCOVERY in variant.changes else set())
    return {_STOP_OF_POINT[point] for point in variant.changes if point in _STOP_OF_POINT}


async def _plain_listing(variant: Variant, era: Era, address: str) -> dict[Key, Trip]:
    """A view of its own adds an entry to `resources/list`. Known-good is that entry, untouched."""
    if points.RESOURCES not in variant.changes:
        return {}
    async with InProcessServer(address, on_main_endpoint=replace(variant, can_pin=True)) as server:
        visit = PlainVisit(server, variant, era, known_good=True, capable=True)
        await visit.run()
    return {key: trip for key, trip in visit.trips.items() if key[0] == "resources"}


def _choose_steps(good: dict[Key, Trip], visit: PlainVisit, variant: Variant) -> list[_Step]:
    """The requests that the variant's points name, and any others whose reply is not the known-good one."""
    named = _named_stops(variant)
    if visit.has_output_schema:
        named.add("call")
    steps: list[_Step] = []
    extras: dict[str, list[str]] = {}
    for key, trip in visit.trips.items():
        stop, shown = key[0], [step.key[0] for step in steps]
        if first := visit.repeats.get(key):
            if lines := _difference_on_repeat(visit.trips[first], trip, variant):
                steps.append(_Step(key, trip, lines, is_repeat=True))
        elif key not in good:
            # A later page, round or hop belongs with the request that led to it.
            is_round = stop in ("answer", "cancel", "resume") and key[1] < MOST_ROUNDS
            if is_round or stop in ("task", "task notification") or (stop != "answer" and stop in shown):
                steps.append(_Step(key, trip, None))
        elif (lines := difference(good[key], trip, variant)) or (stop in named and stop != "resources"):
            if stop not in named:
                changes = [line for line in lines if line.startswith("+") and '"id"' not in line] or lines
                if changes in extras.values() or len(extras) == _MOST_EXTRA_STOPS:
                    continue
                extras[stop] = changes
            steps.append(_Step(key, trip, lines))
    return steps or [_Step(("greet", 0), visit.trips["greet", 0], [])]


def _difference_on_repeat(first: Trip, again: Trip, variant: Variant) -> list[str]:
    old_id, new_id = (b'"id":%d' % trip.message["id"] for trip in (first, again))
    parts = [part.replace(old_id, new_id, 1) if isinstance(part, bytes) else part for part in first.parts]
    headers = [pair for pair in first.response_headers if pair != ("content-length", str(len(first.body)))]
    return difference(replace(first, parts=parts, response_headers=headers), again, variant)


async def _command(focus: _Step, steps: list[_Step], visit: PlainVisit, variant: Variant, address: str) -> str:
    """One request if that alone draws the same response; else with the requests that it rests on."""
    trip = focus.trip
    alone = Trip(trip.verb, trip.url, dict(trip.headers), trip.request_body)
    alone.headers.pop("mcp-session-id", None)
    if trip.ending != "open":
        async with InProcessServer(address) as server:
            await server.replay(alone)
        if not difference(trip, alone, variant):
            return curl_command(alone)
    earlier = list(visit.trips.values())[: list(visit.trips).index(focus.key)]
    streams = [step.trip for step in steps if step.key[0] == "listen"]
    needed = {"initialize", "notifications/initialized", "resources/subscribe", *visit.stateful_methods} - {""}
    return curl_command(trip, [before for before in earlier if before.method in needed or before in streams])


def _describe(step: _Step, full: bool) -> Json:
    trip = step.trip
    title = trip.method or ("the client's answer" if trip.message else trip.verb)
    if step.is_repeat or step.key == ("cancel", 0):
        title += ", again" if step.is_repeat else ", to be cancelled as it runs"
    elif step.key[0] == "resume":
        title += ", to resume the stream"
    return {
        "title": title,
        "request": request_lines(trip, full=full),
        "response": response_lines(trip, full=full),
        "comparedWith": None if step.difference is None else "the first reply" if step.is_repeat else "known-good",
        "difference": step.difference or [],
    }
