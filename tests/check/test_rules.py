import re

import pytest

from debug_server.check import check
from debug_server.check.collect.observed import Mounted
from debug_server.check.rule import RULES
from tests.check.cases import causes, login, offers, probes, results, tasks, tools, views, wire
from tests.check.cases.mounts import BLOCKED, BROKEN
from tests.check.cases.settings import FILES
from tests.check.fake import Fake
from tests.support.paths import ROOT

CASES = [*wire.CASES, *causes.CASES, *probes.CASES, *offers.CASES, *tools.CASES, *views.CASES, *results.CASES]
CASES += [*login.CASES, *tasks.CASES]


@pytest.fixture(scope="module")
def drawn_by_a_good_server(serve):
    checkup = check(serve(Fake()), calls={"forecast": {}})
    assert [stage.id for stage in checkup.stages if stage.verdict != "pass"] == ["browser"]
    return {finding.id for finding in checkup.findings}


@pytest.mark.parametrize("case", [case for case in CASES if case.says], ids=lambda case: case.rule)
def test_the_rule_fires(case, serve):
    findings = case.findings(serve)
    assert case.says in " ".join(f"{finding.evidence} {finding.fix}" for finding in findings)
    assert not case.verdict or {finding.verdict for finding in findings} == {case.verdict}


@pytest.mark.parametrize("case", [case for case in CASES if not case.says], ids=lambda case: case.rule)
def test_the_rule_spares_a_near_neighbour(case, serve):
    assert case.findings(serve) == []


@pytest.mark.parametrize("rule", [rule.id for rule in RULES.values() if rule.kind is not Mounted])
def test_the_rule_spares_a_good_server(rule, drawn_by_a_good_server):
    assert rule not in drawn_by_a_good_server


def test_each_rule_has_a_case_that_fires():
    fired = {case.rule for case in [*CASES, *FILES, *login.SIGNED_IN] if case.says}
    fired |= {rule for run in BROKEN for rule in run.rules} | {BLOCKED}
    assert fired == set(RULES)
    assert {case.rule for case in CASES} <= set(RULES)


def test_the_manual_names_only_rules_that_exist():
    prefixes = "|".join({rule.partition(".")[0] for rule in RULES})
    page = (ROOT / "docs/reference/check-command.md").read_text("utf-8")
    named = set(re.findall(rf"`((?:{prefixes})\.[a-z-]+)`", page))
    assert named and named <= set(RULES)
