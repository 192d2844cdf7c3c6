"""`python stdio_fake.py MODE [FILE]`: a legacy server with one tool, and one habit."""

import json
import os
import sys
import time
from pathlib import Path

mode = sys.argv[1]
if mode == "crash":
    sys.exit("ModuleNotFoundError: no module named weather")
if mode == "banner":
    print("Weather server ready", flush=True)
if mode == "stubborn":
    with Path(sys.argv[2]).open("a") as pids:
        print(os.getpid(), file=pids)
if mode == "alone":
    import fcntl

    lock = Path(sys.argv[2]).open("w")  # noqa: SIM115
    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
while mode in ("flood", "chatter"):
    sys.stdout.write("x" * 2**16 + "\n" * (mode == "chatter"))

for line in sys.stdin:
    request = json.loads(line)
    if "id" not in request or mode == "mute" or (mode == "silent" and request["method"] == "server/discover"):
        continue
    if mode == "late" and request["method"] == "tools/call":
        token = request["params"]["_meta"]["progressToken"]
        if request["params"]["name"] == "slow":
            held = [{"method": "notifications/progress", "params": {"progressToken": token, "progress": 1}}]
            held.append({"id": request["id"], "result": {"content": []}})
            continue
        for message in held:
            print(json.dumps({"jsonrpc": "2.0", **message}))
    if (mode, request["method"]) in (("frail", "debug-server/no-such-method"), ("dies", "tools/list")):
        sys.exit("KeyError")
    names = ["forecast", "slow"] if mode == "late" else ["forecast"]
    result = {
        "initialize": {
            "protocolVersion": "2025-11-25",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "s", "version": "1"},
        },
        "tools/list": {
            "tools": [{"name": name, "description": "d", "inputSchema": {"type": "object"}} for name in names]
        },
        "ping": {},
        "tools/call": {"content": [{"type": "text", "text": "Sunny"}]},
    }.get(request["method"])
    answer = {"result": result} if result is not None else {"error": {"code": -32601, "message": "Method not found"}}
    print("a log line", file=sys.stderr)
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
if mode == "stubborn":
    time.sleep(600)
