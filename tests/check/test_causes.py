import random
from fnmatch import filter as matching

import pytest

from debug_server.check import check
from debug_server.check.analysis.causes import in_fixing_order, possible_causes, start_with
from debug_server.check.analysis.judge import Finding
from debug_server.check.rule import RULES, SEVERITIES
from tests.check.cases import stdio
from tests.check.fake import DROP, Fake, Raw

MISSPELT = {
    "tool.outputSchema": {"type": "object"},
    "tool.description": DROP,
    "result.structuredContent": DROP,
    "result.structured_content": {},
}


def finding(rule_id, severity=None, scope=(), caused_by=None):
    rule = RULES[rule_id]
    causes = rule.caused_by if caused_by is None else caused_by
    return Finding(rule, severity or rule.severity, rule.stage, "", "", "", "", causes, rule.aside, frozenset(scope))


def test_an_effect_follows_its_cause_which_takes_on_its_severity(serve):
    report = check(serve(Fake(MISSPELT)), calls={"forecast": {}}).as_json()
    assert [(each["rule"], each["severity"], each.get("causedBy")) for each in report["findings"]] == [
        ("result.misspelt-key", "error", None),
        ("result.output-missing", "error", "result.misspelt-key"),
        ("result.no-structured", "note", "result.misspelt-key"),
        ("listing.no-description", "note", None),
    ]
    assert report["startWith"] == ["result.misspelt-key"]


def test_effects_and_notes_are_folded_in_the_terminal(serve, capsys):
    checkup = check(serve(Fake(MISSPELT)), calls={"forecast": {}})
    checkup.print()
    printed = capsys.readouterr().out
    assert "effect    result.output-missing: no structuredContent" in printed
    assert "listing.no-description; add --notes" in printed
    assert "1 error, 0 warnings, 1 note, and 2 effects of these." in printed
    assert not any(RULES[rule].fix in printed for rule in ("result.output-missing", "listing.no-description"))
    checkup.print(notes=True)
    assert RULES["listing.no-description"].fix in capsys.readouterr().out


def test_a_warning_that_explains_no_failure_is_not_where_to_start(serve):
    checkup = check(serve(Fake(on={"ping": lambda *_: Raw(status=500)})))
    assert checkup.warnings and "Start with" not in checkup.summary


@pytest.mark.parametrize(
    ("severity", "scope", "explains"),
    [("error", ["a"], True), ("error", [], True), ("error", ["b"], False), ("warning", ["a"], False)],
)
def test_a_cause_is_about_the_same_thing_and_was_not_toned_down(severity, scope, explains):
    cause = finding("view.mime-type", severity, scope)
    effect = finding("result.shape", scope=["a"], caused_by=("view.*",))
    in_fixing_order([effect, cause])
    assert (effect.cause is cause) == explains


@pytest.mark.parametrize("rule", [rule for rule in RULES.values() if rule.caused_by], ids=lambda rule: rule.id)
def test_a_rule_names_causes_that_exist_and_do_not_lead_back_to_it(rule):
    assert all(matching(RULES, pattern) for pattern in rule.caused_by)
    assert rule.id not in possible_causes(rule.caused_by)


@pytest.mark.parametrize("seed", range(20))
def test_ordering_loses_nothing_and_hides_no_error(seed):
    chance = random.Random(seed)
    ids = chance.sample(sorted(RULES), 8)
    findings = [
        finding(chance.choice(ids), chance.choice(SEVERITIES), chance.sample("abc", 1), tuple(chance.sample(ids, 2)))
        for _ in range(15)
    ]
    ordered = in_fixing_order(findings)
    assert sorted(map(id, ordered)) == sorted(map(id, findings))
    roots = []
    for each in ordered:
        roots += [] if each.cause else [each]
        assert each.cause in (None, roots[-1])
        assert SEVERITIES.index(roots[-1].severity) <= SEVERITIES.index(each.severity)
    assert roots == sorted(roots, key=lambda root: SEVERITIES.index(root.severity))
    assert set(start_with(ordered)) <= {root.rule.id for root in roots}


def test_a_slow_first_start_is_not_taken_for_a_missing_flush(tmp_path):
    (error,) = check(stdio("slow-once", tmp_path / "starts"), era="legacy", timeout=2).errors
    assert "first start was slow" in error.fix
