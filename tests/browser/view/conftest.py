import pytest

from tests.support.appbridge import AppBridgeHost, appbridge_site
from tests.support.inspector import running_inspector
from tests.support.reference_view import view_html


@pytest.fixture(scope="session")
def site():
    with appbridge_site() as url:
        yield url


@pytest.fixture(scope="session")
def inspector():
    with running_inspector() as running:
        yield running


@pytest.fixture
def host(page, site):
    """The AppBridge host. An uncaught error or a CSP violation in it or in the view fails the test."""
    host = AppBridgeHost(page, site)
    yield host
    assert host.errors == []


@pytest.fixture
def view(host):
    """The view after its handshake, with no server and no call."""
    return host.mount(view_html())


@pytest.fixture
def open_app(request, page):
    """`open_app(url, arguments)` in the host and era that the parameter names, such as "inspector-modern"."""
    name, era = request.param.split("-")
    if name == "inspector":
        inspector = request.getfixturevalue("inspector")
        return lambda url, arguments=None: inspector.open_app(page, url, arguments, era=era)
    host = request.getfixturevalue("host")
    return lambda url, arguments=None: host.connect(url, era).open(arguments)
