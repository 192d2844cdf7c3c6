import io

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.console import Console

from debug_server.report.grid import make_grid, print_grid, render_markdown
from debug_server.report.model import Report, Result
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
        "[1] one (era not recorded): 1 info, 1 pass",
        "[2] two (era not recorded): 1 fail, 1 info, 1 pass",
        "",
        "g        [1] one          [2] two",
        "  same   pass (intact)    pass (intact)",
        "  word   info (rejected)  info (hung)",
        "  extra  no result        fail",
    ]


def test_a_narrow_terminal_puts_what_differs_under_the_row():
    assert printed(make_grid(REPORTS), width=30)[-5:-1] == [
        "  same   pass       pass",
        "  word   info       info",
        "    [1] rejected",
        "    [2] hung",
    ]


OUTCOMES = st.dictionaries(st.sampled_from(["call", "view", "fact"]), st.sampled_from(["a", "w" * 60, "w" * 61]))


@given(st.lists(st.tuples(st.sampled_from(["pass", "info"]), OUTCOMES), min_size=2, max_size=4))
def test_cells_read_the_same_only_if_their_results_are_the_same(results):
    reports = {
        str(number): Report(host="h", results=[Result(id="r", verdict=verdict, outcome=outcome)])
        for number, (verdict, outcome) in enumerate(results)
    }
    (row,) = make_grid(reports).groups[""]
    read = [(cell.verdict, cell.words) for cell in row.cells]
    assert [read.index(each) for each in read] == [results.index(each) for each in results]
    assert row.differs == any(each != results[0] for each in results)


def test_a_partial_run_is_named_and_what_it_left_out_is_no_difference():
    part = report_of("part", same="pass intact").model_copy(update={"only": "same", "era": "modern"})
    reports = {"1": REPORTS["one.json"], "2": part}
    lines = printed(make_grid(reports))
    assert lines[1] == "[2] part (modern era; partial run: --only same): 1 pass"
    assert lines[-1].split() == ["word", "info", "(rejected)", "not", "run"]
    assert "| part | 1 pass | modern era; partial run: --only same |" in render_markdown(make_grid(reports))
    assert make_grid(reports, only_differences=True).groups == {}
    assert printed(make_grid(REPORTS, only_differences=True))[-1] == "Only where the hosts differ: 2 of 3 rows."


def test_hosts_differ_by_verdict_outcome_or_absence():
    assert [row.id for row in make_grid(REPORTS, only_differences=True).groups["g"]] == ["word", "extra"]
    twins = make_grid(dict.fromkeys(["old.json", "new.json"], REPORTS["one.json"]), only_differences=True)
    assert [column.host for column in twins.columns] == ["one (old.json)", "one (new.json)"]
    assert printed(twins)[-1] == "The hosts do not differ."


def test_markdown():
    assert render_markdown(make_grid(REPORTS)).endswith(
        "## g\n\n| Id | one | two |\n| --- | --- | --- |\n| same | pass (intact) | pass (intact) |\n"
        "| word | info (rejected) | info (hung) |\n| extra | no result | **fail** |\n"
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
