"""Several reports side by side: hosts against variants and checks."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from rich.console import Console
from rich.text import Text

from debug_server.report.evidence import why_unusable
from debug_server.report.focus import era_of, selection_of
from debug_server.report.model import Report, Result
from debug_server.report.terminal import STYLES, print_lines, tally
from debug_server.text import printable

_NO_RESULT = "no result"
_NOT_RUN = "not run"
_PIPE_WIDTH = 200
_MAX_NAME = 120
_MAX_HEADLINE = 40
_MAX_DIFFERENCE = 1000
# Whatever Markdown, its tables or GitHub's links to bare addresses would act on.
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~$#!]|:(?=//)|(?<=www)\.", re.IGNORECASE)


@dataclass(frozen=True)
class Column:
    host: str
    era: str
    # Each reason why the report is not that of a whole run.
    limits: list[str]
    # The count of each verdict, over the whole report.
    total: str

    @property
    def covers(self) -> str:
        return "; ".join([self.era, *self.limits])


@dataclass(frozen=True)
class Cell:
    result: Result | None
    # The outcome's first words, and all in which it differs from others in its row; or why there is no result.
    words: str

    @property
    def verdict(self) -> str:
        return self.result.verdict if self.result else ""


@dataclass(frozen=True)
class Row:
    id: str
    cells: list[Cell]

    @property
    def about(self) -> Result:
        return next(cell.result for cell in self.cells if cell.result)

    @property
    def verdicts(self) -> set[str]:
        return {cell.verdict for cell in self.cells if cell.result}

    @property
    def readings(self) -> set[tuple[str, str]]:
        """What a partial run left out says nothing of its host."""
        return {(cell.verdict, cell.words) for cell in self.cells if cell.result or cell.words != _NOT_RUN}

    @property
    def differs(self) -> bool:
        return len(self.readings) > 1


@dataclass(frozen=True)
class Grid:
    columns: list[Column]
    groups: dict[str, list[Row]]
    # Says so if rows are left out.
    caption: str


def make_grid(reports: Mapping[str, Report], *, only_differences: bool = False) -> Grid:
    """`reports` is by the name of each one's file, which tells apart two reports of one host."""
    names = [report.host for report in reports.values()]
    columns = [
        _column(report.host if names.count(report.host) == 1 else f"{report.host} ({file})", report)
        for file, report in reports.items()
    ]
    by_id = [{result.id: result for result in report.results} for report in reports.values()]
    ids = dict.fromkeys(name for results in sorted(by_id, key=len, reverse=True) for name in results)
    rows = [_row(name, [results.get(name) for results in by_id], columns) for name in ids]
    shown = [row for row in rows if row.differs or not only_differences]
    groups: dict[str, list[Row]] = {}
    for row in shown:
        groups.setdefault(row.about.group, []).append(row)
    caption = f"Only where the hosts differ: {len(shown)} of {len(rows)} rows." if only_differences else ""
    return Grid(columns, groups, caption)


def print_grid(grid: Grid, console: Console) -> None:
    """Hosts are numbered, so that a column is no wider than its cells. Outcomes that do not fit go under their row."""
    rows = [row for rows in grid.groups.values() for row in rows]
    names = [printable(name, _MAX_NAME) for name in [*grid.groups, *(f"  {row.id}" for row in rows)]]
    name_width = max(map(len, names), default=0)
    for with_words in (True, False):
        cells = {row.id: [_text(cell, with_words) for cell in row.cells] for row in rows}
        widths = [max(4, *map(len, column)) for column in zip(*cells.values(), strict=True)]
        if name_width + sum(widths) + 2 * len(widths) <= (console.width if console.is_terminal else _PIPE_WIDTH):
            break

    def line(name: str, style: str, texts: Iterable[Text]) -> Text:
        whole = Text.assemble((printable(name, _MAX_NAME), style))
        whole.pad_right(name_width - len(whole))
        for text, width in zip(texts, widths, strict=True):
            whole.append_text(Text.assemble("  ", text[:width], " " * (width - len(text))))
        whole.rstrip()
        return whole

    hosts = [Text(f"[{n}] {printable(column.host, _MAX_NAME)}", "bold") for n, column in enumerate(grid.columns, 1)]
    lines = [
        Text.assemble(host, f" ({column.covers}): {column.total}")
        for host, column in zip(hosts, grid.columns, strict=True)
    ]
    for group, members in grid.groups.items():
        lines += [Text(), line(group, "bold underline", hosts)]
        for row in members:
            lines += [line(f"  {row.id}", "", cells[row.id]), *(() if with_words else _hidden_differences(row))]
    ending = grid.caption if rows else "The hosts do not differ."
    print_lines([*lines, Text(), Text(ending)] if ending else lines, console)


