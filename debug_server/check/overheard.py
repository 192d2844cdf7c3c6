"""The findings on a server in what passed through the proxy."""

from collections.abc import Sequence

from debug_server.check.analysis.checkup import Checkup
from debug_server.check.collect.observed import Survey
from debug_server.check.collect.overheard import overheard_survey
from debug_server.client.target import Target
from debug_server.protocol.spec import Json, Transport
from debug_server.protocol.values import counted, dig, some
from debug_server.relay.witness import Heard
from debug_server.report.model import Result

_MOST_HOSTS = 8


def findings_by_host(target: Target, heard: Sequence[Heard], transport: Transport, noise: bytes = b"") -> list[Json]:
    """A server may tell each host something else. The host that was heard last comes first."""
    hosts = list(dict.fromkeys(each.entry.client for each in reversed(heard)))[:_MOST_HOSTS]
    found = []
    for host in hosts:
        survey = overheard_survey(target, [each for each in heard if each.entry.client == host], transport, noise)
        gaps = [gap for gaps in survey.gaps.values() for gap in gaps]
        results = [each.model_dump() for each in Checkup.of(survey).findings if _is_shown_by_traffic(survey, each)]
        found.append({"host": host, "covers": target.redact(_coverage(survey)), "gaps": gaps, "findings": results})
    return found


def _is_shown_by_traffic(survey: Survey, finding: Result) -> bool:
    """False for what follows only from the requests that `check` itself would have sent."""
    hellos = [visit.hello for visit in survey.visits if visit.era in finding.outcome["eras"]]
    if any("id" not in hello.request for hello in hellos):
        return finding.outcome["stage"] != "discovery" and finding.subject not in [hello.method for hello in hellos]
    if finding.id == "discovery.old-version":
        return any(
            dig(each.request, "params", "protocolVersion") != dig(each.result, "protocolVersion") for each in hellos
        )
    return True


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
