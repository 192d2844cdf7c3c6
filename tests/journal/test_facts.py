"""What the server knew of an exchange is in its entry, however little of the bodies the journal keeps."""

import pytest

from tests.support.client import Client, http, text_of
from tests.support.server import running_server
from tests.support.verdicts import journal_of

APPS = {"extensions": {"io.modelcontextprotocol/ui": {}}}


@pytest.fixture(scope="module")
def small():
    limits = {"EXCERPT_BYTES": "8", "REQUEST_BYTES": "5000", "BATCH_MESSAGES": "1", "RESULT_SIZE": "1000"}
    with running_server(env={f"DEBUG_SERVER_MAX_{name}": value for name, value in limits.items()}) as server:
        yield server


def last(client):
    return journal_of(client.url)[-1]


def test_a_limit_is_named_only_where_it_refused_the_request(small):
    client = Client(f"{small.new_run()}/mcp")
    said = client.refusal(resultSize=1001)
    assert (last(client)["limit"], last(client)["reason"]) == ("DEBUG_SERVER_MAX_RESULT_SIZE", said)
    client.post(client.call_message(largeInput="x" * 5000))
    assert last(client)["limit"] == "DEBUG_SERVER_MAX_REQUEST_BYTES"
    http.post(client.url, json=[{}, {}])
    assert last(client)["limit"] == "DEBUG_SERVER_MAX_BATCH_MESSAGES"
    assert "DEBUG_SERVER_MAX_RUNS" in client.refusal(contentType="DEBUG_SERVER_MAX_RUNS")
    assert (last(client)["outcome"], last(client)["limit"]) == ("refused", None)


def test_what_was_sent_before_the_reply(small, era):
    client = Client(f"{small.new_run()}/mcp", era)
    client.post(client.call_message(meta={"progressToken": 1}, delayMs=300))
    assert last(client)["sentMethods"] == ["notifications/progress"]
    client.call(rawResult='{"method":"ping","resultType":"input_required"}')
    assert (last(client)["sentMethods"], last(client)["outcome"]) == ([], None)


def test_the_pages_of_a_listing(small):
    client = Client(f"{small.new_run()}/variant/tool-cursor-empty/mcp")
    client.result("tools/list", {"cursor": client.result("tools/list")["nextCursor"]})
    pages = [(page["hasNextPage"], page["listsDebugTool"]) for page in journal_of(client.url)]
    assert pages == [(True, False), (False, True)]


@pytest.mark.parametrize("capabilities", [APPS, {"experimental": APPS}])
def test_only_a_declared_extension_counts(small, era, capabilities):
    client = Client(f"{small.new_run()}/mcp", era, capabilities=capabilities)
    client.call()
    assert last(client)["advertisesApps"] == (capabilities is APPS)


def test_a_cancellation_and_an_error_in_answer(small):
    client = Client(f"{small.new_run()}/mcp", "legacy")
    client.post({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 7}})
    assert last(client)["cancels"] == 7
    client.post({"jsonrpc": "2.0", "id": 1, "error": {"code": -1, "message": "No"}})
    assert last(client)["outcome"] == "error-answer"


def test_the_markers_are_those_that_the_result_has_in_writing(small):
    client = Client(f"{(run := small.new_run())}/mcp")
    result = client.call(contentType="mixed", includeMeta=False)
    path = f"/api/runs/{run.rpartition('/')[2]}/journal/{last(client)['seq']}/result"
    markers = http.get(small.url + path).json()["markers"]
    assert len(markers) == 2 and markers[0] == result["structuredContent"]["marker"] and markers[1] in text_of(result)
