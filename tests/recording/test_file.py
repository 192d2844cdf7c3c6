"""What is written, and what can be read again."""

import asyncio
import base64
import gzip
import json
import stat
import sys
import tempfile
import zlib
from functools import partial
from importlib import import_module
from pathlib import Path

import brotli
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from debug_server.relay.recording.reader import RecordingReader
from debug_server.report.files import SavedFileError
from tests.recording.taping import (
    JSON,
    STREAM,
    Reply,
    Taping,
    call,
    event,
    lines_of,
    record,
    replayed,
    request,
    result,
    split,
)

zstd = import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")

JWT = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.Planted_jwt"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "bug.jsonl"


def stored(line):
    return base64.b64decode(line["base64"]) if "base64" in line else line["text"].encode()


@given(st.lists(st.binary(min_size=1, max_size=30), max_size=6), st.sampled_from([JSON, STREAM, []]), st.booleans())
def test_any_bytes_come_back_in_the_same_chunks(chunks, headers, is_whole):
    with tempfile.TemporaryDirectory() as folder:
        sent = Reply(chunks, [*headers, ("x-twice", "1"), ("x-twice", "é")], 503, is_whole)
        assert replayed(record(Path(folder, "r"), (call(), sent)), call()) == [sent]


@settings(max_examples=25)
@given(st.lists(st.integers(0), max_size=12), st.sampled_from([JSON, STREAM]), st.sampled_from([0, 262_000]))
def test_no_credential_is_kept_wherever_the_chunks_end(cuts, headers, padding):
    said = "Planted_given, Planted_header1, Planted_argument1, " + JWT
    tail = json.dumps({"é": said, "password": "Planted", "apiKey": 123456}).encode()
    chunks = [
        *[b" " * (padding // 2)] * (4 if padding else 0),
        *split(tail, cuts),
        *[b" " * 9000] * (40 if padding else 0),
    ]
    asked = request("tools/call", {"arguments": {"token": "Planted_argument1"}}, authorization="Bearer Planted_header1")
    with tempfile.TemporaryDirectory() as folder:
        path = record(Path(folder, "r"), (asked, Reply(chunks, headers)), headers={"x-api-key": "Planted_given"})
        kept = [line for line in lines_of(path) if line.get("type") == "chunk"]
        assert b"Planted" not in path.read_bytes()
    hidden = {"é": "[hidden], [hidden], [hidden], [hidden]", "password": "[hidden]", "apiKey": 0}
    assert json.loads(b"".join(map(stored, kept))) == hidden
    assert [line.get("size", len(stored(line))) for line in kept] == [*map(len, chunks)]
    assert sum(stored(line).startswith(b"[hidden]", at) for line in kept for at in line.get("hidden", ())) >= 5


def test_a_reply_that_is_cut_inside_a_credential_keeps_none_of_it(path):
    record(path, (call(password="Planted_argument1"), Reply([b"got Planted_arg"], is_whole=False)))
    assert b"Planted" not in path.read_bytes()


def test_code_and_schemas_stay_as_they_are(path):
    code = {"contents": [{"text": 'let a={token:e.token,"auth":"oauth2"};apiKey=t.key;fetch("?key="+k)'}]}
    tools = {"tools": [{"inputSchema": {"properties": {"password": {"type": "string"}}}, "_meta": {"auth": "oauth"}}]}
    exchanges = [(request("resources/read", {"uri": "ui://a"}), result(code)), (request("tools/list"), result(tools))]
    assert replayed(record(path, *exchanges), *(asked for asked, _ in exchanges)) == [sent for _, sent in exchanges]


CODINGS = {
    "gzip": (gzip.compress, gzip.decompress),
    "deflate": (zlib.compress, zlib.decompress),
    "br": (partial(brotli.compress, quality=2), brotli.decompress),
    "zstd": (zstd.compress, zstd.decompress),
}


@pytest.mark.parametrize("coding", CODINGS)
def test_a_compressed_body_keeps_its_bytes_unless_it_holds_a_credential(path, coding):
    (pack, unpack), headers = CODINGS[coding], [*JSON, ("content-encoding", coding)]
    clean, telling = (result({"text": "Hello" * 100_000, key: "Planted"}).body for key in ("note", "secret"))
    sent = Reply(split(pack(clean), [20, -5]), headers)
    asked = request("ping", accept_encoding=coding)
    record(path, (call("a"), sent), (call("b"), Reply([pack(telling)], headers)), (asked, result({})))
    same, renamed, hidden = replayed(path, call("a"), call("a", id=7), call("b"))
    assert same == sent and asked.headers["accept-encoding"] == coding
    assert unpack(renamed.body) == clean.replace(b'"id": 1', b'"id": 7')
    assert unpack(hidden.body) == telling.replace(b"Planted", b"[hidden]")
    assert not [line for line in lines_of(path) if line.get("n") == 2 and "wire" in line]


@pytest.mark.parametrize(
    ("coding", "body"),
    [
        ("gzip", gzip.compress(b"{") + gzip.compress(b'"password":"Planted"}')),
        ("gzip", gzip.compress(b'{"password":"Planted"}')[:-8] + bytes(8)),
        ("gzip, br", brotli.compress(gzip.compress(b'{"password":"Planted"}'))),
    ],
    ids=["two members", "a wrong checksum", "two codings"],
)
def test_bytes_that_may_hide_a_credential_are_not_kept(path, coding, body):
    record(path, (call(), Reply([body], [*JSON, ("content-encoding", coding)])))
    assert not [line for line in lines_of(path) if {"wire", "base64"} & set(line) or "Planted" in str(line)]
    [got] = replayed(path, call())
    assert b"was not recorded" in got.body or gzip.decompress(got.body) == b'{"password":"[hidden]"}'


@pytest.mark.parametrize("coding", CODINGS)
def test_text_that_is_said_to_be_compressed_is_replayed_so(path, coding):
    sent = Reply(result({}).chunks, [*JSON, ("content-encoding", coding)])
    assert replayed(record(path, (call(), sent)), call()) == [sent]


def test_each_event_is_on_disk_before_the_host_has_it(path):
    async def look():
        assert lines_of(path)[-1]["text"] == event(method="a").decode()

    record(path, (call(), Reply([event(method="a"), look], STREAM)))
    times = [line["ms"] for line in lines_of(path)[1:]]
    assert len(times) == 4 and times == sorted(set(times))


def test_only_its_owner_can_read_it_and_an_earlier_one_is_kept(path):
    path.touch(0o644)
    for number in range(3):
        record(path, (call(), result(number)))
    kept = [path.with_name(name) for name in ("bug.1.jsonl", "bug.2.jsonl", "bug.jsonl")]
    assert sorted(path.parent.iterdir()) == kept
    assert [replayed(each, call())[0].message["result"] for each in kept] == [0, 1, 2]
    assert {stat.S_IMODE(each.stat().st_mode) for each in kept} == {0o600}


def test_a_full_disk_stops_the_recording_and_not_the_traffic(path, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    taping = Taping(path)
    monkeypatch.setattr("debug_server.relay.recording.file.write_all", fail)
    assert asyncio.run(taping.exchange(call(), result(1))) == result(1)
    assert [line for line in taping.said if "No space left" in line] == taping.said != []


def test_a_kill_anywhere_loses_only_the_last_exchange(path):
    whole = record(path, (call("a"), result("é")), (call("b"), result("é"))).read_bytes()
    for length in range(whole.index(b'{"type":"request","n":2'), len(whole), 17):
        path.write_bytes(whole[:length])
        assert replayed(path, call("a")) == [result("é")]
    path.write_bytes(whole[: whole.rindex(b'"status"')])
    assert "The recording ends before the reply" in replayed(path, call("b"))[0].message["error"]["message"]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda data: data.replace(b'"format":1', b'"format":2'), "has format 2, which this release cannot read"),
        (lambda data: data.replace(b'"status"', b"status"), "line 3: it is not JSON"),
        (lambda data: data.replace(b":200", b':"ok"'), "line 3: head.status"),
        (lambda data: data.replace(b'application/json"', b'a\\r\\nb: c"'), "line 3: head.headers.0.1"),
        (lambda data: data.replace(b'"head","n":1', b'"head","n":9'), "line 3: exchange 9 must have one request"),
        (lambda data: data + data, "line 6"),
        (lambda data: data.decode().encode("utf-16"), "Save it as UTF-8"),
        (lambda data: b"", "is empty"),
        (lambda data: b'{"format": 1, "eras": {}}', "is a snapshot of a server, not a recording"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(path, change, said):
    path.write_bytes(change(record(path, (call(), result(1))).read_bytes()))
    with pytest.raises(SavedFileError, match=said):
        RecordingReader(path)


def test_a_copy_that_went_through_windows_reads_the_same(path):
    record(path, (call(), result("é\r\n")))
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert replayed(path, call()) == [result("é\r\n")]
