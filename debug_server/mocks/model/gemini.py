"""Google's Gemini API."""

from collections.abc import Iterator

from pydantic.alias_generators import to_camel

from debug_server.mocks.model.conversation import (
    Api,
    Attachment,
    Conversation,
    ModelAnswer,
    ModelTool,
    Part,
    StreamEvent,
    as_text,
    objects,
    read_parts,
    required_list,
    string,
)
from debug_server.protocol.spec import Json
from debug_server.protocol.values import member


def _fields(message: Json) -> Json:
    """The API takes each field's name in snake case too, and Google's own library sends both kinds."""
    return {to_camel(key) if "_" in key else key: value for key, value in message.items()}


def _read(body: Json) -> Conversation:
    body = _fields(body)
    groups = (objects(_fields(group).get("functionDeclarations")) for group in objects(body.get("tools")))
    conversation = Conversation(
        [_tool(_fields(declaration)) for group in groups for declaration in group],
        wants_json=_fields(member(body, "generationConfig")).get("responseMimeType") == "application/json",
    )
    for content in required_list(body, "contents"):
        parts = [_fields(part) for part in objects(content.get("parts"))]
        if content.get("role") == "model":
            calls = [member(part, "functionCall") for part in parts]
            # An answer may name its call by the id or by the function.
            conversation.add_model_turn(
                (call.get(key), call.get("name"), call.get("args")) for call in calls for key in ("id", "name")
            )
            continue
        for part in parts:
            if output := member(part, "functionResponse"):
                response = member(output, "response")
                given = [*_texts(response), *read_parts(output.get("parts"), _part)]
                conversation.add_output(output.get("id") or output.get("name"), given, bool(response.get("error")))
            else:
                conversation.add_user_parts([_part(part)])
    return conversation


def _tool(declaration: Json) -> ModelTool:
    schema = member(declaration, "parametersJsonSchema") or member(declaration, "parameters")
    return ModelTool(string(declaration, "name"), string(declaration, "description"), schema)


def _texts(response: Json) -> list[Part]:
    """The output is any object, which most often only wraps one text."""
    return [as_text(*response.values())] if len(response) == 1 else [as_text(response)] if response else []


def _part(part: Json) -> Part:
    part = _fields(part)
    if blob := _fields(member(part, "inlineData") or member(part, "fileData")):
        # Google's Python library sends URL-safe base64.
        data = string(blob, "data").replace("-", "+").replace("_", "/")
        return Attachment(string(blob, "mimeType"), None if "fileData" in part else data)
    return as_text(part.get("text", part))


def _reply(answer: ModelAnswer, model: str) -> Json:
    if isinstance(answer, str):
        part: Json = {"text": answer}
    else:
        part = {"functionCall": {"id": answer.id, "name": answer.tool.name, "args": answer.arguments}}
    return {
        "candidates": [{"index": 0, "content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2},
        "modelVersion": model,
    }


def _stream(answer: ModelAnswer, model: str) -> Iterator[StreamEvent]:
    yield None, _reply(answer, model)


GEMINI = Api("gemini", _read, _reply, _stream)
