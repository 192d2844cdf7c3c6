"""The findings on a server in what passed through the proxy."""

from collections.abc import Sequence

from debug_server.check.analysis.checkup import Checkup
from debug_server.check.collect.observed import Survey
from debug_server.check.collect.overheard import add_overheard
from debug_server.client.target import Target
from debug_server.protocol.spec import Json, Transport
from debug_server.protocol.values import counted, some
from debug_server.relay.witness import Heard

_MOST_HOSTS = 8


def findings_by_host(target: Target, heard: Sequence[Heard], transport: Transport, noise: bytes = b"") -> list[Json]:
    """A server may tell each host something else. The host that was heard last comes first."""
    hosts = list(dict.fromkeys(each.entry.client for each in reversed(heard)))[:_MOST_HOSTS]
    found = []
    for host in hosts:
        add_overheard(survey := Survey(target), [each for each in heard if each.entry.client == host], transport, noise)
        gaps = [gap for gaps in survey.gaps.values() for gap in gaps]
        results = [each.model_dump() for each in Checkup.of(survey).findings]
        found.append({"host": host, "covers": target.redact(_coverage(survey)), "gaps": gaps, "findings": results})
    return found


def _coverage(survey: Survey) -> str:
    visits = survey.open_visits
    tools = {tool.subject for visit in visits for tool in visit.described_tools}
    views = {view.uri for visit in visits for view in visit.views}
    calls = {call.subject for visit in visits for call in visit.calls if call.is_finished}
    seen = [
        "the handshake" if any("id" in visit.hello.request for visit in survey.visits) else "",
        counted(len(tools), "listed tool"),
        counted(len(views), "view"),
        f"the latest result of {some(sorted(calls))}" if calls else "no result",
    ]
    return ", ".join(filter(None, seen))
