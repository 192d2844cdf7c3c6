"""A host's settings file as the target, and a command that depends on the shell."""

import json
import os
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from debug_server.check import check
from debug_server.client.resolve import resolve_target
from debug_server.client.target import TargetError
from tests.check.cases.settings import CODE, CODEX, CURSOR, DESKTOP, FILES, SCRIPT, VS_CODE, WORKS, entry, table, write
from tests.check.fake import Fake
from tests.support.server import run_command

KEY = "tide-3f9a1c77e2b04d58"
COMMAND = [sys.executable, "-S", SCRIPT]


@pytest.fixture(autouse=True)
def shell(monkeypatch, tmp_path):
    (folder := tmp_path / "shims").mkdir()
    (folder / "python-of-my-shell").symlink_to(Path(sys.executable).resolve())
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("TIDE_KEY", KEY)


def started(tmp_path, server, **options):
    """What the server's process got."""
    checkup = check(server, calls={"started": {"report": str(report := tmp_path / "report")}}, **options)
    assert checkup.errors + checkup.warnings == []
    return json.loads(report.read_text())


@pytest.mark.parametrize("case", FILES, ids=lambda case: f"{case.rule} {case.says}")
def test_a_mistake_in_the_file_comes_first(case, tmp_path, serve):
    text = case.text.replace("http://127.0.0.1:PORT/mcp", serve(Fake())) if isinstance(case.text, str) else case.text
    checkup = check(write(tmp_path, case.name, text), era="legacy", timeout=60)
    first = checkup.findings[0] if case.rule != "settings.shell-path" else None
    first = first or next(finding for finding in checkup.findings if finding.id == case.rule)
    assert (first.id, checkup.ok, checkup.could_not_look) == (case.rule, case.status == 0, False)
    assert case.says in f"{first.evidence} {first.fix}"
    assert KEY not in json.dumps(checkup.as_json())


def test_no_stage_passes_when_nothing_was_started(tmp_path):
    first, *later = check(write(tmp_path, CURSOR, entry(disabled=True))).as_json()["stages"]
    assert (first["verdict"], first["ran"]) == ("fail", "no")
    assert {(stage["verdict"], stage["blockedBy"]) for stage in later} == {("not-observed", "settings.disabled")}


def test_an_entry_gets_its_own_variables_and_few_of_ours(tmp_path):
    got = started(tmp_path, write(tmp_path, DESKTOP, entry(env={"A": "1", "B": "2"})), env={"B": "3"})
    assert (got["env"]["A"], got["env"]["B"], got["env"]["PATH"], got["cwd"]) == ("1", "3", os.environ["PATH"], "/")
    assert "TIDE_KEY" not in got["env"]


def test_claude_codes_variables(tmp_path):
    text = entry(args=["SCRIPT", "${UNSET_HERE:-low}", "${TIDE_KEY:-none}"], env={"A": "x${TIDE_KEY}"})
    got = started(tmp_path, write(tmp_path, CODE, text))
    assert (got["args"], got["env"]["A"], got["cwd"]) == (["low", KEY], f"x{KEY}", str(tmp_path))
    assert got["env"]["CLAUDE_PROJECT_DIR"] == str(tmp_path)


def test_vs_codes_variables_inputs_and_env_file(tmp_path):
    (tmp_path / ".env").write_bytes('# keys\r\nexport FROM_FILE="a b"\r\nPORT=1\r\n'.encode("utf-16"))
    env = {"PORT": 8, "GONE": None, "A": "${env:TIDE_KEY}", "B": "${input:asked}", "C": "${input:preset}"}
    server = {**WORKS, "env": env, "envFile": "${workspaceFolder}${/}.env", "cwd": ".vscode"}
    inputs = [{"id": "asked"}, {"id": "preset", "default": "c"}]
    path = write(tmp_path, VS_CODE, "/* mine */" + json.dumps({"inputs": inputs, "servers": {"tide": server}}))
    with pytest.raises(TargetError, match="--env asked=VALUE"):
        check(path)
    got = started(tmp_path, path, env={"asked": "b"})
    assert [got["env"].get(name) for name in (*env, "FROM_FILE")] == ["8", None, KEY, "b", "c", "a b"]
    assert got["cwd"] == str(tmp_path / ".vscode")


def test_codex_passes_on_the_variables_and_headers_that_it_names(tmp_path):
    stdio = table('args = ["SCRIPT"]', 'env_vars = [{name = "TIDE_KEY"}]', "[mcp_servers.tide.env]", 'A = "1"')
    got = started(tmp_path, write(tmp_path, CODEX, stdio))
    assert (got["env"]["TIDE_KEY"], got["env"]["A"]) == (KEY, "1")
    lines = ['url = "http://localhost:1/mcp"', 'bearer_token_env_var = "TIDE_KEY"', 'http_headers = {X-A = "1"}']
    lines += ['env_http_headers = {X-B = "TIDE_KEY", X-C = "UNSET_HERE"}']
    target = resolve_target(write(tmp_path, CODEX, "\n".join(["[mcp_servers.tide]", *lines])), headers={"X-A": "2"})
    assert target.headers == {"x-a": "2", "x-b": KEY, "authorization": f"Bearer {KEY}"}


