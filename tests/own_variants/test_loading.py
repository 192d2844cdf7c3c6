"""A mistake in a file of variants is named with its place."""

import codecs
import json
from pathlib import Path

import pytest

from debug_server.own_variants import LoadError, load, loading
from debug_server.variants import CATALOGUE, FAMILIES, matching

SAMPLE = Path(__file__).with_name("variants.json")
BUSY = {"id": "my-busy", "method": "tools/call", "status": 503}
IMPORTS = "from debug_server.own_variants import *\n"


@pytest.fixture(autouse=True)
def catalogue_restored(monkeypatch):
    monkeypatch.setattr(loading, "_loaded", [])
    variants, families = dict(CATALOGUE), list(FAMILIES)
    yield
    CATALOGUE.clear()
    CATALOGUE.update(variants)
    FAMILIES[:] = families


def patching(**operation):
    return {"id": "my-patch", "method": "tools/list", "patch": [{"op": "remove", "path": "/result"}, operation]}


def refusal(path, text):
    path.write_text(text)
    before = list(CATALOGUE)
    with pytest.raises(LoadError) as raised:
        load(path)
    assert list(CATALOGUE) == before
    return str(raised.value).removeprefix(f"{path}: ")


@pytest.mark.parametrize(
    ("second", "said"),
    [
        (BUSY, "variants[1].id: another variant is named my-busy"),
        (BUSY | {"id": "http-401"}, "variants[1].id: another variant is named http-401"),
        (BUSY | {"id": "My Own"}, "the id 'My Own' must be"),
        (BUSY | {"id": "known-good"}, "already names something else"),
        (BUSY | {"status": "503"}, 'variants[1].status is "503": it must be a valid integer'),
        (BUSY | {"status": 100}, "variants[1].status is 100"),
        (BUSY | {"status": 204, "body": "x"}, "variants[1]: HTTP allows no body"),
        (BUSY | {"method": "tool/call"}, 'variants[1].method: no host sends "tool/call". Did you mean tools/call?'),
        (BUSY | {"method": "get"}, "Did you mean GET?"),
        (BUSY | {"header": {}}, "variants[1].header: there is no such key. Try headers"),
        (BUSY | {"headers": {"a": "b\r\nc: d"}}, "variants[1].headers: the value of a must be one line"),
        (BUSY | {"headers": {"Content-Length": "1"}}, "leave out Content-Length"),
        ({"id": "my-idle", "method": "ping"}, "variants[1]: it changes nothing"),
        ({"id": "my-idle", "status": 500}, "variants[1].method is missing"),
        (patching(op="set", path="/a"), 'variants[1].patch[1].op is "set"'),
        (patching(op="add", path="/a"), 'variants[1].patch[1]: add needs "value"'),
        (patching(op="move", path="/a"), 'variants[1].patch[1]: move needs "from"'),
        (patching(op="remove", path="result.tools"), "variants[1].patch[1].path: it must be a JSON Pointer"),
        (patching(op="remove", path="/a") | {"body": ""}, "a body or a patch, not both"),
        (patching(op="remove", path="/a") | {"method": "notifications/initialized"}, "no JSON-RPC reply to patch"),
    ],
)
def test_a_mistake_in_an_entry(tmp_path, second, said):
    assert said in refusal(tmp_path / "own.json", json.dumps({"variants": [BUSY, second]}))


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("own.json", '{"variants": [\n  {"id": "a",}]}', "it is not JSON"),
        ("own.json", "[]", 'it must be like {"variants"'),
        ("own.json", '{"variants": []}', "it defines no variant"),
        ("own.json", '{"variants": [{"status": 500, "status": 503}]}', 'the key "status" is written twice'),
        ("own.py", "x = 1\ndef f(:\n", "line 2: invalid syntax"),
        ("own.py", IMPORTS + "Variant('my-a')", "line 2: TypeError"),
        (
            "own.py",
            IMPORTS + "Variant('http-401', '', VALID, '', '').at(RESULT)(id)",
            "line 2: ValueError: two variants",
        ),
        ("own.py", IMPORTS + "Variant('my-a', '', 'valid', '', '').at(RESULT)(id)", "my-a: its third argument"),
        ("own.py", IMPORTS + "Variant('my-a', '', VALID, '', '').at('result')(id)", "my-a: .at() takes a point"),
    ],
)
def test_a_mistake_in_the_file(tmp_path, name, text, said):
    assert said in refusal(tmp_path / name, text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it_loads_once(tmp_path, encoding):
    path = tmp_path / "OWN.JSON"
    path.write_bytes(codecs.encode(SAMPLE.read_text("utf-8").replace("\n", "\r\n"), encoding))
    load(path)
    load(path)
    assert [each.id for each in matching("my")] == [each["id"] for each in json.loads(SAMPLE.read_bytes())["variants"]]
    assert CATALOGUE["my-text"].summary == "Says Grüezi."
