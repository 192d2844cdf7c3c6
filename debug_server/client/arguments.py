"""A tool's arguments, from a file."""

import os
import sys
from pathlib import Path

from debug_server.client.exchange import parse
from debug_server.client.target import MAX_REPLY_BYTES, TargetError
from debug_server.protocol.spec import Json
from debug_server.text import decoded


def read_arguments(path: Path) -> Json:
    """`-` is standard input."""
    try:
        # A shell does not expand a tilde in the middle of a word.
        with sys.stdin.buffer if str(path) == "-" else Path(os.path.expanduser(path)).open("rb") as file:  # noqa: PTH111
            data = file.read(MAX_REPLY_BYTES + 1)
        if len(data) > MAX_REPLY_BYTES:
            raise OSError(0, f"it is over {MAX_REPLY_BYTES // 2**20} MiB")
        arguments = parse(decoded(data).encode())
    except OSError as error:
        raise TargetError(f"cannot read {path}: {error.strerror}") from None
    except ValueError as error:
        raise TargetError(f"{path} is not JSON ({error})") from None
    if not isinstance(arguments, dict):
        raise TargetError(f'{path} must contain one JSON object, such as {{"key": "value"}}')
    return arguments
