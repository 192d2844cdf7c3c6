"""Runs one view in light and in dark. It stops once the view looks well and is at rest, or has had its time."""

import asyncio
import json
import time
from collections.abc import Callable
from dataclasses import dataclass

from debug_server.protocol.spec import Json
from debug_server.protocol.values import descendants, dig, list_at
from debug_server.reference_host.headless.calls import Calls, Recorded
from debug_server.reference_host.headless.host_page import HostPage
from debug_server.reference_host.headless.loads import LoadLog
from debug_server.reference_host.headless.mount import NOTICEABLE_SHARE, REFUSAL, Incident, Look, Theme
from debug_server.reference_host.headless.picture import Measure, look_at

# How long a view that looks wrong is given, from the last thing that it was sent or that it loaded.
PATIENCE_SECONDS = 3.5
_POLL_SECONDS = 0.05
# A busy machine gives the view as many turns as an idle one.
_FEWEST_POLLS = 20
_PICTURE_SECONDS = 0.4
# A view that looks well is not waited for longer than this, though it loads, grows or counts on.
_RESTLESS_SECONDS = 2
_LONGEST_SECONDS = 20
# A view that looks well is watched for this long if it has a timer that may yet spoil it.
_LINGER_SECONDS = 1.2
# More than the reference host's maxHeight.
_STRETCHED_PIXELS = 5000
_MOST_VALUES_SOUGHT = 300
_NOT_MOUNTING = ("refused", "unreachable")


@dataclass
class _Sight:
    state: Json
    measure: Measure | None = None
    look: Look | None = None

    @property
    def outline(self) -> tuple[object, ...]:
        """What has to stay the same for the view to count as settled."""
        shown = (self.measure.text, self.measure.height) if self.measure else ()
        return self.state.get("height"), self.state["frame"], len(self.state["incidents"]), shown

    @property
    def progress(self) -> tuple[object, ...]:
        return self.state.get("handshake"), self.state.get("delivered")


