"""What the user can set, and every limit."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, fields
from pathlib import Path
from urllib.parse import urlsplit

from debug_server.addresses import with_scheme
from debug_server.protocol.spec import Json

DEFAULT_PORT = 3001
MIB = 1024 * 1024


class SettingError(ValueError):
    """A setting that cannot be used. The message says which, and why."""


@dataclass(frozen=True)
class Limits:
    """Each is set by the environment variable that `limit_variable` names."""

    request_bytes: int = 16 * MIB
    large_request_bytes: int = 128 * MIB
    result_size: int = 64 * MIB
    large_reply_bytes: int = 256 * MIB
    wait_seconds: int = 600
    stall_seconds: int = 60
    open_streams: int = 10_000
    connections: int = 1_000
    idle_seconds: int = 1_800
    runs: int = 1_000
    logins: int = 5_000
    pin_seconds: int = 600
    tasks: int = 10_000
    task_seconds: int = 600
    task_bytes: int = 128 * MIB
    batch_messages: int = 100
    replay_bytes: int = 16 * MIB
    journal_entries: int = 10_000
    journal_bytes: int = 64 * MIB
    excerpt_bytes: int = 16 * 1024
    event_bytes: int = 256 * 1024

    @classmethod
    def from_environment(cls) -> "Limits":
        chosen = {}
        for limit in fields(cls):
            variable = limit_variable(limit.name)
            if value := os.environ.get(variable, "").strip():
                if not value.isdecimal() or int(value) == 0:
                    raise SettingError(f"{variable} must be a whole number above 0, not {value!r}")
                chosen[limit.name] = int(value)
        return cls(**chosen)


def limit_variable(name: str) -> str:
    return f"DEBUG_SERVER_MAX_{name.upper()}"


@dataclass(frozen=True)
class Settings:
    host: str = "127.0.0.1"
    port: int = DEFAULT_PORT
    sandbox_port: int | None = None
    public_url: str | None = None
    allowed_origins: tuple[str, ...] = ()
    # Either opens the journal. The first is in the printed link; this user's commands find the second by themselves.
    token: str | None = None
    command_token: str | None = None
    log_file: Path | None = None
    record: Path | None = None
    variant: str | None = None
    view: Path | None = None
    view_meta: Json | None = None
    probes: bool = True
    limits: Limits = Limits()


def base_url(typed: str, flag: str) -> str:
    """An address as a person types or pastes it, with a scheme and with no `/mcp` or slash at its end."""
    try:
        parts = urlsplit(with_scheme(typed))
        port = parts.port
    except ValueError as error:
        raise SettingError(f"{flag} {typed!r} is not a URL: {error}") from None
    name = parts.hostname or ""
    is_plain = re.fullmatch(r"(\*\.)?[a-z0-9_.:-]+", name) and re.fullmatch(r"[\w.~%@+/-]*", parts.path, re.ASCII)
    if not is_plain or parts.username or parts.query or parts.fragment:
        raise SettingError(f"{flag} {typed!r} must be like https://example.com: ASCII, with no login or query")
    authority = f"[{name}]" if ":" in name else name
    if port is not None and port != {"http": 80, "https": 443}.get(parts.scheme):
        authority += f":{port}"
    return f"{parts.scheme}://{authority}{parts.path.rstrip('/').removesuffix('/mcp')}"


def origin_of(url: str) -> str:
    return "/".join(url.split("/", 3)[:3])


def public_address(typed: str) -> str:
    url = base_url(typed, "--public-url")
    if not url.startswith(("http://", "https://")) or "*" in url:
        raise SettingError(f"--public-url {typed!r} must be one http or https address")
    return url


def allowed_origins(options: Iterable[str]) -> tuple[str, ...]:
    typed = [part for option in options for part in option.split(",") if part]
    return tuple(
        word if (word := each.strip().lower()) in ("*", "null") else origin_of(base_url(each, "--allow-origin"))
        for each in typed
    )


def local_url(settings: Settings) -> str:
    name = "localhost" if settings.host in ("0.0.0.0", "::") else settings.host
    return f"http://{f'[{name}]' if ':' in name else name}:{settings.port}"
