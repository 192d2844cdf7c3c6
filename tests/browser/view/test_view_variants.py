"""What the view variants really do in a browser: what loads under a CSP, and what fails to start."""

from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.support.client import Client
from tests.support.reference_view import expect_step

ASSETS = {"script", "style", "image", "font", "media"}
EVERYTHING = ASSETS | {"frame", "fetch"}


@pytest.fixture
def mount(page, server):
    """Calls the variant in the reference host, and returns its view."""

    def mount(name):
        endpoint = f"{urlsplit(server.new_run()).path}/variant/view-{name}/mcp"
        page.goto(f"{server.url}/host?endpoint={endpoint}&tool=debug-tool&call=1&unattended=1")
        return page.frame_locator("[data-testid=sandbox]").frame_locator("iframe")

    return mount


def expect_loads(view, loaded, otherwise="blocked"):
    for kind in sorted(EVERYTHING):
        row = view.locator(f"[data-load={kind}]")
        expect(row).to_have_attribute("data-outcome", "loaded" if kind in loaded else otherwise)


def surprises(view):
    return view.locator("#loads td:is(.warn, .bad)")


@pytest.mark.parametrize(
    ("name", "loaded"),
    [
        ("declared", EVERYTHING),
        ("subdomain", EVERYTHING),
        ("on-listing", EVERYTHING),
        ("partial", ASSETS),
        ("conflict", {"fetch"}),
        *[(name, set()) for name in ("undeclared", "on-tool", "wildcard", "injection", "snake-case", "string")],
    ],
)
def test_what_loads_in_the_reference_host(mount, name, loaded):
    view = mount(f"csp-{name}")
    expect_loads(view, loaded)
    expect(surprises(view)).to_have_count(0)
    expect_step(view, "result")


def test_what_loads_in_the_inspector(page, server, inspector):
    expect_loads(inspector.open_app(page, f"{server.new_run()}/variant/view-csp-partial/mcp"), ASSETS)


def test_a_declared_base_url_is_told_from_a_blocked_one(page, server, mount):
    expect(mount("csp-base-uri").locator("[data-load=base]")).to_have_attribute("data-outcome", "loaded")
    [item] = Client(f"{server.url}/variant/view-csp-base-uri/mcp").read_linked_view()["contents"]
    page.goto(f"{server.url}/probe/frame.html")
    policy = """<meta http-equiv="Content-Security-Policy" content="base-uri 'none'">"""
    page.set_content(item["text"].replace("<head>", f"<head>{policy}"))
    expect(page.locator("[data-load=base]")).to_have_attribute("data-outcome", "blocked")


def test_a_server_out_of_reach_is_not_taken_for_a_block(page, mount):
    page.route("**/probe/*", lambda route: route.abort())
    view = mount("csp-declared")
    for kind in EVERYTHING - {"frame"}:
        expect(view.locator(f"[data-load={kind}]")).to_have_attribute("data-outcome", "failed")
    expect(view.locator("[data-load=frame]")).to_have_attribute("data-outcome", "waiting")


def test_a_host_that_pastes_domains_into_its_policy_is_caught(page, server):
    [item] = Client(f"{server.url}/variant/view-csp-injection/mcp").read_linked_view()["contents"]
    domains = " ".join(item["_meta"]["ui"]["csp"]["resourceDomains"])
    policy = f"default-src 'none'; script-src 'unsafe-inline' {domains}; connect-src 'none'; frame-src 'none'"
    page.goto(f"{server.url}/probe/frame.html")
    page.set_content(
        item["text"].replace("<head>", f'<head><meta http-equiv="Content-Security-Policy" content="{policy}">')
    )
    for kind in ("fetch", "frame"):
        expect(page.locator(f"[data-load={kind}] td.bad")).to_have_text("loaded")


def test_blob_is_whole(mount):
    view = mount("blob")
    expect(view.locator("#as-bytes")).to_have_text("é € 🎉")
    expect(view.locator("#as-references")).to_have_text("é € 🎉")
    expect_step(view, "result")


@pytest.mark.parametrize(
    ("name", "error"), [("script-error", "process is not defined"), ("relative-assets", "/assets/index-")]
)
def test_html_that_fails_to_start(page, mount, name, error):
    view = mount(name)
    page.wait_for_function("text => window.referenceHost?.scriptErrors.some(error => error.includes(text))", arg=error)
    expect(view.locator("#root")).to_have_text("Loading…")
    expect(page.locator("html")).to_have_attribute("data-handshake", "loaded")


def test_script_error_has_no_other_fault(page, mount):
    page.add_init_script("globalThis.process = { env: {} }")
    expect(mount("script-error").locator("#root")).to_have_text("Got the result.")


def test_openai_only_waits_for_its_global(page, mount):
    root = mount("openai-only").locator("#root")
    expect(root).to_have_text("Loading…")
    root.evaluate(
        "() => { window.openai = {toolOutput: {marker: 'M'}}; dispatchEvent(new Event('openai:set_globals')) }"
    )
    expect(root).to_contain_text("has window.openai: M")
    expect(page.locator("html")).to_have_attribute("data-handshake", "loaded")
