"""Runs each view in the reference host. A view gets the result that was already seen; its tool is not called again."""

import asyncio
import re
import tempfile
from collections.abc import Awaitable
from contextlib import AsyncExitStack
from pathlib import Path

from debug_server.addresses import reaches_this_machine
from debug_server.check.analysis.runs import hindrance, is_blank, is_waiting_for_a_call, is_well, shows_our_refusal
from debug_server.check.collect.observed import Mounted, SeenCall, Survey, View, Visit
from debug_server.check.rules.policy import declared
from debug_server.protocol.csp import CSP_LISTS, address_of
from debug_server.protocol.spec import Json
from debug_server.protocol.values import dig, object_at
from debug_server.reference_host.headless.browser import BrowserMissing
from debug_server.reference_host.headless.calls import Recorded
from debug_server.reference_host.headless.session import Showing, session
from debug_server.report.files import write_bytes

MAX_MOUNTS = 25


async def mount_views(survey: Survey, surveying: Awaitable[None], folder: Path | None) -> None:
    """The browser starts while `surveying` fills the survey, since both are mostly waiting."""
    async with AsyncExitStack() as stack:
        starting = asyncio.create_task(stack.enter_async_context(session(survey.target, survey.offline)))
        try:
            await surveying
        finally:
            await asyncio.wait([starting])
            failure = starting.exception()
        views = _views_to_run(survey)
        if views and isinstance(failure, BrowserMissing):
            survey.leave_out("browser", str(failure))
            survey.lacks_browser = True
        elif views:
            for view, call in views:
                mount = await starting.result().run(_showing(view, call))
                _keep(survey, Mounted(view, mount, call))
    _save_pictures(survey, folder)


def _views_to_run(survey: Survey) -> list[tuple[View, SeenCall | None]]:
    views: dict[str, View] = {}
    for visit in survey.open_visits:
        views |= {view.uri: view for view in visit.views if view.uri not in views and view.document.is_html}
    if len(views) > MAX_MOUNTS:
        survey.leave_out("browser", f"only {MAX_MOUNTS} views are run, first those of the tools named by --call")
    calls = {
        call.tool.link.uri: call
        for visit in reversed(survey.open_visits)
        for call in reversed(visit.calls)
        if call.tool.link and call.tool.opens_a_view and call.is_finished
    }
    return [(views[uri], calls.get(uri)) for uri in sorted(views, key=lambda uri: uri not in calls)[:MAX_MOUNTS]]


def _showing(view: View, call: SeenCall | None) -> Showing:
    named = {name for name, _ in view.survey.wanted_calls}
    visit = call.visit if call and call.visit.apps else view.visit
    # Of two tools that share a name, neither may pass for the other.
    tools = visit.described_tools
    changing = {tool.subject for tool in tools if dig(tool.descriptor, "annotations", "readOnlyHint") is not True}
    allowed = {
        tool.subject: tool.is_repeatable for tool in tools if tool.subject in named or tool.subject not in changing
    }
    recorded = Recorded(call.subject, call.arguments, call.exchange.result or {}) if call else None
    return Showing(view.uri, view.html, object_at(view.ui, "csp"), visit.era, _known(view, visit), recorded, allowed)


def _known(view: View, visit: Visit) -> dict[str, Json]:
    known = {visit.hello.method: visit.greeting}
    for listing in (visit.tools, visit.resources):
        if listing.arrived:
            known[listing.method] = {"resultType": "complete", listing.key: listing.items}
    addresses = [
        address
        for name in CSP_LISTS
        for entry in declared(view, name)
        if (address := address_of(entry.replace(":*", "")))
    ]
    # Reading it again starts the process that serves its assets.
    needs_process = view.survey.target.command and any(reaches_this_machine(each.host) for each in addresses)
    if not needs_process:
        known[view.uri] = {"resultType": "complete", **(view.read.result or {})}
    return known


def _keep(survey: Survey, mounted: Mounted) -> None:
    mount, uri = mounted.mount, mounted.subject
    if mount.handshake == "none" and not mount.frozen:
        return survey.leave_out("browser", f"the reference host did not mount {uri}: {mount.error}")
    if (ours := hindrance(mounted, ("image", "media"))) and not is_well(mounted):
        survey.leave_out("browser", f"{uri} could not be fully checked, because {ours.message}. {ours.fix[:-1]}")
    elif is_blank(mounted) and is_waiting_for_a_call(mounted):
        survey.leave_out("browser", f"{uri} had no result to render; add --call for its tool")
    # A picture cannot be redacted, and one of our own refusal would mislead.
    if survey.target.redact(mount.text) == mount.text and not shows_our_refusal(mounted):
        mounted.pictures = {theme: look.picture for theme, look in mount.looks.items() if look.picture}
    return survey.mounts.append(mounted)


def _save_pictures(survey: Survey, folder: Path | None) -> None:
    for number, mounted in enumerate(survey.mounts, 1):
        name = re.sub(r"[^A-Za-z0-9]+", "-", survey.target.redact(mounted.subject).removeprefix("ui://"))[-60:]
        for theme, picture in mounted.pictures.items():
            folder = folder or Path(tempfile.mkdtemp(prefix="debug-server-"))
            write_bytes(path := folder / f"{number}-{name}{'' if theme == 'light' else '-dark'}.png", picture)
            mounted.screenshots[theme] = str(path)
