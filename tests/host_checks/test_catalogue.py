"""The list of checks, and its page in the docs."""

import re

import pytest

from debug_server.host_checks import CHECKS
from debug_server.host_checks.checks.context import STYLE_VARIABLE, STYLE_VARIABLE_COUNT
from debug_server.host_checks.registry import ONE_MOUNT, ROW_CHECKS
from debug_server.variants import CATALOGUE, FAMILIES
from tests.host_checks.model_faults import MODEL_FAULTS
from tests.host_checks.view_faults import FRAMING_FAULTS, VIEW_FAULTS
from tests.host_checks.wire_faults import WIRE_FAULTS
from tests.logins.faults import LOGIN_FAULTS
from tests.support.client import Client
from tests.support.paths import PEERS


def test_there_are_enough_checks_and_each_has_its_own_title():
    assert len({check.title for check in CHECKS.values()}) == len(CHECKS) >= 66
    assert sum(check.needs == ONE_MOUNT for check in CHECKS.values()) >= 44


def test_no_check_could_be_taken_for_a_variant():
    # Baselines hold these two, which are older than the family.
    assert [check for check in CHECKS if check.partition("-")[0] in FAMILIES] == ["resource-read", "resource-caching"]


def test_each_check_that_can_fail_has_a_host_with_that_fault():
    # These are in test_two_copies.py, test_view_state.py and tests/hosts.
    elsewhere = {
        "list-changed",
        "state-kept-from-server",
        "state-kept-from-model",
        "poll-starts",
        "stdin-framing",
        "stdin-shutdown",
    }
    faults = {*elsewhere, *WIRE_FAULTS, *VIEW_FAULTS, *FRAMING_FAULTS, *MODEL_FAULTS, *LOGIN_FAULTS}
    assert faults == {check.id for check in CHECKS.values() if check.level != "fact"}


def test_the_style_variables_are_those_of_the_official_types():
    types = (PEERS / "@modelcontextprotocol/ext-apps/dist/src/spec.types.d.ts").read_text()
    names = re.findall(r'"(--[\w-]+)"', re.search("type McpUiStyleVariableKey = .*", types)[0])
    assert len(names) == STYLE_VARIABLE_COUNT and all(map(STYLE_VARIABLE.fullmatch, names))


def test_each_check_that_a_variant_names_exists():
    assert {name for variant in CATALOGUE.values() for name in variant.checks} <= {*CHECKS, *ROW_CHECKS}


@pytest.mark.parametrize("path", ["/mcp", "/gallery/result/mcp"])
def test_the_view_stays_small(server, path):
    assert len(Client(server.new_run() + path).read()["contents"][0]["text"].encode()) <= 117_000
