"""The `debug-server` command. Each module in `commands` is one subcommand, named after its file.

Those modules import the heavy libraries inside their functions, so that `--help` answers at once.
"""

import gc
import importlib
import pkgutil
import sys

import typer

from debug_server import __version__
from debug_server.cli import commands
from debug_server.cli.redacted_output import hide_credentials
from debug_server.pipes import open_closed_streams
from debug_server.processes import supervised

app = typer.Typer(
    help="A test server for MCP hosts and MCP Apps. With no command, it runs `serve`.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)

for module in pkgutil.iter_modules(commands.__path__):
    app.command(module.name)(importlib.import_module(f"{commands.__name__}.{module.name}").command)


def main() -> None:
    open_closed_streams()
    words = sys.argv[1:]
    if words == ["--version"]:
        print(f"debug-server {__version__}")
        return
    if not words or (words[0].startswith("-") and words[0] not in ("-h", "--help")):
        words.insert(0, "serve")
    # Above what hundreds of requests hold in flight. At the default, a large listing is scanned again and again.
    gc.set_threshold(20_000, 10, 10)
    hide_credentials(words)
    with supervised():
        app(words, prog_name="debug-server")
