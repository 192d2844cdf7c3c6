import asyncio
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcp import Client as SdkClient
from mcp import StdioServerParameters, types

from tests.support.client import Client, http, messages_of, text_of
from tests.support.paths import COMMAND, ROOT
from tests.support.schemas import schema_errors
from tests.support.server import running_server

EVERYTHING = {"elicitation": {"form": {}, "url": {}}, "sampling": {}, "roots": {}}
ADA = {"action": "accept", "content": {"name": "Ada"}}
ANSWERS = {
    "elicitation/create": ADA,
    "sampling/createMessage": {"role": "assistant", "content": {"type": "text", "text": "Teal"}, "model": "m"},
    "roots/list": {"roots": [{"uri": "file:///projects/one"}]},
    "ping": {},
}
REQUEST_TYPES = {
    "elicitation/create": "ElicitRequest",
    "sampling/createMessage": "CreateMessageRequest",
    "roots/list": "ListRootsRequest",
    "ping": "PingRequest",
}


@pytest.fixture
def able(server, era):
    return Client(f"{server.new_run()}/mcp", era, capabilities=EVERYTHING)


@pytest.fixture(scope="module")
def modern(server):
    return Client(f"{server.new_run()}/mcp", capabilities=EVERYTHING)


@pytest.fixture
def legacy(server):
    return Client(f"{server.new_run()}/mcp", "legacy", capabilities=EVERYTHING)


def answer(client, request, **outcome):
    message = {"jsonrpc": "2.0", "id": request["id"], **outcome}
    assert http.post(client.url, json=message, headers=client.headers_for(message)).status_code == 202


def retry(client, variant, meta=None, arguments=None, **fields):
    params = {"name": "debug-tool", "arguments": {"variant": variant, **(arguments or {})}, **fields}
    return client.exchange(client.message("tools/call", params, meta))


def converse(client, variant, answers=ANSWERS, **arguments):
    """Answers each question as the era has it. Gives the questions, and the text of the result."""
    asked = []
    if client.era == "legacy":
        with client.stream(client.call_message(variant=variant, **arguments)) as messages:
            for message in messages:
                if "method" in message:
                    asked.append(message)
                    answer(client, message, result=answers[message["method"]])
        return asked, text_of(message["result"])
    result = client.call(variant=variant, **arguments)
    while result["resultType"] == "input_required":
        asked += result["inputRequests"].values()
        responses = {key: answers[request["method"]] for key, request in result["inputRequests"].items()}
        fields = {"inputResponses": responses, "requestState": result["requestState"]}
        result = retry(client, variant, arguments=arguments, **fields)[-1]["result"]
    return asked, text_of(result)


def faults(client, request):
    return schema_errors(client.version, REQUEST_TYPES[request["method"]], request)


@pytest.mark.parametrize(
    ("variant", "methods"),
    [
        ("flow-elicitation", ["elicitation/create"]),
        ("flow-sampling", ["sampling/createMessage"]),
        ("flow-roots", ["roots/list"]),
        ("flow-input-several", ["elicitation/create", "roots/list", "sampling/createMessage"]),
        ("flow-input-twice", ["elicitation/create"] * 2),
        ("flow-input-loop", ["elicitation/create"] * 20),
    ],
)
def test_questions_are_valid_and_the_result_quotes_the_answers(able, variant, methods):
    asked, text = converse(able, variant)
    assert sorted(request["method"] for request in asked) == methods
    for request in asked:
        assert faults(able, request) == []
        assert json.dumps(ANSWERS[request["method"]]) in text


def test_all_fields_and_an_answer_that_does_not_fit(able):
    (request,), text = converse(able, "flow-elicitation-all-fields")
    fields = request["params"]["requestedSchema"]["properties"]
    assert faults(able, request) == []
    assert {field["type"] for field in fields.values()} == {"string", "integer", "number", "boolean", "array"}
    assert "does not fit the requested schema" in text

    defaults = {"action": "accept", "content": {name: field["default"] for name, field in fields.items()}}
    text = converse(able, "flow-elicitation-all-fields", {"elicitation/create": defaults})[1]
    assert "The client accepted" in text and "does not fit" not in text


def test_url_elicitation_points_at_this_server(server, able):
    (request,), text = converse(able, "flow-elicitation-url", {"elicitation/create": {"action": "accept"}})
    assert faults(able, request) == [] and request["params"]["url"] == f"{server.url}/healthz"
    assert ("elicitationId" in request["params"]) == (able.era == "legacy") and "The client accepted" in text


