"""The checks that rest on requests alone, against raw clients."""

import pytest

from debug_server.host_checks import CHECKS
from tests.host_checks.wire_faults import WIRE_FAULTS
from tests.support.client import Client, http, stdio_client, text_of
from tests.support.server import running_server
from tests.support.verdicts import Verdicts


@pytest.mark.parametrize("check", WIRE_FAULTS)
def test_a_client_fails_with_its_one_fault_and_passes_without(server, check):
    good, bad = server.new_run(), server.new_run()
    WIRE_FAULTS[check](good, faulty=False)
    WIRE_FAULTS[check](bad, faulty=True)
    assert (Verdicts(good)[check], Verdicts(good).problems) == ("pass", {})
    verdicts = Verdicts(bad)
    assert list(verdicts.problems) == [check], verdicts.problems
    assert verdicts[check] == {"must": "fail", "should": "warn"}[CHECKS[check].level]


def test_a_good_request_does_not_hide_a_bad_one(server):
    run = server.new_run()
    for faulty in (False, True, False):
        WIRE_FAULTS["header-accept"](run, faulty)
    result = Verdicts(run).by_id["header-accept"]
    assert (result["verdict"], "1 of 3" in result["evidence"]) == ("fail", True)
    entry = http.get(f"{run.replace('/run/', '/api/runs/')}/journal/{result['seq']}").json()
    assert entry["request"]["headers"]["accept"] == "application/json"


def test_each_client_is_judged_apart_and_the_last_caller_by_default(server, era):
    run = server.new_run()
    careless, careful = Client(f"{run}/mcp", era, name="careless"), Client(f"{run}/mcp", era, name="careful")
    careless.post(careless.call_message(), {"accept": "*/*"})
    careful.call()
    careless.tools()
    http.options(careful.url, headers={"origin": server.url, "access-control-request-method": "POST"})
    assert Verdicts(run).report["clients"] == ["careless 1.0", "careful 1.0"]
    assert (Verdicts(run).report["host"], Verdicts(run).problems) == ("careful 1.0", {})
    assert list(Verdicts(run, "careless 1.0").problems) == ["header-accept"]


def test_with_no_view_and_no_tour_their_checks_stay_unobserved(client):
    client.tools()
    client.call()
    verdicts = Verdicts(client.url.removesuffix("/mcp"))
    assert list(verdicts.by_id) == list(CHECKS)
    assert {result["verdict"] for result in verdicts.by_id.values() if result["source"] != "wire"} == {"not-observed"}
    stages = verdicts.journeys[0]["stages"]
    assert [stage for stage, state in stages.items() if state == "yes"] == ["listed", "called"]
    assert verdicts.journeys[0]["differences"] is None


@pytest.mark.parametrize("half", ["\ud83d", "\ude00"], ids=["first", "second"])
def test_half_a_surrogate_pair_in_an_argument_breaks_no_requirement(client, half):
    client.post(client.call_message(largeInput=f"cut at {half}"))
    assert Verdicts(client.url.removesuffix("/mcp")).problems == {}


def test_a_dropped_handshake_is_not_a_missing_one():
    with running_server(env={"DEBUG_SERVER_MAX_JOURNAL_ENTRIES": "3"}) as server:
        run = server.new_run()
        client = Client(f"{run}/mcp", "legacy")
        client.tools()
        for _ in range(3):
            client.call(largeInput="x" * 20_000)
        client.notify("notifications/cancelled", {"requestId": 2})
        verdicts = Verdicts(run)
    assert verdicts.problems == {}
    assert {verdicts[check] for check in ("initialize-first", "initialized-sent", "cancel-reference")} == {
        "not-observed"
    }
    assert [journey["stages"]["listed"] for journey in verdicts.journeys] == ["not-observed"] * 2


def test_on_stdio_the_verdicts_come_from_debug_report(era):
    with stdio_client(era) as client:
        client.tools()
        client.call()
        text = text_of(client.call("debug-report"))
    sections = dict(section.split(":\n", 1) for section in text.split("\n\n") if ":\n" in section)
    assert "Problems" not in sections
    assert "jsonrpc-envelope" in sections["Passed"] and "header-accept" in sections["Not applicable"]
