"""The parts of what a command prints when it starts to serve."""

from collections.abc import Sequence
from urllib.parse import quote

from debug_server.settings import Settings


def dashboard_link(address: str, settings: Settings) -> str:
    return f"{address}/?token={quote(settings.token or '', safe='', errors='surrogateescape')}"


def table(rows: Sequence[tuple[str, object]]) -> str:
    return "".join(f"  {label:18}{value}\n" for label, value in rows if value)
