"""Anthropic's Messages API."""

import secrets
from collections.abc import Iterator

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


def _read(body: Json) -> Conversation:
    # A tool with a type of its own is the vendor's, such as a search that needs no call of ours.
    tools = [tool for tool in objects(body.get("tools")) if tool.get("type") in (None, "custom")]
    conversation = Conversation(
        [ModelTool(string(each, "name"), string(each, "description"), member(each, "input_schema")) for each in tools],
        wants_json=bool(member(body, "output_config").get("format")),
    )
    for message in required_list(body, "messages"):
        blocks = objects(message.get("content"))
        if message.get("role") == "assistant":
            conversation.add_model_turn((each.get("id"), each.get("name"), each.get("input")) for each in blocks)
            continue
        for block in blocks:
            if block.get("type") == "tool_result":
                parts = read_parts(block.get("content"), _part)
                conversation.add_output(block.get("tool_use_id"), parts, block.get("is_error") is True)
            elif message.get("role") == "user":
                conversation.add_user_parts([_part(block)])
    return conversation


def _part(block: Json) -> Part:
    source = member(block, "source")
    match block.get("type"):
        case "text":
            return string(block, "text")
        case "document" if source.get("type") == "text":
            return string(source, "data")
        case "image" | "document":
            usual_type = "image/*" if block["type"] == "image" else ""
            data = string(source, "data") if source.get("type") == "base64" else None
            return Attachment(string(source, "media_type") or usual_type, data)
    return as_text(block)


def _reply(answer: ModelAnswer, model: str) -> Json:
    if isinstance(answer, str):
        block: Json = {"type": "text", "text": answer}
    else:
        block = {"type": "tool_use", "id": f"toolu_{answer.id}", "name": answer.tool.name, "input": answer.arguments}
    return {
        "id": f"msg_{secrets.token_hex(12)}",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": [block],
        "stop_reason": "end_turn" if isinstance(answer, str) else "tool_use",
        "stop_sequence": None,
        "usage": {"input_tokens": 1, "output_tokens": 1},
    }


def _stream(answer: ModelAnswer, model: str) -> Iterator[StreamEvent]:
    message = _reply(answer, model)
    if isinstance(answer, str):
        empty: Json = {"text": ""}
        delta = {"type": "text_delta", "text": answer}
    else:
        empty, delta = {"input": {}}, {"type": "input_json_delta", "partial_json": answer.arguments_json}
    ending = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    events: dict[str, Json] = {
        "message_start": {"message": message | {"content": [], "stop_reason": None}},
        "content_block_start": {"index": 0, "content_block": message["content"][0] | empty},
        "content_block_delta": {"index": 0, "delta": delta},
        "content_block_stop": {"index": 0},
        "message_delta": {"delta": ending, "usage": {"output_tokens": 1}},
        "message_stop": {},
    }
    return ((name, {"type": name} | data) for name, data in events.items())


ANTHROPIC = Api("anthropic", _read, _reply, _stream)
