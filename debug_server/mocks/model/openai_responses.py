"""OpenAI's Responses API."""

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

_USAGE = {
    "input_tokens": 1,
    "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
    "output_tokens": 1,
    "output_tokens_details": {"reasoning_tokens": 0},
    "total_tokens": 2,
}


def _read(body: Json) -> Conversation:
    wants_json = string(member(member(body, "text"), "format"), "type").startswith("json")
    conversation = Conversation(list(_tools(body)), wants_json=wants_json)
    for item in [] if isinstance(body.get("input"), str) else required_list(body, "input"):
        # A tool search's output, among others, loads more tools.
        conversation.tools += [tool for tool in _tools(item) if tool not in conversation.tools]
        match item.get("type", "message"), item.get("role"):
            case "function_call" | "tool_search_call", _:
                conversation.add_model_turn([(item.get("call_id"), item.get("name"), item.get("arguments"))])
            case "function_call_output" | "tool_search_output", _:
                conversation.add_output(item.get("call_id"), read_parts(item.get("output"), _part))
            case "message", "assistant":
                conversation.add_model_turn()
            case "message", "user":
                conversation.add_user_parts(read_parts(item.get("content"), _part))
    return conversation


def _tools(parent: Json, namespace: str = "") -> Iterator[ModelTool]:
    for tool in objects(parent.get("tools")):
        match tool.get("type"):
            case "function":
                yield ModelTool(
                    string(tool, "name"), string(tool, "description"), member(tool, "parameters"), namespace
                )
            case "namespace":
                yield from _tools(tool, string(tool, "name"))
            # A search that the vendor runs needs no call: the deferred tools are in the request.
            case "tool_search" if tool.get("execution") == "client":
                yield ModelTool("tool_search", schema=member(tool, "parameters"), is_native_search=True)


def _part(part: Json) -> Part:
    match part.get("type"):
        case "input_text":
            return string(part, "text")
        case "input_image":
            return from_data_url(string(part, "image_url"), "image/*")
        case "input_file":
            return from_data_url(string(part, "file_data"))
        case "input_audio":
            audio = member(part, "input_audio")
            usual = Attachment(f"audio/{string(audio, 'format')}", string(audio, "data"))
            return usual if audio else from_data_url(string(part, "audio_url"), "audio/*")
    return as_text(part)


def _item(answer: ModelAnswer) -> Json:
    item = {"id": f"item_{secrets.token_hex(12)}", "status": "completed"}
    if isinstance(answer, str):
        text = {"type": "output_text", "text": answer, "annotations": []}
        return item | {"type": "message", "role": "assistant", "content": [text]}
    item["call_id"] = f"call_{answer.id}"
    if answer.tool.is_native_search:
        return item | {"type": "tool_search_call", "execution": "client", "arguments": answer.arguments}
    namespace = {"namespace": answer.tool.namespace} if answer.tool.namespace else {}
    return item | namespace | {"type": "function_call", "name": answer.tool.name, "arguments": answer.arguments_json}


def _reply(answer: ModelAnswer, model: str) -> Json:
    return {
        "id": f"resp_{secrets.token_hex(12)}",
        "object": "response",
        "created_at": int(time.time()),
        "status": "completed",
        "model": model,
        "output": [_item(answer)],
        "parallel_tool_calls": False,
        "tool_choice": "auto",
        "tools": [],
        "usage": _USAGE,
    }


def _events(response: Json) -> Iterator[tuple[str, Json]]:
    item = response["output"][0]
    place, begun = {"item_id": item["id"], "output_index": 0}, item | {"status": "in_progress"}
    yield "created", {"response": response | {"status": "in_progress", "output": [], "usage": None}}
    if item["type"] == "message":
        part, place = item["content"][0], place | {"content_index": 0}
        yield "output_item.added", {"output_index": 0, "item": begun | {"content": []}}
        yield "content_part.added", place | {"part": part | {"text": ""}}
        yield "output_text.delta", place | {"delta": part["text"], "logprobs": []}
        yield "output_text.done", place | {"text": part["text"], "logprobs": []}
        yield "content_part.done", place | {"part": part}
    elif item["type"] == "function_call":
        yield "output_item.added", {"output_index": 0, "item": begun | {"arguments": ""}}
        yield "function_call_arguments.delta", place | {"delta": item["arguments"]}
        yield "function_call_arguments.done", place | {"name": item["name"], "arguments": item["arguments"]}
    else:
        yield "output_item.added", {"output_index": 0, "item": begun}
    yield "output_item.done", {"output_index": 0, "item": item}
    yield "completed", {"response": response}


def _stream(answer: ModelAnswer, model: str) -> Iterator[StreamEvent]:
    for number, (name, data) in enumerate(_events(_reply(answer, model))):
        yield f"response.{name}", {"type": f"response.{name}", "sequence_number": number} | data


OPENAI_RESPONSES = Api("openai-responses", _read, _reply, _stream)
