"""Finds credentials in what a user typed: a command's words, a URL, a header or a variable. Each has a known end."""

import re
from collections.abc import Iterator, Sequence

from debug_server.protocol.redaction.names import is_secret_setting, looks_random, may_be_credential
from debug_server.protocol.redaction.search import find
from debug_server.protocol.redaction.spans import Span

_SETTING = re.compile(r"(?:--?[\w-]+=)?([\w.-]+)(?:=|: ?(?!//))(.+)", re.DOTALL)
_FLAG = re.compile(r"--?[A-Za-z][\w-]*")
# A header that was typed with no quotes is split into words.
_ENDS_IN_SCHEME = re.compile(r"^(?:Bearer|Basic)$|(?i::(?:bearer|basic))$")
_LOGIN = re.compile(r"[^:]*:(?!\d+$)(.+)")
_VARIABLE = re.compile(r"[A-Z][A-Z\d_]*")
_SETTING_FLAGS = ("-H", "--header", "-e", "--env")
# As it is typed: with no scheme, or with characters that should have been escaped.
_PASSWORD = re.compile(r"(?:^|=|://)[\w.%+-]*:(?!//|\d{1,5}(?:[/?#]|$))([^\s@]+(?:@[^\s@/?#]+)*)@(?!sha256:)[\w\[]")
_IN_PATH = re.compile(r"(?<=/)(?<!/run/)(?=[\w=-]*[A-Z])(?=[\w=-]*[a-z])[\w=-]{32,}(?![^/?#])")


def find_in_words(words: Sequence[str]) -> Iterator[tuple[str, list[Span]]]:
    for previous, word in zip(("", *words), words, strict=False):
        spans = _in_value(word)
        if names_next_word(previous, word):
            spans += find_in_setting(previous, word, is_chosen=True)
        elif (_ENDS_IN_SCHEME.search(previous) and may_be_credential(word)) or (
            previous == "-p" and _is_password(word)
        ):
            spans.append(Span(0, len(word)))
        elif (previous in ("-u", "--user") or word.startswith(("-u", "--user="))) and (login := _LOGIN.fullmatch(word)):
            spans.append(Span(*login.span(1)))
        elif setting := _SETTING.fullmatch(word):
            flag = word.partition("=")[0]
            is_chosen = previous in _SETTING_FLAGS or flag in _SETTING_FLAGS or bool(_VARIABLE.fullmatch(flag))
            at = setting.start(2)
            spans += (
                Span(at + start, at + end) for start, end, _ in find_in_setting(setting[1], setting[2], is_chosen)
            )
            if flag.startswith("-") and is_secret_setting(flag):
                spans += [Span(len(flag) + 1, len(word))] if may_be_credential(word[len(flag) + 1 :]) else []
        yield word, spans


def _is_password(word: str) -> bool:
    """After `-p`, which more often names a port, a package or a prompt."""
    return looks_random(word) and not re.search("[:/@]", word)


def names_next_word(previous: str, word: str) -> bool:
    """Whether it is a credential's flag, or its header typed with no quotes. One key in 64 starts with a dash."""
    is_name = _FLAG.fullmatch(previous) or re.fullmatch(r"[\w-]+:", previous)
    return bool(is_name and is_secret_setting(previous)) and (not _FLAG.fullmatch(word) or looks_random(word[1:]))


def find_in_setting(name: str, value: str, is_chosen: bool) -> list[Span]:
    """`is_chosen`: the user set it for this server, so a random value is a credential under any name."""
    is_address = re.match(r"\w+://", value)
    is_secret = (
        is_secret_setting(name) or (is_chosen and looks_random(value)) or re.match(r"(?i)(basic|bearer) \S+$", value)
    )
    return [Span(0, len(value))] if is_secret and may_be_credential(value) and not is_address else _in_value(value)


def _in_value(value: str) -> list[Span]:
    spans = find(value)
    if (
        "@" in value
        and (password := _PASSWORD.search(value))
        and not re.match("npm:|jsr:|mailto:|git[+:]|github:", value)
    ):
        spans.append(Span(*password.span(1)))
    if "://" in value:
        spans += (Span(*segment.span()) for segment in _IN_PATH.finditer(value) if looks_random(segment[0]))
    return spans
