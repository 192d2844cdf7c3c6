"""The reference host as an MCP client, judged by what a scripted server receives."""

import json

import pytest
from playwright.sync_api import expect

from debug_server.protocol.spec import (
    APP_MIME_TYPE,
    APPS_EXTENSION,
    CLIENT_CAPABILITIES_KEY,
    MODERN_VERSION,
    VERSION_KEY,
)
from tests.reference_host.scripted import RESULT, event, tool
from tests.support.server import wait_for

pytest_plugins = ["tests.reference_host.host_fixtures"]


ELICITATION = {
    "method": "elicitation/create",
    "params": {
        "message": "Who?",
        "requestedSchema": {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]},
    },
}


def test_a_modern_call_mirrors_its_body_in_headers(host, scripted):
    header = lambda kind, name: {"type": kind, "x-mcp-header": name}  # noqa: E731
    properties = {
        "a": header("string", "A"),
        "b": {"properties": {"c": header("boolean", "C")}},
        "d": header("string", "D"),
    }
    scripted.tools[:] = [
        tool("héllo", {"properties": properties}),
        tool("bad", {"properties": {"n": header("number", "N")}}),
    ]
    host.call("héllo", {"a": "Hello, 世界", "b": {"c": False}, "d": None}).expect(call="result", era="modern")
    [call] = scripted.seen("tools/call")
    assert {name.lower(): value for name, value in call.headers.items() if name.lower().startswith("mcp-")} == {
        "mcp-protocol-version": MODERN_VERSION,
        "mcp-method": "tools/call",
        "mcp-name": "=?base64?aMOpbGxv?=",
        "mcp-param-a": "=?base64?SGVsbG8sIOS4lueVjA==?=",
        "mcp-param-c": "false",
    }
    assert call.headers["accept"] == "application/json, text/event-stream"
    assert call.params["_meta"][VERSION_KEY] == MODERN_VERSION
    assert call.params["_meta"][CLIENT_CAPABILITIES_KEY]["extensions"][APPS_EXTENSION]["mimeTypes"] == [APP_MIME_TYPE]
    host.shows("notices", 'The tool "bad" is left out')


def test_a_header_mismatch_lists_again_and_retries(host, scripted):
    def answer(request):
        if "mcp-param-a" in request.headers:
            return RESULT
        scripted.tools[:] = [tool("plain", {"properties": {"a": {"type": "string", "x-mcp-header": "A"}}})]
        return request.reply(400, error={"code": -32020, "message": "mismatch"})

    scripted.scripts["tools/call"] = answer
    host.call(arguments={"a": "x"}).expect(call="result")


@pytest.mark.parametrize(
    ("refusal", "offered"),
    [
        (lambda request: request.raw("", 400), "2025-11-25"),
        (lambda request: request.reply(error={"code": -32601, "message": "no"}), "2025-11-25"),
        ({"garbage": 1}, "2025-11-25"),
        (
            lambda r: r.reply(400, error={"code": -32022, "message": "", "data": {"supported": ["2025-06-18"]}}),
            "2025-06-18",
        ),
    ],
)
def test_it_falls_back_to_a_legacy_session(host, scripted, refusal, offered):
    scripted.scripts["server/discover"] = refusal
    host.call().expect(call="result", era="legacy")
    posts = [request.method for request in scripted.requests if request.command == "POST"]
    assert posts == ["server/discover", "initialize", "notifications/initialized", "tools/list", "tools/call"]
    assert scripted.seen("initialize")[0].params["protocolVersion"] == offered
    assert scripted.seen("tools/call")[0].headers["mcp-session-id"] == "s1"
    # The page of the case before ends its second session as it closes, and that may arrive this late.
    earlier = len(scripted.seen("DELETE"))
    host.click("connect")
    wait_for(lambda: "s1" in [request.headers["mcp-session-id"] for request in scripted.seen("DELETE")[earlier:]])


def test_a_modern_server_with_no_shared_version_gets_no_initialize(host, scripted):
    error = {"code": -32022, "message": "", "data": {"supported": ["2099-01-01"]}}
    scripted.scripts["server/discover"] = lambda request: request.reply(400, error=error)
    host.call().expect(connection="failed").shows("connection-problem", "2099-01-01")
    assert not scripted.seen("initialize")


def test_an_expired_session_is_replaced_once(host, scripted):
    scripted.scripts["tools/call"] = lambda r: r.raw("", 404) if r.headers["mcp-session-id"] == "s1" else RESULT
    host.call(era="legacy").expect(call="result")
    assert [request.headers["mcp-session-id"] for request in scripted.seen("initialize")] == [None, None]
    scripted.scripts["tools/call"] = lambda request: request.raw("", 404)
    host.click("call")
    host.expect(call="failed")
    assert len(scripted.seen("initialize")) == 3


def test_a_legacy_stream_is_resumed_from_its_last_event(host, scripted):
    def resume(request):
        if request.headers["last-event-id"] != "e1":
            return request.raw("", 405)
        return request.stream(event(id=scripted.seen("tools/call")[0].id, result=RESULT))

    scripted.scripts |= {"tools/call": lambda request: request.stream("id: e1\nretry: 10\ndata:\n\n"), "GET": resume}
    host.call(era="legacy").expect(call="result")


