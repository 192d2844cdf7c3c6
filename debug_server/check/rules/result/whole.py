"""A result as a whole."""

from debug_server.check.analysis.links import find_link
from debug_server.check.collect.replies import CallOutput
from debug_server.check.rule import Findings, Sighting, misspelled_keys, rule
from debug_server.protocol.spec import LEGACY_VERSION, apps_clause, core_clause
from debug_server.protocol.values import Fields, dig, field_problems, kind_of, object_at, shown
from debug_server.schemas.validation import NotValidated, mismatch

RESULT = core_clause("server/tools#tool-result")
OUTPUT_SCHEMA = core_clause("server/tools#output-schema")
STRUCTURED_FIELD = "result.structuredContent"

# The last three are how the Python SDK wraps None, an empty string and an empty list.
_NOTHING: tuple[object, ...] = (None, {}, {"result": None}, {"result": ""}, {"result": []})
_OPTIONAL: Fields = {"isError": bool, "_meta": dict}


@rule(
    CallOutput,
    "result.shape",
    "error",
    RESULT,
    expected="A result has a `content` array. `isError` is a boolean and `_meta` an object, if they are there.",
    fix='Return {"content": [{"type": "text", "text": "..."}]}, and leave out keys that have no value.',
    field="result.content",
    caused_by=("result.unasked-task",),
)
def shape(output: CallOutput) -> Findings:
    return field_problems(output.result, "", {"content": list}, _OPTIONAL)


@rule(
    CallOutput,
    "result.misspelt-key",
    "warning",
    RESULT,
    expected="A result's keys are `content`, `structuredContent`, `isError` and `_meta`; hosts ignore any other.",
    fix="Rename the key. With pydantic, dump the model with by_alias=True.",
    field=STRUCTURED_FIELD,
)
def misspelt_key(output: CallOutput) -> Findings:
    yield from misspelled_keys(output.result, ["structuredContent", *_OPTIONAL])
    for where, holder in [("_meta", object_at(output.result, "_meta")), *output.blocks()]:
        for key in ("structuredContent", "isError"):
            if key in holder and key not in output.result:
                yield Sighting(f"{key} is inside {where}", "Move it to the top of the result, beside `content`.")


@rule(
    CallOutput,
    "result.wrapped-twice",
    "warning",
    RESULT,
    expected="The result is not itself packed inside a text block or `structuredContent`.",
    fix="Return the SDK's own result type. The SDK treats a plain dictionary as the data, and wraps it again.",
)
def wrapped_twice(output: CallOutput) -> Findings:
    inner = object_at(output.result, "structuredContent")
    if "structuredContent" in inner and isinstance(inner.get("content"), list):
        yield "structuredContent contains another result, with content and structuredContent of its own"
    elif "structuredContent" not in output.result:
        for text in output.texts[:1]:
            if text.lstrip().startswith("{") and '"structuredContent"' in text and '"content"' in text:
                yield f"the text is another result, as JSON: {shown(text, 80)}"


@rule(
    CallOutput,
    "result.no-fallback",
    "warning",
    apps_clause("server-behavior"),
    expected="`content` is not empty, for the model and for hosts that show no view.",
    fix="Add a text block with a summary, or with the structured data as JSON.",
    field="result.content",
)
def no_fallback(output: CallOutput) -> Findings:
    content = output.result.get("content")
    if isinstance(content, list) and all(
        dig(block, "type") == "text" and dig(block, "text") == "" for block in content
    ):
        said = f"content is {shown(content)}"
        if output.call.tool.link or output.is_error:
            yield said
        # The Apps spec has no say in a tool without a view, which may have nothing to tell.
        elif output.result.get("structuredContent") not in _NOTHING:
            yield Sighting(said, clause=core_clause("server/tools#structured-content"))


@rule(
    CallOutput,
    "result.no-structured",
    "note",
    apps_clause("data-passing"),
    expected="A tool with a view returns `structuredContent` for it to render.",
    fix="Return the data in `structuredContent` beside `content`, unless the view reads the content blocks.",
    field=STRUCTURED_FIELD,
    caused_by=("result.misspelt-key", "result.wrapped-twice", "result.output-missing"),
)
def no_structured(output: CallOutput) -> Findings:
    call = output.call
    if call.visit.apps and call.tool.link and not output.is_error and "structuredContent" not in output.result:
        yield "the tool has a view, and its result has no structuredContent"


