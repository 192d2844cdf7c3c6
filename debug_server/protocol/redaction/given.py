"""The credentials that a user gave us. A server or a host may repeat one with no name before it."""

import base64
import json
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any
from urllib.parse import quote, quote_plus, unquote

from debug_server.protocol.redaction.names import (
    HIDDEN,
    is_coin,
    is_describing,
    is_secret_key,
    is_secret_label,
    is_secret_member,
    is_word,
    looks_random,
    may_be_credential,
)
from debug_server.protocol.redaction.search import SCHEME, find
from debug_server.protocol.redaction.spans import Span, replace_spans
from debug_server.protocol.redaction.typed import find_in_setting, find_in_words, names_next_word

# A shorter value is hidden where it was given, and nowhere else: it would match ordinary data.
_SHORTEST = 6
_HEAD = 4
_STANDS_ALONE = re.compile(r"(?<![\w.-])[\w-]+(?![\w-]|\.\w)")
_ONE_VALUE = re.compile(rf"(?i)(?:{SCHEME} )?([\w.~+/=%-]{{{_SHORTEST},}})")
_SCHEMA_MAPS = ("properties", "patternProperties", "$defs", "definitions")


class Secrets:
    def __init__(
        self,
        words: Sequence[str] = (),
        settings: Mapping[str, str] | None = None,
        inherited: Mapping[str, str] | None = None,
        data: Any = None,
    ) -> None:
        """The credentials in a command or a URL, in headers or variables, in our own environment, and in JSON."""
        found = [word[start:end] for word, spans in find_in_words(words) for start, end, _ in spans]
        for name, value in (settings or {}).items():
            found += (value[start:end] for start, end, _ in find_in_setting(name, value, is_chosen=True))
        for name, value in (inherited or {}).items():
            # The user did not choose these for us, so a word among them must not blot out that word.
            values = (value[start:end] for start, end, _ in find_in_setting(name, value, is_chosen=False))
            found += (each for each in values if not is_word(each))
        if data is not None:
            text = json.dumps(data, default=str)
            found += (text[start:end] for start, end, _ in find(text))
        self.values = _long_enough(found)

    @classmethod
    def of(cls, values: Iterable[str]) -> "Secrets":
        """Credentials that were found already."""
        secrets = cls()
        secrets.values = _long_enough(values)
        return secrets

    def __bool__(self) -> bool:
        return bool(self.values)

    def __or__(self, other: "Secrets") -> "Secrets":
        both = Secrets()
        both.values = self.values | other.values
        return both

    def redact(self, value: Any, *, is_contract: bool = False) -> Any:
        """A text or any JSON value, with these credentials and all others hidden. Types stay: a number becomes 0.

        In a contract, such as a tool's descriptor, a value like that of `"auth": "optional"` stays too.
        """
        return self._redact(value, is_contract, name="", under="")

    def _redact(self, value: Any, is_contract: bool, name: str, under: str) -> Any:
        """`under` is the secret key that the value is in, if any."""
        if isinstance(value, str):
            is_secret = not is_coin(under, value) if under else is_secret_member(name, value)
            if is_secret and may_be_credential(value) and (not is_contract or looks_random(value)):
                return HIDDEN
            return replace_spans(value, self.echoes(value, True) + _find_often(value), HIDDEN)
        if isinstance(value, dict):
            redacted = {}
            for key, item in value.items():
                inherited = "" if under and is_contract and is_describing(str(key)) else under
                own = str(key) if name not in _SCHEMA_MAPS and _holds_secret(value, str(key)) else ""
                redacted[self.redact_key(key)] = self._redact(item, is_contract, str(key), inherited or own)
            return redacted
        if isinstance(value, list | tuple):
            return [
                self._redact(
                    item, is_contract, name, under or (value[index - 1] if _follows_its_name(value, index) else "")
                )
                for index, item in enumerate(value)
            ]
        if type(value) is int and not is_contract and not name.lower().endswith("tokens"):
            return 0 if under and abs(value) > 999 else value
        return value

    def redact_key(self, key: Any) -> Any:
        """A name stays, even if someone's password is the same word. A number is no name."""
        if not isinstance(key, str):
            return key
        return replace_spans(key, self.echoes(key, key.isdigit()) + _find_often(key), HIDDEN)

    def hide_echoes(self, text: str, *, in_code: bool = False) -> str:
        """Hides these credentials alone. In code, such as a view's HTML, one that is an ordinary word stays."""
        return replace_spans(text, self.echoes(text, not in_code), HIDDEN)

    def echoes(self, text: str, with_words: bool) -> list[Span]:
        if not self.values:
            return []
        spans, lower = [], _lower(text)
        for spelling, is_a_word in self._spellings:
            at = lower.find(spelling[:_HEAD]) if with_words or not is_a_word else -1
            while at >= 0:
                end = at + _shared_length(spelling, lower, at)
                # An excerpt may end inside it.
                is_cut = text.startswith(("…", "..."), end)
                if is_a_word and not (is_cut and spelling.isdigit()):
                    alone = _STANDS_ALONE.match(text, at)
                    is_echo = alone is not None and alone[0].lower() == spelling
                else:
                    is_echo = end - at == len(spelling) or is_cut
                if is_echo:
                    spans.append(Span(at, end))
                at = lower.find(spelling[:_HEAD], end if is_echo else at + 1)
        return spans

    @cached_property
    def _spellings(self) -> set[tuple[str, bool]]:
        """Each in lower case, with whether it is also an ordinary word or number."""
        return {
            (_lower(form), (is_word(value) and form.isalpha()) or form.isdigit())
            for value in self.values
            for form in _spell(value)
        }