def test_pages_are_followed_through_an_empty_cursor_and_not_round_a_loop(host, scripted):
    pages = {None: ("first", ""), "": ("second", "x"), "x": ("plain", "x")}
    scripted.scripts["tools/list"] = lambda request: {
        "tools": [tool(pages[request.params.get("cursor")][0])],
        "nextCursor": pages[request.params.get("cursor")][1],
    }
    host.call().expect(call="result").shows("notices", "repeats the cursor")
    assert len(scripted.seen("tools/list")) == 3


@pytest.mark.parametrize(("ttl", "listings"), [(600_000, 1), (0, 2)])
def test_an_unattended_page_keeps_the_list_for_its_ttl(host, scripted, ttl, listings):
    scripted.scripts["tools/list"]["ttlMs"] = ttl
    host.call(unattended="1").expect(call="result").click("call")
    host.expect(calls="2", call="result")
    assert len(scripted.seen("tools/list")) == listings


@pytest.mark.parametrize(("era", "stream"), [("modern", "subscriptions/listen"), ("legacy", "GET")])
def test_a_list_change_reaches_the_picker_and_the_view(host, scripted, era, stream):
    scripted.capabilities["tools"] = {"listChanged": True}
    scripted.scripts["tools/list"]["ttlMs"] = 600_000
    scripted.scripts[stream] = lambda request: request.stream() or request.hold()
    host.call("show", era=era).shake_hands()
    scripted.tools.append(tool("newcomer"))
    scripted.wait_for(stream).write(event(method="notifications/tools/list_changed"))
    host.shows("tool", "newcomer")
    assert host.wait_for("notifications/tools/list_changed") == {}


@pytest.mark.parametrize("era", ["modern", "legacy"])
def test_cancelling_tells_the_server_and_the_view(host, scripted, era):
    def work(request):
        progress = {"progressToken": request.params["_meta"]["progressToken"], "progress": 1, "message": "halfway"}
        request.stream(event(method="notifications/progress", params=progress))
        request.write(event(method="notifications/message", params={"level": "info", "data": "<b>working</b>"}))
        request.hold()

    scripted.scripts["tools/call"] = work
    host.call("show", era=era).shake_hands().shows("progress", "halfway")
    host.shows("messages", "<b>working</b>")
    host.click("cancel")
    assert host.wait_for("ui/notifications/tool-cancelled") == {"reason": "The user cancelled the call."}
    [call] = scripted.seen("tools/call")
    wait_for(lambda: call.closed_by_client)
    if era == "legacy":
        assert scripted.wait_for("notifications/cancelled").params["requestId"] == call.id
    else:
        assert not scripted.seen("notifications/cancelled")


def test_a_silent_server_meets_the_deadline(host, scripted):
    scripted.scripts["tools/call"] = lambda request: request.hold()
    host.call(timeout="3").expect(call="failed").shows("call-problem", "no reply within 3 s")
    wait_for(lambda: scripted.seen("tools/call")[0].closed_by_client)


def test_input_required_is_answered_by_the_person_in_a_new_request(host, scripted):
    asking = {"resultType": "input_required", "inputRequests": {"who": ELICITATION}, "requestState": "opaque"}
    scripted.scripts["tools/call"] = lambda request: RESULT if "inputResponses" in request.params else asking
    host.call().page.get_by_test_id("answer").fill('{"name": 5}')
    host.click("accept")
    host.shows("question", "5 is not of type 'string'")
    host.page.get_by_test_id("answer").fill('{"name": "Ada"}')
    host.click("accept")
    host.expect(call="result")
    first, retry = scripted.seen("tools/call")
    assert retry.id != first.id
    assert retry.params["requestState"] == "opaque"
    assert retry.params["inputResponses"] == {"who": {"action": "accept", "content": {"name": "Ada"}}}


def test_endless_input_required_ends(host, scripted):
    scripted.scripts["tools/call"] = {"resultType": "input_required", "inputRequests": {"who": ELICITATION}}
    host.call(unattended="1").expect(call="failed").shows("call-problem", "still asked for input")


def test_legacy_server_requests_are_answered_as_advertised(host, scripted):
    def ask(request):
        request.stream(event(id="p", method="ping") + event(id="s", method="sampling/createMessage"))
        request.write(event(id="e", **ELICITATION) + event(id="u", method="elicitation/create", params={"mode": "url"}))
        scripted.wait_for("reply", 4)
        request.write(event(id=request.id, result=RESULT))

    scripted.scripts["tools/call"] = ask
    host.call(era="legacy", unattended="1").expect(call="result")
    replies = {request.id: request.message for request in scripted.seen("reply")}
    assert (replies["p"]["result"], replies["e"]["result"]) == ({}, {"action": "decline"})
    assert (replies["s"]["error"]["code"], replies["u"]["error"]["code"]) == (-32601, -32602)


