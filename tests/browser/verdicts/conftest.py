import pytest

from tests.browser.view.conftest import inspector, site  # noqa: F401
from tests.support.appbridge import AppBridgeHost


@pytest.fixture
def appbridge(page, site):  # noqa: F811
    return AppBridgeHost(page, site)


@pytest.fixture
def page(browser):
    # Chromium takes a page that a test has patched for one from the internet, and keeps it from loopback.
    with browser.new_context(viewport={"width": 1280, "height": 900}, permissions=["local-network-access"]) as context:
        yield context.new_page()
