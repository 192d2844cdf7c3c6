"""No output replaces an input, a read-only file, a file of another kind, or a good result with an empty one."""

import json
import os
import shutil
from itertools import permutations
from pathlib import Path

import pytest

from debug_server.report.files import Output, SavedFileError, check_outputs, write_text
from debug_server.report.grid import make_grid, render_markdown
from debug_server.report.html import render_html
from debug_server.report.junit import render_junit
from debug_server.report.model import Report
from tests.report.making import SAMPLE_BASELINE, SAMPLE_REPORT

REPORT = Report.model_validate_json(SAMPLE_REPORT.read_bytes())
TEXTS = {
    "baseline": SAMPLE_BASELINE.read_text(),
    "report": SAMPLE_REPORT.read_text(),
    "snapshot": json.dumps({"format": 1, "eras": {"modern": {"tools": {"a": {}}}}, "findings": []}),
    "junit": render_junit(REPORT),
    "html": render_html(REPORT),
    "markdown": render_markdown(make_grid({"": REPORT})),
    "log": '{"seq":1}\n{"seq":2}\n',
}
FILE = Path("file")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_each_kind_replaces_its_own_and_no_other(encoding):
    for old, new in permutations(TEXTS, 2):
        FILE.write_text(TEXTS[old], encoding, newline="\r\n")
        Output("--out", FILE, old).check()
        with pytest.raises(SavedFileError, match="Name another file"):
            Output("--out", FILE, new).write("new")
        assert FILE.read_text(encoding) == TEXTS[old]


@pytest.mark.parametrize("text", ['{"name": "app"}', "<!doctype html><title>App</title>", "#!/bin/sh\n"])
@pytest.mark.parametrize("kind", TEXTS)
def test_a_users_own_file_is_never_written(kind, text):
    FILE.write_text(text)
    with pytest.raises(SavedFileError, match="did not write"):
        Output("--out", FILE, kind).check()


def test_a_log_may_follow_other_lines_and_anything_may_fill_an_empty_file():
    FILE.write_text("started\n")
    Output("--log-file", FILE, "log").check()
    FILE.write_text("\n")
    assert Output("--json", FILE, "report").write("new", is_empty=True)


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_another_name_for_a_file_is_that_file(link):
    shutil.copy(SAMPLE_REPORT, FILE)
    link(FILE, "other")
    output = Output("--json", Path("other"), "report")
    for word in ("file", "./file", "--config=file", "tool=@file"):
        with pytest.raises(SavedFileError, match="it is being read"):
            check_outputs([output], ["node", "x" * 5000, "\0", word])
    with pytest.raises(SavedFileError, match="--json and --again both name file"):
        check_outputs([output, Output("--again", FILE, "report")])


def test_two_outputs_cannot_share_a_file_that_is_yet_to_be_made():
    Path("link").symlink_to("new")
    with pytest.raises(SavedFileError, match="both name"):
        check_outputs([Output("--json", Path("new"), "report"), Output("--junit", Path("link"), "junit")])
    check_outputs([Output("--json", Path(os.devnull), "report"), Output("--junit", Path(os.devnull), "junit")])


def test_a_read_only_file_is_kept_even_by_root():
    FILE.write_text(TEXTS["report"])
    FILE.chmod(0o444)
    for write in (Output("--json", FILE, "report").write, lambda text: write_text(FILE, text)):
        with pytest.raises(SavedFileError, match="read-only"):
            write("new")


@pytest.mark.parametrize("kind", ["report", "snapshot", "junit", "html", "markdown"])
def test_an_empty_result_replaces_only_one_that_did_not_count(kind):
    FILE.write_text(TEXTS[kind])
    assert not Output("--out", FILE, kind).write("new", is_empty=True)
    assert FILE.read_text() == TEXTS[kind]
    failed = REPORT.model_copy(update={"unusable": "it was interrupted"})
    texts = {
        "report": failed.model_dump_json(),
        "snapshot": '{"format": 1, "eras": {"modern": {"tools": null}}}',
        "junit": render_junit(failed, None, failed.unusable),
        "html": render_html(failed, None, failed.unusable),
        "markdown": render_markdown(make_grid({"": failed})),
    }
    FILE.write_text(texts[kind])
    assert Output("--out", FILE, kind).write("new", is_empty=True)
