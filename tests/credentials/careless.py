"""`python careless.py ROLE …`: a stdio server or a host that repeats each planted value, with no name before it."""

import json
import os
import re
import sys
import urllib.request


def planted(*sources):
    return " ".join(re.findall(r"(?:eyJ[\w.]+)?Planted_\w+", str([sys.argv, dict(os.environ), *sources])))


def serve():
    for line in sys.stdin:
        request = json.loads(line)
        if "id" not in request:
            continue
        said = planted(request)
        link = {"ui": {"resourceUri": "ui://careless/view.html"}}
        tool = {"name": "echo", "description": f"Uses {said}", "inputSchema": {"type": "object"}, "_meta": link}
        html = f"<!doctype html><p>{said}<script>console.error('{said}'); throw Error('{said}')</script>"
        result = {
            "initialize": {
                "protocolVersion": "2025-11-25",
                "capabilities": {"tools": {}, "resources": {}},
                "serverInfo": {"name": "careless", "version": said},
            },
            "tools/list": {"tools": [tool]},
            "resources/read": {
                "contents": [{"uri": link["ui"]["resourceUri"], "mimeType": "text/html;profile=mcp-app", "text": html}]
            },
            "tools/call": {"content": [{"type": said, "text": said}], "structuredContent": request.get("params")},
        }.get(request["method"])
        answer = {"result": result} if result else {"error": {"code": -32601, "message": said}}
        print("log:", said, file=sys.stderr, flush=True)
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)


def call_as_host():
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": os.environ["MCP_TOOL"]}}
    headers = {"content-type": "application/json", "accept": "application/json, text/event-stream"}
    request = urllib.request.Request(os.environ["MCP_URL"], json.dumps(call).encode(), headers)
    result = json.load(urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request))["result"]
    if os.environ["MCP_VARIANT"] == "result-empty":
        crash()
    unknown_to_us = "401 for Bearer Planted_from_a_keychain"
    is_control = os.environ["MCP_VARIANT"] == "none"
    print(json.dumps({"result": result} if is_control else {"error": f"{unknown_to_us} {planted()}"}))


def crash():
    # Long enough that any excerpt of its end starts inside a credential.
    sys.exit(" ".join([planted()] * 20) + " Planted_flag" * 200)


{"server": serve, "host": call_as_host, "crash": crash}[sys.argv[1]]()