def test_a_question_names_its_server_and_goes_unanswered_when_it_is_withdrawn(host, scripted):
    scripted.scripts["initialize"]["serverInfo"] = {"name": "asker", "version": "1"}
    scripted.scripts["tools/call"] = lambda request: request.stream(event(id="e", **ELICITATION)) or request.hold()
    host.call(era="legacy").shows("question", "asker")
    expect(host.page.get_by_label("name", exact=True)).to_have_attribute("aria-required", "true")
    [call] = scripted.seen("tools/call")
    call.write(event(method="notifications/cancelled", params={"requestId": "e"}))
    host.expect(questions="0", call="running")
    call.write(event(id="p", method="ping"))
    assert scripted.wait_for("reply").id == "p"
    expect(host.page.locator("#log [data-from=host][data-label=reply]")).to_have_count(1)


def test_a_legacy_error_with_the_code_of_a_header_mismatch_is_not_retried(host, scripted):
    scripted.scripts["tools/call"] = lambda request: request.reply(error={"code": -32020, "message": "mine"})
    host.call(era="legacy").expect(call="failed")
    assert len(scripted.seen("tools/call")) == 1


@pytest.mark.parametrize("status", [404, 502])
def test_a_lost_session_or_an_outage_is_not_called_a_missing_405(host, scripted, status):
    scripted.scripts["GET"] = lambda request: request.raw("", status)
    host.call(era="legacy").shows("log", f"GET with HTTP {status}")
    assert host.state["notices"] == []


def test_kept_pages_are_dropped_when_their_cursor_has_expired(host, scripted):
    def list_tools(request):
        current = str(len(scripted.seen("tools/call")))
        if "cursor" not in request.params:
            return {"tools": [], "nextCursor": current, "ttlMs": 600_000}
        if request.params["cursor"] == current:
            return {"tools": scripted.tools}
        return request.reply(error={"code": -32602, "message": "no such cursor"})

    scripted.scripts["tools/list"] = list_tools
    host.call(unattended="1").expect(call="result").click("call")
    host.expect(calls="2", call="result")


def test_a_subscription_that_is_only_partly_granted_is_noticed(host, scripted):
    scripted.capabilities["tools"] = {"listChanged": True}
    granted = event(method="notifications/subscriptions/acknowledged", params={"notifications": {}})
    scripted.scripts["subscriptions/listen"] = lambda request: request.stream(granted) or request.hold()
    host.open().shows("notices", "toolsListChanged")


def test_each_broken_reply_is_named_and_the_next_call_works(host, scripted):
    scripted.tools.append(tool("typed") | {"outputSchema": {"properties": {"n": {"type": "string"}}}})
    broken = {
        "not valid JSON": lambda request: request.raw("{"),
        "an empty body": lambda request: request.raw(""),
        'Content-Type is "text/html"': lambda request: request.raw("<p>", kind="text/html"),
        "HTTP 502": lambda request: request.raw("<p>", 502),
        "error -32603: boom": lambda request: request.reply(error={"code": -32603, "message": "boom"}),
        "whose id is": lambda request: request.reply(id=str(request.id), result=RESULT),
        "both": lambda request: request.reply(result=RESULT, error={"code": 1, "message": ""}),
        "batch": lambda request: request.raw(json.dumps([{"jsonrpc": "2.0", "id": request.id, "result": RESULT}])),
        "in the middle of an event": lambda request: request.stream("data: {"),
        "connection broke": lambda request: request.raw("{", **{"content-length": "99"}),
        "nests deeper": lambda request: request.raw("[" * 5000 + "]" * 5000),
        "content is missing": {},
        "not an MCP content type": {"content": [{"type": "video"}]},
        "not base64": {"content": [{"type": "image", "data": "data:,", "mimeType": "image/png"}]},
        "not a flat object": {"resultType": "input_required", "inputRequests": {"a": {**ELICITATION, "params": {}}}},
        "resultType": {**RESULT, "resultType": "later"},
        "at $.n, 1 is not of type 'string'": RESULT,
    }
    host.open(tool="typed").expect(connection="connected")
    for number, (reason, script) in enumerate(broken.items(), 1):
        scripted.scripts["tools/call"] = script
        host.click("call")
        host.expect(calls=str(number), call="failed").shows("call-problem", reason)
    scripted.scripts["tools/call"] = {"content": [], "structuredContent": {"n": "1"}}
    host.click("call")
    host.expect(call="result", error="")


def _answer_with_endless_pattern(scripted):
    """The pattern backtracks for years on this value."""
    schema = {"properties": {"mail": {"pattern": r"^(\w+\.?)+@example\.com$"}}}
    scripted.tools.append(tool("typed") | {"outputSchema": schema})
    scripted.scripts["tools/call"] = {"content": [], "structuredContent": {"mail": "a" * 80}}


def test_a_pattern_that_never_ends_is_given_up_on_with_a_notice(host, scripted):
    _answer_with_endless_pattern(scripted)
    host.call("typed").expect(call="result")
    host.shows("notices", "A schema was not applied: validation took too long")


def test_a_call_can_be_cancelled_while_its_result_is_held_against_the_schema(host, scripted):
    _answer_with_endless_pattern(scripted)
    with host.page.expect_request("**/validate"):
        host.call("typed")
    host.click("cancel")
    host.expect(call="cancelled")