def test_a_nested_form_fails_the_schema(able):
    (request,), text = converse(able, "flow-elicitation-nested", {"elicitation/create": {"action": "decline"}})
    assert request["params"]["requestedSchema"]["properties"]["person"]["type"] == "object"
    assert faults(able, request) and "The client declined" in text


def test_ping(legacy):
    (request,), text = converse(legacy, "flow-ping")
    assert request["method"] == "ping" and faults(legacy, request) == [] and "ping: The client answered: {}" in text


def test_undeclared(client, able):
    assert [request["method"] for request in converse(client, "flow-input-undeclared")[0]] == ["roots/list"]
    assert "nothing undeclared" in able.refusal(variant="flow-input-undeclared")


def test_state_only(modern):
    first = modern.call(variant="flow-input-state-only")
    assert first.keys() == {"resultType", "requestState", "_meta"}
    assert schema_errors(modern.version, "InputRequiredResult", first) == []
    (reply,) = retry(modern, "flow-input-state-only", requestState=first["requestState"])
    assert "requestState intact" in text_of(reply["result"])


def test_empty(modern):
    result = modern.call(variant="flow-input-empty")
    assert result.keys() == {"resultType", "_meta"} and result["resultType"] == "input_required"


def test_the_answer_survives_other_parameters(able):
    arguments = {"contentType": "image", "simulateError": True, "resultSize": 20_000, "delayMs": 1}
    assert '"name": "Ada"' in converse(able, "flow-elicitation", **arguments)[1]


def test_a_variant_that_would_wipe_the_report_is_refused(server, era):
    client = Client(f"{server.new_run()}/variant/flow-logging/mcp", era)
    assert "of 8 log messages" in client.refusal(variant="result-empty")


@pytest.mark.parametrize(
    ("variant", "declared", "missing"),
    [
        ("flow-sampling", {}, {"sampling": {}}),
        ("flow-elicitation", {"elicitation": {"url": {}}}, {"elicitation": {"form": {}}}),
        ("flow-elicitation-url", {"elicitation": {}}, {"elicitation": {"url": {}}}),
        ("flow-input-several", {"elicitation": {}}, {"sampling": {}, "roots": {}}),
    ],
)
def test_a_missing_capability_is_named(server, era, variant, declared, missing):
    client = Client(f"{server.new_run()}/mcp", era, capabilities=declared)
    response = client.post(client.call_message(meta={"progressToken": 1}, variant=variant, delayMs=1))
    (reply,) = messages_of(response)
    if era == "modern":
        assert (response.status_code, reply["error"]["code"]) == (400, -32021)
        assert reply["error"]["data"] == {"requiredCapabilities": missing}
    else:
        assert reply["result"]["isError"] and all(name in text_of(reply["result"]) for name in missing)


def test_a_legacy_connection_that_cannot_carry_a_question_says_why(legacy):
    assert "no session" in Client(legacy.url, "legacy", handshake=False).refusal(variant="flow-roots")
    old = Client(legacy.url, "legacy", version="2025-03-26", capabilities=EVERYTHING)
    assert "were added in 2025-06-18" in old.refusal(variant="flow-elicitation")
    assert "were added in 2025-11-25" in old.refusal(variant="flow-elicitation-url")
    reply = legacy.post(legacy.call_message(variant="flow-roots"), {"accept": "application/json"}).json()
    assert "Accept header" in text_of(reply["result"])


@pytest.mark.parametrize(
    ("outcome", "said"),
    [
        ({"error": {"code": -1, "message": "User rejected"}}, "failed with error -1: 'User rejected'"),
        ({"result": {"action": "maybe"}}, "sent a malformed result (action:"),
    ],
)
def test_a_legacy_failure_is_reported_and_ends_the_loop(legacy, outcome, said):
    with legacy.stream(legacy.call_message(variant="flow-input-loop")) as messages:
        answer(legacy, next(messages), **outcome)
        text = text_of(next(messages)["result"])
    assert "ended in round 1" in text and said in text


def test_cancelling_a_legacy_call_withdraws_its_question(legacy):
    call = legacy.call_message(variant="flow-elicitation")
    with legacy.stream(call) as messages:
        request = next(messages)
        legacy.notify("notifications/cancelled", {"requestId": call["id"]})
        (withdrawal,) = messages
    assert withdrawal["method"] == "notifications/cancelled" and withdrawal["params"]["requestId"] == request["id"]
    assert "isError" not in legacy.call()


