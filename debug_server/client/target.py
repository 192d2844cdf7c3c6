"""The server to talk to, and the secrets that must not leave with its replies."""

import base64
import json
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from debug_server.addresses import reaches_this_machine, with_scheme
from debug_server.protocol.headers import HEADER_NAME

TIMEOUT_SECONDS = 10.0
MAX_REPLY_BYTES = 32 * 2**20
HIDDEN = "[hidden]"

# A shorter value is hidden only where it stands alone, or it would blot out parts of ordinary words.
_DISTINCTIVE_LENGTH = 8
_SECRET_NAME = re.compile("key|token|secret|auth|pass|sig", re.IGNORECASE)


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
                raise TargetError("a header's name holds a space or another character that HTTP does not allow")
            if not (value.isascii() and value.isprintable()):
                raise TargetError(f"the value of the header {name} holds a line break or a character outside ASCII")
        if not isinstance(where, str):
            if not where:
                raise TargetError("the command is empty")
            if sent:
                raise TargetError("headers need a URL: stdio has none, so pass secrets in the environment")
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

    @property
    def label(self) -> str:
        return str(self.redact(self.url or shlex.join(self.command)))

    @property
    def is_local(self) -> bool:
        return not self.url or reaches_this_machine(urlsplit(self.url).hostname or "")

    def redact(self, value: Any) -> Any:
        """A text, or any JSON value, with each header's value hidden."""
        if self._secrets is None:
            return value
        if isinstance(value, str):
            return self._secrets.sub(HIDDEN, value)
        if isinstance(value, dict):
            return {self.redact(key): self.redact(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.redact(item) for item in value]
        return value

    @cached_property
    def _secrets(self) -> re.Pattern[str] | None:
        secrets = {part for value in self.headers.values() for part in _secret_parts(value)}
        for name, _, value in (pair.partition("=") for pair in urlsplit(self.url).query.split("&")):
            if _SECRET_NAME.search(name):
                secrets |= {value, unquote(value)}
        secrets |= {part for value in _secret_arguments(self.command) for part in _secret_parts(value)}
        spellings = {form for secret in secrets if secret for form in _spellings(secret)}
        patterns = [_pattern(form) for form in sorted(spellings, key=len, reverse=True)]
        return re.compile("|".join(patterns), re.IGNORECASE) if patterns else None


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


def _secret_arguments(command: Sequence[str]) -> Iterable[str]:
    """The values in `--api-key VALUE`, `--token=VALUE` and `Authorization: VALUE`."""
    for previous, word in pairwise(command):
        named = re.fullmatch(r"([\w-]+)(?:=|: )(.+)", word)
        if named and _SECRET_NAME.search(named[1]):
            yield named[2]
        elif re.fullmatch(r"-[\w-]+", previous) and _SECRET_NAME.search(previous) and not word.startswith("-"):
            yield word


def _secret_parts(value: str) -> Iterable[str]:
    """The value, and what a server may echo alone: the token after a scheme, each cookie, a Basic login."""
    yield value
    scheme, _, token = value.partition(" ")
    yield token.strip()
    yield from (part for part in re.findall(r'=\s*"?([^;,"\s]+)', value) if len(part) >= _DISTINCTIVE_LENGTH)
    if scheme.lower() == "basic" and re.fullmatch(r"(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}[A-Za-z0-9+/=]=)?", token):
        user, _, password = base64.b64decode(token).decode(errors="replace").partition(":")
        yield password or user


def _spellings(secret: str) -> set[str]:
    in_json = json.dumps(secret)[1:-1]
    return {secret, in_json, in_json.replace("/", "\\/"), quote(secret), quote(secret, safe="")}


def _pattern(secret: str) -> str:
    if len(secret) < _DISTINCTIVE_LENGTH:
        return rf"(?<![\w.-]){re.escape(secret)}(?![\w-]|\.\w)"
    # An excerpt may end inside the secret, so its start is hidden too where an ellipsis follows.
    rest = "".join(f"(?:{re.escape(char)}|(?=…))" for char in secret[4:])
    return re.escape(secret[:4]) + rest
