import io

from hypothesis import given
from markdown_it import MarkdownIt
from rich.console import Console

from debug_server.report.grid import make_grid, print_grid, render_markdown
from debug_server.text import printable
from tests.report.making import any_text, filled_with, report_of

REPORTS = {
    "one.json": report_of("one", same="pass intact", word="info rejected"),
    "two.json": report_of("two", same="pass intact", word="info hung", extra="fail"),
}


def printed(grid, width=None):
    console = Console(file=io.StringIO(), force_terminal=bool(width), color_system=None, width=width)
    print_grid(grid, console)
    return console.file.getvalue().splitlines()


def test_hosts_are_columns():
    assert printed(make_grid(REPORTS)) == [
        "[1] one: 1 info, 1 pass",
        "[2] two: 1 fail, 1 info, 1 pass",
        "",
        "g        [1]              [2]",
        "  same   pass (intact)    pass (intact)",
        "  word   info (rejected)  info (hung)",
        "  extra  -                fail",
    ]


def test_a_narrow_terminal_gets_the_verdicts_alone():
    assert printed(make_grid(REPORTS), width=30)[-2] == "  word   info  info"


def test_hosts_differ_by_verdict_outcome_or_absence():
    assert [row.id for row in make_grid(REPORTS, only_differences=True).groups["g"]] == ["word", "extra"]
    twins = make_grid(dict.fromkeys(["old.json", "new.json"], REPORTS["one.json"]), only_differences=True)
    assert twins.hosts == ["one (old.json)", "one (new.json)"]
    assert printed(twins)[-1] == "The hosts differ in nothing."


def test_markdown():
    assert render_markdown(make_grid(REPORTS)).endswith(
        "## g\n\n| Id | one | two |\n| --- | --- | --- |\n| same | pass (intact) | pass (intact) |\n"
        "| word | info (rejected) | info (hung) |\n| extra | - | **fail** |\n"
    )


@given(any_text)
def test_any_text_stays_text(text):
    text = f"a{text} [b](https://c.example) *d* `e` &amp; \\| f"
    grid = make_grid({"file": filled_with(text, "info")})
    assert all(line.isprintable() for line in printed(grid))
    tokens = MarkdownIt("commonmark").enable("table").parse(render_markdown(grid))
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} == {"text"}
    assert printable(text, 240) in [child.content for child in inline]