def test_a_reference_that_the_program_replaces_itself_is_no_mistake(tmp_path):
    text = entry(args=["SCRIPT", "Authorization:${AUTH}"], env={"AUTH": "Bearer x"})
    assert started(tmp_path, write(tmp_path, DESKTOP, text))["args"] == ["Authorization:${AUTH}"]


def test_the_open_projects_entry_wins_in_claude_json(tmp_path):
    def servers(word):
        return {"mcpServers": {"tide": {**WORKS, "args": [word]}}}

    projects = {str(tmp_path / "a"): servers("a"), str(tmp_path / "b"): {"disabledMcpServers": ["tide"]}}
    path = write(tmp_path, ".claude.json", json.dumps({**servers("user"), "projects": projects}))
    for folder in ("a/src", "b"):
        (tmp_path / folder).mkdir(parents=True)
    assert resolve_target(path, cwd=tmp_path / "a/src").command[1:] == ("a",)
    assert resolve_target(path, cwd=tmp_path).command[1:] == ("user",)
    assert resolve_target(path, cwd=tmp_path / "b").origin.problems[-1].kind == "disabled"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding):
    text = '// "mine"\r\n{"servers": {"tide": {"command": "sh", /* a */ "args": ["//é", "/*,]",],},},}\r\n'
    assert resolve_target(write(tmp_path, VS_CODE, text.encode(encoding))).command == ("sh", "//é", "/*,]")


KEYS = st.sampled_from(["command", "args", "env", "url", "type", "cwd", "headers", "envFile", "tide", "servers"])
TEXTS = st.sampled_from(["sh", "${env:A}", "${input:a}", "${", "~x", "\0", " ", "http://localhost:1", "\ud800"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | TEXTS | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
)


@given(st.sampled_from([DESKTOP, CODE, VS_CODE, "mcp.json"]), st.dictionaries(KEYS, VALUES), st.booleans())
def test_any_entry_gives_a_target_or_a_reason(tmp_path, name, fields, is_command):
    text = entry(base={"command": "sh"} if is_command else {}, **fields)
    try:
        target = resolve_target(write(tmp_path, name, text))
    except TargetError as error:
        assert "--server" in str(error) or "--env" in str(error)
    else:
        assert target.url or target.command or target.origin.problems[-1].fix


@pytest.mark.parametrize(
    ("need", "says"),
    [
        ("start", "TIDE_KEY is not set"),
        ("quiet", "exited with 1"),
        ("call", "started fails: 401 Unauthorized"),
        ("list", "fewer tools"),
    ],
)
def test_a_bare_command_that_needs_the_shell_works_with_a_warning(need, says):
    checkup = check([*COMMAND, f"{need}:TIDE_KEY"], calls={"started": {}}, timeout=60)
    (warning,) = checkup.warnings
    assert checkup.ok and warning.id == "settings.shell-variable"
    assert warning.evidence.startswith("it needs TIDE_KEY from this shell") and says in warning.evidence


def test_naming_the_variable_ends_the_warning(tmp_path):
    assert started(tmp_path, [*COMMAND, "start:TIDE_KEY"], env={"TIDE_KEY": None})["env"]["TIDE_KEY"] == KEY
    got = started(tmp_path, ["A=b=c", *COMMAND, "start:A"], cwd=tmp_path)
    assert (got["env"]["A"], got["cwd"]) == ("b=c", str(tmp_path))


def test_check_and_diff_take_an_entry_and_show_none_of_its_credentials(tmp_path):
    secret = "sk-5b1e0c9d7a6f43218e"
    broken = {"command": "sh", "args": ["-c", "echo refused $API_KEY >&2"], "env": {"API_KEY": secret}}
    path = write(tmp_path, "mcp.json", json.dumps({"mcpServers": {"tide": WORKS, "twin": WORKS, "old": broken}}))
    assert "choose one with --server. They are tide, twin, old" in run_command("check", path).stderr
    assert run_command("check", path, "--server", "tide", "--save", saved := tmp_path / "saved.json").returncode == 0
    assert run_command("diff", saved, path, "--server", "twin").returncode == 0
    for command in ("check", "diff"):
        done = run_command(command, path, "--server", "old")
        assert "refused [hidden]" in done.stdout + done.stderr and secret not in done.stdout + done.stderr


@pytest.mark.parametrize("command", ["diff", "preview"])
def test_a_command_without_findings_says_why_an_entry_cannot_start(tmp_path, command):
    done = run_command(command, write(tmp_path, CODEX, table("enabled = false")))
    assert done.returncode == 2 and "`enabled` is false" in done.stderr
