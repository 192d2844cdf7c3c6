"""What `show` says of a login is held against what its command reads from a real socket."""

import asyncio
import re
import subprocess

import pytest

from debug_server.show import show
from debug_server.variants import CATALOGUE
from tests.support.server import running_server

NAMES = "challenge-text-body openid-at-root default-endpoints iss-wrong basic-with-client-id token-form refresh-dead"


@pytest.fixture(scope="module")
def own_server():
    """The commands name no run."""
    with running_server() as server:
        yield server


@pytest.mark.parametrize("name", NAMES.split())
def test_the_command_draws_the_response_that_is_shown(own_server, name):
    exchange = asyncio.run(show(CATALOGUE[f"auth-{name}"], None, own_server.url, full=True))
    printed = subprocess.run(["sh", "-c", exchange["curl"]], capture_output=True, text=True, check=True).stdout
    claimed = re.escape("\n".join(exchange["steps"][exchange["curlStep"]]["response"]))
    assert re.fullmatch(re.sub("«.*?»", ".+", claimed), printed.rstrip("\n"))
    assert "mcpdbg_" not in str(exchange)
