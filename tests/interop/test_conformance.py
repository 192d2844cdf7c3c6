"""The official conformance suite against `/conformance/mcp`, and that endpoint's own edges."""

import json
import re
import subprocess

import pytest

from tests.support.client import Client, text_of
from tests.support.paths import NODE, PEERS

SUITE = PEERS / "@modelcontextprotocol" / "conformance"


def required_scenarios(revision):
    listed = re.search(r"^server:\n((?:  - .*\n)+)", (SUITE / "requirements" / f"{revision}.yaml").read_text(), re.M)
    return listed[1].replace("  - ", "").split()


def run_suite(url, revision, folder):
    """The command's exit status, and the checks of each scenario."""
    words = ["server", "--url", url, "--requirements", revision, "--output-dir", folder]
    status = subprocess.run([NODE, SUITE / "dist" / "index.js", *words], capture_output=True, cwd=folder).returncode
    return status, {
        re.fullmatch(r"server-(.*)-\d{4}-\d\d-\d\dT.*", path.parent.name)[1]: json.loads(path.read_text())
        for path in folder.glob("*/checks.json")
    }


@pytest.fixture
def fixtures(server, era):
    return Client(f"{server.new_run()}/conformance/mcp", era)


@pytest.mark.parametrize(("revision", "count"), [("2025-11-25", 30), ("2026-07-28", 37)])
def test_every_required_scenario_passes_with_no_warning_or_skip(server, tmp_path, revision, count):
    status, checks = run_suite(f"{server.new_run()}/conformance/mcp", revision, tmp_path)
    required = required_scenarios(revision)
    assert [check for name in required for check in checks[name] if check["status"] not in ("SUCCESS", "INFO")] == []
    passed = [name for name in required if any(check["status"] == "SUCCESS" for check in checks[name])]
    assert (status, len(passed), len(required)) == (0, count, count)
    if revision == "2025-11-25":
        assert {check["status"] for check in checks["server-sse-polling"]} == {"SUCCESS", "INFO"}
    else:
        statuses = {name: {check["status"] for check in found} for name, found in checks.items() if "tasks-" in name}
        # The suite has no checks in this scenario yet.
        assert statuses.pop("tasks-status-notifications") == {"SKIPPED"}
        assert list(statuses.values()) == [{"SUCCESS"}] * 9, statuses


def test_the_suite_fails_an_endpoint_without_the_fixtures(server, tmp_path):
    status, checks = run_suite(f"{server.new_run()}/mcp", "2025-11-25", tmp_path)
    assert status == 1 and any(check["status"] == "FAILURE" for check in checks["tools-call-image"])


def test_nothing_leaks_into_the_main_endpoint(client):
    assert not any(name.startswith("test_") for name in client.tools())
    assert "error" in client.reply("tools/call", {"name": "test_simple_text"})
    assert "error" in client.reply("prompts/get", {"name": "test_simple_prompt"})
    assert "error" in client.reply("resources/read", {"uri": "test://static-text"})


def test_every_listed_resource_can_be_read(fixtures):
    uris = [resource["uri"] for resource in fixtures.result("resources/list")["resources"]]
    assert [fixtures.read(uri)["contents"][0]["uri"] for uri in uris] == uris != []


def test_bad_input_is_named(fixtures):
    result = fixtures.call("test_sampling", prompt=5)
    assert result["isError"] and "$.prompt" in text_of(result)
    assert "'arg1'" in fixtures.reply("prompts/get", {"name": "test_prompt_with_arguments"})["error"]["message"]
    assert "test_simple_text?" in fixtures.reply("tools/call", {"name": "test_simple_txt"})["error"]["message"]


def test_completion_narrows_as_one_types(fixtures):
    reference = {"type": "ref/prompt", "name": "test_prompt_with_arguments"}
    result = fixtures.result("completion/complete", {"ref": reference, "argument": {"name": "arg1", "value": "Pari"}})
    assert result["completion"]["values"] == ["paris"]


@pytest.mark.parametrize(
    ("tool", "version"),
    [
        ("test_audio_content", "2024-11-05"),
        ("test_input_required_result_elicitation", "2025-03-26"),
        ("test_elicitation_sep1034_defaults", "2025-06-18"),
        ("test_elicitation_sep1330_enums", "2025-06-18"),
    ],
)
def test_a_fixture_sends_nothing_that_the_revision_lacks(server, tool, version):
    client = Client(f"{server.url}/conformance/mcp", "legacy", version=version, capabilities={"elicitation": {}})
    result = client.call(tool)
    assert result["isError"] and f"Protocol {version}" in text_of(result)
