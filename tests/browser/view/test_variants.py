"""A host meets each variant of the view or the listing by parameter, by pin, by URL and by `--variant`."""

from itertools import cycle

import pytest
from playwright.sync_api import expect

from debug_server.protocol.spec import APP_MIME_TYPE, ERAS
from tests.support.reference_view import expect_step, send
from tests.support.server import running_server

VARIANTS = ["view-wrong-mime", "view-multiple-contents", "view-bad-domain", "tool-model-only"]
# The eras take turns: the snapshots show that each of these is the same in both.
IN_TURN = list(zip(VARIANTS, cycle(ERAS)))


def faults(contents):
    """The variants that a read of the view shows."""
    found = {
        "view-wrong-mime": contents[0]["mimeType"] != APP_MIME_TYPE,
        "view-multiple-contents": len(contents) > 1,
        "view-bad-domain": "://" in contents[0].get("_meta", {}).get("ui", {}).get("domain", ""),
    }
    return [variant for variant, present in found.items() if present]


def expect_mounted(host, variant):
    view = host.open(enforceVisibility=True)
    expect_step(view, "result")
    expect(view.locator("#variant")).to_contain_text(variant)
    if variant == "tool-model-only":
        expect(view.locator("[data-tried=refused]")).to_contain_text("is not for views")
    else:
        assert faults(host.resource()["contents"]) == [variant]


def expect_shown_from_the_good_view(area, variant):
    expect(area.locator(".banner").first).to_contain_text(variant)
    if variant == "tool-model-only":
        expect(area.locator("[data-tried]:not([data-tried=waiting])")).to_contain_text("debug-model-only")
    else:
        shown = {
            "view-wrong-mime": "text/html ·",
            "view-multiple-contents": "2 items in contents",
            "view-bad-domain": 'domain: "https://',
        }
        expect(area.locator("[data-read]")).to_contain_text(shown[variant])


@pytest.mark.parametrize(
    ("variant", "open_app"),
    [("view-wrong-mime", "appbridge-modern"), ("tool-model-only", "inspector-legacy")],
    indirect=["open_app"],
)
def test_by_parameter(open_app, server, variant):
    view = open_app(f"{server.new_run()}/mcp", {"variant": variant})
    expect_shown_from_the_good_view(view.locator("#notice"), variant)
    expect(view.locator("#variant")).to_have_count(0)


def test_by_parameter_from_the_views_own_form(host, server):
    view = host.connect(f"{server.new_run()}/mcp").open()
    view.get_by_role("tab", name="Call tool").click()
    for variant in VARIANTS:
        view.get_by_label("variant", exact=True).select_option(variant)
        expect_shown_from_the_good_view(send(view.locator("#call")), variant)
    # A bare AppBridge forwards every call.
    expect(view.locator("[data-tried=allowed]")).to_be_visible()


@pytest.mark.parametrize(("variant", "era"), [IN_TURN[0], IN_TURN[-1]])
def test_by_pin_until_it_is_undone(host, server, variant, era):
    host.connect(f"{server.new_run()}/mcp", era).open({"variant": variant, "pin": True})
    host.result()
    expect_mounted(host, variant)
    expect(host.view.locator("#notice")).to_contain_text("pin", ignore_case=True)
    host.open({"variant": "none", "pin": True})
    host.result()
    expect_step(host.open(), "result")
    expect(host.view.locator(".banner")).to_have_count(0)
    assert faults(host.resource()["contents"]) == []


@pytest.mark.parametrize(("variant", "era"), IN_TURN)
def test_by_url(host, server, variant, era):
    expect_mounted(host.connect(f"{server.new_run()}/variant/{variant}/mcp", era), variant)


@pytest.mark.parametrize(("variant", "era"), IN_TURN[1:3])
def test_by_flag(host, variant, era):
    with running_server("--variant", variant) as server:
        expect_mounted(host.connect(f"{server.url}/mcp", era), variant)


@pytest.mark.parametrize("variant", ["view-multiple-contents", "tool-model-only"])
def test_the_inspector_mounts_it_by_url(inspector, page, server, variant):
    view = inspector.open_app(page, f"{server.new_run()}/variant/{variant}/mcp", era="modern")
    expect(view.locator("#variant")).to_contain_text(variant)
    expect_step(view, "result")
    if variant == "tool-model-only":
        expect(view.locator("[data-tried=refused]")).to_contain_text("not available to this app")
