"""The scripted model, asked through its vendors' own libraries and by hand."""

import base64
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from debug_server.mocks.model.anthropic import ANTHROPIC
from debug_server.mocks.model.app import arguments_path
from debug_server.mocks.model.conversation import BadRequest
from debug_server.mocks.model.gemini import GEMINI
from debug_server.mocks.model.observer import observe
from debug_server.mocks.model.openai_chat import OPENAI_CHAT
from debug_server.mocks.model.openai_responses import OPENAI_RESPONSES
from debug_server.mocks.model.script import Script
from tests.support.client import Client, http

KEY = "sk-proj-4f9a8b7c6d5e4f3a2b1c0d9e8f7a6b5c"
ARGUMENTS = {"contentType": "image", "multipleBlocks": False}
NAMES = {"mcp__x__debug_tool": "debug-tool", "mcp__x__debug_model_only": "debug-model-only"}
SCHEMA = {"type": "object", "properties": {}}
OFFERED = ["run_shell", *NAMES]


def openai_chat(url, is_streamed, call):
    import openai

    chat = openai.OpenAI(base_url=f"{url}/v1", api_key=KEY, _strict_response_validation=True).chat.completions
    tools = [{"type": "function", "function": {"name": name, "parameters": SCHEMA}} for name in OFFERED]
    request = {"model": "m", "tools": tools, "messages": [{"role": "user", "content": "Go"}]}
    while True:
        if is_streamed:
            with chat.stream(**request) as stream:
                message = stream.get_final_completion().choices[0].message
        else:
            message = chat.create(**request).choices[0].message
        if not message.tool_calls:
            return message.content
        asked = message.tool_calls[0]
        block = call(asked.function.name, json.loads(asked.function.arguments))
        request["messages"] += [message, {"role": "tool", "tool_call_id": asked.id, "content": block.get("text", "")}]
        if "data" in block:
            image = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{block['data']}"}}
            request["messages"].append({"role": "user", "content": [image]})


def openai_responses(url, is_streamed, call):
    """It leaves the history to the server."""
    import openai

    responses = openai.OpenAI(base_url=f"{url}/v1", api_key=KEY, _strict_response_validation=True).responses
    tools = [{"type": "function", "name": name, "parameters": SCHEMA} for name in OFFERED]
    request = {"model": "m", "tools": tools, "input": "Go"}
    while True:
        if is_streamed:
            with responses.stream(**request) as stream:
                response = stream.get_final_response()
        else:
            response = responses.create(**request)
        if (asked := response.output[0]).type == "message":
            return response.output_text
        block = call(asked.name, json.loads(asked.arguments))
        output = block.get("text") or [{"type": "input_image", "image_url": f"data:image/png;base64,{block['data']}"}]
        request["input"] = [{"type": "function_call_output", "call_id": asked.call_id, "output": output}]
        request["previous_response_id"] = response.id


def anthropic(url, is_streamed, call):
    import anthropic

    messages = anthropic.Anthropic(base_url=url, api_key=KEY, _strict_response_validation=True).messages
    tools = [{"name": name, "input_schema": SCHEMA} for name in OFFERED]
    request = {"model": "m", "tools": tools, "messages": [{"role": "user", "content": "Go"}]}
    assert messages.count_tokens(**request).input_tokens > 10
    while True:
        if is_streamed:
            with messages.stream(max_tokens=99, **request) as stream:
                message = stream.get_final_message()
        else:
            message = messages.create(max_tokens=99, **request)
        if message.stop_reason == "end_turn":
            return message.content[0].text
        block = call((asked := message.content[0]).name, asked.input)
        if "data" in block:
            block = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": block["data"]}}
        result = {"type": "tool_result", "tool_use_id": asked.id, "content": [block]}
        request["messages"] += [{"role": "assistant", "content": [asked]}, {"role": "user", "content": [result]}]


