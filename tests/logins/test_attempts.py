"""How the dashboard's API splits a run's traffic into logins."""

from contextlib import suppress

import pytest

from debug_server.names import WRITE_TOOL
from tests.logins.host import Host, Stopped, api


def attempts(server, path, *tools, **options):
    host = Host(server.new_run() + path, **options)
    with suppress(Stopped):
        for tool in tools or ["debug-tool"]:
            host.use(tool)
    return api(host.url, "calls").json()["logins"]


def reached(attempt):
    return [step["step"] for step in attempt["steps"] if step["state"] == "done"]


def test_a_step_up_is_a_second_login_that_skips_the_registration(server):
    first, second = attempts(server, "/auth/mcp", "debug-tool", WRITE_TOOL, "debug-tool")
    assert first["isDone"] and len(reached(first)) == 7
    assert second["isDone"] and second["requests"][0]["note"] == "the token lacks a scope"
    assert second["steps"][3] == {"step": "registration", "state": "skipped", "seq": None}


@pytest.mark.parametrize(
    ("path", "options", "last", "why"),
    [
        ("/auth/mcp", {"registration": {"redirect_uris": None}}, "server-metadata", "redirect_uri"),
        ("/auth/mcp", {"authorization": {"code_challenge": None}}, "registration", "Code challenge"),
    ],
)
def test_it_says_where_a_login_stopped(server, path, options, last, why):
    [attempt] = attempts(server, path, **options)
    assert not attempt["isDone"] and reached(attempt)[-1] == last and why in attempt["why"]
