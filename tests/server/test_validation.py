"""A call that was found valid is remembered, and must never vouch for one that only looks like it."""

import pytest


@pytest.mark.parametrize("token", [1, 2**80, "1"])
def test_a_valid_call_stays_valid(client, token):
    for _ in range(2):
        assert "result" in client.exchange(client.call_message(meta={"progressToken": token}))[-1]


@pytest.mark.parametrize("token", [[1], {"1": 1}, 1.5])
def test_a_bad_token_is_refused_after_a_good_one(client, token):
    client.exchange(client.call_message(meta={"progressToken": 1}))
    for _ in range(2):
        error = client.exchange(client.call_message(meta={"progressToken": token}))[-1]["error"]
        assert error["code"] == -32602 and "progressToken" in error["message"]


@pytest.mark.parametrize("arguments", [[], "{}", 0])
def test_arguments_that_are_no_object_are_refused_after_good_ones(client, arguments):
    client.call()
    error = client.reply("tools/call", {"name": "debug-tool", "arguments": arguments})["error"]
    assert error["code"] == -32602 and "arguments" in error["message"]
