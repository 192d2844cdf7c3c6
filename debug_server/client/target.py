"""The server to talk to, and the secrets that must not leave with its replies."""

import base64
import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote, urlsplit

from debug_server.addresses import reaches_this_machine, with_scheme
from debug_server.client.host_settings.problems import Origin
from debug_server.protocol.headers import HEADER_NAME
from debug_server.protocol.redaction import Secrets, redact_command

if TYPE_CHECKING:
    from debug_server.client.login.session import Login

TIMEOUT_SECONDS = 10.0
MAX_REPLY_BYTES = 32 * 2**20


class TargetError(ValueError):
    """The target cannot be used as given. The message holds no secret."""


@dataclass(frozen=True, repr=False)
class Target:
    url: str = ""
    command: tuple[str, ...] = ()
    headers: Mapping[str, str] = field(default_factory=dict)
    timeout: float = TIMEOUT_SECONDS
    max_bytes: int = MAX_REPLY_BYTES
    # The command's whole environment; by default, ours.
    environment: Mapping[str, str] | None = None
    cwd: Path | None = None
    # The variables that the user named, or that the entry of a settings file took its values from.
    given: Mapping[str, str] = field(default_factory=dict)
    origin: Origin | None = None
    # Of the tools that will be called. They are here so that the credentials among them are hidden too.
    call_arguments: Sequence[Any] = ()
    # It gives each request to the server its token.
    login: "Login | None" = None
    # The file that stands for the server. Nothing is contacted or started then.
    recording: Path | None = None

    @classmethod
    def at(
        cls, where: str | Sequence[str], headers: Mapping[str, str] | None = None, timeout: float = TIMEOUT_SECONDS
    ) -> "Target":
        """A URL as people type it, or the words of a command that serves on stdio."""
        sent = {name.strip().lower(): value.strip() for name, value in (headers or {}).items()}
        if not 0 < timeout < float("inf"):
            raise TargetError("the timeout must be a number of seconds above 0")
        for name, value in sent.items():
            if not HEADER_NAME.fullmatch(name):
                raise TargetError("a header's name contains a space or another character that HTTP does not allow")
            if not (value.isascii() and value.isprintable()):
                raise TargetError(f"the value of the header {name} contains a line break or a character outside ASCII")
        if not isinstance(where, str):
            if not where:
                raise TargetError("the command is empty")
            if sent:
                raise TargetError("headers need a URL: stdio has none, so pass secrets with --env")
            return cls(command=tuple(where), timeout=timeout)
        url = full_url(where)
        login, _, _ = urlsplit(url).netloc.rpartition("@")
        if login:
            user, _, password = login.partition(":")
            sent.setdefault(
                "authorization", "Basic " + base64.b64encode(unquote(f"{user}:{password}").encode()).decode()
            )
            url = url.replace(f"{login}@", "", 1)
        return cls(url=url, headers=sent, timeout=timeout)

    def __repr__(self) -> str:
        return f"Target({self.label!r})"

    # What a rule about the target is about: the whole of it.
    subject = ""

    @property
    def label(self) -> str:
        if self.recording:
            return str(self.recording)
        return str(self.redact(self.origin.label if self.origin else self.url or redact_command(self.command)))

    def find_program(self) -> str | None:
        """The command's program, as found from its own working folder and on its own PATH."""
        program = self.command[0]
        if self.cwd and os.path.dirname(program):  # noqa: PTH120
            program = str(self.cwd / program)
        return shutil.which(program, path=(self.environment or {}).get("PATH"))

    @property
    def is_local(self) -> bool:
        return not self.url or reaches_this_machine(urlsplit(self.url).hostname or "")

    def redact(self, value: Any) -> Any:
        """A text or any JSON value, fit to be shown or saved."""
        return self.secrets.redact(value)

    @property
    def secrets(self) -> Secrets:
        """What this server is given, and so may repeat. A login adds to them as it goes on."""
        return _both(self._given_secrets, self.login.secrets) if self.login else self._given_secrets

    @cached_property
    def _given_secrets(self) -> Secrets:
        environment = os.environ if self.environment is None else self.environment
        chosen = {name: value for name, value in environment.items() if os.environ.get(name) != value}
        inherited = environment if self.command else None
        return Secrets(
            self.command or [self.url], {**self.headers, **chosen, **self.given}, inherited, self.call_arguments
        )


_both = lru_cache(maxsize=8)(Secrets.__or__)


def full_url(typed: str) -> str:
    try:
        url = with_scheme(typed)
        parts = urlsplit(url)
        usable = bool(parts.hostname) and parts.port != 0 and url.isprintable() and " " not in parts.netloc
    except ValueError:
        usable = False
    if not usable:
        raise TargetError("the URL has no usable host and port; for a server on stdio, put `--` before its command")
    if parts.scheme not in ("http", "https"):
        raise TargetError(f"the URL must start with http:// or https://, not {parts.scheme}://")
    return url
