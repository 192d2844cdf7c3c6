"""Asks as Claude would, since a server or its firewall may treat that host differently."""

from contextlib import aclosing
from dataclasses import replace
from urllib.parse import urlsplit

from debug_server import __version__
from debug_server.check.collect.observed import Survey, View
from debug_server.client.connection import ClientConnection

CLAUDE_AGENT = "Claude-User"

_MAX_READS = 25


async def visit_as_claude(survey: Survey) -> None:
    target = survey.target
    visits = survey.open_visits or [visit for visit in survey.failed_visits if visit.hello.status == 401]
    if not visits or not target.url or "user-agent" in target.headers:
        return
    visit = visits[0]
    # A server may work out its public URL from what a tunnel adds.
    public = urlsplit(survey.connector_url)
    tunnel = {"x-forwarded-host": public.netloc, "x-forwarded-proto": public.scheme}
    is_tunnelled = public.netloc not in ("", urlsplit(target.url).netloc) and public.netloc.isascii()
    headers = {**(tunnel if is_tunnelled else {}), **target.headers, "user-agent": CLAUDE_AGENT}
    async with aclosing(ClientConnection(replace(target, headers=headers), visit.era)) as connection:
        # Servers go by the name. The version keeps this probe apart from the real Claude, in logs and in our dashboard.
        connection.client_info = {"name": "claude-ai", "version": f"{__version__}+debug-server-check"}
        visit.probes["as-claude"] = (await connection.open())[0]
        views = [view for index, view in enumerate(visit.views) if view.item and (not index or "domain" in view.ui)]
        for view in views[:_MAX_READS] if connection.is_open else []:
            read = await connection.request("resources/read", {"uri": view.uri})
            if not (again := View(survey, visit, view.uri, read, view.tools)).item:
                return
            survey.domains_for_claude[view.uri] = again.ui.get("domain")
