"""The README's figures are those of the code, and of the page that has the measurements."""

import math
import re

import pytest

from debug_server.check.rule import RULES
from debug_server.host_checks import CHECKS
from debug_server.protocol.spec import VERSIONS
from debug_server.settings import MIB, Limits
from debug_server.variants import CATALOGUE
from tests.support.paths import ROOT

README = " ".join((ROOT / "README.md").read_text("utf-8").replace("**", "").split())


@pytest.mark.parametrize(("things", "table"), [("variants", CATALOGUE), ("checks", CHECKS), ("rules", RULES)])
def test_a_count_is_rounded_down_to_fifty(things, table):
    assert f"more than {(len(table) - 1) // 50 * 50} {things}" in README


def test_the_revisions():
    assert f"MCP {min(VERSIONS)} to {max(VERSIONS)}" in README


def test_the_limits():
    limits = Limits()
    assert f"A request can have {limits.request_bytes // MIB} MiB" in README
    assert f"a result {limits.result_size // MIB} Mi characters" in README
    assert f"a delay {limits.wait_seconds // 60} minutes" in README


def test_the_speed_is_the_lowest_ratio_that_was_measured():
    page = (ROOT / "docs/reference/performance.md").read_text("utf-8")
    table = page.partition("## Beside the reference server")[2].partition("\n## ")[0]
    lowest = min(map(float, re.findall(r"\((\d+\.\d+) times\)", table)))
    assert f"at least {math.floor(lowest * 10) / 10} times" in README
