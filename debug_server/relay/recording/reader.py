"""Reads a recording. Its index is in a temporary database, so memory does not grow with the file."""

import codecs
import json
import os
import sqlite3
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from debug_server.client.target import Target
from debug_server.protocol.spec import Json
from debug_server.relay.recording.lines import FORMAT, LINE, OPENING, ChunkLine, Line, Opening, OutputLine, RequestLine
from debug_server.relay.recording.matching import Signature, kind_of_client, messages_in, signature
from debug_server.report.file_kinds import KIND_NAMES, inspect_file
from debug_server.report.files import SavedFileError
from debug_server.settings import MIB

_LONGEST_LINE = 128 * MIB
_MOST_CANDIDATES = 200
_MOST_OUTPUT_LINES = 500
_OUTPUT_CHARACTERS = 4000

_TABLES = """
    pragma journal_mode = off;
    create table lines (n integer, at integer, primary key (n, at)) without rowid;
    create table requests (
        n integer primary key, ms real, key blob, method text, name text, is_modern integer, is_call integer,
        has_hidden integer, client text
    );
    create table sessions (id text primary key, client text) without rowid;
"""
_INDEXES = """
    create index by_key on requests (key, n);
    create index by_client on requests (key, client, n);
    create table kinds as select min(n) n, method, name, is_modern, has_hidden from requests where is_call group by key;
    create index by_name on kinds (method, name);
    create index by_time on requests (ms) where is_call and method != 'ping';
"""


class Recorded(NamedTuple):
    request: RequestLine
    messages: list[Json]
    signature: Signature

    @classmethod
    def of(cls, line: RequestLine) -> "Recorded":
        messages = messages_in(body := line.data)
        return cls(line, messages, signature(line.verb, line.headers, body, messages))


