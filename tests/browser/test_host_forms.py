"""The forms that the reference host makes from schemas, and the address that keeps them."""

import json
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from tests.reference_host.scripted import RESULT, URI, tool

pytest_plugins = ["tests.reference_host.host_fixtures"]

# As pydantic writes them.
BOOKING = {
    "required": ["guest", "nights"],
    "properties": {
        "guest": {"$ref": "#/$defs/Guest"},
        "nights": {"type": "integer", "minimum": 1, "title": "Nights", "description": "How long you stay."},
        "room": {"anyOf": [{"enum": ["single", "double"]}, {"type": "null"}], "default": None},
        "breakfast": {"type": "boolean", "default": True},
        "extras": {"type": "array", "items": {"enum": ["cot", "parking"]}},
        "notes": {"type": "array", "items": {"type": "string"}},
        "api_key": {"type": "string"},
        "pin": {"type": "string", "format": "password"},
    },
    "$defs": {"Guest": {"type": "object", "required": ["name"], "properties": {"name": {"type": "string"}}}},
}
VISIT = {
    "type": "object",
    "required": ["day", "mail"],
    "properties": {
        "day": {"type": "string", "format": "date", "title": "Day"},
        "mail": {"type": "string", "format": "email", "title": "Mail"},
        "size": {"type": "string", "oneOf": [{"const": "s", "title": "Small"}, {"const": "l", "title": "Large"}]},
        "tags": {"type": "array", "items": {"anyOf": [{"const": "a", "title": "Alpha"}]}},
        "people": {"type": "integer", "default": 2},
    },
}


@pytest.fixture
def booking(host, scripted):
    scripted.tools.insert(0, tool("book", BOOKING, resourceUri=URI))
    return host.open().expect(connection="connected")


def field(host, label):
    return host.page.get_by_label(label, exact=True)


def sent(scripted, count=1):
    return scripted.wait_for("tools/call", count).params


def address(host):
    return {name: value for name, [value] in parse_qs(urlsplit(host.page.evaluate("location.href")).query).items()}


def test_the_form_and_the_json_are_one_value(booking, scripted):
    field(booking, "name").fill("Ada")
    field(booking, "Nights").fill("3")
    field(booking, "room").select_option("double")
    field(booking, "breakfast").uncheck()
    field(booking, "parking").check()
    field(booking, "notes").fill('["late"]')
    expect(field(booking, "Nights")).to_have_accessible_description("How long you stay.")
    field(booking, "name").press("Enter")
    typed = {"guest": {"name": "Ada"}, "nights": 3, "room": "double", "breakfast": False}
    assert sent(scripted)["arguments"] == typed | {"extras": ["parking"], "notes": ["late"]}

    booking.expect(call="result").click("arguments-json")
    odd = {"nights": "many", "room": "attic", "extras": ["cot", "cot"], "__proto__": 1}
    booking.page.get_by_test_id("arguments").fill(json.dumps(odd))
    booking.click("arguments-form")
    for label, shown in {"Nights": '"many"', "room": '"attic"', "__proto__": "1"}.items():
        expect(field(booking, label)).to_have_value(shown)
    field(booking, "name").fill("Bo")
    expect(field(booking, "Nights")).to_have_accessible_description(
        "'many' is not of type 'integer' How long you stay."
    )
    booking.click("call")
    assert sent(scripted, 2)["arguments"] == odd | {"guest": {"name": "Bo"}}


def test_a_typo_sends_nothing_and_leaves_the_view_running(booking, scripted):
    booking.click("call")
    booking.shake_hands().expect(call="result")
    field(booking, "notes").fill("[late")
    booking.click("call")
    booking.expect(call="refused", view="ready").shows("call-problem", "notes: This is not valid JSON")
    booking.page.get_by_test_id("arguments").fill("{nights: 1}")
    booking.click("call")
    booking.expect(calls="3", call="refused", view="ready").shows("call-problem", "arguments are not valid JSON")
    assert [each["method"].split("/")[-1] for each in booking.received()] == ["tool-input", "tool-result"]
    assert len(scripted.seen("tools/call")) == 1


