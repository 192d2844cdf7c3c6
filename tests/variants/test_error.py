import pytest

from tests.support.client import Client, text_of
from tests.support.schemas import schema_errors


def test_several_blocks(client):
    result = client.call(variant="error-several-blocks")
    assert result["isError"] is True and "structuredContent" not in result
    assert ["to recover" in block["text"] for block in result["content"]] == [False, False, True]


def test_empty(client):
    result = client.call(variant="error-empty")
    assert (result["content"], result["isError"]) == ([], True) and "structuredContent" not in result


def test_with_structured(client):
    result = client.call(variant="error-with-structured")
    structured = result["structuredContent"]
    assert result["isError"] is structured["config"]["simulateError"] is True
    assert structured["error"]["code"] == "ROOM_TAKEN"


def test_unflagged(client):
    result = client.call(variant="error-unflagged")
    assert text_of(result).startswith("Error: ") and "isError" not in result
    assert "cannot be combined with simulateError" in client.refusal(variant="error-unflagged", simulateError=True)


def test_flag_string(client):
    assert client.call(variant="error-flag-string")["isError"] == "true"


@pytest.mark.parametrize("delay", [0, 1], ids=["json", "sse"])
@pytest.mark.parametrize(
    ("variant", "code"), [("error-invalid-params", -32602), ("error-internal", -32603), ("error-with-data", 4009)]
)
def test_rpc_errors(client, variant, code, delay):
    message = client.call_message(variant=variant, delayMs=delay)
    reply = client.exchange(message)[-1]
    assert (reply["id"], reply["error"]["code"]) == (message["id"], code) and "result" not in reply
    assert reply["error"]["message"].startswith("Simulated")
    assert reply["error"].get("data", {}).get("reason") == ("ROOM_TAKEN" if code > 0 else None)


def test_missing_capability_is_a_400_until_the_client_declares_it(server):
    client = Client(f"{server.new_run()}/mcp", "modern")
    response = client.post(client.call_message(variant="error-missing-capability"))
    assert response.status_code == 400
    assert schema_errors(client.version, "MissingRequiredClientCapabilityError", response.json()) == []
    client.capabilities = response.json()["error"]["data"]["requiredCapabilities"]
    assert "isError" not in client.call(variant="error-missing-capability")


def test_an_rpc_error_refuses_what_needs_a_result(server, client, era):
    assert "cannot be combined with contentType" in client.refusal(variant="error-internal", contentType="image")
    framed = Client(f"{server.new_run()}/variant/sse-crlf/mcp", era)
    assert "sse-crlf acts on a result" in framed.refusal(variant="error-internal")
