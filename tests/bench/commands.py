"""Each command but `serve`, timed whole, at its usual size and at ten times that."""

import json
import os
import statistics
import tempfile
from pathlib import Path

from debug_server.hosts.unattended_browser import BROWSER
from debug_server.variants import CATALOGUE
from tests.bench.servers import OURS, REFERENCE, started
from tests.bench.timing import command_seconds, print_table, seconds_for
from tests.check.fake import GOOD, Fake, serving_fakes
from tests.support.client import Client
from tests.support.proxy import running_proxy

ROUNDS = 3
# One request and no patience, so that the time is ours.
QUICK_HOST = """
call='{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"'$MCP_TOOL'","arguments":'$MCP_ARGUMENTS'}}'
curl -s -m 1 -H 'content-type: application/json' -H 'accept: application/json, text/event-stream' -d "$call" $MCP_URL
exit 0
"""


def command_times():
    os.environ["BROWSER"] = BROWSER
    with started(OURS) as server, serving_fakes() as serve, tempfile.TemporaryDirectory() as folder:
        commands = {
            "`check`, our `/mcp`": ["check", server.url],
            "`check --call`, our `/mcp`": ["check", server.url, "--call", "debug-tool"],
            "`check`, the reference server on stdio": ["check", "--", *REFERENCE, "--stdio"],
            "`check`, our server on stdio": ["check", "--", *OURS, "--stdio"],
            "`check --login`, our `/auth/mcp`": ["check", server.url.replace("/mcp", "/auth/mcp"), "--login"],
            "`diff`, our `/mcp` beside known-good": ["diff", server.url, "--call", "debug-tool"],
        }
        for count in (500, 5000):
            saved = [Path(folder) / f"{count}-{day}.json" for day in ("yesterday", "today")]
            for path in saved:
                url = serve(Fake({"tools": _tools(count, path.stem)}))
                command_seconds([*OURS, "check", url, "--save", path])
            commands[f"`check`, {count:,} tools"] = ["check", url]
            commands[f"`diff`, snapshots of {count:,} tools, all changed"] = ["diff", *saved]
        commands |= {f"`show {variant}`": ["show", variant] for variant in ("view-wrong-mime", "size-5m")}
        commands |= _tests_and_reports(server, Path(folder))
        rows = [[name, _median(words)] for name, words in commands.items()]
        print_table(["Command", "Time"], [*rows, *_recordings(server, Path(folder))])


def _recordings(server, folder):
    def calls_through(calls, *words, command="proxy"):
        with running_proxy(*words, command=command) as relay:
            client = Client(f"{relay.url}/mcp", "modern")
            return f"{seconds_for(lambda: [client.call(seed=seed) for seed in range(calls)]):.2f} s"

    for calls in (500, 5000):
        file = str(folder / f"{calls}.jsonl")
        yield [f"`proxy --record`, {calls:,} calls in turn", calls_through(calls, server.url, "--record", file)]
        yield [f"`replay`, the same {calls:,} calls", calls_through(calls, file, command="replay")]
        yield [f"`check`, a recording of {calls:,} calls", _median(["check", file])]


def _tests_and_reports(server, folder):
    commands, host, saved = {}, ["--", "sh", "-c", QUICK_HOST], folder / "report.json"
    for ids in (list(CATALOGUE)[::10], list(CATALOGUE)):
        commands[f"`test -- curl`, {len(ids)} variants"] = ["test", "--only", ",".join(ids), *host]
    command_seconds([*OURS, "test", "--json", saved, *host])
    report = json.loads(saved.read_bytes())
    files = [word for kind in ("json", "junit", "html") for word in (f"--{kind}", folder / f"out.{kind}")]
    for times in (1, 10):
        results = [each | {"id": f"{each['id']}-{copy}"} for copy in range(times) for each in report["results"]]
        changed = [each | {"outcome": {"call": "other"}} for each in results]
        before, after, size = (
            folder / f"before-{times}.json",
            folder / f"after-{times}.json",
            f"{len(results):,} results",
        )
        before.write_text(json.dumps(report | {"results": changed}))
        after.write_text(json.dumps(report | {"results": results}))
        commands[f"`report`, {size}"] = ["report", after]
        commands[f"`report`, {size}, all unlike the baseline, in every format"] = [
            *["report", after, "--baseline", before, *files]
        ]
        commands[f"`report`, a grid of two with {size}, as HTML"] = ["report", before, after, *files[-2:]]
    for calls in (500, 5000):
        address = server.url.replace("/mcp", f"/run/calls-{calls}")
        client = Client(f"{address}/gallery/result/mcp", "modern")
        tools = [name for name, each in CATALOGUE.items() if each.family == "result" and "huge" not in name]
        for number in range(calls):
            client.post(client.call_message(tools[number % len(tools)]))
        commands[f"`report`, a live run of {calls:,} calls"] = ["report", address]
    return commands


def _median(words):
    return f"{statistics.median(command_seconds([*OURS, *words]) for _ in range(ROUNDS)):.2f} s"


def _tools(count, description):
    def schema(number):
        properties = {
            f"field_{number}_{each}": {"type": "string", "description": f"Field {each}."} for each in range(4)
        }
        return {"type": "object", "properties": properties, "required": list(properties)[:1]}

    return [
        {**GOOD["tools"][0], "name": f"tool_{number}", "description": description, "inputSchema": schema(number)}
        for number in range(count)
    ]
