"""Reports for the tests of their renderings."""

from pathlib import Path
from typing import get_args

from hypothesis import strategies as st

from debug_server.report.model import Report, Result, Verdict

SAMPLE_REPORT = Path(__file__).with_name("samples") / "format-1-report.json"
SAMPLE_BASELINE = SAMPLE_REPORT.with_name("format-1-baseline.json")
HOSTILE = "</pre></title><script>window.ran=1</script><img src=x onerror=window.ran=1>]]>|\x00\x1b[2J\ufffe\ud800\"'"

any_text = st.text(st.characters(exclude_categories=()), max_size=8) | st.just(HOSTILE)
verdicts = st.sampled_from(get_args(Verdict))


def report_of(host="a host", **results):
    """Each result is written as its verdict, and then the outcome of its call if it has one."""
    made = []
    for name, words in results.items():
        verdict, *call = words.split()
        outcome = {"call": call[0]} if call else {}
        made.append(Result(id=name, verdict=verdict, outcome=outcome, group="g", reproduce=f"again {name}"))
    return Report(host=host, results=made)


def filled_with(text, verdict="fail"):
    fields = dict.fromkeys(("id", "evidence", "title", "group", "subject", "expected", "fix", "clause"), text)
    return Report(host=text, results=[Result(verdict=verdict, outcome={text: text}, reproduce=text, **fields)])
