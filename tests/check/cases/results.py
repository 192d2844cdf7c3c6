import base64
import io
import json

from PIL import Image

from tests.check.cases import Case, with_result
from tests.check.fake import DROP, GOOD, URI, as_json, error

CALL = "tools/call"
LOST, ALONE = "result.lost-in-host", {"result.structuredContent": DROP}
PDF = {"uri": "file:///a.pdf", "mimeType": "application/pdf", "blob": "JVBERi0="}
DEGREES = {"type": "object", "properties": {"degrees": {"type": "string"}}}


def picture(kind="PNG", size=(2, 2)):
    Image.new("L", size).save(buffer := io.BytesIO(), kind)
    return base64.b64encode(buffer.getvalue()).decode()


def block(**fields):
    return {"result.content.0": fields}


def text(words):
    return block(type="text", text=words)


def image(data, mime="image/png"):
    return block(type="image", data=data, mimeType=mime)


def asks_for(field, otherwise=None, **root):
    def reply(request, good):
        if not request.modern:
            return good
        if "elicitation" not in request.params["_meta"]["io.modelcontextprotocol/clientCapabilities"]:
            if otherwise:
                return with_result(**otherwise)(request, good)
            return as_json(error(request, -32021, data={"requiredCapabilities": {"elicitation": {}}}), status=400)
        schema = {"type": "object", "properties": {"home": field}, **root}
        form = {"method": "elicitation/create", "params": {"message": "Where?", "requestedSchema": schema}}
        return {**good, "result": {"resultType": "input_required", "inputRequests": {"form": form}}}

    return {CALL: reply}


def second_try(request, good):
    is_first = request.modern and "requestState" not in request.params
    return with_result(resultType="input_required", requestState="s")(request, good) if is_first else good


def matching(pattern, value):
    schema = {"type": "object", "properties": {"a": {"pattern": pattern}}}
    return {"tool.outputSchema": schema, "result.structuredContent": {"a": value}}


ONCE = {"era": "modern"}
SVG = base64.b64encode(b"<svg/>").decode()