def gemini(url, is_streamed, call):
    """Its answers have no ids."""
    from google import genai
    from google.genai.types import Part

    client = genai.Client(vertexai=False, api_key=KEY, http_options={"base_url": url})
    tools = [{"function_declarations": [{"name": name, "parameters_json_schema": SCHEMA} for name in OFFERED]}]
    chat, parts = client.chats.create(model="m", config={"tools": tools}), ["Go"]
    while True:
        response = list(chat.send_message_stream(parts))[-1] if is_streamed else chat.send_message(parts)
        if not response.function_calls:
            return response.text
        block = call((asked := response.function_calls[0]).name, asked.args)
        parts = [Part.from_function_response(name=asked.name, response={"output": block.get("text", "")})]
        if "data" in block:
            parts.append(Part.from_bytes(data=base64.b64decode(block["data"]), mime_type="image/png"))


def api_of(run, part):
    return http.get(run.replace("/run/", "/api/runs/") + f"/{part}")


@pytest.mark.parametrize("is_streamed", [False, True])
@pytest.mark.parametrize("converse", [openai_chat, openai_responses, anthropic, gemini])
def test_it_calls_the_tool_then_the_next_and_stops(server, converse, is_streamed):
    run, calls = server.new_run(), []
    client = Client(f"{run}/mcp")

    def call(name, arguments):
        calls.append((NAMES[name], arguments))
        assert len(calls) <= 2
        return client.call(NAMES[name], **arguments)["content"][0]

    assert converse(f"{run}/model{arguments_path(ARGUMENTS)}", is_streamed, call) == "The test is done."
    assert calls == [("debug-tool", ARGUMENTS), ("debug-model-only", {})]
    journal = api_of(run, "journal")
    _, second, last = [entry["modelInput"] for entry in journal.json()["entries"] if entry.get("answer")]
    assert [(each["kind"], each["fate"]) for each in second["result"]["blocks"]] == [("image", "attachment")]
    assert (second["api"], second["refusals"]) == (converse.__name__.replace("_", "-"), [])
    assert last["nextCallWorked"] is True
    assert KEY not in journal.text + server.output