@rule(
    CallOutput,
    "result.structured-type",
    "error",
    core_clause("schema#calltoolresult", LEGACY_VERSION),
    expected="`structuredContent` is an object. Other values are legal only from 2026-07-28.",
    fix='Wrap the value, as in {"items": [...]}, or leave the key out. Do not serialize it to a string.',
    field=STRUCTURED_FIELD,
)
def structured_type(output: CallOutput) -> Findings:
    if not isinstance(value := output.result.get("structuredContent", {}), dict):
        said = f"structuredContent is {kind_of(value)}" + ("" if value is None else f": {shown(value, 60)}")
        yield Sighting(said, severity=None if output.call.visit.era == "legacy" else "note")


@rule(
    CallOutput,
    "result.output-missing",
    "error",
    OUTPUT_SCHEMA,
    expected="A tool with an `outputSchema` returns `structuredContent`.",
    fix="Return `structuredContent`, or drop `outputSchema`. The official SDKs fail the call otherwise.",
    field=STRUCTURED_FIELD,
    caused_by=("result.misspelt-key",),
)
def output_missing(output: CallOutput) -> Findings:
    if (
        "outputSchema" in output.call.tool.subschemas
        and not output.is_error
        and "structuredContent" not in output.result
    ):
        yield "no structuredContent"
    elif (said := _refused_by_own_sdk(output)) and "no structured" in said:
        yield said


def _refused_by_own_sdk(output: CallOutput) -> str:
    """The official SDKs hold a result to the schema themselves, and send this error in its place."""
    said = " ".join(output.texts)
    is_refused = output.is_error and "outputSchema" in output.call.tool.subschemas and "Output validation error" in said
    return f"the server's own SDK says {shown(said, 300)}" if is_refused else ""


@rule(
    CallOutput,
    "result.output-mismatch",
    "error",
    OUTPUT_SCHEMA,
    expected="`structuredContent` conforms to the tool's `outputSchema`.",
    fix="Make the value at that path fit the schema, or widen the schema there. "
    "On an error, leave `structuredContent` out: some clients validate it even then.",
    caused_by=("result.structured-type", "result.wrapped-twice"),
)
def output_mismatch(output: CallOutput) -> Findings:
    call = output.call
    schema = object_at(call.tool.descriptor, "outputSchema")
    if (said := _refused_by_own_sdk(output)) and "no structured" not in said:
        yield said
    if not schema or "structuredContent" not in output.result:
        return
    try:
        if any(exchange is call.exchange for exchange in call.visit.too_deep):
            raise NotValidated("it is nested too deeply")
        if problem := mismatch(schema, output.result["structuredContent"]):
            yield problem
    except NotValidated as reason:
        call.survey.leave_out(
            "result", f"the result of {call.subject} was not checked against its outputSchema: {reason}"
        )


@rule(
    CallOutput,
    "result.late-link",
    "warning",
    apps_clause("resource-discovery"),
    expected="A view is linked from the tool's descriptor. Hosts mount none that only the result names.",
    fix="Serve the view as a resource, and put `_meta.ui.resourceUri` on the tool in tools/list.",
    field="tool._meta.ui.resourceUri",
)
def late_link(output: CallOutput) -> Findings:
    listed = output.call.tool.link
    if not output.call.visit.apps:
        return
    if (link := find_link({"_meta": output.result.get("_meta")})) and link.uri != (listed.uri if listed else ""):
        said = f"the result's {link.where} is {shown(link.value)}, which the tool does not link"
        yield Sighting(said, severity="note" if listed else None)
    for where, block in output.blocks("resource", "resource_link"):
        uri = dig(block, "resource", "uri") or dig(block, "uri")
        if not listed and str(uri).startswith("ui://"):
            yield f"{where} contains the view {shown(uri)}, and the tool links none"
