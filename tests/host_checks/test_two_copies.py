"""Two copies of one host on one run: kept apart where they have sessions, and not blamed where they have none."""

import time
from itertools import combinations

import pytest

from debug_server.hosts.live import LiveServer
from debug_server.hosts.manual_report import run_report
from tests.host_checks.model_faults import MARKER, tour_steps
from tests.host_checks.test_reports import calls_of, look_up
from tests.support.client import Client, stdio_client, text_of
from tests.support.verdicts import Verdicts

# The checks allow a second for requests that were already on their way.
LATER = 1.1


def copies(run, variant=None, era="legacy"):
    return [Client(f"{run}/variant/{variant}/mcp" if variant else f"{run}/mcp", era) for _ in range(2)]


def status_of_call(client):
    return client.post(client.call_message()).status_code


def renewing_host(client, statuses):
    statuses.append(status_of_call(client))
    yield
    client = Client(client.url, "legacy")
    yield
    statuses.append(status_of_call(client))
    yield


@pytest.mark.parametrize("turns_of_first", list(combinations(range(6), 3))[:10], ids=str)
def test_each_copy_meets_the_expired_session_once_in_any_order(server, turns_of_first):
    run, statuses = server.new_run(), ([], [])
    first, second = map(renewing_host, copies(run, "http-session-expired"), statuses)
    for turn in range(6):
        next(first if turn in turns_of_first else second)
    assert statuses == ([404, 200], [404, 200])
    assert (Verdicts(run)["session-renewal"], Verdicts(run).problems) == ("pass", {})


def test_one_copys_renewal_does_not_hide_that_the_other_keeps_its_dead_session(server):
    careful, careless = copies(run := server.new_run(), "http-session-expired")
    assert [status_of_call(careful), status_of_call(careless)] == [404, 404]
    Client(careful.url, "legacy").call()
    time.sleep(LATER)
    assert status_of_call(careless) == 404
    assert list(Verdicts(run).problems) == ["session-renewal"]


@pytest.mark.parametrize(("era", "verdict"), [("legacy", "not-observed"), ("modern", "info")])
def test_one_copy_listens_while_the_other_calls(server, era, verdict):
    listener, caller = copies(run := server.new_run(), era=era)
    with listener.listening() as notifications:
        caller.call(variant="view-wrong-mime", pin=True)
        assert next(notifications)["method"] == "notifications/tools/list_changed"
        time.sleep(LATER)
        caller.call()
    assert (Verdicts(run)["list-changed"], Verdicts(run).problems) == (verdict, {})


def test_a_host_that_lists_again_passes(server, era):
    client = Client(f"{(run := server.new_run())}/mcp", era)
    with client.listening() as notifications:
        client.call(variant="view-wrong-mime", pin=True)
        next(notifications)
        client.tools()
    assert Verdicts(run)["list-changed"] == "pass"


def test_on_stdio_there_is_one_copy_so_not_listing_again_is_a_warning():
    with stdio_client("modern") as client:
        client.send(client.message("subscriptions/listen", {"notifications": {"toolsListChanged": True}}))
        client.line()
        client.call(variant="view-wrong-mime", pin=True)
        time.sleep(LATER)
        client.call()
        assert "- warn: list-changed." in text_of(client.call("debug-report"))


def test_a_tool_that_appears_for_one_session_does_not_for_another(server):
    listener, caller = copies(run := server.new_run(), "tool-list-changed")
    with listener.listening():
        caller.call()
        assert caller.tools().keys() - listener.tools().keys() == {"debug-added-1"}
    with LiveServer(run) as live:
        result = run_report(live, live.named_run).results[0]
    assert (result.id, "opened no listening stream" in result.evidence) == ("tool-list-changed", True)


def test_a_copy_that_is_still_paging_is_not_blamed_for_the_others_call(server, era):
    pager, caller = copies(run := server.new_run(), "tool-cursor-empty", era)
    pager.tools()
    caller.call()
    assert Verdicts(run)["list-pagination"] == "not-observed"


def test_one_copys_paging_does_not_hide_that_the_other_stopped(server):
    careful, careless = copies(run := server.new_run(), "tool-cursor-empty")
    careful.result("tools/list", {"cursor": careful.result("tools/list")["nextCursor"]})
    careless.tools()
    careless.call()
    assert list(Verdicts(run).problems) == ["list-pagination"]


def test_a_view_is_matched_with_the_call_of_its_own_session(server):
    first, second = copies(server.new_run())
    result, _ = first.call(), second.call()
    assert look_up(first, "a", {}, result)["call"] == calls_of(first)[0]["seq"]


def test_a_model_is_not_blamed_for_the_tour_steps_of_another_session(server):
    whole, partial = copies(run := server.new_run())
    steps = tour_steps(whole)
    for arguments in steps:
        whole.call(**arguments)
    partial.call("debug-report", markers=" ".join(MARKER.findall(text_of(partial.call(**steps[0])))))
    assert (Verdicts(run)["model-text"], Verdicts(run).problems) == ("pass", {})