def render_markdown(grid: Grid) -> str:
    hosts = [_plain(column.host) for column in grid.columns]
    about = (
        [_plain(column.host), _plain(column.total), _plain(column.covers, _MAX_DIFFERENCE)] for column in grid.columns
    )
    parts = [_table(["Host", "Results", "Covers"], about), *filter(None, [grid.caption])]
    for group, rows in grid.groups.items():
        body = ([_plain(row.id), *map(_markdown_cell, row.cells)] for row in rows)
        parts += [f"## {_plain(group or 'results')}", _table(["Id", *hosts], body)]
    return "\n\n".join(parts) + "\n"


def _column(host: str, report: Report) -> Column:
    unusable = printable(why_unusable(report) or "", 200)
    limits = [selection_of(report), unusable and f"does not count: {unusable}"]
    return Column(host, era_of(report) or "era not recorded", list(filter(None, limits)), tally(report.results))


def _row(name: str, results: list[Result | None], columns: list[Column]) -> Row:
    outcomes = [result.outcome for result in results if result]
    differing = {key for one in outcomes for key in one if any(other.get(key) != one[key] for other in outcomes)}
    # The first key goes unnamed only where it is the same for all, so that equal outcomes read the same.
    first_keys = {next(iter(outcome)) for outcome in outcomes if outcome}
    lead = first_keys.pop() if len(first_keys) == 1 else None

    def words(result: Result) -> str:
        parts = [f"{key}: {result.outcome[key]}" for key in sorted(differing - {lead}) if key in result.outcome]
        if lead in result.outcome and (first := result.outcome[lead]) != result.verdict:
            parts.insert(0, first if lead in differing else printable(first, _MAX_HEADLINE))
        return printable("; ".join(parts), _MAX_DIFFERENCE)

    cells = [
        Cell(result, words(result)) if result else Cell(None, _NOT_RUN if column.limits else _NO_RESULT)
        for result, column in zip(results, columns, strict=True)
    ]
    return Row(name, cells)


def _hidden_differences(row: Row) -> Iterator[Text]:
    """The words of hosts whose verdicts alone would read the same."""
    verdicts = Counter(verdict for verdict, _ in row.readings)
    hosts: dict[str, list[str]] = {}
    for number, cell in enumerate(row.cells, 1):
        if cell.result and verdicts[cell.verdict] > 1:
            hosts.setdefault(cell.words or "no outcome", []).append(f"[{number}]")
    for words, numbers in hosts.items():
        yield Text(f"    {' '.join(numbers)} {words}", "dim")


def _text(cell: Cell, with_words: bool) -> Text:
    if cell.result is None:
        return Text(cell.words, "dim")
    words = f" ({cell.words})" if with_words and cell.words else ""
    return Text.assemble((cell.verdict, STYLES[cell.result.verdict]), words)


def _markdown_cell(cell: Cell) -> str:
    text = _plain(_text(cell, with_words=True).plain, 2 * _MAX_DIFFERENCE)
    return f"**{text}**" if cell.verdict in ("fail", "error") else text


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [heads, ["---"] * len(heads), *rows])


def _plain(text: str, limit: int = 2 * _MAX_NAME) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(text, limit))
