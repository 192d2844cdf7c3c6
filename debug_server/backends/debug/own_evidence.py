"""What a caller on /mcp may read of its client's verdicts.

Anyone can give a client's name, and evidence quotes what a host or a view said. So the verdicts cover the whole client,
but their evidence comes from a second judging, of only what the caller has shown to be its own: this request, its
session, and the reports of the mount whose random name it knows.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace

import pydantic_core

from debug_server.host_checks import judge
from debug_server.host_checks.seen import UNNAMED, client_of, entries_by_client
from debug_server.journal.body import Body
from debug_server.journal.entries import AnyEntry, Entry, Event, Traffic
from debug_server.journal.store import Run
from debug_server.names import MODEL_ONLY_TOOL
from debug_server.protocol.outline import outline
from debug_server.protocol.spec import Json
from debug_server.protocol.values import member
from debug_server.report.model import Report, Result

# In an event whose outlines are of a call that the view did not show to be its own.
UNPROVEN = "isUnproven"

_ELSEWHERE = "The details are in the dashboard and `debug-server report`, since they may be another caller's."


def report_for(run: Run, caller: Traffic, mount: str | None) -> Report:
    client = client_of(run, caller)
    report = judge(run, client)
    if not caller.verb:
        # On stdio there is no other caller.
        return report
    entries = entries_by_client(run).get(client, [])
    sent = [each for each in entries if each is caller or (caller.connection and each.connection == caller.connection)]
    if len(sent) == len(entries) and not any(map(_is_unproven, sent)):
        return report

    def judged(own: Sequence[Entry]) -> dict[str, Result]:
        # Under one name, since a request with no session was laid to its client by entries that are left out here.
        # A copy is made only where needed: the findings on earlier reports are cached by their entries.
        named = deque[AnyEntry](
            each if each.client == client else replace(each, client=client) for each in map(_proven_part, own)
        )
        return {result.id: result for result in judge(replace(run, entries=named), client).results}

    of_wire = judged(sent)
    of_view = judged(_with_mount(sent, entries, mount)) if mount else of_wire
    # The model's checks quote nobody.
    results = [
        result
        if result.source == "model"
        else _with_evidence(result, (of_view if result.source == "view" else of_wire))
        for result in report.results
    ]
    return report.model_copy(update={"host": caller.client or UNNAMED, "results": results})


def _with_evidence(result: Result, own_results: dict[str, Result]) -> Result:
    own = own_results[result.id]
    return (
        own
        if own.verdict == result.verdict
        else own.model_copy(update={"verdict": result.verdict, "evidence": _ELSEWHERE, "outcome": {}})
    )


def _with_mount(sent: list[Entry], entries: list[Entry], mount: str) -> list[Entry]:
    """Adds the mount's events, and the calls that they tell of."""
    own, calls = {each.seq for each in sent}, []
    for entry in entries:
        if isinstance(entry, Event) and mount.encode() in entry.payload.excerpt:
            payload = _payload(entry)
            if member(payload, "clues").get("mount", payload.get("mount")) == mount:
                own.add(entry.seq)
                calls.append(payload.get("call"))
    # A view's checks read a request only if one of these events points to it.
    return [
        each
        for each in entries
        if each.seq in own or (isinstance(each, Traffic) and (each.name == MODEL_ONLY_TOOL or each.seq in calls))
    ]


def _is_unproven(entry: Entry) -> bool:
    # Most events need not be parsed. One that was cut short cannot be, and proves nothing.
    if not isinstance(entry, Event) or UNPROVEN.encode() not in entry.payload.excerpt:
        return False
    return not entry.payload.is_whole or UNPROVEN in _payload(entry)


def _proven_part(entry: Entry) -> Entry:
    if not (isinstance(entry, Event) and _is_unproven(entry)):
        return entry
    # What the view got stands in for what was sent, so that no difference can quote the call.
    payload, body = _payload(entry), Body(entry.payload.room)
    for part in ("input", "result"):
        payload[part] = payload.get(part) and (member(payload, "view").get(part) or outline({}))
    body.add(pydantic_core.to_json(payload))
    return replace(entry, payload=body)


def _payload(event: Event) -> Json:
    payload = event.payload.json()
    return payload if isinstance(payload, dict) else {}
