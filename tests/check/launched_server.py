"""`python launched_server.py [start:NAME | quiet:NAME | call:NAME | list:NAME]…`: needs each variable at that step.

Its tool reports how the process was started.
"""

import json
import os
import sys
from pathlib import Path

lacking = {}
for step, _, name in (word.partition(":") for word in sys.argv[1:]):
    if name and name not in os.environ:
        lacking[step] = name
if "start" in lacking:
    sys.exit(f"{lacking['start']} is not set")
if "quiet" in lacking:
    sys.exit(1)

started = {"args": sys.argv[1:], "cwd": str(Path.cwd()), "env": dict(os.environ)}
tool = {"name": "started", "description": "d", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}}
text = "401 Unauthorized" if "call" in lacking else "Started"
results = {
    "initialize": {
        "protocolVersion": "2025-11-25",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "launched", "version": "1"},
    },
    "ping": {},
    "tools/list": {"tools": [] if "list" in lacking else [tool]},
    "tools/call": {"content": [{"type": "text", "text": text}], "isError": "call" in lacking},
}
for request in map(json.loads, sys.stdin):
    if "id" not in request:
        continue
    if request["method"] == "tools/call" and (report := request["params"]["arguments"].get("report")):
        Path(report).write_text(json.dumps(started))
    result = results.get(request["method"])
    answer = {"error": {"code": -32601, "message": "Method not found"}} if result is None else {"result": result}
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
