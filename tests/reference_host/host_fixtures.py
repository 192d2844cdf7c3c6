"""The reference host in front of a scripted server."""

import pytest

from tests.reference_host.host_driver import Host
from tests.reference_host.scripted import previewing, scripted_server


@pytest.fixture(scope="module")
def preview():
    with scripted_server() as server, previewing(server.url) as site:
        yield server, site


@pytest.fixture
def scripted(preview):
    preview[0].reset()
    return preview[0]


@pytest.fixture
def host(scripted, preview, page):
    driver = Host(page, preview[1])
    yield driver
    assert driver.errors == []
    assert "itself failed" not in str(driver.state)
