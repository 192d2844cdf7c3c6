"""Says which steps of a login were checked. Only a server that has a login gets this stage."""

from debug_server.check.analysis.judge import Finding
from debug_server.check.collect.login.observed import CHALLENGE, MADE_UP_TOKEN, REFRESH, RESOURCE, SERVER, SIGN_IN
from debug_server.check.collect.observed import Survey
from debug_server.protocol.values import list_at


def login_steps(survey: Survey, findings: list[Finding]) -> str:
    walk, sign_in = survey.login_walk, survey.sign_in
    made_up = walk.probes.get("made-up-token") if walk else None
    is_seen = {
        CHALLENGE: walk and walk.refusal,
        RESOURCE: walk and walk.resource.found,
        SERVER: walk and walk.server.found,
        MADE_UP_TOKEN: made_up and made_up.status not in (None, 429),
        **({SIGN_IN: sign_in.is_done, REFRESH: sign_in.refresh == "worked"} if sign_in else {}),
    }
    faults = {finding.subject for finding in findings if finding.severity != "note"}
    groups = {
        "a problem in": [step for step in is_seen if step in faults],
        "passed": [step for step, seen in is_seen.items() if seen and step not in faults],
        "not checked": [step for step, seen in is_seen.items() if not seen and step not in faults],
    }
    return "; ".join(f"{word}: {', '.join(steps)}" for word, steps in groups.items() if steps)


def note_login_gaps(survey: Survey) -> None:
    walk = survey.login_walk
    if not walk:
        if not (survey.sign_in and survey.sign_in.is_done):
            survey.leave_out("login", "the server did not ask for a login; if only a tool needs one, --call it")
        return
    for lookup in (walk.named, walk.server):
        if lookup.is_withheld:
            survey.leave_out("login", f"{lookup.tried[-1].exchange.detail}; if you trust it, add --login --issuer URL")
    if not walk.server.found and not survey.gaps.get("login"):
        survey.leave_out("login", "a host cannot continue")
    if len(list_at(walk.resource_document, "authorization_servers")) > 1:
        survey.leave_out("login", "only the first authorization server was checked")
