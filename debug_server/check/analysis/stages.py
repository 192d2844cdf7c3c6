"""Says of each stage what it covered, or why it did not run. A stage that saw nothing never passes."""

from collections import Counter
from typing import NamedTuple

from debug_server.check.analysis.judge import Finding
from debug_server.check.analysis.login_stage import login_steps, note_login_gaps
from debug_server.check.analysis.page import MAX_TAGS
from debug_server.check.collect.login.observed import asks_for_login
from debug_server.check.collect.observed import Stage, Survey, Visit
from debug_server.check.rule import SEVERITIES
from debug_server.check.rules.bridge import whole_code
from debug_server.protocol.spec import ERAS, SERVER_INFO_KEY
from debug_server.protocol.values import counted, dig, some, text_at
from debug_server.report.model import Result, Verdict

TITLES: dict[Stage, str] = {
    "connection": "Connection and transport",
    "login": "The login",
    "discovery": "Discovery",
    "listing": "The listing",
    "link": "The tool's link",
    "view": "The view read",
    "html": "The HTML",
    "policy": "The sandbox policy",
    "bridge": "The bridge, from its code",
    "browser": "The view in a browser",
    "result": "The result",
}
GROUP = "Stages"

_FLAGS: dict[Stage, str] = {"browser": "--browser", "result": "--call TOOL[=JSON]"}
_VIEW_STAGES: tuple[Stage, ...] = ("view", "html", "policy", "bridge", "browser")
# The rules whose findings can leave a later stage with nothing to look at.
_BLOCKING = (
    "settings.",
    "connection.",
    "rpc.",
    "discovery.",
    "listing.refused",
    "listing.shape",
    "listing.cursor-loop",
    "listing.endless",
    "link.scheme",
    "link.ui-shape",
    "view.unreadable",
    "view.no-",
    "view.blob",
    "html.not-html",
)


class _Covered(NamedTuple):
    seen: int
    # How many there were to look at.
    of: int
    words: str


def describe_stages(survey: Survey, findings: list[Finding]) -> list[Result]:
    covered = _coverage(survey)
    if survey.login_walk or survey.sign_in:
        note_login_gaps(survey)
        covered["login"] = _Covered(1, 1, login_steps(survey, findings))
    return [_describe(survey, stage, covered[stage], findings) for stage in TITLES if stage in covered]


def _describe(survey: Survey, stage: Stage, covered: _Covered, findings: list[Finding]) -> Result:
    own = Counter(finding.severity for finding in findings if finding.stage == stage)
    has_calls = bool(survey.wanted_calls) or survey.is_overheard
    was_asked = {"browser": survey.wants_browser, "result": has_calls}.get(stage, True)
    # A list that broke off may have held more tools, and so more views.
    lacks_tools = stage in ("listing", "link", *_VIEW_STAGES) and not survey.has_whole_listing
    is_short = covered.seen < covered.of or not covered.seen or lacks_tools
    blocker = _blocker(survey, stage, findings) if is_short else None
    flag = "" if was_asked else _FLAGS[stage]
    gaps, has_apps = survey.gaps.get(stage, []), any(visit.apps for visit in survey.open_visits)
    said = [covered.words] if covered.seen else []
    said += [", ".join(counted(own[severity], severity) for severity in SEVERITIES if own[severity])]
    verdict: Verdict = "not-observed" if is_short or gaps else "pass"
    if stage in _VIEW_STAGES and not covered.of and not blocker and survey.has_whole_listing and has_apps:
        verdict, flag = "not-applicable", ""
        said.append("no tool links a view")
    elif blocker and blocker.stage != stage:
        said.append(f"{'the rest ' if covered.seen else ''}blocked by {blocker.rule.id}")
    elif not covered.seen and was_asked and not gaps and not own:
        said.append("an earlier stage left nothing to check")
    said += [*gaps, f"add {flag} to run it" if flag else "", _aside(survey, stage)]
    return Result(
        id=stage,
        verdict="fail" if own["error"] else "warn" if own["warning"] else verdict,
        title=TITLES[stage],
        group=GROUP,
        evidence="; ".join(filter(None, said)),
        outcome={
            "ran": "no" if not covered.seen else "partly" if is_short or gaps else "yes",
            **({"flag": flag} if flag else {}),
            **({"blockedBy": blocker.rule.id} if blocker and blocker.stage != stage else {}),
        },
    )


def _blocker(survey: Survey, stage: Stage, findings: list[Finding]) -> Finding | None:
    earlier: tuple[Stage, ...] = ("html", "view", "link") if stage in _VIEW_STAGES else ()
    if not survey.has_whole_listing:
        earlier += ("listing",) if survey.open_visits else ("connection", "discovery")
    for source in earlier:
        for finding in findings:
            blocks = finding.severity == "error" or finding.rule.id == "connection.login" or not survey.open_visits
            if finding.stage == source and blocks and finding.rule.id.startswith(_BLOCKING):
                return finding.cause or finding
    return None


