"""Any bytes from a server, and any damage to a snapshot, end in a report or a clear refusal."""

import copy
import json
from contextlib import suppress
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from debug_server.check import check, diff
from debug_server.client.connection import ConnectError
from debug_server.report.files import SavedFileError
from tests.check.fake import Fake, Raw
from tests.check.test_any_shape import VALUES

SAMPLE = Path(__file__).with_name("snapshot-format-1.json")
SNAPSHOT = json.loads(SAMPLE.read_text("utf-8"))

PIECES = [b"GOOD", b"data: ", b"event: ", b"id: 1\n", b"retry: x", b"\n", b"\n\n", b"\r", b"[", b"{", b"NaN", b"1e999"]
PIECES += [b"\xef\xbb\xbf", b"\xff", b"\x1b[2J", b"<html>", b"[" * 5000, b"9" * 5000, b'{"id": [], "method": {}}']
HEADERS = [{}, {"location": "?again"}, {"location": "//["}, {"content-encoding": "gzip"}, {"mcp-session-id": "\xe9 x"}]


def paths(value, path=()):
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else []
    for key, child in children:
        yield (*path, key)
        yield from paths(child, (*path, key))


@settings(max_examples=40)
@given(
    method=st.sampled_from(["*", "initialize", "tools/list", "resources/read", "tools/call"]),
    status=st.sampled_from([200, 200, 200, 202, 307, 404, 500]),
    kind=st.sampled_from(["application/json", "text/event-stream", "text/event-stream; charset=nonsense", ""]),
    headers=st.sampled_from(HEADERS),
    pieces=st.lists(st.sampled_from(PIECES), max_size=6),
)
def test_any_bytes_in_a_reply(method, status, kind, headers, pieces, serve, capsys):
    def garbled(_, good):
        body = b"".join(pieces).replace(b"GOOD", json.dumps(good, default=str).encode())
        return Raw(body, status, kind, headers)

    checkup = check(serve(Fake(on={method: garbled})), calls={"forecast": {}}, era="legacy", timeout=3)
    checkup.print()
    assert "\x1b" not in capsys.readouterr().out
    assert b"GOOD" in pieces or not checkup.ok


@settings(max_examples=200)
@given(path=st.sampled_from(list(paths(SNAPSHOT))), value=VALUES, drop=st.booleans())
def test_any_damage_to_a_snapshot(path, value, drop, tmp_path):
    holder = damaged = copy.deepcopy(SNAPSHOT)
    for step in path[:-1]:
        holder = holder[step]
    holder[path[-1]] = value
    if drop:
        del holder[path[-1]]
    (saved := tmp_path / "damaged.json").write_text(json.dumps(damaged))
    with suppress(SavedFileError, ConnectError):
        assert diff(saved, saved).differences == []
        for comparison in (diff(saved), diff(SAMPLE, saved), diff(saved, SAMPLE)):
            comparison.print()
            assert json.loads(json.dumps(comparison.as_json()))["format"] == 1