CASES = [
    Case("result.unknown-tool", "the closest name is forecast", options={"calls": {"forcast": {}}}),
    Case(
        "result.unknown-tool",
        None,
        on={"tools/list": with_result(nextCursor="again")},
        options={"calls": {"later": {}}},
    ),
    Case("result.refused", "-32602", on={CALL: lambda request, _: error(request, -32602)}),
    Case("result.refused", 'it needs {"elicitation"', on=asks_for({"type": "string"})),
    Case(
        "result.tool-error",
        "without elicitation",
        on=asks_for({"type": "string"}, {"isError": True}),
        verdict="info",
        options=ONCE,
    ),
    Case("result.form", '"home"', on=asks_for({"type": "object"})),
    Case("result.form", None, on=asks_for({"type": "array", "items": {"type": "string", "enum": ["a"]}})),
    Case("result.form", "one `type`", on=asks_for({"anyOf": [{"type": "string"}, {"type": "null"}]})),
    Case("result.form", "home.default is null", on=asks_for({"type": "string", "default": None})),
    Case("result.form", "Leave `format` out", on=asks_for({"type": "string", "format": "uuid"})),
    Case("result.form-root-key", '"title"', on=asks_for({"type": "string"}, title="Home"), verdict="warn"),
    Case("result.form-root-key", None, on=asks_for({"type": "string", "title": "Home"}, required=["home"])),
    Case("result.form-secret", "api_key", on=asks_for({}, properties={"api_key": {"type": "string"}})),
    Case("rpc.undeclared-request", None, on=asks_for({"type": "string"})),
    Case("result.unasked-task", "task handle", {"result": {"task": {"taskId": "t", "status": "working"}}}),
    Case("result.refused", "Register a handler", on={CALL: lambda request, _: error(request, -32601)}, verdict="fail"),
    Case("result.tool-error", "requires city", {"result.isError": True, "schema.required": ["city"]}),
    Case("result.block-shape", "as in a model's API", block(type="image", source={"data": "AAAA"})),
    Case("result.block-shape", None, block(type="resource_link", uri="a:b", name="n", size=1024.0)),
    Case("result.block-shape", "not an integer", block(type="resource_link", uri="a:b", name="n", size=1.5)),
    Case("result.output-mismatch", None, matching(r"^\W+$", "é"), options=ONCE),
    Case("result.output-mismatch", "does not match", matching(r"^\d+$", "٣"), options=ONCE),
    Case("result.many-tokens", "limit of 50,000", text("x" * 50_001)),
    Case("result.many-tokens", None, {**text("x" * 120_000), "tool._meta.anthropic/maxResultSizeChars": 200_000}),
    Case("result.image-size", "Bedrock", image("AAAA" * 3 * 2**19), verdict="info", options=ONCE),
    Case("result.unfinished", "nothing asked for", {"result.resultType": "input_required"}),
    Case("result.unfinished", "after 5 rounds", {"result.resultType": "input_required", "result.requestState": "s"}),
    Case("result.unfinished", None, on={CALL: second_try}),
    Case("result.tool-error", "degrees", {"result.isError": True}),
    Case("result.tool-error", None, {"result.isError": False}),
    Case("result.unflagged-error", "KeyError", text("KeyError: city")),
    Case("result.unflagged-error", None, text("Error rates fell today.")),
    Case("result.shape", '"contents" is there instead', {"result.content": DROP, "result.contents": []}),
    Case("result.shape", 'isError is "true"', {"result.isError": "true"}),
    Case("result.misspelt-key", '"isError"', {"result.is_error": True}),
    Case("result.misspelt-key", "inside content[0]", {"result.content.0.isError": True}),
    Case("result.misspelt-key", None, {"result.toolResult": 1}),
    Case("result.wrapped-twice", "as JSON", {**text(json.dumps(GOOD["result"])), "result.structuredContent": DROP}),
    Case("result.wrapped-twice", "another result", {"result.structuredContent": GOOD["result"]}),
    Case("result.wrapped-twice", None, {"result.structuredContent.content": ["a"]}),
    Case("result.no-fallback", "[]", {"result.content": []}),
    Case("result.no-fallback", "[]", {"result.content": [], "tool._meta": DROP}),
    Case("result.no-fallback", None, {"result": {"content": []}, "tool._meta": DROP}),
    Case(
        "result.no-fallback", None, {"result": {"content": [], "structuredContent": {"result": []}}, "tool._meta": DROP}
    ),
    Case("result.unfinished", "not a string", {"result": {"resultType": "input_required", "requestState": {}}}),
    Case("result.no-fallback", None, image(picture())),
    Case("result.no-structured", "no structuredContent", {"result.structuredContent": DROP}),
    Case("result.no-structured", None, {"result.structuredContent": DROP, "tool._meta": DROP}),
    Case("result.structured-type", "an array", {"result.structuredContent": [1]}, verdict="fail"),
    Case(
        "result.structured-type",
        "an array",
        {"result.structuredContent": [1]},
        verdict="info",
        options={"era": "modern"},
    ),
    *(
        Case(
            rule,
            "own SDK says",
            {
                "tool.outputSchema": {"type": "object"},
                "result": {"isError": True, "content": [{"type": "text", "text": f"Output validation error: {why}"}]},
            },
        )
        for rule, why in [("result.output-missing", "no structured content"), ("result.output-mismatch", "bad date")]
    ),
    Case(
        "result.output-missing",
        "no structuredContent",
        {"tool.outputSchema": DEGREES, "result.structuredContent": DROP},
    ),
    Case(
        "result.output-missing",
        None,
        {"tool.outputSchema": DEGREES, "result.structuredContent": DROP, "result.isError": True},
    ),
    Case("result.output-mismatch", "$.degrees, 21 is not of type 'string'", {"tool.outputSchema": DEGREES}),
    Case(
        "result.output-mismatch",
        "$.degrees",
        {"tool.outputSchema": {"$ref": "#/$defs/a", "$defs": {"a": DEGREES}}},
        options={"era": "modern"},
    ),
    Case("result.output-mismatch", None, {"tool.outputSchema": DEGREES, "result.structuredContent.degrees": "21"}),
    Case("result.late-link", "does not link", {"tool._meta": DROP, "result._meta.ui.resourceUri": URI}, verdict="warn"),
    Case(
        "result.late-link",
        "contains the view",
        {"tool._meta": DROP, **block(type="resource", resource={"uri": URI, "text": ""})},
    ),
    Case("result.late-link", None, {"result._meta.ui.resourceUri": URI}),
    Case("result.too-large", "most of them in _meta", {"result._meta.pad": "é" * 150_000}),
    Case("result.too-large", None, {"result._meta.pad": "é" * 149_000}),
    Case("result.many-tokens", "30,000 tokens", text("x" * 120_000)),
    Case("result.many-tokens", None, {"result._meta.pad": "x" * 120_000}),
    Case("result.big-integer", str(2**53 + 1), {"result.structuredContent.id": 2**53 + 1}),
    Case("result.big-integer", None, {"result.structuredContent.id": 2**53 - 1}),
    Case("result.broken-text", "U+D83D", text("cut \ud83d")),
    Case("result.broken-text", None, text("whole \U0001f600")),
    Case("result.block-type", "not an object", {"result.content": ["Sunny"]}),
    Case("result.block-type", 'a misspelling of "resource_link"', block(type="resourceLink")),
    Case(
        "result.block-type",
        "2025-03-26 does not have",
        {"greeting.protocolVersion": "2025-03-26", **block(type="resource_link", uri="a:b", name="n")},
    ),
    Case("result.block-shape", "content[0].text is {}", text({})),
    Case("result.block-shape", "content[0].resource.text is absent", block(type="resource", resource={"uri": "a:b"})),
    Case("result.block-shape", None, block(type="resource", resource={"uri": "a:b", "blob": "AA=="})),
    Case("result.annotations", "priority is 2", {"result.content.0.annotations.priority": 2}),
    Case("result.annotations", None, {"result.content.0.annotations": {"priority": 0.5, "audience": ["user"]}}),
    Case("result.base64", "a data: URL", image(f"data:image/png;base64,{picture()}")),
    Case("result.base64", "URL-safe", image("ab-_")),
    Case("result.base64", None, image(picture()[:40] + "\n" + picture()[40:].rstrip("="))),
    Case("result.empty-media", "is empty", image("")),
    Case("result.image-bytes", "its bytes are image/jpeg", image(picture("JPEG"))),
    Case("result.image-bytes", "not of that type", image("AAAA")),
    Case("result.image-bytes", None, image(picture("WEBP"), "image/webp")),
    Case("result.image-bytes", None, image(SVG, "image/svg+xml")),
    Case("result.image-type", "svg", image(SVG, "image/svg+xml")),
    Case("result.image-size", "8,001 by 1", image(picture(size=(8001, 1)))),
    Case("result.image-size", None, image(picture(size=(8000, 1)))),
    Case(LOST, "drops this image (content[0]), because `structuredContent` is present", image(picture())),
    Case(LOST, None, image(picture()) | ALONE),
    Case(LOST, "drop this text (content[0]), because", text("Take a coat.")),
    Case(LOST, None, text('{ "degrees" : 21 }')),
    Case(LOST, None, text("Take a coat.") | {"result.content.0.annotations": {"audience": ["user"]}}),
    Case(LOST, None, text("Take a coat.") | {"result.isError": True}),
    Case(LOST, "this PDF (content[0]) as base64 text", block(type="resource", resource=PDF) | ALONE),
    Case(LOST, "give the model nothing of this result", {"result.content": []}),
    Case(LOST, "cut text as long as this, 60,000 characters", text("a" * 60_000) | ALONE),
    Case(LOST, "cut structuredContent as long as this", {"result.structuredContent.more": "a" * 60_000}),
    Case(LOST, None, text("a" * 9_000) | ALONE),
]
