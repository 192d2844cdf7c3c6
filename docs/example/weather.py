"""A small MCP App on stdio, with two mistakes on purpose. docs/debug-your-server.md finds and fixes them.

It uses no SDK, so that it runs with nothing installed.
"""

import json
import sys
from pathlib import Path

VIEW_URI = "ui://weather/view.html"
VIEW_TYPE = "text/html"
TOOL = {
    "name": "get_weather",
    "description": "Gives made-up weather for a city.",
    "inputSchema": {"type": "object", "properties": {"city": {"type": "string", "default": "Oslo"}}},
    "annotations": {"readOnlyHint": True},
    "_meta": {"ui": {"resourceUri": VIEW_URI}},
}


def get_weather(city):
    weather = {"city": city, "forecast": {"celsius": 18}}
    return {"content": [{"type": "text", "text": json.dumps(weather)}], "structuredContent": weather}


def answer(method, params):
    match method:
        case "initialize":
            server = {"name": "weather", "version": "1.0.0"}
            capabilities = {"tools": {}, "resources": {}}
            return {"result": {"protocolVersion": "2025-11-25", "serverInfo": server, "capabilities": capabilities}}
        case "ping":
            return {"result": {}}
        case "tools/list":
            return {"result": {"tools": [TOOL]}}
        case "tools/call" if params.get("name") == TOOL["name"]:
            return {"result": get_weather(params.get("arguments", {}).get("city", "Oslo"))}
        case "resources/list":
            return {"result": {"resources": [{"uri": VIEW_URI, "name": "Weather", "mimeType": VIEW_TYPE}]}}
        case "resources/templates/list":
            return {"result": {"resourceTemplates": []}}
        case "resources/read" if params.get("uri") == VIEW_URI:
            html = Path(__file__).with_name("view.html").read_text("utf-8")
            return {"result": {"contents": [{"uri": VIEW_URI, "mimeType": VIEW_TYPE, "text": html}]}}
        case "tools/call":
            return {"error": {"code": -32602, "message": "Unknown tool"}}
        case "resources/read":
            return {"error": {"code": -32002, "message": "Resource not found"}}
    return {"error": {"code": -32601, "message": "Method not found"}}


for line in sys.stdin.buffer:
    message = json.loads(line)
    if "id" in message and "method" in message:
        reply = answer(message["method"], message.get("params", {}))
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **reply}), flush=True)
