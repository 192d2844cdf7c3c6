"""The command that a host starts to reach one endpoint of the test's server over stdio."""

import json
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from debug_server.hosts import stdio_relay


@contextmanager
def stdio_command(url: str, token: str) -> Iterator[tuple[str, ...]]:
    """The token is in a file, since other users can read a command's words."""
    with tempfile.TemporaryDirectory(prefix="debug-server-stdio-") as folder:
        address = Path(folder, "address.json")
        address.write_text(json.dumps([f"{url.removesuffix('mcp')}stdio", token]))
        yield sys.executable, "-I", "-S", stdio_relay.__file__, str(address)