class RecordingReader:
    """Raises `SavedFileError`. Close it after use."""

    def __init__(self, path: Path) -> None:
        self.path = path
        # The number of its last line, if that is unfinished.
        self.cut_line: int | None = None
        self.output: deque[OutputLine] = deque(maxlen=_MOST_OUTPUT_LINES)
        self.noise = b""
        if (kind := inspect_file(path).kind) not in ("recording", None):
            raise SavedFileError(f"{path} is {KIND_NAMES[kind]}, not a recording from `proxy --record`")
        with ExitStack() as stack:
            try:
                self._file = stack.enter_context(path.open("rb"))
                self.opening = self._read_opening()
                self._index = stack.enter_context(closing(sqlite3.connect("", check_same_thread=False)))
                self._make_index()
            except (OSError, sqlite3.OperationalError) as error:
                raise SavedFileError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None
            self.close = stack.pop_all().close

    @property
    def size(self) -> int:
        return int(self._one("select count(*) from requests") or 0)

    def describe_server(self, target: Target) -> Target:
        """For the rules, which ask what kind of server it was. The recorded command is left out, so none can run."""
        url = self.opening.url
        return replace(target, url=url, command=() if url else (os.devnull,))

    def request(self, n: int) -> Recorded:
        line = next(self.lines_of(n))
        assert isinstance(line, RequestLine)
        return Recorded.of(line)

    def lines_of(self, n: int) -> Iterator[Line]:
        """Its request, and then the reply."""
        return (
            self._line_at(at) for (at,) in self._index.execute("select at from lines where n = ? order by at", (n,))
        )

    def last_line_of(self, n: int) -> Line:
        return self._line_at(self._one("select max(at) from lines where n = ?", n) or 0)

    def is_decoded(self, n: int) -> bool:
        """Whether its reply was compressed, and is stored without that."""
        return next((line.decoded for line in self.lines_of(n) if isinstance(line, ChunkLine)), False)

    def numbers(self) -> Iterator[int]:
        return (n for (n,) in self._index.execute("select n from requests order by n"))

    def following(self, key: bytes, client: str | None, after: int) -> int | None:
        """The next exchange with this key; from this kind of client, if one is given."""
        condition, values = ("", ()) if client is None else ("and client = ?", (client,))
        n: int | None = self._one(
            f"select min(n) from requests where key = ? and n > ? {condition}", key, after, *values
        )
        return n

    def first_between(self, key: bytes, after: int, start: float, end: float) -> Recorded | None:
        n = self._one(
            "select n from requests where key = ? and n > ? and ms >= ? order by n limit 1", key, after, start
        )
        return found if n is not None and (found := self.request(n)).request.ms <= end else None

    def time_of_last_call(self, start: float, end: float) -> float | None:
        query = "select max(ms) from requests where is_call and method != 'ping' and ms > ? and ms <= ?"
        ms: float | None = self._one(query, start, end)
        return ms

    def has_method(self, method: str) -> bool:
        return bool(self._one("select 1 from kinds where method = ?", method))

    def has_era(self, is_modern: bool) -> bool:
        return bool(self._one("select 1 from kinds where is_modern = ?", is_modern))

    def like(self, wanted: Signature, *, only_with_hidden: bool = False) -> Iterator[Signature]:
        """Some of the different requests that it has: first those with the same method and name."""
        for condition in ("method = :method and name = :name", "method = :method", "true"):
            query = f"select n from kinds where {condition} and has_hidden >= :hidden limit {_MOST_CANDIDATES}"
            values = {"method": wanted.method, "name": wanted.name, "hidden": only_with_hidden}
            if numbers := self._index.execute(query, values).fetchall():
                return (self.request(n).signature for (n,) in numbers)
        return iter(())

    def _line_at(self, at: int) -> Line:
        self._file.seek(at)
        try:
            return LINE.validate_json(self._file.readline(_LONGEST_LINE))
        except ValidationError:
            raise SavedFileError(f"{self.path} has changed since it was opened") from None

    def _one(self, query: str, *values: object) -> Any:
        row = self._index.execute(query, values).fetchone()
        return row[0] if row else None

    def _read_opening(self) -> Opening:
        line = self._file.readline(MIB)
        while line.removeprefix(codecs.BOM_UTF8).isspace():
            line = self._file.readline(MIB)
        if not line:
            raise SavedFileError(f"{self.path} is empty")
        if json.detect_encoding(line).startswith(("utf-16", "utf-32")):
            raise SavedFileError(f"{self.path} was saved as UTF-16. Save it as UTF-8")
        try:
            fields = json.loads(line)
            if type(fields.get("format")) is int and fields["format"] > FORMAT:
                raise SavedFileError(
                    f"{self.path} has format {fields['format']}, which this release cannot read: upgrade it"
                )
            return OPENING.validate_python(fields)
        except ValueError as error:
            raise SavedFileError(f"{self.path} is damaged: its first line: {_cause(error)}") from None

    def _make_index(self) -> None:
        self._index.executescript(_TABLES)
        at = self._file.tell()
        self._file.seek(0)
        number = self._file.read(at).count(b"\n")
        while text := self._file.readline(_LONGEST_LINE):
            number += 1
            try:
                if not text.isspace():
                    self._add(LINE.validate_json(text), at)
            except ValueError as error:
                # A kill or a full disk cuts the last line.
                if not _is_unfinished(error) or self._file.read(4096).strip():
                    raise SavedFileError(f"{self.path} is damaged: line {number}: {_cause(error)}") from None
                self.cut_line = number
            at += len(text)
        self._index.executescript(_INDEXES)

    def _add(self, line: Line, at: int) -> None:
        if line.type == "output":
            line.text = line.text[:_OUTPUT_CHARACTERS]
            self.output.append(line)
            self.noise = self.noise or line.noise.encode()
            return
        run = self._index.execute
        if bool(self._one("select 1 from requests where n = ?", line.n)) == isinstance(line, RequestLine):
            raise ValueError(f"exchange {line.n} must have one request, before its other lines")
        run("insert into lines values (?, ?)", (line.n, at))
        if line.type == "request":
            _, messages, found = Recorded.of(line)
            client = kind_of_client(messages[0]) if messages else None
            session = line.connection or line.headers.get("mcp-session-id", "")
            if client and line.connection:
                run("replace into sessions values (?, ?)", (line.connection, client))
            client_now = client or self._one("select client from sessions where id = ?", session)
            is_call = line.verb == "DELETE" or any("method" in each and "id" in each for each in messages)
            about = (found.key, found.method, found.name, found.is_modern, is_call, bool(line.hidden), client_now)
            run("insert into requests values (?, ?, ?, ?, ?, ?, ?, ?, ?)", (line.n, line.ms, *about))
        elif line.type == "head" and (session := dict(line.headers).get("mcp-session-id", "")):
            run(
                "replace into sessions select ?, client from requests where n = ? and method = 'initialize'",
                (session, line.n),
            )


def _is_unfinished(error: ValueError) -> bool:
    return isinstance(error, ValidationError) and error.errors()[0]["type"] == "json_invalid"


def _cause(error: ValueError) -> str:
    if not isinstance(error, ValidationError):
        return str(error)
    first = error.errors()[0]
    return (
        "it is not JSON"
        if _is_unfinished(error)
        else f"{'.'.join(map(str, first['loc']))}: {first['msg']}".lstrip(": ")
    )
