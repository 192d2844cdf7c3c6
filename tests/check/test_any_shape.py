"""Whatever a server sends, the rules give findings and never an exception; and they agree with the official schema."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from debug_server.check import Checkup, check, diff
from debug_server.check.collect.observed import Listing, SeenCall, Survey, View, Visit
from debug_server.client.exchange import ClientExchange
from debug_server.client.target import Target
from debug_server.schemas.structure import dialect_of, schema_error
from tests.check.fake import URI, Fake, page
from tests.support.schemas import schema_errors

WORDS = (
    "type text image resource resource_link object array string name uri data blob mimeType annotations _meta ui csp "
    "domain visibility resourceUri connectDomains permissions properties items required $ref $defs $schema "
    "$id # #/$defs "
    f"enum x-mcp-header anyOf content contents structuredContent isError audience priority app method id error {URI} "
    "http://[ https://a:b/ //: data: \ud800 AAAA inputRequests input_required resultType requestState code"
).split()
ATOMS = st.none() | st.booleans() | st.sampled_from([-1, 0, 1, 0.5, 2**70, ""]) | st.sampled_from(WORDS)
VALUES = st.recursive(
    ATOMS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(WORDS), inner, max_size=3),
    max_leaves=8,
)
PLACES = re.findall(
    r"\S+",
    """
    greeting.capabilities greeting.serverInfo greeting._meta greeting.protocolVersion greeting.supportedVersions
    tools tool tool.name tool._meta tool._meta.ui tool._meta.ui.visibility tool._meta.ui.resourceUri
    tool.annotations tool.icons tool.outputSchema schema schema.properties schema.properties.city schema.required
    schema.$schema resources resources.0 resources.0._meta.ui read.contents item item.text item.blob item.uri
    item.mimeType item._meta ui ui.csp ui.domain ui.csp.resourceDomains ui.permissions result.content
    result.content.0 result.content.0.type result._meta result.content.0.annotations result.structuredContent
    result.resultType
    """,
)
MARKUP = st.lists(
    st.sampled_from(
        [
            *(
                "<script",
                "<style>",
                "<base",
                "<img",
                "<link rel=stylesheet",
                "<iframe",
                ">",
                "</script>",
                " type=module",
            ),
            *(" type=importmap", " src=", " href=", " srcset=", " style=", "url(", ")", "@import ", "{", "}", '"', ";"),
            *("import ", "fetch(", "body", "height:100vh", '{"imports":', *WORDS[-12:]),
        ]
    ),
    max_size=12,
).map("".join)


def judged(fake, era="legacy"):
    """The checkup of a fake's answers, with no socket in between."""

    def answer(method, result):
        return ClientExchange({"id": 1, "method": method}, {"jsonrpc": "2.0", "id": 1, "result": result})

    data, survey = fake.data, Survey(Target.at("localhost:1/mcp"))
    visit = Visit(era, True, [answer("initialize", {"protocolVersion": "2025-11-25", **data["greeting"]})], True)
    visit.tools = Listing("tools", [answer("tools/list", {"tools": data["tools"]})], data["tools"])
    visit.views = [View(survey, visit, URI, answer("resources/read", data["read"]), visit.described_tools)]
    visit.calls = [SeenCall(survey, visit, visit.described_tools[0], {}, [answer("tools/call", data["result"])])]
    survey.visits = [visit]
    return Checkup.of(survey)


@pytest.fixture(scope="module")
def good(serve):
    return check(serve(Fake()), calls={"forecast": {}})


@pytest.mark.parametrize("place", PLACES)
@settings(max_examples=3)
@given(value=VALUES)
def test_any_value_in_any_place(place, value, serve, good):
    checkup = check(serve(Fake({place: value})), calls={"forecast": {}}, headers={"x-key": "secret-value"})
    assert json.loads(json.dumps(checkup.as_json()))["format"] == 1
    if checkup.snapshot.eras:
        assert diff(checkup, checkup).differences == []
        assert len(diff(good, checkup).differences) == len(diff(checkup, good).differences)


@settings(max_examples=20)
@given(
    method=st.sampled_from(["*", "initialize", "tools/list", "resources/read", "tools/call"]),
    key=st.sampled_from(["id", "result", "error", "method"]),
    value=VALUES,
)
def test_any_value_in_the_envelope(method, key, value, serve):
    fake = Fake(on={method: lambda _, good: {**good, key: value} if isinstance(good, dict) else good})
    assert len(check(serve(fake), calls={"forecast": {}}).stages) == 10


@settings(max_examples=150)
@given(MARKUP)
def test_any_markup(markup):
    assert {finding.outcome["stage"] for finding in judged(Fake({"item.text": page(markup)})).findings} <= {
        "html",
        "policy",
        "bridge",
    }


BLOCKS = st.sampled_from(
    [
        {"type": "text", "text": "a"},
        {"type": "audio", "data": "AAAA", "mimeType": "audio/wav"},
        {"type": "resource_link", "uri": "a:b", "name": "n"},
        {"type": "resource", "resource": {"uri": "a:b", "text": ""}},
    ]
)


@settings(max_examples=150)
@given(
    BLOCKS,
    st.sampled_from(["type", "text", "name", "uri", "mimeType", "resource", "annotations", "_meta", "size"]),
    VALUES,
)
def test_a_block_is_an_error_exactly_when_the_official_schema_rejects_it(block, key, value):
    fake = Fake({"result.content.0": {**block, key: value}})
    assert bool(judged(fake).errors) == bool(schema_errors("2025-11-25", "CallToolResult", fake.data["result"]))


@settings(max_examples=150)
@given(
    st.sampled_from(["http://json-schema.org/draft-04/schema#", "http://json-schema.org/draft-07/schema#", ""]),
    st.sampled_from(["properties", "items", "required", "enum", "anyOf", "$defs", "type", "$ref", "not"]),
    VALUES,
)
def test_the_quick_schema_check_agrees_with_the_whole_one(dialect, keyword, value):
    schema = {"$schema": dialect, "properties": {"a": {keyword: value}}}
    validator = dialect_of(schema)
    assert (schema_error(schema) is None) == validator(validator.META_SCHEMA).is_valid(schema)
