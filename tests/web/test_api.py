import json

import pytest

from tests.support.client import Client, http
from tests.support.server import run_command, running_server, wait_for


@pytest.fixture
def run(server):
    return server.new_run()


def api(run, rest=""):
    return run.replace("/run/", "/api/runs/") + rest


def listed(server, run):
    return next(item for item in http.get(f"{server.url}/api/runs").json() if run.endswith(item["name"]))


def test_the_catalogue_is_what_the_command_prints(server):
    assert http.get(f"{server.url}/api/variants").json() == json.loads(run_command("variants", "--json").stdout)


def test_the_journal_holds_what_crossed_the_wire(run, era):
    client = Client(f"{run}/mcp", era)
    message = client.call_message(contentType="image", multipleBlocks=False)
    reply = client.post(message, {"authorization": "Bearer hunter2hunter2"})
    journal = http.get(api(run, "/journal"))
    entry = journal.json()["entries"][-1]
    assert (entry["era"], entry["client"], entry["method"]) == (era, "test-client 1.0", "tools/call")
    assert json.loads(entry["request"]["body"]) == message
    assert entry["response"]["body"] == reply.text
    assert journal.json()["dropped"] == 0
    assert "hunter2" not in journal.text
    assert http.get(api(run, f"/journal/{entry['seq']}")).json() == entry


def test_polling_by_revision_gives_what_is_new_or_changed(server, run):
    client = Client(f"{run}/mcp")
    client.call("debug-log", type="hello", payload={"a": 1})

    def since(revision):
        return http.get(api(run, f"/journal?summary=1&since={revision}")).json()

    first = since(0)
    assert [entry["kind"] for entry in first["entries"]] == ["exchange", "event"]
    assert listed(server, run)["revision"] == first["revision"]
    assert since(first["revision"])["entries"] == []
    with client.send_on_socket(client.call_message(delayMs=60_000)):
        (opened,) = wait_for(lambda: since(first["revision"])["entries"])
        assert opened["state"] == "open" and "response" not in opened
    wait_for(lambda: [entry["state"] for entry in since(opened["revision"])["entries"]] == ["left"])


def test_dropped_entries_are_counted():
    with running_server(env={"DEBUG_SERVER_MAX_JOURNAL_ENTRIES": "120"}) as server:
        run = f"{server.url}/run/default"
        assert http.get(api(run, "/journal")).json()["entries"] == []
        client = Client(f"{run}/mcp")
        for _ in range(125):
            client.call("debug-refresh")
        journal = http.get(api(run, "/journal")).json()
        assert [entry["seq"] for entry in journal["entries"]] == list(range(6, 126))
        assert (journal["dropped"], journal["oldest"]) == (5, 6)
        assert "dropped its oldest 5" in http.get(api(run, "/journal/5")).json()["error"]


def test_an_unknown_run_is_an_error_that_names_the_nearest(run):
    Client(f"{run}/mcp").call()
    missing = http.get(api(run, "x/journal"))
    assert missing.status_code == 404
    assert f"The nearest are {run.rpartition('/')[2]}" in missing.json()["error"]


def test_a_bad_number_is_named(run):
    Client(f"{run}/mcp").call()
    refusal = http.get(api(run, "/journal?since=soon"))
    assert (refusal.status_code, refusal.json()["error"]) == (400, "since must be a whole number, not 'soon'.")


def test_a_pin_shows_and_can_be_ended(server, run):
    client = Client(f"{run}/mcp")
    client.call(variant="view-wrong-mime", pin=True)
    assert listed(server, run)["pin"]["variant"] == "view-wrong-mime"
    assert http.get(api(run, "/pin")).status_code == 405
    assert client.read_linked_view()["contents"][0]["mimeType"] == "text/html"
    assert http.delete(api(run, "/pin")).json()["pin"] is None
    assert client.read_linked_view()["contents"][0]["mimeType"] == "text/html;profile=mcp-app"


@pytest.mark.parametrize(("verb", "path"), [("GET", "/sse"), ("POST", "/messages"), ("GET", "/api/nothing")])
def test_an_unknown_path_names_the_endpoint(server, verb, path):
    missing = http.request(verb, server.url + path)
    assert missing.status_code == 404
    assert "/mcp" in missing.json()["error"]
