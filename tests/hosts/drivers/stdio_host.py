"""A small legacy host for `debug-server test --transport stdio -- python stdio_host.py FAULT`."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress

fault = sys.argv[1]
pipe = subprocess.PIPE
server = subprocess.Popen(json.loads(os.environ["MCP_COMMAND"]), stdin=pipe, stdout=pipe, bufsize=0)


def send(method, request_id=None, **params):
    message = {"jsonrpc": "2.0", "method": method, "params": params} | ({"id": request_id} if request_id else {})
    server.stdin.write(json.dumps(message).encode() + b"\n")
    while request_id and (reply := json.loads(server.stdout.readline())).get("id") != request_id:
        pass
    return request_id and reply["result"]


server.stdin.write({"blank-line": b"\n", "header": b"Content-Length: 9\r\n"}.get(fault, b""))
send("initialize", 1, protocolVersion="2025-11-25", capabilities={}, clientInfo={"name": "piped", "version": "1"})
send("notifications/initialized")
print(json.dumps({"result": send("tools/call", 2, name=os.environ["MCP_TOOL"])}), flush=True)
if fault == "lingers" and os.environ["MCP_VARIANT"] != "none":
    time.sleep(600)
if fault not in ("kills", "leaves"):
    server.stdin.close()
    with suppress(subprocess.TimeoutExpired):
        server.wait(1.5)
if fault != "leaves":
    server.kill()
