"""A checkup as JUnit XML, as a page, and as a snapshot."""

import base64
import json
from collections import Counter
from pathlib import Path

from debug_server.check.analysis.checkup import SEVERITY_OF, WORDS, Checkup
from debug_server.report.files import Output
from debug_server.report.model import Report, Result
from debug_server.report.terminal import CAUSED_BY


def report_outputs(junit: str | Path | None, html: str | Path | None) -> list[Output]:
    return [
        *([Output("--junit", Path(junit), "junit")] if junit else []),
        *([Output("--html", Path(html), "html")] if html else []),
    ]


def write_reports(checkup: Checkup, outputs: list[Output]) -> list[str]:
    """Says of each file that was not written why. A check that saw nothing never replaces one that did."""
    unwritten = []
    for output in outputs:
        if output.kind != "snapshot":
            text = as_junit(checkup) if output.kind == "junit" else as_html(checkup)
            if not output.write(text, is_empty=checkup.could_not_look):
                unwritten.append(f"{_why_unusable(checkup)}, so the earlier report in {output.path} was kept")
        elif not checkup.snapshot.eras:
            unwritten.append(f"the server completed no handshake, so {output.path} was not written")
        else:
            is_empty = not any(contract.tools or contract.resources for contract in checkup.snapshot.eras.values())
            if not output.write(json.dumps(checkup.snapshot.model_dump(), indent=2) + "\n", is_empty=is_empty):
                unwritten.append(f"the server listed nothing, so the snapshot in {output.path} was kept")
    return unwritten


def as_junit(checkup: Checkup) -> str:
    """One case for each cause, which fails where the exit status would, and one for each stage that did not fail."""
    from debug_server.report.junit import render_junit

    failing = ("fail", "warn") if checkup.fail_on == "warning" else ("fail",)
    names: Counter[str] = Counter()
    cases = []
    for cause, effects in _families(checkup):
        name = f"{cause.id}: {cause.subject}" if cause.subject else cause.id
        # CI systems merge cases of one name.
        names[name] += 1
        changes = {
            "id": f"{name} ({names[name]})" if names[name] > 1 else name,
            "verdict": "fail" if cause.verdict in failing else cause.verdict,
            "group": cause.outcome["stage"],
            "evidence": "; ".join([cause.evidence, *(f"effect {each.id}: {each.evidence}" for each in effects)]),
        }
        cases.append(cause.model_copy(update=changes))
    cases += [stage.model_copy(update={"group": "stages"}) for stage in checkup.stages if stage.verdict not in failing]
    return render_junit(Report(host=checkup.report.host, results=cases), unusable=_why_unusable(checkup))


def as_html(checkup: Checkup) -> str:
    from markupsafe import Markup

    from debug_server.report.html import render_page

    families = _families(checkup)
    return render_page(
        "checkup.html.j2",
        title=checkup.report.host,
        summary=checkup.summary,
        is_ok=checkup.ok,
        unusable=_why_unusable(checkup),
        words=WORDS,
        counts=Counter(cause.verdict for cause, _ in families),
        groups={
            f"{severity.capitalize()}s": [family for family in families if family[0].verdict == verdict]
            for verdict, severity in SEVERITY_OF.items()
        },
        stages=checkup.stages,
        # Markup, since a plain text is cut short.
        pictures=[(view, theme, Markup(base64.b64encode(png).decode())) for view, theme, png in checkup.pictures],
    )


def _families(checkup: Checkup) -> list[tuple[Result, list[Result]]]:
    families: list[tuple[Result, list[Result]]] = []
    for finding in checkup.findings:
        if CAUSED_BY in finding.outcome:
            families[-1][1].append(finding)
        else:
            families.append((finding, []))
    return families


def _why_unusable(checkup: Checkup) -> str | None:
    if not checkup.could_not_look:
        return None
    return "no browser could be started" if checkup.lacks_browser else "the server could not be checked"
