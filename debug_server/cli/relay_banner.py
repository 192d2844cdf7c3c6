"""What a relay prints when it starts."""

import json
import sys
from pathlib import Path

from debug_server import __version__
from debug_server.cli.banner import dashboard_link, table
from debug_server.cli.relay_options import RELAY_PORT
from debug_server.client.target import Target
from debug_server.own_variants import loaded_files
from debug_server.protocol.spec import Json
from debug_server.relay.app import key_path, why_keyed
from debug_server.settings import Settings, local_url
from debug_server.text import printable


def banner(settings: Settings, target: Target, stdio: bool) -> str:
    local, key = local_url(settings), key_path(settings)
    heading = f"debug-server {__version__}, standing in for {printable(target.label)}"
    dashboard = ("Dashboard", dashboard_link(local, settings))
    if stdio:
        return f"{heading}\n{table([dashboard])}".rstrip()
    reason = why_keyed(settings, target)
    base = local + key if reason else local
    in_force = f"{settings.variant} is active" if settings.variant else "changes nothing"
    rows = [
        ("MCP endpoint", f"{base}/mcp  ({in_force})"),
        ("With a fault", f"{base}/variant/<id>/mcp  (the dashboard lists them)"),
        ("HTTP+SSE", f"{base}/sse"),
        ("Public endpoint", settings.public_url and f"{settings.public_url}{key}/mcp  (keep it secret)"),
        ("Web page, tunnel", not reason and f"{local}{key}/mcp  (keep it secret)"),
        dashboard,
        ("Recording to", settings.record and printable(str(settings.record))),
    ]
    advice = _stdio_advice(settings, target) if target.command and not target.recording else ""
    caution = f"\nThe proxy {reason}, so its URLs have a key. Keep them secret.\n" if reason else ""
    return f"{heading}\n\n{table(rows)}{caution}{advice}"


def settings_entry(settings: Settings, target: Target) -> Json:
    """For a host that starts the proxy in the server's place. A host starts it in a folder of its own choice."""
    options = ["--stdio", "--cwd", str(target.cwd or Path.cwd())]
    options += ["--port", str(settings.port)] if settings.port != RELAY_PORT else []
    options += ["--variant", settings.variant] if settings.variant else []
    options += ["--record", str(settings.record.absolute())] if settings.record else []
    options += [word for file in loaded_files() for word in ("--load", str(file))]
    command = target.redact([target.find_program() or target.command[0], *target.command[1:]])
    entry: Json = {"command": sys.executable, "args": ["-m", "debug_server", "proxy", *options, "--", *command]}
    return entry | ({"env": dict.fromkeys(target.given, "…")} if target.given else {})


def _stdio_advice(settings: Settings, target: Target) -> str:
    entry = settings_entry(settings, target)
    text = json.dumps({"mcpServers": {"my-server": entry}}, ensure_ascii=False)
    notes = " Keep the `env` of your own entry." if target.given or target.origin else ""
    notes += " Fill in each [hidden]." if "[hidden]" in text else ""
    return (
        f"\nFor a host that starts servers on stdio, stop this command and use this entry.{notes}\n\n"
        f"  {printable(text)}\n"
    )
