import json

import pytest

from debug_server.variants import CATALOGUE
from tests.support.server import run_command


def listed(*words):
    return [variant["id"] for variant in json.loads(run_command("variants", "--json", *words).stdout)]


def test_json_has_the_promised_fields():
    variants = json.loads(run_command("variants", "--json").stdout)
    assert [variant["id"] for variant in variants] == list(CATALOGUE)
    assert all(each.keys() >= {"family", "summary", "scope", "legality", "expect", "clause"} for each in variants)


@pytest.mark.parametrize(
    ("pattern", "ids"),
    [
        ("sse-cr", ["sse-cr"]),
        ("SSE-CR*", ["sse-crlf", "sse-cr"]),
        ("wrong-mime, http-500", ["view-wrong-mime", "http-500"]),
        ("era", [name for name in CATALOGUE if name.startswith("era-")]),
    ],
)
def test_patterns(pattern, ids):
    assert listed(pattern) == ids


def test_the_table_and_an_empty_selection():
    assert run_command("variants", "sse-priming").stdout.split("\n")[1].split()[:3] == [
        "sse-priming",
        "valid",
        "unusual",
    ]
    assert run_command("variants", "no-such-thing").returncode == 2
