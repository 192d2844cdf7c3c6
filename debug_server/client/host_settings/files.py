"""Parses a settings file as people save it, and says where its host would be stricter."""

import codecs
import json
import re
import tomllib
from collections import Counter
from pathlib import Path
from typing import Any

from debug_server.client.host_settings.formats import ANY_HOST, CODEX, Format, format_of
from debug_server.client.host_settings.problems import CannotStart, Problem
from debug_server.client.target import TargetError
from debug_server.protocol.spec import Json

MAX_BYTES = 64 * 2**20

# JSON5 parsers accept more than any host does: they read "C:\Users" as "C:Users".
_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)")
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*[\]}}])")
_SERVERS_KEY = re.compile(r'"(mcp[._-]?)?servers"\s*:|\[mcp.?servers', re.IGNORECASE)
_DOUBLE_BACKSLASHES = r"Double each backslash in a Windows path, as in C:\\Users, or write C:/Users."


def read_settings(path: Path, format: Format, problems: list[Problem]) -> Json:
    text = _text(path, format, problems)
    if not text.strip():
        raise CannotStart("syntax", "the file is empty", "Add the server's entry, and save the file.")
    try:
        document = tomllib.loads(text) if format is CODEX else _parse_json(text, format, problems)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise CannotStart("syntax", f"{where}: {error.msg.removesuffix(' at')}", _json_fix(error)) from None
    except tomllib.TOMLDecodeError as error:
        fix = _DOUBLE_BACKSLASHES if re.search("hex value|Unescaped", str(error)) else "Fix the TOML there."
        if text.lstrip().startswith("{"):
            fix = "The file contains JSON. Write a TOML table [mcp_servers.NAME] with `command` and `args`."
        raise CannotStart("syntax", str(error), fix) from None
    except (RecursionError, ValueError):
        raise CannotStart("syntax", "a value is too deep or too long to read", "Remove that value.") from None
    if not isinstance(document, dict):
        raise CannotStart("syntax", "the top level is not an object", "Start the file with { and end it with }.")
    return document


def looks_like_settings(path: Path) -> bool:
    """Tells a settings file, even a broken one, from a snapshot."""
    try:
        text = _text(path, ANY_HOST, [])
    except (TargetError, CannotStart):
        return False
    is_named = path.stem == "mcp" or format_of(path.absolute()) not in (ANY_HOST, CODEX) or path.name == "config.toml"
    return not re.search(r'"format"\s*:\s*\d', text[:200]) and (is_named or bool(_SERVERS_KEY.search(text)))


def _text(path: Path, format: Format, problems: list[Problem]) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise TargetError(f"cannot read {path}: {error.strerror}") from None
    if len(data) > MAX_BYTES:
        raise TargetError(f"{path} is over {MAX_BYTES // 2**20} MiB, too large for a settings file")
    encoding, fix = json.detect_encoding(data), "Save the file as UTF-8, without a byte order mark."
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise CannotStart("syntax", f"line {line} is not {error.encoding.upper()}", fix) from None
    if not encoding.startswith("utf-8"):
        problems.append(Problem("strict-json", f"the file is {encoding.upper()}, and {format.host} reads UTF-8", fix))
    elif data.startswith(codecs.BOM_UTF8) and not format.allows_bom:
        problems.append(Problem("strict-json", f"{format.host} refuses the byte order mark at its start", fix))
    return text


def _parse_json(text: str, format: Format, problems: list[Problem]) -> Any:
    def noting_duplicates(pairs: list[tuple[str, Any]]) -> Json:
        if len(found := dict(pairs)) < len(pairs):
            key = Counter(key for key, _ in pairs).most_common(1)[0][0]
            fix = f'Merge them into one "{key}", or rename one.'
            problems.append(Problem("duplicate", f'"{key}" is written twice, and only the last one counts', fix))
        return found

    plain = _blanked(_TRAILING_COMMA, without_comments := _blanked(_COMMENT, text))
    document = json.loads(plain, object_pairs_hook=noting_duplicates)
    if plain != text and not format.allows_comments:
        what = "comments" if without_comments != text else "a comma after the last item"
        fix = "Remove the comments, and each comma before } or ]."
        problems.append(Problem("strict-json", f"it has {what}, and {format.host} reads only plain JSON", fix))
    return document


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    """Spaces keep the line and column of everything else."""
    return pattern.sub(lambda match: match[1] or re.sub(r"[^\n]", " ", match[0]), text)


def _json_fix(error: json.JSONDecodeError) -> str:
    found = error.doc[error.pos : error.pos + 1]
    if "escape" in error.msg:
        return _DOUBLE_BACKSLASHES
    if found and found in "'\u2018\u2019\u201c\u201d":
        return 'Use straight double quotes (") around each name and string.'
    if found == "\xa0":
        return "Replace the non-breaking spaces, which come from copying a web page, with plain spaces."
    if error.msg == "Extra data":
        return "Put everything inside one pair of braces, and add each server to the existing list of servers."
    if not found:
        return "Add the missing } or ] at the end."
    if "',' delimiter" in error.msg:
        return "Add the comma, quote or bracket that is missing before that place."
    return "Fix the JSON there. Names and strings need double quotes, and a string must stay on one line."
