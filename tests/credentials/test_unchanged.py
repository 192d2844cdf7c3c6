"""Redaction changes no verdict and no diff."""

import json

import pytest

from debug_server.check import check, diff
from tests.check.fake import Fake, serving_fakes
from tests.support.client import Client
from tests.support.verdicts import Verdicts


@pytest.mark.parametrize("header", ["X-Api-Version: 1", "X-Format: text", "X-Api-Key: text", "X-Kind: object"])
def test_an_ordinary_header_changes_no_output_snapshot_or_diff(header):
    with serving_fakes() as serve:
        url, calls = serve(Fake({"result.structuredContent.nextPageToken": "a1b2c3d4"})), {"forecast": {}}
        plain, with_header = (check(url, calls=calls, headers=dict(each)) for each in ([], [header.split(": ")]))
    assert with_header.snapshot == plain.snapshot and not diff(plain, with_header).differences
    assert "[hidden]" not in json.dumps([with_header.as_json(), with_header.snapshot.model_dump()])


def test_a_snapshot_that_was_saved_with_credentials_differs_only_where_the_server_does(tmp_path):
    def checked(key, auth):
        fake = Fake({"tool.description": f"Uses {key}", "tool._meta.auth": auth, "result._meta.password": 8675309})
        return check(serve(fake), calls={"forecast": {}}, headers={"X-Api-Key": key})

    with serving_fakes() as serve:
        first, other_key, changed = (
            checked("a1b2c3d4", "optional"),
            checked("z9y8x7w6", "optional"),
            checked("a1b2c3d4", "always"),
        )
    old = tmp_path / "old.json"
    old.write_text(
        first.snapshot.model_dump_json().replace("[hidden]", "a1b2c3d4").replace('"password":0', '"password":8675309')
    )
    assert "8675309" in old.read_text() and "8675309" not in first.snapshot.model_dump_json()
    assert not diff(old, first).differences and not diff(first, other_key).differences
    assert [each.id for each in diff(old, changed).differences] == ["_meta.auth"]
    assert "forecast" in {each.id: each.evidence for each in diff(first, other_key).not_compared}["Hidden values"]


def test_a_view_with_a_new_key_is_the_same_view():
    with serving_fakes() as serve:
        first, other_key, changed = (
            check(serve(Fake({"item.text": f"<!doctype html><p>{key} {word}"})), headers={"X-Api-Key": key})
            for key, word in (("a1b2c3d4", "old"), ("z9y8x7w6v5", "old"), ("a1b2c3d4", "new"))
        )
    assert not diff(first, other_key).differences and diff(first, changed).differences


def test_a_request_is_judged_alike_with_a_credential_in_it(server, era):
    def verdicts(meta):
        client = Client(f"{(run := server.new_run())}/mcp", era)
        client.post(client.call_message(meta=meta) | {"jsonrpc": "1.0"})
        return {name: result["verdict"] for name, result in Verdicts(run).by_id.items()}

    with_credential = verdicts({"accessToken": "a1b2c3d4"})
    assert with_credential == verdicts({"plain": "a1b2c3d4"}) and with_credential["jsonrpc-envelope"] == "fail"
