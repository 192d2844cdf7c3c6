import json
from concurrent.futures import ThreadPoolExecutor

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


@pytest.mark.parametrize("part", ["journal", "calls", "report"])
def test_an_unknown_run_is_an_error_that_names_the_nearest(run, part):
    Client(f"{run}/mcp").call()
    missing = http.get(api(run, f"x/{part}"))
    assert missing.status_code == 404
    assert f"The closest names are {run.rpartition('/')[2]}" in missing.json()["error"]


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


@pytest.mark.parametrize(("verb", "path"), [("POST", "/messages"), ("GET", "/api/nothing")])
def test_an_unknown_path_names_the_endpoint(server, verb, path):
    missing = http.request(verb, server.url + path)
    assert missing.status_code == 404
    assert "/mcp" in missing.json()["error"]


def test_a_report_is_of_one_client_and_passes_nothing_unseen(run):
    first, second = (Client(f"{run}/mcp", name=name) for name in ("first", "second"))
    first.tools()
    first.call()
    second.call(simulateError=True)
    report = http.get(api(run, "/report")).json()
    assert (report["format"], report["host"], report["clients"]) == (1, "second 1.0", ["first 1.0", "second 1.0"])
    assert report["era"] == "modern"
    assert {result["verdict"] for result in report["results"] if result["source"] == "view"} == {"not-observed"}
    assert "pass" in {result["verdict"] for result in report["results"]}
    assert [journey["stages"]["listed"] for journey in report["journeys"]] == ["yes", "not-observed"]
    assert http.get(api(run, "/report?client=first+1.0")).json()["host"] == "first 1.0"
    assert http.get(api(run, "/calls?last=1")).json() == {"calls": 2, "journeys": report["journeys"][1:]}
    oldest = report["journeys"][0]
    assert http.get(api(run, f"/calls?last=0&also={oldest['seq']}")).json()["journeys"] == [oldest]
    assert "json or html" in http.get(api(run, "/report?format=pdf")).json()["error"]

    unknown = http.get(api(run, "/report?client=third"))
    assert unknown.status_code == 404
    assert "It has 'first 1.0', 'second 1.0'" in unknown.json()["error"]


def test_an_exchange_is_what_show_prints_and_leaves_no_trace():
    with running_server() as server:
        exchange = http.get(f"{server.url}/api/variants/view-bad-domain/exchange?era=modern").json()
        assert exchange == json.loads(run_command("show", "view-bad-domain", "--json", "--url", server.url).stdout)
        (only,) = http.get(f"{server.url}/api/runs").json()
        assert (only["name"], only["entries"], only["pin"]) == ("default", 0, None)
        assert "resources/read" not in server.output


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [("view-wrong-mim/exchange", 404, "view-wrong-mime"), ("http-get-404/exchange?era=modern", 400, "legacy era")],
)
def test_an_exchange_that_cannot_be_shown_says_why(server, path, status, words):
    refusal = http.get(f"{server.url}/api/variants/{path}")
    assert refusal.status_code == status and words in refusal.json()["error"]


def test_a_flood_of_exchanges_is_refused_past_the_limit(server):
    def ask(number):
        # Each address is worked out anew.
        return http.get(f"{server.url}/api/variants/size-1m/exchange", headers={"host": f"localhost:{number + 1}"})

    with ThreadPoolExecutor(40) as pool:
        assert {reply.status_code for reply in pool.map(ask, range(40))} == {200, 429}
