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
if mode == "says":
    sys.exit(sys.argv[2])
if mode == "loud":
    print("x" * 2**17, file=sys.stderr, flush=True)
if mode == "http":
    print("Uvicorn running on http://127.0.0.1:8000", file=sys.stderr, flush=True)
    time.sleep(600)
if mode == "slow-once":
    # The first start is as old as the mark. So is any other that began with it.
    mark = Path(sys.argv[2])
    mark.exists() or mark.touch()
    time.sleep(600 if time.time() - mark.stat().st_mtime < 1 else 0)
while mode in ("flood", "chatter"):
    sys.stdout.write("x" * 2**16 + "\n" * (mode == "chatter"))


def lines():
    if mode != "lsp":
        yield from sys.stdin
    for header in sys.stdin:
        if header.startswith("Content-Length:") and sys.stdin.readline():
            yield sys.stdin.read(int(header.split(":")[1]))


def write(message):
    text = json.dumps({"jsonrpc": "2.0", **message}, ensure_ascii=False, indent=2 if mode == "indent" else None)
    ending = {"lsp": "", "no-newline": ""}.get(mode, "\n")
    header = f"Content-Length: {len(text)}\r\n\r\n" * (mode == "lsp")
    stdout.write((header + text + ending).encode(mode if mode in ("cp1252", "utf-16") else "utf-8"))
    if mode != "unflushed":
        stdout.flush()


stdout = open(1, "wb", closefd=False)  # noqa: SIM115
for line in lines():
    request = json.loads(line)
    if "id" not in request and mode == "answers-all":
        write({"id": None, "error": {"code": -32601, "message": "Method not found"}})
    if "id" not in request or mode == "mute" or (mode == "silent" and request["method"] == "server/discover"):
        continue
    if mode == "late" and request["method"] == "tools/call":
        token = request["params"]["_meta"]["progressToken"]
        if request["params"]["name"] == "slow":
            held = [{"method": "notifications/progress", "params": {"progressToken": token, "progress": 1}}]
            held.append({"id": request["id"], "result": {"content": []}})
            continue
        for message in held:
            write(message)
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
            "tools": [{"name": name, "description": "é", "inputSchema": {"type": "object"}} for name in names]
        },
        "ping": {},
        "tools/call": {"content": [{"type": "text", "text": "Sunny"}]},
    }.get(request["method"])
    answer = {"result": result} if result is not None else {"error": {"code": -32601, "message": "Method not found"}}
    print("a log line", file=sys.stderr)
    write({"id": request["id"], **answer})
stdout.flush()
if mode == "stubborn":
    time.sleep(600)
