"""A small agent on Anthropic's API, which needs only the standard library. Its arguments name its faults."""

import json
import os
import sys
import urllib.request
from itertools import count

FAULTS = dict(word.partition("=")[::2] for word in sys.argv[1:])
IDS = count()


def post(url, body, **headers):
    headers = {"content-type": "application/json", "accept": "application/json, text/event-stream"} | headers
    with urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), headers)) as response:
        return json.load(response)


def mcp(method, **params):
    meta = {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": {"name": "small-agent", "version": "1"},
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    headers = {"mcp-protocol-version": "2026-07-28", "mcp-method": method}
    headers |= {"mcp-name": params["name"]} if "name" in params else {}
    message = {"jsonrpc": "2.0", "id": next(IDS), "method": method, "params": params | {"_meta": meta}}
    return post(os.environ["MCP_URL"], message, **headers)


def for_model(block):
    if block["type"] == "image":
        return {"type": "image", "source": {"type": "base64", "media_type": block["mimeType"], "data": block["data"]}}
    text, most = block["text"], int(FAULTS.get("cut-at", 50_000))
    return {"type": "text", "text": text if len(text) <= most else f"{text[:most]}\n[truncated]"}


def output(reply):
    if "error" in reply:
        if "dies-of-errors" in FAULTS:
            raise RuntimeError(reply["error"]["message"])
        return {"content": reply["error"]["message"], "is_error": True}
    blocks = [each for each in reply["result"]["content"] if each["type"] == "text" or "drops-images" not in FAULTS]
    content = [for_model(block) for block in blocks][:: -1 if "reverses" in FAULTS else 1]
    return {"content": content, "is_error": reply["result"].get("isError", False)}


listed = mcp("tools/list")["result"]["tools"]
tools = [
    {"name": f"mcp__x__{tool['name']}", "description": tool["description"], "input_schema": tool["inputSchema"]}
    for tool in listed
    if "model" in tool["_meta"]["ui"].get("visibility", ["model"])
]
messages = [{"role": "user", "content": os.environ["MCP_PROMPT"]}]
while True:
    request = {"model": "any", "max_tokens": 100, "tools": tools, "messages": messages}
    key = {"x-api-key": os.environ["ANTHROPIC_API_KEY"]}
    answer = post(f"{os.environ['ANTHROPIC_BASE_URL']}/v1/messages", request, **key)
    if answer["stop_reason"] != "tool_use":
        break
    call = answer["content"][0]
    reply = mcp("tools/call", name=call["name"].removeprefix("mcp__x__"), arguments=call["input"])
    result = {"type": "tool_result", "tool_use_id": call["id"], **output(reply)}
    messages += [{"role": "assistant", "content": answer["content"]}, {"role": "user", "content": [result]}]
