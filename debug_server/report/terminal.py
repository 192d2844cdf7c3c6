"""Renders a report for people. Text from a server or a host stays text."""

import textwrap
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import groupby

from rich.console import Console
from rich.text import Text

from debug_server.report.model import Report, Result, Verdict
from debug_server.text import printable

Words = Mapping[Verdict, str]

# The key in a result's `outcome` that marks it as an effect of the result before it.
CAUSED_BY = "causedBy"
NEEDS_ATTENTION: tuple[Verdict, ...] = ("fail", "error", "warn")

STYLES: dict[Verdict, str] = {
    "fail": "bold red",
    "error": "bold magenta",
    "warn": "bold yellow",
    "info": "cyan",
    "pass": "green",
    "not-observed": "yellow",
    "not-applicable": "dim",
}
_MAX_REPEATS = 5
_MAX_NAME_WIDTH = 32
_MAX_TEXT = 2000
_LABEL_WIDTH = 10


def print_report(
    report: Report,
    *,
    words: Words | None = None,
    detailed: Collection[Verdict] = NEEDS_ATTENTION,
    footer: str | None = None,
    console: Console | None = None,
) -> None:
    """Prints the results by group, in their order, then `footer` (by default, the count of each verdict).

    A result takes one line, unless its verdict is in `detailed` and it has an expectation, a fix or a clause.
    `words` renames verdicts. Neighbours that share an id and a verdict are folded into one entry.
    """
    console = console or Console()
    layout = _Layout(words or {}, detailed, console.width if console.is_terminal else None)
    lines = [Text(printable(report.host), "bold")]
    for group, results in report.by_group().items():
        lines += [Text(), Text(printable(group), "bold underline")] if group else [Text()]
        lines += layout.group(results)
    lines += [Text(), Text(printable(tally(report.results, words) if footer is None else footer), "bold")]
    print_lines(lines, console)


def print_lines(lines: Iterable[Text], console: Console) -> None:
    encodable = Text("\n").join(lines)
    encodable.plain = encodable.plain.encode(console.encoding, "replace").decode(console.encoding)
    console.print(encodable, soft_wrap=True)


def tally(results: Iterable[Result], words: Words | None = None) -> str:
    counts = Counter(result.verdict for result in results)
    parts = [f"{counts[verdict]} {(words or {}).get(verdict, verdict)}" for verdict in STYLES if counts[verdict]]
    return ", ".join(parts) or "no results"


class _Layout:
    def __init__(self, words: Words, detailed: Collection[Verdict], width: int | None) -> None:
        self._words = {verdict: words.get(verdict, verdict) for verdict in STYLES}
        self._detailed = detailed
        self._width = width

    def group(self, results: list[Result]) -> Iterator[Text]:
        word_width = max(len(self._words[result.verdict]) for result in results)
        name_width = min(_MAX_NAME_WIDTH, max(len(result.id) for result in results))
        after_details = False
        for _, neighbours in groupby(_with_effects(results), lambda family: (family[0].id, family[0].verdict)):
            families = list(neighbours)
            same = [family[0] for family in families]
            first = same[0]
            if after_details:
                yield Text()
            head = Text.assemble("  ", (self._words[first.verdict].ljust(word_width), STYLES[first.verdict]), "  ")
            after_details = first.verdict in self._detailed and bool(first.expected or first.fix or first.clause)
            if after_details:
                yield Text.assemble(
                    head, (printable(first.id), "bold"), "  " * bool(first.title), printable(first.title)
                )
                yield from self._details(same, [effect for family in families for effect in family[1:]])
                continue
            for result in same:
                name = printable(result.id).ljust(name_width)
                yield from self._hang(Text.assemble(head, name, "  "), _said(result) or result.title)

    def _details(self, same: list[Result], effects: list[Result]) -> Iterator[Text]:
        shown = same[:_MAX_REPEATS]
        yield from self._field("expected", shown[0].expected)
        one_fix = len({result.fix for result in shown}) == 1
        for result in shown:
            yield from self._field("got", _said(result))
            yield from self._field("fix", "" if one_fix else result.fix)
        if len(same) > len(shown):
            yield from self._field("", f"and {len(same) - len(shown):,} more like these; the JSON lists them all")
        for effect in effects[:_MAX_REPEATS]:
            about = effect.evidence if effect.subject == shown[0].subject else _said(effect)
            yield from self._field("effect", f"{effect.id}: {about}")
        if len(effects) > _MAX_REPEATS:
            yield from self._field("", f"and {len(effects) - _MAX_REPEATS:,} more effects; the JSON lists them all")
        yield from self._field("fix", shown[0].fix if one_fix else "")
        yield from self._field("see", shown[0].clause)
        yield from self._field("try", shown[0].reproduce, wrap=False)

    def _field(self, label: str, text: str, wrap: bool = True) -> Iterator[Text]:
        if text:
            yield from self._hang(Text.assemble("    ", (label.ljust(_LABEL_WIDTH), "dim")), text, wrap)

    def _hang(self, head: Text, text: str, wrap: bool = True) -> Iterator[Text]:
        """`text` after `head`, wrapped under itself on a terminal and left whole in a pipe."""
        lines = [printable(text, _MAX_TEXT)]
        if wrap and self._width and self._width - len(head) >= 30:
            lines = textwrap.wrap(lines[0], self._width - len(head), break_long_words=False, break_on_hyphens=False)
        for index, line in enumerate(lines or [""]):
            row = Text.assemble(" " * len(head) if index else head, line)
            row.rstrip()
            yield row


def _with_effects(results: list[Result]) -> list[list[Result]]:
    """Each result that has no cause, followed by its effects."""
    families: list[list[Result]] = []
    for result in results:
        if not families or CAUSED_BY not in result.outcome:
            families.append([])
        families[-1].append(result)
    return families


def _said(result: Result) -> str:
    return ": ".join(filter(None, [result.subject, result.evidence]))
