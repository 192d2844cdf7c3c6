import json

import pytest

from debug_server.report.files import SavedFileError, read_json, write_text
from debug_server.report.model import Report, Result

REPORT = Report(host="héte \ud800", results=[Result(id="a", verdict="pass")])


def test_a_report_comes_back_whole(tmp_path):
    write_text(tmp_path / "new" / "report.json", json.dumps(REPORT.model_dump()))
    assert read_json(tmp_path / "new" / "report.json", Report, "a report") == REPORT


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    text = json.dumps(REPORT.model_dump(), indent=2).replace("\n", "\r\n")
    (tmp_path / "r.json").write_bytes(text.encode(encoding))
    assert read_json(tmp_path / "r.json", Report, "a report") == REPORT


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not JSON"),
        ("[" * 5000, "not JSON"),
        ("[]", 'no "format"'),
        ('{"format": 2}', "upgrade"),
        ('{"format": 1, "host": "h"}', "results: Field required"),
    ],
    ids=["empty", "deep", "list", "newer", "partial"],
)
def test_a_wrong_file_gets_its_cause(tmp_path, text, cause):
    (tmp_path / "r.json").write_text(text)
    with pytest.raises(SavedFileError, match=cause):
        read_json(tmp_path / "r.json", Report, "a report")


def test_a_missing_file_and_an_unwritable_one_are_named(tmp_path):
    with pytest.raises(SavedFileError, match=r"cannot read .*absent"):
        read_json(tmp_path / "absent", Report, "a report")
    with pytest.raises(SavedFileError, match="cannot write"):
        write_text(tmp_path, "a folder is in the way")


def test_a_failed_write_keeps_the_old_file_and_leaves_no_draft(tmp_path, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    (tmp_path / "r.json").write_text("old")
    monkeypatch.setattr("pathlib.Path.replace", fail)
    with pytest.raises(SavedFileError, match="No space left"):
        write_text(tmp_path / "r.json", "new")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"r.json": "old"}


def test_a_link_and_a_private_mode_survive(tmp_path):
    real, link = tmp_path / "real.json", tmp_path / "link.json"
    real.touch(0o600)
    link.symlink_to(real)
    write_text(link, "new")
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (True, "new", 0o600)
