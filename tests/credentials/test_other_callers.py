"""A caller on /mcp, even one with the same name, gets no detail that another's host or view supplied."""

import copy
import json
from pathlib import Path
from urllib.parse import quote

import pytest

from debug_server.protocol.outline import fields_of, outline
from tests.support.client import APPS, ERAS, Client, text_of
from tests.support.verdicts import Verdicts

VIEW = json.loads((Path(__file__).parent.parent / "host_checks" / "view-report.json").read_text())["view"]
ARGUMENTS = {"seed": 424242}


def report(client, mount, said="nothing", **clues):
    view = copy.deepcopy(VIEW) | {"clues": {"mount": mount, **clues}, "input": outline({"seed": 1})}
    view["greeting"]["hostContext"]["theme"] = view["greeting"]["hostInfo"]["name"] = f"{said}-view"
    return client.call("debug-log", type="view-report", payload=view)["structuredContent"]


def look_up(client, **clues):
    return json.loads(client.read("debug://sent/" + quote(json.dumps({"mount": "m", **clues})))["contents"][0]["text"])


def by_id(answer):
    return {verdict["id"]: verdict for verdict in answer["verdicts"]}


@pytest.mark.parametrize("other_era", ERAS)
def test_a_namesake_gets_the_verdicts_but_none_of_what_they_quote(server, era, other_era):
    run = server.new_run()
    owner = Client(f"{run}/mcp", era, capabilities=APPS | {"experimental": {"private-capability": {}}})
    message = owner.call_message(**ARGUMENTS)
    owner.post(message)
    owner.post(owner.message("tools/list") | {"jsonrpc": "private-wire"})
    own = report(owner, "own", "private", input=outline(ARGUMENTS)[0])
    assert "private-view" in by_id(own)["context-theme"]["evidence"]
    assert "424242" in str(own["sent"]) and "424242" in str(own["verdicts"])
    assert all(each in str(Verdicts(run).by_id) for each in ("private-view", "private-wire", "424242"))

    other = Client(f"{run}/mcp", other_era)
    guess = {"tool": "debug-tool", "id": str(message["id"])}
    answers = [other.call("debug-report"), look_up(other, **guess), report(other, "o", **guess), report(other, "p")]
    assert not any(word in str(answers) for word in ("private", "424242"))
    assert "- fail: jsonrpc-envelope." in text_of(answers[0]) and "in the dashboard" in text_of(answers[0])
    assert "nothing-view" in by_id(answers[-1])["context-theme"]["evidence"]
    assert ("private-wire" in text_of(owner.call("debug-report"))) == (era == "legacy")


@pytest.mark.parametrize("other_era", ERAS)
def test_a_call_that_is_found_by_its_time_is_judged_but_not_shown(server, other_era):
    run = server.new_run()
    Client(f"{run}/mcp").call(**ARGUMENTS)
    other = Client(f"{run}/mcp", other_era)
    answers = [look_up(other), report(other, "m"), report(other, "m"), other.call("debug-report")]
    assert "424242" not in str(answers) and "424242" in str(Verdicts(run).by_id)


def test_guessing_the_arguments_does_not_give_a_persons_answer(server):
    owner = Client(f"{server.new_run()}/mcp", capabilities={"elicitation": {}})
    call = {"name": "debug-tool", "arguments": {"variant": "flow-elicitation"}}
    asked = owner.result("tools/call", call)
    answers = dict.fromkeys(asked["inputRequests"], {"action": "accept", "content": {"name": "Ada"}})  # noqa: RUF024
    result = owner.result("tools/call", call | {"inputResponses": answers, "requestState": asked["requestState"]})
    clues = {"input": outline(call["arguments"])[0], "hasResult": True}
    assert look_up(Client(owner.url), **clues) == {"call": None}
    assert look_up(owner, **clues, content=fields_of(outline(result))["content"][0])["result"] == outline(result)


def test_a_request_with_no_session_does_not_learn_another_clients_name(server):
    url = f"{server.new_run()}/mcp"
    owner = Client(url, "legacy", name="private-name", handshake=False)
    owner.result("initialize", owner.initialize_params)
    assert "private-name" not in text_of(Client(url, "legacy", handshake=False).call("debug-report"))
