"""A call that was found valid is remembered, and must never vouch for one that only looks like it."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mcp_types.methods import CLIENT_REQUESTS, validate_client_request
from pydantic import ValidationError

from tests.support.client import ERAS, MODERN, Client

# Each key that the SDK knows in a call's `_meta`, as it is sent and as Python spells it.
META_MODEL = CLIENT_REQUESTS["tools/call", MODERN].model_fields["params"].annotation.model_fields["meta"].annotation
META_KEYS = [key for name, field in META_MODEL.model_fields.items() for key in (name, field.alias)]
META_KEYS += ["traceparent", "example.com/trace", "io.modelcontextprotocol/unknown"]
VALUES = [None, True, 1, 1.5, "debug", "x", [], {}, {"name": "a", "version": "1"}, {"roots": 1}]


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


@settings(max_examples=300)
@given(era=st.sampled_from(ERAS), meta=st.dictionaries(st.sampled_from(META_KEYS), st.sampled_from(VALUES), max_size=3))
def test_a_call_is_answered_just_if_the_sdk_finds_all_of_it_valid(server, era, meta):
    client = Client(f"{server.url}/run/validation/mcp", era, handshake=False)
    meta.pop("io.modelcontextprotocol/protocolVersion", None)
    message = client.call_message()
    message["params"]["_meta"] = message["params"].get("_meta", {}) | meta
    try:
        validate_client_request("tools/call", client.version, message["params"])
    except ValidationError:
        assert client.exchange(message)[-1]["error"]["code"] == -32602
    else:
        assert "result" in client.exchange(message)[-1]