_find_again = lru_cache(maxsize=4096)(find)


def _find_often(text: str) -> list[Span]:
    """Most keys and short values of a listing occur in every item."""
    return _find_again(text) if len(text) <= 100 else find(text)


def _long_enough(values: Iterable[str]) -> frozenset[str]:
    parts = {part for value in values for part in _parts(value)}
    return frozenset(part for part in parts if len(part) >= _SHORTEST and may_be_credential(part))


def _holds_secret(members: dict[Any, Any], key: str) -> bool:
    label = members.get("name", members.get("key")) if key == "value" else None
    return is_secret_label(label) if isinstance(label, str) else is_secret_key(key)


def _follows_its_name(items: Sequence[Any], index: int) -> bool:
    """In a command's words, or in a header as a pair."""
    name, item = items[index - 1], items[index]
    if not (index and isinstance(name, str) and isinstance(item, str)):
        return False
    if len(items) == 2 and is_secret_label(name) and looks_random(item.rpartition(" ")[2]):
        return True
    return names_next_word(name, item)


_remembered = Secrets()


def remember(secrets: Secrets) -> None:
    """From now on `redact` hides these too. For a command, which serves one user."""
    global _remembered
    _remembered |= secrets


def remembered() -> Secrets:
    return _remembered


def redact(value: Any) -> Any:
    """A text or any JSON value, fit to be shown or saved."""
    return _remembered.redact(value)


def redact_command(words: Sequence[str]) -> str:
    """The words as a line for a shell, with each credential hidden, however short it is."""
    shown = (
        _remembered.hide_echoes(replace_spans(word, spans, HIDDEN), in_code=True)
        for word, spans in find_in_words(words)
    )
    return " ".join(word if _needs_no_quotes(word.replace(HIDDEN, "x")) else shlex.quote(word) for word in shown)


def could_be_same(first: str, second: str) -> bool:
    """Whether two texts are equal, but for what is hidden in either."""
    return first == second or _fits(first, second) or _fits(second, first)


def _fits(redacted: str, text: str) -> bool:
    """Whether the text has one credential in each hidden place, and nothing else that differs."""
    if HIDDEN not in redacted:
        return False
    head, *parts = redacted.split(HIDDEN)
    if not text.startswith(head):
        return False
    at = len(head)
    for number, part in enumerate(parts, 1):
        end = len(text) - len(part) if number == len(parts) else text.find(part, at + 1)
        if end <= at or not text.startswith(part, end) or not _could_be_hidden(text[at:end]):
            return False
        at = end + len(part)
    return True


def _could_be_hidden(value: str) -> bool:
    token = _ONE_VALUE.fullmatch(value)
    return value == HIDDEN or bool(token and may_be_credential(token[1]) and not is_word(token[1]))


def _needs_no_quotes(word: str) -> bool:
    return shlex.quote(word) == word


def _parts(value: str) -> Iterable[str]:
    """The value, and what may be repeated alone: the token after a scheme, each cookie or line, a Basic login."""
    token = re.sub(rf"(?i)^{SCHEME} +", "", value.strip())
    yield from (token, unquote(token))
    with suppress(ValueError):
        yield json.loads(f'"{token}"')
    yield from (part for part in re.findall(r'=\s*"?([^;,"\s]+)', token) if len(part) >= 8 and not is_word(part))
    yield from (line.strip() for line in token.splitlines() if len(line) >= 16 and "-----" not in line)
    if value.lower().startswith("basic "):
        with suppress(ValueError):
            user, _, password = base64.b64decode(token, validate=True).decode().partition(":")
            yield password or user


def _spell(value: str) -> set[str]:
    in_json, raw = json.dumps(value)[1:-1], value.encode(errors="backslashreplace")
    escaped = {in_json, in_json.replace("/", "\\/"), json.dumps(in_json)[1:-1], repr(value)[1:-1]}
    return {
        value,
        json.dumps(value, ensure_ascii=False)[1:-1],
        quote(raw),
        quote(raw, safe=""),
        quote_plus(raw),
    } | escaped


def _lower(text: str) -> str:
    # The one letter whose lower case is longer.
    return text.replace("İ", "i").lower()


def _shared_length(spelling: str, text: str, at: int) -> int:
    if text.startswith(spelling, at):
        return len(spelling)
    return next(index for index, letter in enumerate(spelling) if not text.startswith(letter, at + index))
