import io

from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console

from debug_server.report.model import Report, Result
from debug_server.report.terminal import print_report


def printed(*results, host="a host", terminal=False, **options):
    console = Console(file=io.StringIO(), force_terminal=terminal, color_system=None, width=60)
    print_report(Report(host=host, results=list(results)), console=console, **options)
    return console.file.getvalue()


def test_a_failure_is_explained_and_a_pass_takes_one_line():
    assert printed(
        Result(id="fine", verdict="pass", group="g", evidence="it came", expected="unsaid"),
        Result(id="broken", verdict="fail", group="g", subject="s", evidence="e", expected="x", fix="f", clause="c"),
        words={"fail": "FAIL"},
    ).splitlines() == [
        "a host",
        "",
        "g",
        "  pass  fine    it came",
        "  FAIL  broken",
        "    expected  x",
        "    got       s: e",
        "    fix       f",
        "    see       c",
        "",
        "1 FAIL, 1 pass",
    ]


def test_repeats_are_folded_and_counted():
    text = printed(*(Result(id="r", verdict="warn", subject=f"tool{n}", fix="mend it") for n in range(5000)))
    assert (text.count("mend it"), text.count("got")) == (1, 5)
    assert "and 4,995 more" in text


def test_only_a_terminal_wraps():
    result = Result(id="r", verdict="fail", fix="word " * 40)
    assert max(map(len, printed(result, terminal=True).splitlines())) <= 60
    assert ("word " * 40).strip() in printed(result)


@given(st.text(st.sampled_from("\x1b\x07\x9b\r\n\u202e[]/red0m")))
def test_control_characters_and_markup_stay_text(text):
    fields = dict.fromkeys(
        ["id", "title", "group", "subject", "evidence", "expected", "fix", "clause", "reproduce"], text
    )
    output = printed(
        Result(verdict="fail", **fields), Result(verdict="pass", **fields), host=f"[red]{text}", footer=text
    )
    assert output.startswith("[red]")
    assert output.replace("\n", "").isprintable()