def _coverage(survey: Survey) -> dict[Stage, _Covered]:
    visits = survey.main_visits
    tools = {tool.subject: tool for visit in visits for tool in visit.described_tools}
    listed = sum(visit.tools.arrived or "tools" not in visit.capabilities for visit in visits)
    links = [tool.link for tool in tools.values() if tool.link]
    working = sum(link.is_read_by_hosts and bool(link.uri) for link in links)
    views = {view.uri: view for visit in visits for view in visit.views}
    wanted = len({link.uri for link in links if link.uri} | set(views)) + sum(not link.uri for link in links)
    documents = [view.document for view in views.values() if view.html.strip()]
    pages = [document for document in documents if document.page.is_parsed]
    whole = [document for document in pages if whole_code(document) is not None]
    calls = [call for visit in survey.visits for call in visit.calls]
    called = {call.subject for call in calls if call.is_finished}
    for call in {call.subject: call for call in reversed(calls) if call.subject not in called}.values():
        why = "asked for a form, which was checked and not filled in" if call.forms else "gave no result to check"
        survey.leave_out("result", f"{call.subject} {'needs a login' if asks_for_login(call.exchange) else why}")
    for name, missing in survey.left_to_views.items():
        if name not in called:
            survey.leave_out("result", f"views may call {name}; to check its result, give it {some(missing)} in --call")
    if any(document.is_html and not document.page.is_parsed for document in documents):
        survey.leave_out("html", f"a document was not parsed: it has over {MAX_TAGS:,} tags, or took too long")
    if len(whole) < len(pages):
        survey.leave_out("bridge", "code outside the document is not fetched")
    if survey.login_refusal and not survey.open_visits:
        survey.leave_out("connection", "the rest is behind the login")
    greeted = any(visit.hello.response for visit in survey.visits)
    return {
        "connection": _Covered(bool(survey.visits), 1, _transport(survey)),
        "discovery": _Covered(greeted, 1, _who(survey)),
        "listing": _Covered(listed, len(visits), _offered(visits, len(tools))),
        "link": _Covered(listed, len(visits), f"{working:,} of {counted(len(tools), 'tool')} with a view"),
        "view": _Covered(len(views), wanted, some(views, 2)),
        "html": _Covered(len(documents), wanted, f"{sum(len(each.view.html) for each in documents):,} characters"),
        "policy": _Covered(len(pages), wanted, f"{counted(len(pages), 'view')}, compared with the markup and CSS"),
        "bridge": _Covered(len(whole), wanted, f"{counted(len(whole), 'view')}, read but not run"),
        "browser": _Covered(len(survey.mounts), wanted, some((mounted.told for mounted in survey.mounts), 3)),
        "result": _Covered(len(called), len({name for name, _ in survey.wanted_calls}), some(sorted(called))),
    }


def _transport(survey: Survey) -> str:
    is_old = any(visit.old_transport for visit in survey.visits)
    return "HTTP+SSE" if is_old else "HTTP" if survey.target.url else "stdio"


def _offered(visits: list[Visit], tools: int) -> str:
    prompts = {name for visit in visits for name in visit.prompts.by_name}
    templates = {name for visit in visits for name in visit.templates.by_name}
    others = [counted(len(names), noun) for names, noun in ((prompts, "prompt"), (templates, "template")) if names]
    return ", ".join([counted(tools, "tool"), *others])


def _who(survey: Survey) -> str:
    versions = {visit.version for visit in survey.open_visits}
    if not versions:
        return "no handshake"
    greeting = survey.open_visits[0].greeting
    info = dig(greeting, "serverInfo") or dig(greeting, "_meta", SERVER_INFO_KEY)
    name = f"{text_at(info, 'name')} {text_at(info, 'version')}".strip() or "a server with no name"
    return f"{name[:100]}{'…' * (len(name) > 100)} speaks {' and '.join(sorted(versions))}"


def _aside(survey: Survey, stage: Stage) -> str:
    """What was left out on purpose."""
    if survey.is_overheard:
        return ""
    if stage == "discovery" and len(survey.eras) < len(ERAS):
        return "without --era, both eras are tried"
    if stage == "login" and not survey.sign_in:
        return "--login also tries the registration, the tokens and the refresh"
    once = sorted({call.subject for visit in survey.visits for call in visit.calls if not call.tool.is_repeatable})
    if stage == "result" and once:
        eras = list(dict.fromkeys(visit.era for visit in survey.open_visits))
        other = f" (--era {eras[1]} calls in that era)" if len(eras) > 1 else ""
        return f"called only once, in the {eras[0]} era, as it is not marked read-only or idempotent{other}"
    return ""