def test_a_client_that_never_answers_is_waited_for_up_to_the_limit():
    with running_server(env={"DEBUG_SERVER_MAX_WAIT_SECONDS": "1"}) as hasty:
        client = Client(f"{hasty.url}/mcp", "legacy", capabilities=EVERYTHING)
        request, withdrawal, reply = client.exchange(client.call_message(variant="flow-roots"))
    assert withdrawal["method"] == "notifications/cancelled" and withdrawal["params"]["requestId"] == request["id"]
    assert "no answer in 1 s" in text_of(reply["result"])


def test_a_retry_repeats_neither_the_delay_nor_its_progress(modern):
    call = {"meta": {"progressToken": 1}, "arguments": {"delayMs": 10}}
    *progress, first = retry(modern, "flow-elicitation", **call)
    state = first["result"]["requestState"]
    (last,) = retry(modern, "flow-elicitation", **call, requestState=state, inputResponses={"name": ADA})
    assert len(progress) == 2 and last["result"]["resultType"] == "complete"


def test_only_what_is_missing_is_asked_again_and_not_for_ever(modern):
    result, asked = modern.call(variant="flow-input-several"), []
    while result["resultType"] == "input_required":
        asked.append(list(result["inputRequests"]))
        fields = {"requestState": result["requestState"], "inputResponses": {"name": ADA}}
        result = retry(modern, "flow-input-several", **fields)[-1]["result"]
    assert asked == [["name", "colour", "roots"], ["colour", "roots"], ["colour", "roots"]]
    assert "Ada" in text_of(result) and "left 'roots' out of inputResponses" in text_of(result)


def test_a_retry_that_drops_the_state_is_told(modern):
    (reply,) = retry(modern, "flow-elicitation", inputResponses={"name": ADA})
    assert "did not echo requestState" in text_of(reply["result"])


def test_an_answer_of_the_wrong_kind_is_refused(modern):
    (reply,) = retry(modern, "flow-elicitation", inputResponses={"name": ANSWERS["roots/list"]})
    assert reply["error"]["code"] == -32602 and "inputResponses.name" in reply["error"]["message"]


def test_a_state_holds_for_its_own_request_alone(server, modern):
    state = modern.call(variant="flow-roots")["requestState"]
    elsewhere = Client(f"{server.new_run()}/mcp", capabilities=EVERYTHING)
    for client, arguments in ((modern, {"seed": 1}), (elsewhere, {})):
        assert retry(client, "flow-roots", arguments=arguments, requestState=state)[-1]["error"]["code"] == -32602


@given(st.integers(0, 200), st.integers(0, 3), st.text(max_size=3))
def test_an_altered_state_is_refused(modern, position, removed, inserted):
    state = modern.call(variant="flow-roots")["requestState"]
    altered = state[:position] + inserted + state[position + removed :]
    assert ("error" in retry(modern, "flow-roots", requestState=altered)[-1]) == (altered != state)


@pytest.mark.filterwarnings("ignore::mcp.shared.exceptions.MCPDeprecationWarning")
@pytest.mark.parametrize("transport", ["http", "stdio"])
def test_the_python_sdk_answers_each_question(server, era, transport):
    def giving(result):
        async def callback(*request):
            return result

        return callback

    async def texts():
        stdio = StdioServerParameters(command=COMMAND[0], args=[*COMMAND[1:], "--stdio"], cwd=ROOT)
        async with SdkClient(
            f"{server.new_run()}/mcp" if transport == "http" else stdio,
            mode="legacy" if era == "legacy" else "auto",
            elicitation_callback=giving(types.ElicitResult(**ADA)),
            sampling_callback=giving(types.CreateMessageResult(**ANSWERS["sampling/createMessage"])),
            list_roots_callback=giving(types.ListRootsResult(**ANSWERS["roots/list"])),
        ) as sdk:
            assert (sdk.protocol_version == "2026-07-28") == (era == "modern")
            results = [await sdk.call_tool("debug-tool", {"variant": variant}) for variant in expected]
        return [" ".join(block.text for block in result.content) for result in results]

    expected = {
        "flow-elicitation": ["Ada"],
        "flow-sampling": ["Teal"],
        "flow-roots": ["file:///projects/one"],
        "flow-input-several": ["Ada", "Teal", "file:///projects/one"],
        "flow-input-twice": ["Ada"],
    }
    for text, words in zip(asyncio.run(texts()), expected.values(), strict=True):
        assert all(word in text for word in words) and "did not echo" not in text, text
