"""`requestState`, which carries a modern client's answers from one round to the next."""

from base64 import urlsafe_b64decode

from tests.support.client import Client
from tests.support.server import running_server, wait_for

FORMS = {"elicitation": {}}


def retry(client, variant, state, **responses):
    call = {"name": "debug-tool", "arguments": {"variant": variant}}
    return client.reply("tools/call", call | {"requestState": state, "inputResponses": responses})


def test_a_state_does_not_show_the_answers_that_it_holds(server):
    client = Client(f"{server.new_run()}/mcp", capabilities=FORMS)
    state = client.call(variant="flow-input-twice")["requestState"]
    answer = {"action": "accept", "content": {"name": "Ada", "password": "hunter2"}}
    state = retry(client, "flow-input-twice", state, first=answer)["result"]["requestState"]
    assert not any(b"hunter2" in urlsafe_b64decode(part + "==") for part in state.split("."))
    assert "hunter2" in str(retry(client, "flow-input-twice", state, second={"action": "decline"})["result"])


def test_a_state_lapses():
    with running_server(env={"DEBUG_SERVER_MAX_IDLE_SECONDS": "1"}) as server:
        client = Client(f"{server.url}/mcp")
        state = client.call(variant="flow-input-state-only")["requestState"]
        error = wait_for(lambda: retry(client, "flow-input-state-only", state).get("error"))
    assert error["code"] == -32602 and "DEBUG_SERVER_MAX_IDLE_SECONDS" in error["message"]