def test_reload_and_back_restore_the_page_and_the_address_holds_no_credential(booking, scripted):
    page = booking.page
    for label, text in {"name": "Ada", "api_key": "k-0123456789", "pin": "4711"}.items():
        field(booking, label).fill(text)
    booking.shows("address-note", "api_key, pin")
    page.wait_for_url(lambda url: "Ada" in url)
    assert json.loads(address(booking)["arguments"]).keys() == {"guest", "nights", "room", "breakfast"}
    booking.click("call")
    booking.expect(call="result").click("tab-log")
    booking.click("theme")
    page.get_by_test_id("tool").select_option("plain")
    page.get_by_test_id("arguments").fill('{"half": ')
    page.reload()
    booking.expect(connection="connected", theme="dark", calls="0")
    expect(page.get_by_test_id("arguments")).to_have_value('{"half": ')
    expect(page.get_by_test_id("log")).to_be_visible()
    page.go_back()
    expect(field(booking, "api_key")).to_have_value("k-0123456789")
    expect(page.get_by_test_id("tool")).to_have_value("book")
    assert "k-0123456789" not in page.url and "4711" not in address(booking).get("arguments", "")
    assert len(scripted.seen("tools/call")) == 1


def test_a_reload_does_not_call_with_arguments_that_were_only_typed(host, scripted):
    host.call(arguments={"a": 1}).expect(call="result")
    field(host, "a").fill("2")
    host.page.wait_for_url(lambda url: "%3A2" in url)
    host.page.reload()
    host.expect(connection="connected", call="idle")
    expect(field(host, "a")).to_have_value("2")


def test_a_new_listing_keeps_the_focus_and_a_missing_tool_keeps_its_arguments(booking, scripted):
    field(booking, "name").fill("Ada")
    field(booking, "name").press("Control+Enter")
    booking.expect(call="result")
    expect(field(booking, "name")).to_be_focused()
    book = scripted.tools.pop(0)
    booking.click("call")
    booking.expect(call="refused")
    scripted.tools.append(book)
    booking.click("connect")
    expect(field(booking, "name")).to_have_value("Ada")


@pytest.fixture
def asked(host, scripted):
    question = {"method": "elicitation/create", "params": {"message": "When?", "requestedSchema": VISIT}}
    asking = {"resultType": "input_required", "inputRequests": {"q": question}}
    scripted.scripts["tools/call"] = lambda request: RESULT if "inputResponses" in request.params else asking
    return host.call().expect(questions="1")


def test_an_elicitation_form_sends_only_what_fits(asked, scripted):
    expect(field(asked, "Day")).to_be_focused()
    asked.page.keyboard.type("02312026")
    asked.click("accept")
    asked.shows("question", "not a complete, real date")
    asked.page.get_by_test_id("answer").fill('{"day": "31/02/2026", "mail": "ada@example.com", "people": 2}')
    asked.click("accept")
    asked.shows("question", "'31/02/2026' is not a 'date'")
    asked.page.get_by_test_id("answer").fill('{"day": "2026-02-28", "people": 2}')
    asked.click("answer-form")
    asked.click("accept")
    expect(field(asked, "Mail")).to_be_focused()
    expect(field(asked, "Mail")).to_have_attribute("aria-invalid", "true")
    field(asked, "size").select_option("Large")
    field(asked, "Alpha").check()
    field(asked, "Mail").fill("ada@example.com")
    field(asked, "Mail").press("Enter")
    content = {"day": "2026-02-28", "mail": "ada@example.com", "size": "l", "tags": ["a"], "people": 2}
    assert sent(scripted, 2)["inputResponses"] == {"q": {"action": "accept", "content": content}}


def test_escape_cancels_a_question(asked, scripted):
    asked.page.keyboard.press("Escape")
    assert sent(scripted, 2)["inputResponses"] == {"q": {"action": "cancel"}}
    asked.expect(questions="0")
