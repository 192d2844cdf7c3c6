"""Each folder here holds files that the release of its name wrote. Every later release opens them whole."""

import json
import re
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from debug_server.check import check, diff
from debug_server.cli import app
from debug_server.report.saved import read_saved
from tests.check.fake import Fake, serving_fakes


def each_saved(name):
    paths = sorted(Path(__file__).parent.glob(f"*/{name}"))
    assert paths
    return pytest.mark.parametrize("path", paths, ids=[path.parent.name for path in paths])


def report(*words):
    done = CliRunner().invoke(app, ["report", *map(str, words)], catch_exceptions=False)
    assert done.exit_code == 0, done.output


@pytest.fixture(scope="module")
def servers():
    """Checks of the server that the samples are of, and of the same server with its one mistake fixed."""
    with serving_fakes() as serve:
        return [check(serve(Fake(changes)), calls={"forecast": {}}) for changes in ({"item.mimeType": "text/html"}, {})]


@each_saved("report.json")
def test_a_report_is_saved_again_with_every_field(path, tmp_path):
    report(path, "--json", tmp_path / "again.json", "--html", tmp_path / "page.html", "--junit", tmp_path / "junit.xml")
    saved, again = (json.loads(each.read_bytes()) for each in (path, tmp_path / "again.json"))
    assert {key: again[key] for key in saved} == saved
    assert len(re.findall("<testcase ", (tmp_path / "junit.xml").read_text("utf-8"))) == len(saved["results"])
    page = (tmp_path / "page.html").read_text("utf-8")
    assert all(result["id"] in page for result in saved["results"])


@each_saved("baseline.json")
def test_a_baseline_matches_its_report_and_an_update_keeps_it(path, tmp_path):
    saved, copy = json.loads(path.read_bytes()), Path(shutil.copy(path, tmp_path))
    assert read_saved(path, "a baseline").as_json() == saved
    report(path.with_name("report.json"), "--baseline", copy, "--json", tmp_path / "compared.json")
    assert json.loads((tmp_path / "compared.json").read_bytes())["changes"] == []
    report(path.with_name("report.json"), "--baseline", copy, "--update-baseline")
    assert json.loads(copy.read_bytes())["entries"] == saved["entries"]


@each_saved("snapshot.json")
def test_a_snapshot_differs_only_where_the_server_does(path, servers):
    same, fixed = (diff(path, server).differences for server in servers)
    assert same == [] and {each.id for each in fixed} == {"contents[0].mimeType"}
    assert [each.outcome["rule"] for each in diff(path).differences] == ["view.mime-type"]
