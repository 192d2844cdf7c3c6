"""The samples of prompts and resources, news of their changes, and forms beside what pydantic writes."""

import enum
import uuid
from typing import Literal

import pytest
from mcp.server.elicitation import render_elicitation_schema
from pydantic import Field, create_model

from debug_server.check import check
from debug_server.names import SAMPLE_PROMPT, SAMPLE_URI
from debug_server.samples.notes import URI_TEMPLATE
from debug_server.variants.families.flow_forms import SCHEMAS
from tests.support.client import Client, text_of

UPDATED = "notifications/resources/updated"
Size = enum.Enum("Size", {"s": "s", "m": "m"}, type=str)
FIELDS = {
    "flow-form-defaults": {
        "name": (str, "Ada"),
        "share": (float, 1.0),
        "vegan": (bool, False),
        "size": (Literal["s", "m"], "m"),
    },
    "flow-form-constraints": {
        "code": (str, Field(pattern="^[A-Z]{3}$")),
        "seats": (int, Field(gt=0)),
        "agree": Literal["yes"],
    },
    "flow-form-no-fields": {},
    "flow-form-nullable": {"nickname": (str | None, None)},
    "flow-form-enum-ref": {"size": Size},
    "flow-form-string-list": {"tags": list[str]},
    "flow-form-uuid": {"ticket": uuid.UUID},
}


@pytest.mark.parametrize("name", [name for name in SCHEMAS if name != "flow-form-root-title"])
def test_a_form_is_what_pydantic_writes_less_its_root_title(name):
    assert SCHEMAS[name] | {"title": "Guest"} == create_model("Guest", **FIELDS[name]).model_json_schema()


def test_the_python_sdk_sends_the_root_title():
    guest = create_model("Guest", __doc__="Who is coming.", name=str)
    assert SCHEMAS["flow-form-root-title"] == render_elicitation_schema(guest)


@pytest.mark.slow
def test_check_says_when_a_revision_has_no_arrays_in_a_form(server):
    calls = {"debug-tool": {"variant": "flow-form-string-list"}}
    (error,) = check(f"{server.new_run()}/variant/era-2025-06-18/mcp", calls=calls, era="legacy").errors
    assert "2025-06-18 has no arrays" in error.evidence


def test_the_sample_prompt_repeats_its_arguments_and_names_a_missing_one(client):
    got = client.result("prompts/get", {"name": SAMPLE_PROMPT, "arguments": {"subject": "two words", "colour": ""}})
    assert 'the subject is "two words" and the colour is ""' in got["messages"][0]["content"]["text"]
    error = client.reply("prompts/get", {"name": SAMPLE_PROMPT})["error"]
    assert (error["code"], "subject" in error["message"]) == (-32602, True)


def test_suggestions_follow_what_was_typed_and_keep_to_the_limit(client):
    def complete(reference, name, value):
        return client.reply("completion/complete", {"ref": reference, "argument": {"name": name, "value": value}})

    prompt, template = {"type": "ref/prompt", "name": SAMPLE_PROMPT}, {"type": "ref/resource", "uri": URI_TEMPLATE}
    assert complete(prompt, "colour", "BL")["result"]["completion"]["values"] == ["black", "blue"]
    locales = complete(template, "locale", "")["result"]["completion"]
    assert len(locales["values"]) == min(locales["total"], 100) and locales["hasMore"] == (locales["total"] > 100)
    assert client.read(URI_TEMPLATE.format(locale=locales["values"][0], seed=1, number=1))["contents"]
    assert complete(prompt | {"name": "other"}, "colour", "")["error"]["code"] == -32602


@pytest.mark.parametrize("path", ["/mcp", "/variant/resource-paginated/mcp", "/variant/prompt-paginated/mcp"])
@pytest.mark.parametrize("method", ["prompts/list", "resources/list", "resources/templates/list"])
def test_a_cursor_that_was_never_given_out_is_refused(server, path, method):
    assert Client(server.new_run() + path).reply(method, {"cursor": "made-up"})["error"]["code"] == -32602


def test_only_a_modern_subscriber_of_that_uri_is_told(server):
    client = Client(f"{server.new_run()}/variant/resource-updated/mcp")
    for uri, count in (("debug://other", 0), (SAMPLE_URI, 1)):
        listen = client.message("subscriptions/listen", {"notifications": {"resourceSubscriptions": [uri]}})
        with client.stream(listen) as messages:
            next(messages)
            assert f"Sent {count} of 1" in text_of(client.call())
            if count:
                news = next(messages)
    assert (news["method"], news["params"]["uri"]) == (UPDATED, SAMPLE_URI)
    assert client.read(SAMPLE_URI)["contents"][0]["text"].endswith("Changes so far: 2.")


def test_a_legacy_session_is_told_only_while_it_is_subscribed(server):
    client = Client(f"{server.new_run()}/variant/resource-updated/mcp", "legacy")
    with client.listening() as messages:
        assert "has not subscribed" in text_of(client.call())
        client.result("resources/subscribe", {"uri": SAMPLE_URI})
        assert "Sent 1 of 1" in text_of(client.call())
        assert next(messages) == {"jsonrpc": "2.0", "method": UPDATED, "params": {"uri": SAMPLE_URI}}
        client.result("resources/unsubscribe", {"uri": SAMPLE_URI})
        assert "has not subscribed" in text_of(client.call())
