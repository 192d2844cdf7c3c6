"""What a caller can learn of earlier calls, and what judging costs the others."""

import json
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

from debug_server.protocol.outline import outline
from tests.support.client import Client, http
from tests.support.server import wait_for

RAW = {"rawResult": '{"content": [], "structuredContent": {"salary": 987654, "token": 123456789}}'}


def look_up(client, **clues):
    uri = "debug://sent/" + quote(json.dumps({"mount": "m", **clues}))
    return json.loads(client.read(uri)["contents"][0]["text"])


def journal(client, query=""):
    return http.get(client.url.replace("/run/", "/api/runs/").replace("/mcp", "/journal") + query)


def test_a_raw_result_is_outlined_only_to_one_who_has_the_arguments(client):
    message = client.call_message(**RAW)
    client.post(message)
    namesake = Client(client.url, client.era)
    assert look_up(namesake) == look_up(namesake, tool="debug-tool", id=str(message["id"])) == {"call": None}
    assert "987654" in str(look_up(client, input=outline(RAW)[0])["result"])


def test_an_id_alone_does_not_take_a_call_from_another_view(client):
    message = client.call_message(seed=1)
    client.post(message)
    clues = {"tool": "debug-tool", "id": str(message["id"])}
    assert look_up(client, **clues, input=outline({"seed": 1})[0])["call"] is not None
    assert look_up(client, **clues, input=outline({"seed": 2})[0], mount="later") == {"call": None}


def test_an_outline_does_not_carry_a_secret_number_into_the_journal(client):
    client.call(**RAW)
    assert "123456789" in str(look_up(client, input=outline(RAW)[0]))
    assert "123456789" not in journal(client).text


def test_other_requests_are_answered_while_a_run_is_judged(server):
    client = Client(f"{server.new_run()}/mcp")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: client.result("prompts/list"), range(300)))

        def was_seen_open():
            judged = pool.submit(client.call, "debug-report")
            states = set()
            while not judged.done():
                entries = journal(client, "?summary=1").json()["entries"]
                states |= {entry["state"] for entry in entries if entry["name"] == "debug-report"}
            return "open" in states

        wait_for(was_seen_open)
