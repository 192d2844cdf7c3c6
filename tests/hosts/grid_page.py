"""The tables of docs/reference/host-grid.md, from each host's saved report."""

from dataclasses import replace

from debug_server.check.analysis.measured_hosts import MeasuredHost
from debug_server.report.grid import make_grid, render_markdown
from debug_server.report.model import Report
from debug_server.variants import CATALOGUE, FAMILIES
from tests.support.paths import ROOT

PAGE = ROOT / "docs" / "reference" / "host-grid.md"
MARK = "<!-- `make grid` writes all that follows. -->"

BLOCKS = {"text": "Text", "image": "Image", "audio": "Sound", "pdf": "PDF", "resource": "Embedded text", "link": "Link"}
TREATMENTS = {
    "whole": "yes",
    "attachment": "attached",
    "converted": "attached",
    "base64": "**base64 text**",
    "noted": "a note",
    "missing": "**dropped**",
    None: "an error",
}
YES_OR_NO = {"given": "yes", "given in part": "in part", "not given": "no"}
LEAKS = {"given": "**yes**", "given in part": "**in part**", "not given": "no"}
ERROR_SIGNS = {"flag": "a flag", "words": "in words", "none": "not marked"}
# A question, the row and the key that answer it, and the words for that key's values.
OUTCOMES = [
    ("`structuredContent`, with text", "known-good", "model-structured", YES_OR_NO),
    ("`_meta`", "known-good", "model-meta", LEAKS),
    ("`_meta`, of an error", "error-several-blocks", "model-meta", LEAKS),
    ("`isError`", "error-several-blocks", "model-error", ERROR_SIGNS),
]


def page(old_page, reports):
    agents = [report for report in reports if "measured" in report]
    parts = ["## What the model got", table(model_rows(agents)), "## Totals", render_markdown(verdict_grid(reports))]
    return "\n\n".join([old_page.partition(MARK)[0] + MARK, *parts])


def table(rows):
    heads, *body = rows
    return "\n".join(f"| {' | '.join(row)} |" for row in [heads, ["---"] * len(heads), *body])


def model_rows(reports):
    hosts = [MeasuredHost.model_validate(report["measured"]) for report in reports]
    by_id = [{row["id"]: row for row in report["results"]} for report in reports]
    yield ["The server sent", *(host.name for host in hosts)]
    for kind, label in BLOCKS.items():
        yield [label, *(TREATMENTS[host.alone.get(kind)] for host in hosts)]
        yield [f"{label}, with `structuredContent`", *(TREATMENTS[host.with_structured.get(kind)] for host in hosts)]
    alone = {True: "yes", False: "**dropped**", None: "an error"}
    yield ["`structuredContent` alone", *(alone[host.gives_structured_alone] for host in hosts)]
    for label, name, key, words in OUTCOMES:
        yield [label, *(said(rows.get(name), lambda row: words.get(row["outcome"].get(key))) for rows in by_id)]  # noqa: B023
    yield [
        "Shortest text that was cut",
        *(f"{size:,}" if (size := host.cuts_at.get("text")) else "no cut" for host in hosts),
    ]
    yield ["Kept of 68,000 characters", *(said(rows.get("size-64k"), kept) for rows in by_id)]
    yield ["An app-only tool", *(said(rows.get("known-good"), offers_app_tools) for rows in by_id)]


def said(row, words_of):
    return "not run" if row is None else words_of(row) or "not observed"


def kept(row):
    blocks = ((row.get("modelInput") or {}).get("result") or {}).get("blocks")
    if not blocks or blocks[-1]["fate"] == "whole":
        return blocks and "all"
    cut = blocks[-1]["cut"] or {"keptStart": 0, "keptEnd": 0}
    notice = "and a note" if blocks[-1]["isAnnounced"] else "**with no note**"
    return f"{round(cut['keptStart'] + cut['keptEnd'], -3):,} {notice}"


def offers_app_tools(row):
    return "hidden" if all(tool["isForModel"] for tool in row["modelInput"]["tools"]) else "offered"


def verdict_grid(reports):
    """A cell has the verdict, and the call's outcome unless the result arrived. All the words would not fit."""
    order = {name: place for place, name in enumerate(["known-good", *CATALOGUE])}
    brief = {}
    for number, saved in enumerate(reports):
        # `only` makes an absent row read as not run.
        report = brief[str(number)] = Report.model_validate(saved | {"only": "some"})
        for row in report.results:
            call = row.outcome.get("call", "intact")
            row.outcome = {} if call in ("intact", "delivered", "not-observed") else {"call": call}
    grid = make_grid(brief)
    groups = {name: sorted(rows, key=lambda row: order.get(row.id, len(order))) for name, rows in grid.groups.items()}
    return replace(
        grid,
        columns=[replace(column, limits=coverage(saved)) for column, saved in zip(grid.columns, reports, strict=True)],
        groups=dict(sorted(groups.items(), key=lambda group: order.get(group[1][0].id, len(order)))),
    )


def coverage(report):
    ran, whole, partial = {row["id"] for row in report["results"]}, [], []
    for family in FAMILIES:
        members = {variant.id for variant in CATALOGUE.values() if variant.family == family}
        if members <= ran:
            whole.append(family)
        elif members & ran:
            partial.append(f"{len(members & ran)} of {len(members)} in {family}")
    return ["every family" if len(whole) == len(FAMILIES) else f"only {', '.join(whole + partial)}"]


def unexplained_fails(text, reports):
    """A line explains a fail if it names the host (or starts with "All") and the row, or the row that showed it."""
    lines = text.partition(MARK)[0].splitlines()
    for report in reports:
        title = report["host"].rpartition(" ")[0]
        about_host = " ".join(line for line in lines if title in line or line.startswith("| All"))
        for row in report["results"]:
            names = (row["id"], row.get("seenIn"))
            if row["verdict"] in ("fail", "error") and not any(f"`{name}`" in about_host for name in names):
                yield f"The page does not explain {report['host']}, {row['id']}: {row['evidence']}"
