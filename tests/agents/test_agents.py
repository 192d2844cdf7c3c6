"""`debug-server test` on agents: a small one with chosen faults, and the real Codex."""

import json
import sys

import pytest

from debug_server.hosts.driver import Case, DriverError
from debug_server.hosts.drivers import load_driver
from tests.hosts.testing import Run
from tests.support.client import TOKEN, http
from tests.support.paths import TESTS

ONLY = "result-image-jpeg,result-many-blocks,size-64k,error-internal,error-several-blocks,result-image-svg"
MODEL_CHECKS = ("model-text", "model-text-beside-structured", "model-meta", "model-error-text", "visibility-app-only")
USERS_KEY = "sk-the-users-own-4f9a8b7c6d5e"


def agent(server, *words, faults=()):
    command = [sys.executable, "-S", TESTS / "agents" / "agent.py", *faults]
    return Run("--server", server.url, "--token", TOKEN, "--agent", *words, "--", *command)


def test_a_baseline_catches_a_host_that_starts_to_lose_things(server, tmp_path):
    words = ("--only", ONLY, "--baseline", tmp_path / "agent.json")
    good = agent(server, *words, "--update-baseline", "--name", "Mine")
    assert (good.status, good.report["host"]) == (0, "Mine"), good.output
    assert good.having("pass") >= {*ONLY.split(",")[:2], "error-internal", "error-several-blocks", *MODEL_CHECKS}
    assert good.having("warn", "fail", "error") == {"result-image-svg"}
    assert good.outcome("result-image-svg")["model-refused"] == "an image of type image/svg+xml"
    assert good["size-64k"] == ("info", "delivered")
    assert good.results["size-64k"]["modelInput"]["result"]["blocks"][-1]["cut"]["keptStart"] == 50_000
    offered = {tool["name"]: tool for tool in good.results["known-good"]["modelInput"]["tools"]}
    assert "seed" in offered["debug-tool"]["inputSchema"]["properties"]

    bad = agent(server, *words, faults=("drops-images", "reverses", "cut-at=30000", "dies-of-errors"))
    assert bad.status == 1
    assert bad.outcome("result-image-jpeg")["model-content"] == "text whole; image missing (silent); text whole"
    assert bad.outcome("result-many-blocks")["model-order"] == "changed"
    assert "first 50,000 characters (announced) -> " in " ".join(bad.output.split())
    assert "first 30,000" in bad.outcome("size-64k")["model-content"]
    assert bad.having("warn") >= {"result-image-jpeg", "result-many-blocks"}
    assert bad.having("fail") == {"error-internal"} and bad["error-internal"][1] == "crashed"
    assert "RuntimeError: Simulated internal error" in bad.results["error-internal"]["evidence"]
    assert "did not get the picture" in bad.results["model-image"]["evidence"]


def test_a_command_gets_dummy_keys_and_must_ask_the_model(server, tmp_path):
    script = "import json, os, sys; json.dump([sys.argv[2:], dict(os.environ)], open(sys.argv[1], 'w'))"
    keys = dict.fromkeys(
        ("OPENAI_API_KEY", "ANTHROPIC_AUTH_TOKEN", "GOOGLE_API_KEY", "CLAUDE_CODE_USE_BEDROCK"), USERS_KEY
    )
    command = [sys.executable, "-S", "-c", script, tmp_path / "got", "{model_url}", "{prompt}"]
    run = Run("--server", server.url, "--token", TOKEN, "--agent", "--", *command, env=keys)
    assert run.status == 2 and "never asked the scripted model" in run.output
    (model_url, prompt), env = json.loads((tmp_path / "got").read_text())
    assert USERS_KEY not in env.values() and "debug-tool" in prompt == env["MCP_PROMPT"]
    assert env["OPENAI_BASE_URL"] == f"{model_url}/v1" and model_url.startswith(server.url)
    assert env["ANTHROPIC_BASE_URL"] == env["GOOGLE_GEMINI_BASE_URL"] == env["MCP_MODEL_URL"] == model_url


def test_codex_over_stdio_apart_from_the_users_settings(tmp_path):
    (tmp_path / "config.toml").write_text("not [ toml")
    run = Run(
        *("--driver", "codex", "--transport", "stdio", "--arguments", '{"includeStructuredContent": false}'),
        *("--only", "result-image-jpeg,result-image-with-structured,size-64k,tool-app-only,http-500"),
        env={"CODEX_HOME": str(tmp_path), "OPENAI_API_KEY": USERS_KEY},
    )
    assert run.status == 0 and run.report["host"].startswith("codex"), run.output
    assert [path.name for path in tmp_path.iterdir()] == ["config.toml"]
    assert run.having("pass") >= {"known-good", "result-image-jpeg", "model-text", "model-meta", "visibility-app-only"}
    assert run.having("warn") >= {"result-image-with-structured", "model-text-beside-structured"}
    assert run.outcome("result-image-with-structured")["model-content"] == "image missing (silent)"
    assert run.outcome("size-64k")["model-content"].endswith("first 24,000 and last 24,000 characters (announced)")
    assert (run["tool-app-only"], run["http-500"]) == (("info", "rejected-before-call"), ("not-applicable", None))


def test_a_stdio_session_over_http_needs_the_token(server):
    url, ping = f"{server.new_run()}/stdio", b'\n{"jsonrpc":"2.0","id":1,"method":"ping"}\r\n'
    assert http.post(url, content=ping).status_code == 401
    frames = http.post(url, content=ping, headers={"authorization": f"Bearer {TOKEN}"}).content
    assert b'{"jsonrpc":"2.0","id":1,"result":{}}\n' in frames


@pytest.mark.anyio
@pytest.mark.slow
@pytest.mark.parametrize(
    ("driver", "program"), [("claude-code", "claude"), ("gemini-cli", "gemini"), ("opencode", "opencode")]
)
@pytest.mark.parametrize("anyio_backend", ["asyncio"])
async def test_an_installed_host_gets_a_scratch_home_and_no_more(driver, program, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("ANY_SETTING", USERS_KEY)
    with pytest.raises(DriverError, match="npm install"):
        load_driver(driver)
    stand_in = tmp_path / program
    stand_in.write_text(f'#!/bin/sh\nPATH=/usr/bin:/bin\n(env; echo "$@"; grep -r . "$HOME") > {tmp_path}/got\nexit 0')
    stand_in.chmod(0o700)
    host = load_driver(driver)
    case = Case("http://127.0.0.1/run/r/mcp", "debug-tool", model_url="http://127.0.0.1/run/r/model")
    async with host.running(), host.connect(case) as connection:
        await connection.call(case.tool, {})
    got = (tmp_path / "got").read_text()
    home = next(line for line in got.splitlines() if line.startswith("HOME=")).removeprefix("HOME=")
    assert case.url in got and USERS_KEY not in got and "HTTPS_PROXY=http://127.0.0.1:" in got
    assert "debug-server-agent-" in home and not (tmp_path / home).exists()
