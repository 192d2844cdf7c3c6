import pytest
from jsonschema import Draft202012Validator
from referencing.exceptions import Unresolvable

from tests.support.client import Client


@pytest.fixture
def connect(server, era):
    return lambda variant: Client(f"{server.new_run()}/variant/{variant}/mcp", era)


@pytest.fixture
def schema_of(connect):
    return lambda variant: connect(variant).tools()["debug-tool"]["inputSchema"]


def accepts(schema, value):
    return Draft202012Validator(schema).is_valid(value)


@pytest.mark.parametrize(
    ("variant", "is_error", "complaints"),
    [
        ("schema-output-match", False, []),
        ("schema-output-array", False, []),
        ("schema-output-missing", False, None),
        ("schema-output-mismatch", False, ["type"]),
        ("schema-output-on-error", True, None),
        ("schema-output-error-mismatch", True, ["required"]),
    ],
)
def test_the_result_against_the_output_schema(connect, variant, is_error, complaints):
    client = connect(variant)
    schema, result = client.tools()["debug-tool"]["outputSchema"], client.call()
    assert schema["type"] == ("array" if variant.endswith("array") else "object")
    assert result.get("isError", False) is is_error
    if complaints is None:
        assert "structuredContent" not in result
    else:
        errors = Draft202012Validator(schema).iter_errors(result["structuredContent"])
        assert [error.validator for error in errors] == complaints


def test_a_matching_result_cannot_be_left_out(connect):
    assert "cannot be combined with includeStructuredContent" in connect("schema-output-match").refusal(
        includeStructuredContent=False
    )


def test_ref(schema_of):
    schema = schema_of("schema-ref")
    assert schema["properties"]["contentType"] == {"$ref": "#/$defs/ContentType"}
    assert accepts(schema, {"contentType": "image"}) and not accepts(schema, {"contentType": "video"})


def test_ref_recursive(schema_of):
    schema = schema_of("schema-ref-recursive")
    assert accepts(schema, {"tree": {"children": [{"children": [{"label": "leaf"}]}]}})
    assert not accepts(schema, {"tree": {"children": [{"children": [{"label": 1}]}]}})


def test_ref_dangling(schema_of):
    with pytest.raises(Unresolvable):
        accepts(schema_of("schema-ref-dangling"), {"contentType": "text"})


def test_root_one_of(schema_of):
    schema = schema_of("schema-root-one-of")
    assert len(schema["oneOf"]) == 2 and accepts(schema, {}) and accepts(schema, {"seed": 1})


def test_roots_that_lack_something(connect, schema_of):
    assert schema_of("schema-root-untyped").keys() == {"properties"}
    assert schema_of("schema-no-properties") == {"type": "object"}
    assert "inputSchema" not in connect("schema-missing").tools()["debug-tool"]


def test_draft_07(schema_of):
    assert schema_of("schema-draft-07")["$schema"] == "http://json-schema.org/draft-07/schema#"


def test_odd_properties(schema_of):
    tags = schema_of("schema-array-no-items")["properties"]["tags"]
    assert tags["type"] == "array" and "items" not in tags
    assert schema_of("schema-boolean-property")["properties"]["anything"] is True
    assert schema_of("schema-type-array")["properties"]["locale"]["type"] == ["string", "null"]
    assert schema_of("schema-unknown-type")["properties"]["seed"]["type"] == "int"
    seed = schema_of("schema-any-of-null")["properties"]["seed"]
    assert seed["anyOf"] == [{"type": "integer"}, {"type": "null"}] and "type" not in seed


@pytest.mark.parametrize(
    ("variant", "name", "value"),
    [
        ("schema-ref-recursive", "tree", {"label": "é", "children": [{"label": "leaf"}]}),
        ("schema-array-no-items", "tags", [1, "two", None, 10**30]),
        ("schema-boolean-property", "anything", '{"sent": "as a string"}'),
    ],
)
def test_an_added_parameter_is_echoed_as_it_came(connect, variant, name, value):
    assert connect(variant).call(**{name: value})["structuredContent"]["config"][name] == value


def test_an_added_parameter_that_is_not_json_is_refused(connect):
    assert "Bad argument tags" in connect("schema-array-no-items").refusal(tags=[float("nan")])


def test_a_variant_about_blocks_keeps_structured_content_only_for_an_output_schema(client, connect):
    assert "structuredContent" not in client.call(variant="result-image-jpeg")
    assert "people" in connect("schema-output-match").call(variant="result-image-jpeg")["structuredContent"]
