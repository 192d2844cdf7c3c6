"""Several reports side by side: hosts against variants and checks."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from rich.console import Console
from rich.text import Text

from debug_server.report.model import Report, Result, Verdict
from debug_server.report.terminal import STYLES, print_lines, tally
from debug_server.text import printable

NO_RESULT = "-"

_MAX_NAME = 120
_MAX_WORDS = 40
# Whatever Markdown, its tables or GitHub's links to bare addresses would act on.
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~$#!]|:(?=//)|(?<=www)\.", re.IGNORECASE)


@dataclass(frozen=True)
class Row:
    id: str
    # One for each host; None where its report has no such result.
    cells: list[Result | None]

    @property
    def about(self) -> Result:
        return next(filter(None, self.cells))

    @property
    def verdicts(self) -> set[Verdict]:
        return {cell.verdict for cell in self.cells if cell}

    @property
    def differs(self) -> bool:
        return len({cell and (cell.verdict, frozenset(cell.outcome.items())) for cell in self.cells}) > 1


@dataclass(frozen=True)
class Grid:
    hosts: list[str]
    # Each host's count of verdicts, over its whole report.
    totals: list[str]
    groups: dict[str, list[Row]]


def make_grid(reports: Mapping[str, Report], *, only_differences: bool = False) -> Grid:
    """`reports` is by the name of each one's file, which tells apart two reports of one host."""
    names = [report.host for report in reports.values()]
    hosts = [name if names.count(name) == 1 else f"{name} ({file})" for file, name in zip(reports, names, strict=True)]
    columns = [{result.id: result for result in report.results} for report in reports.values()]
    groups: dict[str, list[Row]] = {}
    for name in dict.fromkeys(name for column in sorted(columns, key=len, reverse=True) for name in column):
        row = Row(name, [column.get(name) for column in columns])
        if row.differs or not only_differences:
            groups.setdefault(row.about.group, []).append(row)
    return Grid(hosts, [_total(report) for report in reports.values()], groups)


def headline(result: Result) -> str:
    """The first words of the outcome, which say the most."""
    words = next(iter(result.outcome.values()), "")
    return "" if words == result.verdict else printable(words, _MAX_WORDS)


def print_grid(grid: Grid, console: Console) -> None:
    """Hosts are numbered, so that a column is no wider than its verdicts. Outcomes are shown if they fit."""
    rows = [row for rows in grid.groups.values() for row in rows]
    names = [printable(name, _MAX_NAME) for name in [*grid.groups, *(f"  {row.id}" for row in rows)]]
    name_width = max(map(len, names), default=0)
    for with_outcomes in (True, False):
        cells = {row.id: [_cell(cell, with_outcomes) for cell in row.cells] for row in rows}
        widths = [max(4, *map(len, column)) for column in zip(*cells.values(), strict=True)]
        if not console.is_terminal or name_width + sum(widths) + 2 * len(widths) <= console.width:
            break

    def line(name: str, style: str, texts: Iterable[Text]) -> Text:
        whole = Text.assemble((printable(name, _MAX_NAME), style))
        whole.pad_right(name_width - len(whole))
        for text, width in zip(texts, widths, strict=True):
            whole.append_text(Text.assemble("  ", text, " " * (width - len(text))))
        whole.rstrip()
        return whole

    numbers = [Text(f"[{number}]", "bold") for number in range(1, len(grid.hosts) + 1)]
    lines = [
        Text.assemble(number, " ", (printable(host, _MAX_NAME), "bold"), f": {total}")
        for number, host, total in zip(numbers, grid.hosts, grid.totals, strict=True)
    ]
    for group, members in grid.groups.items():
        lines += [Text(), line(group, "bold underline", numbers)]
        lines += [line(f"  {row.id}", "", cells[row.id]) for row in members]
    print_lines(lines if rows else [*lines, Text(), Text("The hosts differ in nothing.")], console)


def render_markdown(grid: Grid) -> str:
    hosts = [_plain(host) for host in grid.hosts]
    parts = [_table(["Host", "Results"], zip(hosts, map(_plain, grid.totals), strict=True))]
    for group, rows in grid.groups.items():
        body = ([_plain(row.id), *map(_markdown_cell, row.cells)] for row in rows)
        parts += [f"## {_plain(group or 'results')}", _table(["Id", *hosts], body)]
    return "\n\n".join(parts) + "\n"


def _total(report: Report) -> str:
    unusable = (report.model_extra or {}).get("unusable")
    return tally(report.results) + (f" (does not count: {printable(str(unusable), _MAX_NAME)})" if unusable else "")


def _cell(result: Result | None, with_outcome: bool) -> Text:
    if result is None:
        return Text(NO_RESULT, "dim")
    words = headline(result) if with_outcome else ""
    return Text.assemble((result.verdict, STYLES[result.verdict]), words and f" ({words})")


def _markdown_cell(result: Result | None) -> str:
    text = _plain(_cell(result, with_outcome=True).plain)
    return f"**{text}**" if result and result.verdict in ("fail", "error") else text


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [heads, ["---"] * len(heads), *rows])


def _plain(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(text, 2 * _MAX_NAME))
