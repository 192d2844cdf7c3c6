import pytest

from tests.logins.host import end_run
from tests.support.client import http
from tests.support.server import running_server


@pytest.fixture(scope="session")
def login_server():
    with running_server() as server:
        yield server


@pytest.fixture
def server(login_server):
    """No other test's login is under way on it, so the origin's root can tell whose a request is."""
    before = {run["name"] for run in http.get(f"{login_server.url}/api/runs").json()}
    yield login_server
    for name in {run["name"] for run in http.get(f"{login_server.url}/api/runs").json()} - before:
        end_run(f"{login_server.url}/run/{name}/mcp")
