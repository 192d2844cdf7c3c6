"""OpenAI's Chat Completions API."""

import secrets
import time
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
    from_data_url,
    objects,
    read_parts,
    required_list,
    string,
)
from debug_server.protocol.spec import Json
from debug_server.protocol.values import member

_USAGE = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}


def _read(body: Json) -> Conversation:
    functions = [member(tool, "function") for tool in objects(body.get("tools"))]
    conversation = Conversation(
        [
            ModelTool(string(each, "name"), string(each, "description"), member(each, "parameters"))
            for each in functions
            if each
        ],
        wants_json=string(member(body, "response_format"), "type").startswith("json"),
    )
    for message in required_list(body, "messages"):
        match message.get("role"):
            case "assistant":
                calls = [(each.get("id"), member(each, "function")) for each in objects(message.get("tool_calls"))]
                conversation.add_model_turn((key, call.get("name"), call.get("arguments")) for key, call in calls)
            case "tool":
                conversation.add_output(message.get("tool_call_id"), read_parts(message.get("content"), _part))
            case "user":
                conversation.add_user_parts(read_parts(message.get("content"), _part))
    return conversation


def _part(part: Json) -> Part:
    match part.get("type"):
        case "text":
            return string(part, "text")
        case "image_url":
            return from_data_url(string(member(part, "image_url"), "url"), "image/*")
        case "input_audio":
            audio = member(part, "input_audio")
            return Attachment(f"audio/{string(audio, 'format')}", string(audio, "data"))
        case "file":
            return from_data_url(string(member(part, "file"), "file_data"))
    return as_text(part)


def _message(answer: ModelAnswer) -> tuple[Json, str]:
    if isinstance(answer, str):
        return {"role": "assistant", "content": answer}, "stop"
    function = {"name": answer.tool.name, "arguments": answer.arguments_json}
    call = {"id": f"call_{answer.id}", "type": "function", "function": function}
    return {"role": "assistant", "content": None, "tool_calls": [call]}, "tool_calls"


def _head(kind: str, model: str) -> Json:
    return {"id": f"chatcmpl-{secrets.token_hex(12)}", "object": kind, "created": int(time.time()), "model": model}


def _reply(answer: ModelAnswer, model: str) -> Json:
    message, reason = _message(answer)
    choice = {"index": 0, "message": message, "finish_reason": reason}
    return _head("chat.completion", model) | {"choices": [choice], "usage": _USAGE}


def _stream(answer: ModelAnswer, model: str) -> Iterator[StreamEvent]:
    head, (delta, reason) = _head("chat.completion.chunk", model), _message(answer)
    for call in delta.get("tool_calls", ()):
        call["index"] = 0
    yield None, head | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    yield None, head | {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": _USAGE}
    yield None, "[DONE]"


OPENAI_CHAT = Api("openai-chat", _read, _reply, _stream)
