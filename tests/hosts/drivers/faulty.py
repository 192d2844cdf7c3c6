"""A small modern host for `debug-server test -- python faulty.py [FAULT]`. The fault spares the control."""

import json
import os
import subprocess
import sys
import time
import urllib.error
import urllib.request
from pathlib import Path

fault, *details = [*sys.argv[1:], ""]
if os.environ["MCP_VARIANT"] == "none" and fault not in ("drops-meta", "silent", "never-connects"):
    fault = ""
META = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientInfo": {"name": "faulty", "version": "1"},
    "io.modelcontextprotocol/clientCapabilities": {},
}


def request(method, **params):
    headers = {"content-type": "application/json", "accept": "application/json, text/event-stream"}
    headers |= {"mcp-protocol-version": "2026-07-28", "mcp-method": method}
    headers |= {"mcp-name": params["name"]} if "name" in params else {}
    body = json.dumps(
        {"jsonrpc": "2.0", "id": time.time_ns() % 10**9, "method": method, "params": params | {"_meta": META}}
    )
    try:
        with urllib.request.urlopen(urllib.request.Request(os.environ["MCP_URL"], body.encode(), headers)) as reply:
            return json.loads(reply.read().decode().rpartition("data: ")[2])
    except urllib.error.HTTPError as error:
        return {"error": f"HTTP {error.code}"}


if fault in ("never-connects", "pretends"):
    sys.exit(print('{"result": {"content": []}}'))
if fault != "never-lists":
    request("tools/list")
if fault == "gives-up":
    request("tools/call", name=os.environ["MCP_NEXT_TOOL"], arguments={})
    sys.exit(print('{"error": "Not today.", "recovered": true}'))
while fault == "loops":
    request("tools/list")
reply = request("tools/call", name=os.environ["MCP_TOOL"], arguments=json.loads(os.environ["MCP_ARGUMENTS"]))
line = {key: reply[key] for key in ("result", "error") if key in reply}
result = reply.get("result", {})

match fault:
    case "drops-meta":
        result.pop("_meta", None)
    case "garbles-the-middle":
        block = max(result["content"], key=lambda block: len(block["text"]))
        middle = len(block["text"]) // 2
        block["text"] = f"{block['text'][:middle]}\0{block['text'][middle + 1 :]}"
    case "rejects":
        line = {"error": "No\x1b[2J thanks"}
    case "flags-an-error":
        result["isError"] = True
    case "raises-tool-errors":
        line = {"error": "ToolError: " + " ".join(block["text"] for block in result["content"])}
    case "warns":
        line["warning"] = "It does not fit its schema."
    case "says-no-error":
        line["error"] = ""
    case "invents":
        line = {"result": {"content": []}}
    case "tells-model":
        line = {"model": "\n".join(block["text"] for block in result["content"])}
    case "tells-model-all":
        line = {"model": json.dumps(result)}
    case "crashes":
        raise KeyError("boom")
    case "silent":
        sys.exit(print("done"))
    case "chatters":
        sys.stdout.write(("x" * 1023 + "\n") * 100_000)
    case "hangs":
        deaf = "import signal, time; signal.signal(signal.SIGTERM, signal.SIG_IGN); time.sleep(600)"
        child = subprocess.Popen([sys.executable, "-c", deaf])
        for pid in (os.getpid(), child.pid) if details[0] else ():
            Path(details[0], str(pid)).touch()
        time.sleep(600)

if fault in ("claims-recovery", "stays-broken"):
    line["recovered"] = fault == "claims-recovery"
elif fault != "calls-once":
    line["recovered"] = "result" in request("tools/call", name=os.environ["MCP_NEXT_TOOL"], arguments={})
print(json.dumps(line), end="\r\n\r\n", flush=True)
if fault == "lingers":
    time.sleep(600)
