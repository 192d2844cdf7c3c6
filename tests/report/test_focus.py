from debug_server.report.focus import for_terminal
from debug_server.report.model import Report, Result

SILENT = [Result(id=f"view-{number}", evidence="No view has reported.") for number in range(20)]
CHECKS = [
    *SILENT,
    Result(id="rare", evidence="Needs a click."),
    Result(id="fine", verdict="pass"),
    Result(id="broken", verdict="fail"),
]
VARIANTS = [Result(id="met", verdict="pass"), Result(id="unmet", evidence="It was not listed.")]


def lines(results, asked=None, **notes):
    shown, footer = for_terminal(Report(host="h", results=results, **notes), {each.id for each in CHECKS}, asked)
    return [shown.host, *((each.group, each.id, each.evidence) for each in shown.results), footer]


def test_what_needs_attention_leads_and_unobserved_checks_are_folded():
    assert lines(VARIANTS + CHECKS, era="legacy") == [
        "h, legacy era",
        ("Needs attention", "broken", ""),
        ("", "met", ""),
        ("", "unmet", "It was not listed."),
        ("", "fine", ""),
        ("Not judged", "20 checks", "No view has reported."),
        ("Not judged", "1 check", "rare"),
        "1 fail, 2 pass, 22 not-observed; --json and --html list every result",
    ]


def test_a_check_that_was_not_asked_for_shows_only_if_it_needs_attention():
    assert lines(VARIANTS[:1] + CHECKS, {"met", "view-3"}.__contains__, only="met,view-3") == [
        "h, partial run: --only met,view-3",
        ("Needs attention", "broken", ""),
        ("", "met", ""),
        ("", "view-3", "No view has reported."),
        ("Not asked for", "21 checks", "1 pass, 20 not-observed"),
        "1 fail, 2 pass, 21 not-observed; partial run: --only met,view-3; --json and --html list every result",
    ]


def test_many_variants_unobserved_for_one_reason_take_one_line():
    silent = [Result(id=f"variant-{number}", evidence="It printed no result.") for number in range(6)]
    assert lines(silent)[1:-1] == [("Not judged", "6 results", "It printed no result.")]
