"""`check`, `diff` and `show`, each timed as a whole command."""

import statistics
import tempfile
from pathlib import Path

from tests.bench.servers import OURS, REFERENCE, started
from tests.bench.timing import command_seconds, print_table
from tests.check.fake import GOOD, Fake, serving_fakes

ROUNDS = 3


def command_times():
    with started(OURS) as server, serving_fakes() as serve, tempfile.TemporaryDirectory() as folder:
        commands = {
            "`check`, our `/mcp`": ["check", server.url],
            "`check --call`, our `/mcp`": ["check", server.url, "--call", "debug-tool"],
            "`check`, the reference server on stdio": ["check", "--", *REFERENCE, "--stdio"],
            "`check`, our server on stdio": ["check", "--", *OURS, "--stdio"],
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
        print_table(["Command", "Time"], [[name, _median(words)] for name, words in commands.items()])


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