class Watcher:
    """Writes what it sees to `calls.mount` as it goes, so that a view that freezes the page leaves a record."""

    def __init__(self, page: HostPage, calls: Calls, loads: LoadLog, html: str, seconds: float) -> None:
        self._page, self._calls, self._loads, self._seconds = page, calls, loads, seconds
        self._mount = calls.mount
        self._values = _telling_values(calls.recorded, html) if calls.recorded else []

    async def watch(self) -> None:
        mount = self._mount
        first = await self._run("light", self._looks_well)
        light = await self._linger(first, "light")
        mount.looked_well_at_first = self._looks_well(first) and not self._looks_well(light)
        self._keep("light", light)
        if mount.handshake == "loaded" and all(
            each.level == "info" or "openai" in each.excerpt for each in mount.incidents
        ):
            await self._close()
            await self._page.watch_openai()
            last = await self._run("light", lambda sight: bool(sight.state.get("openai")), patience=2)
            mount.waits_for_openai = bool(last.state.get("openai"))
        if not mount.is_running:
            return
        await self._close()
        if light.look and mount.delivered == "result" and self._may_ignore_result(light.look):
            await self._compare_without_result(light.look)
        dark = await self._run("dark", lambda sight: self._looks_well(sight) or self._is_as_bad_as_in_light(sight))
        if mount.looked_well_at_first:
            dark = await self._linger(dark, "dark")
        self._keep("dark", dark)
        # A click is ours, so no call that it sets off may reach the server or count against the view.
        self._calls.is_closed = True
        if dark.measure:
            mount.plain_links = await self._page.plain_links()
            tried = [each for each in (await self._page.state())["incidents"] if each.kind == "sandbox"]
            self._keep_incidents({"incidents": tried})

    async def _linger(self, sight: _Sight, theme: Theme) -> _Sight:
        """What a view that looks well has come to a moment later."""
        end, has_waited = time.monotonic() + _LINGER_SECONDS, False
        while self._looks_well(sight) and (left := end - time.monotonic()) > 0:
            if not await self._page.has_timer_within(left):
                break
            await asyncio.sleep(_POLL_SECONDS)
            has_waited = True
        if not has_waited:
            return sight
        later = _Sight(await self._page.state(), await self._page.measure())
        await self._add_look(later, theme)
        if not self._looks_well(later):
            # It may only be drawing again.
            return await self._wait_for(later, theme, self._looks_well, PATIENCE_SECONDS, result=True)
        # The other runs are compared with the first look, unless something has gone wrong since.
        has_failed = any(map(_is_complaint, later.state["incidents"][len(sight.state["incidents"]) :]))
        return later if has_failed else sight

    def _may_ignore_result(self, look: Look) -> bool:
        call = self._calls.recorded
        if not call or self._mount.shows_result or look.is_blank:
            return False
        # Such a view draws from the arguments, and its result only says that it did.
        has_nothing_to_add = call.arguments and not call.result.get("structuredContent")
        return not has_nothing_to_add or bool(look.placeholder) or any(map(_is_complaint, self._mount.incidents))

    async def _compare_without_result(self, look: Look) -> None:
        without = await self._run("light", lambda sight: bool(sight.look and not sight.look.is_blank), 1, result=False)
        await self._close()
        bare = without.look
        if not bare or not bare.is_like(look):
            return
        if not look.placeholder:
            # It looked finished, so it was not waited for.
            late = await self._run("light", lambda sight: bool(sight.look and not bare.is_like(sight.look)))
            self._keep("light", late)
            await self._close()
        self._mount.is_unchanged = bare.is_like(self._mount.looks["light"])

    def _shows_result(self, look: Look) -> bool:
        return any(value in look.text for value in self._values)

    def _looks_well(self, sight: _Sight) -> bool:
        look, has_call = sight.look, self._calls.recorded is not None
        if not look or not look.is_legible or (look.cut_share >= NOTICEABLE_SHARE and not look.scrolls):
            return False
        return not has_call or self._shows_result(look) or not look.placeholder

    def _is_as_bad_as_in_light(self, sight: _Sight) -> bool:
        """It had all its time in light, so it gets no more."""
        light, look = self._mount.looks.get("light"), sight.look
        if not light or not look or self._looks_well(_Sight({}, look=light)):
            return False
        return (look.text, look.is_blank) == (light.text, light.is_blank)

    async def _run(
        self, theme: Theme, is_done: Callable[[_Sight], bool], patience: float = PATIENCE_SECONDS, result: bool = True
    ) -> _Sight:
        calls = self._calls
        calls.start_run(result)
        self._loads.forget_open()
        await self._page.show(theme)
        sight = await self._until_loaded()
        if sight.state.get("handshake", "none") == "none":
            return sight
        if self._mount.handshake == "none":
            self._mount.handshake = "loaded"
        return await self._wait_for(sight, theme, is_done, patience, result)

    async def _wait_for(
        self, sight: _Sight, theme: Theme, is_done: Callable[[_Sight], bool], patience: float, result: bool
    ) -> _Sight:
        awaited = ("result", "cancelled") if self._calls.recorded and result else ("none", "input", "cancelled")
        sight = await self._settle(sight, theme, is_done, awaited, patience)
        if not sight.look:
            await self._add_look(sight, theme)
        return sight

    async def _until_loaded(self) -> _Sight:
        deadline = time.monotonic() + self._seconds
        while True:
            state = await self._page.state()
            is_loaded = state.get("handshake", "none") != "none" and state["view"] in ("loading", "ready", "stalled")
            if is_loaded or state["view"] in _NOT_MOUNTING or (state["error"] and state["settled"] == "true"):
                return _Sight(state)
            if time.monotonic() > deadline:
                return _Sight({**state, "handshake": "none", "error": f"It had not loaded after {self._seconds:g} s."})
            await asyncio.sleep(_POLL_SECONDS / 2)

    async def _settle(
        self, sight: _Sight, theme: Theme, is_done: Callable[[_Sight], bool], awaited: tuple[str, ...], patience: float
    ) -> _Sight:
        started = active = ready = time.monotonic()
        polls, growths, pictured, pictured_at = 0, 0, None, 0.0
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            before, sight = sight, _Sight(await self._page.state())
            if self._mount.handshake != "initialized":
                self._mount.handshake = sight.state["handshake"]
            sight.measure = await self._page.measure()
            now, polls = time.monotonic(), polls + 1
            is_busy = self._loads.is_busy or self._calls.in_flight > 0
            if is_busy or sight.progress != before.progress:
                active, polls = now, 0
            growths += 0 < before.state["frame"] < sight.state["frame"]
            if growths == 5:
                growths += 1
                await self._hasten_growth()
                ready = time.monotonic()
                continue
            if sight.progress[0] != "initialized" or sight.progress[1] not in awaited:
                ready = now
                if sight.state.get("openai"):
                    return sight
            elif (sight.outline == before.outline and not is_busy) or now > ready + _RESTLESS_SECONDS:
                if sight.outline != pictured or now > pictured_at + _PICTURE_SECONDS:
                    await self._add_look(sight, theme)
                    pictured, pictured_at = sight.outline, time.monotonic()
                if sight.look and is_done(sight):
                    return sight
            is_out_of_patience = now > active + patience and polls >= _FEWEST_POLLS * patience / PATIENCE_SECONDS
            if is_out_of_patience or now > started + _LONGEST_SECONDS or sight.state["view"] == "closed":
                return sight

    async def _hasten_growth(self) -> None:
        """A view that grows with its frame would take many rounds to reach the limit, so the frame is stretched."""
        for pixels in (_STRETCHED_PIXELS, 0):
            await self._page.stretch(pixels)
            for _ in range(_FEWEST_POLLS):
                await asyncio.sleep(_POLL_SECONDS)
                if (float((await self._page.state()).get("height", 0)) >= _STRETCHED_PIXELS) == bool(pixels):
                    break

    async def _add_look(self, sight: _Sight, theme: Theme) -> None:
        if not sight.measure:
            return
        if theme == "dark" and sight.measure.expects_light_behind:
            await self._page.let_background_through()
        picture = await self._page.picture(sight.state["frame"])
        sight.look = look_at(sight.measure, picture)

    def _keep(self, theme: Theme, sight: _Sight) -> None:
        mount, state = self._mount, sight.state
        if sight.look:
            mount.looks[theme] = sight.look
            mount.shows_result |= self._shows_result(sight.look)
            given = _values_in(self._calls.recorded.arguments) if self._calls.recorded else []
            mount.shows_arguments |= any(value in sight.look.text for value in given)
        self._keep_incidents(state)
        if theme == "light":
            mount.delivered, mount.error = state.get("delivered", "none"), state["error"]
            mount.height = float(state["height"]) if "height" in state else None
            mount.content_height = sight.measure.height if sight.measure else None
            # It may have been too tall only for a moment.
            is_too_tall = (mount.height or 0) > state["frame"] + 1
            mount.faults = [(kind, text) for kind, text in state["faults"] if kind != "too-tall" or is_too_tall]

    def _keep_incidents(self, state: Json) -> None:
        known = {incident.summary for incident in self._mount.incidents}
        new = [each for each in state["incidents"] if each.summary not in known]
        self._mount.incidents += [each for each in new if REFUSAL not in each.message]

    async def _close(self) -> None:
        await self._page.close_view()
        faults = [(kind, text) for kind, text in (await self._page.state())["faults"] if kind == "teardown-unanswered"]
        self._mount.faults += [fault for fault in faults if fault not in self._mount.faults]


def _is_complaint(incident: Incident) -> bool:
    return incident.kind in ("error", "console")


def _values_in(data: object) -> list[str]:
    values = (str(value)[:30].strip() for _, value in descendants(data) if type(value) in (str, int, float))
    return list(dict.fromkeys(value for value in values if len(value) > 2))[:_MOST_VALUES_SOUGHT]


def _telling_values(call: Recorded, html: str) -> list[str]:
    """Values that a view can have only from this result: they are in neither its document nor the arguments."""
    texts = [dig(block, "text") for block in list_at(call.result, "content")]
    sought = _values_in([call.result.get("structuredContent"), texts])
    arguments = json.dumps(call.arguments, ensure_ascii=False)
    return [value for value in sought if value not in arguments and value not in html]
