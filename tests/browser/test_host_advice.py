"""What the reference host tells someone whose view is blank, or whose server does not answer."""

import json
import sys

import pytest
from playwright.sync_api import expect

from tests.reference_host.host_driver import Host
from tests.reference_host.scripted import HELLO, PUPPET, previewing, tool, view_contents
from tests.support.server import free_port

pytest_plugins = ["tests.reference_host.host_fixtures"]


def script(code):
    return f'{PUPPET}<script type="module">{code}</script>'


@pytest.mark.parametrize(
    ("html", "advice"),
    [
        ('<script src="/assets/index.js"></script>', ["the script /assets/index.js", "no server behind it"]),
        (
            script('import "https://cdn.test/a.js"'),
            ['Add "https://cdn.test" to _meta.ui.csp.resourceDomains', "that an inline script imports"],
        ),
        (script('fetch("https://api.test/a?b")'), ['Add "https://api.test" to _meta.ui.csp.connectDomains']),
        (script('new Image().src = URL.createObjectURL(new Blob(["a"]))'), ["blocked blob", "No declaration allows"]),
        (script('location.href = "https://app.test/"'), ["navigate to https://app.test"]),
        (script('top.postMessage({}, "*")'), ["window.parent"]),
        (script('post({method: "notifications/initialized"})'), ['"notifications/initialized", which is not']),
        (script('post({method: "ui/notifications/initialized"})'), ["before a valid ui/initialize"]),
        (script('post({method: "ui/notifications/size-changed", params: {height: "9px"}})'), ['"9px", not a number']),
    ],
    ids=["relative", "import", "fetch", "blob", "navigation", "top", "misnamed", "early", "height"],
)
def test_a_common_cause_of_a_blank_view_is_named_with_its_fix(host, scripted, html, advice):
    scripted.scripts["resources/read"] = view_contents(html)
    host.call("show")
    for words in advice:
        host.shows("notices", words)


def test_metadata_of_the_wrong_type_is_named(host, scripted):
    scripted.scripts["resources/read"] = view_contents(_meta={"ui": {"csp": "img-src *", "permissions": ["camera"]}})
    host.call("show").shows("notices", 'csp is "img-src *", not an object')
    host.shows("notices", 'permissions is ["camera"], not an object')


def test_notices_are_in_sight_beside_long_arguments(host):
    host.page.set_viewport_size({"width": 1280, "height": 500})
    host.call("show", dict.fromkeys(map(str, range(200)))).shake_hands().ask("ui/initialize", HELLO)
    expect(host.page.get_by_text("ui/initialize again")).to_be_in_viewport()


def test_many_notices_do_not_hide_a_fault_of_the_view(host, scripted):
    scripted.tools += [{"name": f"bad-{number}"} for number in range(50)]
    host.call("show").shake_hands().ask("ui/initialize", HELLO)
    expect(host.page.locator("#notices [data-kind=handshake-twice]")).to_have_count(1)
    host.shows("notices", "The log has the other notices")
    host.shows("log", '"bad-49" is left out')


def test_an_empty_picker_is_explained(host, scripted):
    scripted.tools[:] = [tool("hidden", visibility=["app"])]
    host.open().shows("notices", "no tool that a model may call")
    scripted.capabilities.clear()
    host.open().shows("notices", "does not declare the tools capability")


def test_the_definition_on_show_follows_a_new_build(host, scripted):
    host.open(tool="plain", arguments='{"mine": 1}').expect(connection="connected")
    scripted.tools[1]["description"] = "Built again."
    host.click("connect")
    expect(host.page.locator("#description")).to_have_text("Built again.")
    assert json.loads(host.page.get_by_test_id("arguments").input_value()) == {"mine": 1}


def test_a_wrong_path_is_suspected(host, scripted):
    scripted.scripts |= dict.fromkeys(["server/discover", "initialize"], lambda request: request.raw("", 404))
    host.open().expect(connection="failed").shows("connection-problem", "Check the URL's path")


@pytest.mark.parametrize("transport", ["url", "stdio"])
def test_the_relays_own_words_are_not_put_down_to_the_server(page, transport):
    where = f"127.0.0.1:{free_port()}/mcp" if transport == "url" else [sys.executable, "-c", "input()"]
    with previewing(where) as site:
        host = Host(page, site).open().expect(connection="failed")
        assert host.state["errors"]["connection"].startswith("No reply from")
        host.shows("log", "falls back")
        expect(page.locator("#log [data-from=server]")).to_have_count(0)