def test_its_traffic_is_no_client_and_is_not_judged(server):
    run = server.new_run()
    Client(f"{run}/mcp").call()
    before = api_of(run, "report").json()
    text = f"Authorization: Bearer {KEY} " + "x" * 100_000
    output = {"type": "function_call_output", "call_id": "call_scriptedfirst", "output": text}
    http.post(f"{run}/model/v1/responses?key={KEY}", json={"input": [output]})
    after, journal = api_of(run, "report").json(), api_of(run, "journal")
    assert after["clients"] == before["clients"] == ["test-client 1.0"]
    changed = [result["id"] for result in after["results"] if result not in before["results"]]
    assert changed and all(result["source"] == "model" for result in after["results"] if result["id"] in changed)
    assert journal.json()["entries"][-1]["request"]["truncated"]
    assert KEY not in journal.text and len(journal.text) < 40_000


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("/model/v1/messages", "{", 400, "JSON object"),
        ("/model/v1/messages", "[" * 100_000, 400, "nested too deeply"),
        ("/model/v1/chat/completions", "{}", 400, "list named messages"),
        ("/model/v1/embeddings", "{}", 404, "/v1/responses"),
        ("/model/arguments/abc/v1/messages", "{}", 400, "base64url"),
        ("/variant/no-such/model/v1/messages", "{}", 404, "no-such"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_request_is_told_why(server, path, body, status, cause):
    response = http.post(server.new_run() + path, content=body)
    assert response.status_code == status and cause in response.json()["error"]["message"]


@pytest.mark.parametrize(
    "schema", ['{"a":' * 300 + "1" + "}" * 300, '{"\\ud800": "\\ud800"}'], ids=["deep", "surrogate"]
)
def test_an_odd_request_does_not_spoil_the_journal(server, schema):
    run = server.new_run()
    Client(f"{run}/mcp").tools()
    output = {"type": "function_call_output", "call_id": "scriptedfirst", "output": "a\ud800"}
    body = json.dumps({"tools": [function("\ud800debug-tool") | {"parameters": "SCHEMA"}], "input": [output]})
    assert http.post(f"{run}/model/v1/responses", content=body.replace('"SCHEMA"', schema)).status_code == 200
    got = api_of(run, "journal").json()["entries"][-1]["modelInput"]
    assert (got["result"]["text"], got["tools"][0]["inputSchema"]) == ("a?", None)


def function(name, description="", /, **properties):
    schema = {"properties": {key: {"type": kind} for key, kind in properties.items()}}
    return {"type": "function", "name": name, "description": description, "parameters": schema}


def calls_made(server, tools, answer, path=""):
    """`answer` gives the item with which the host answers a call."""
    url, items, calls = f"{server.new_run()}{path}/model/v1/responses", [], []
    while (call := http.post(url, json={"tools": tools, "input": items}).json()["output"][0])["type"] != "message":
        calls.append((call.get("namespace"), call.get("name"), call["arguments"]))
        items += [call, {"type": "function_call_output", "call_id": call["call_id"]} | answer(call)]
        assert len(calls) < 6
    return calls


def test_it_finds_a_deferred_tool_by_the_apis_own_search(server):
    def answer(call):
        if call["type"] != "tool_search_call":
            return {"output": "ok"}
        found = function(call["arguments"]["query"].replace("-", "_"))
        return {"type": "tool_search_output", "tools": [{"type": "namespace", "name": "mcp__x", "tools": [found]}]}

    assert calls_made(server, [{"type": "tool_search", "execution": "client"}], answer) == [
        (None, None, {"query": "debug-tool"}),
        ("mcp__x", "debug_tool", "{}"),
        (None, None, {"query": "debug-model-only"}),
        ("mcp__x", "debug_model_only", "{}"),
    ]


def test_it_calls_through_a_bridge_what_a_search_has_found(server):
    tools = [function("search_tools", q="string"), function("call_tool", name="string", arguments="object")]
    calls = calls_made(server, tools, lambda call: {"output": "For debug-tool: x.debug-tool, and x.debug-model-only."})
    assert [(name, json.loads(arguments)) for _, name, arguments in calls] == [
        ("search_tools", {"q": "debug-tool"}),
        ("call_tool", {"name": "x.debug-tool", "arguments": {}}),
        ("call_tool", {"name": "x.debug-model-only", "arguments": {}}),
    ]


def test_it_knows_a_shortened_name_by_the_description_and_calls_no_other_tool(server):
    description = Client(f"{server.new_run()}/mcp").tools()["debug-tool"]["description"]
    others = [function("shell", name="string", arguments="object"), function("debug"), function("ToolSearch")]
    calls = calls_made(server, [*others, function("x_deb_1f", description)], lambda _: {}, "/variant/tool-name-long")
    assert [name for _, name, _ in calls] == ["x_deb_1f", "ToolSearch"]
    assert [name for _, name, _ in calls_made(server, others, lambda _: {})] == ["ToolSearch"] * 2


KEYS = (
    "messages input contents tools function functionDeclarations name role type content parts output source "
    "tool_calls functionResponse response inlineData image_url call_id tool_use_id tool_call_id id parameters"
)
WORDS = "tool user assistant function tool_result function_call_output image input_image scriptedfirst debug-tool"
ANY_BODY = st.recursive(
    st.none() | st.integers() | st.sampled_from(WORDS.split()),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=4),
    max_leaves=12,
)


@settings(max_examples=40)
@given(st.lists(ANY_BODY, max_size=3), st.lists(ANY_BODY, max_size=2))
def test_any_body_is_answered_or_refused(items, tools):
    for api in (OPENAI_CHAT, OPENAI_RESPONSES, ANTHROPIC, GEMINI):
        try:
            conversation = api.read(dict.fromkeys(("messages", "input", "contents"), items) | {"tools": tools})
        except BadRequest:
            continue
        script = Script("debug-tool", {}, conversation)
        assert json.dumps(list(api.stream(script.answer(), "m")))
        assert observe(api.name, script, None, [], None).api == api.name
