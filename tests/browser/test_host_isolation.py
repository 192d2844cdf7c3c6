"""What a view, and another site, cannot do to the reference host."""

import pytest

from tests.reference_host.scripted import URI, view_contents

pytestmark = pytest.mark.site_isolation

pytest_plugins = ["tests.reference_host.host_fixtures"]


FETCHES = "url => fetch(url, {mode: 'no-cors'}).then(() => true, () => false)"
READS = "([url, init]) => fetch(url, init).then((response) => response.status, () => 'blocked')"


def declare(scripted, **ui):
    scripted.scripts["resources/read"] = view_contents(_meta={"ui": ui})


@pytest.mark.parametrize(
    ("on_content", "on_listing", "reaches"),
    [(None, False, False), (True, False, True), (None, True, True), (False, True, False)],
)
def test_the_contents_policy_counts_before_the_listings(host, scripted, on_content, on_listing, reaches):
    csp = lambda allowed: {"connectDomains": [scripted.origin] * allowed}  # noqa: E731
    scripted.scripts["resources/list"] = {"resources": [{"uri": URI, "_meta": {"ui": {"csp": csp(on_listing)}}}]}
    if on_content is not None:
        declare(scripted, csp=csp(on_content))
    host.call("show").shake_hands()
    assert host.view.evaluate(FETCHES, scripted.origin) is reaches
    assert bool(scripted.seen("GET")) is reaches


def test_a_domain_cannot_inject_a_directive(host, scripted):
    declare(
        scripted, csp={"resourceDomains": ["https://a.test; connect-src *", "'unsafe-eval'"], "connectDomains": ["*"]}
    )
    host.call("show").shake_hands().shows("notices", "is not an origin")
    assert host.view.evaluate(FETCHES, scripted.origin) is False
    assert host.hello["hostCapabilities"]["sandbox"]["csp"] == {}


def test_only_declared_permissions_are_granted(host, scripted):
    declare(scripted, permissions={"camera": {}, "usb": {}})
    host.call("show").shake_hands()
    allowed = set(host.view.evaluate("document.featurePolicy.allowedFeatures()"))
    assert allowed & {"camera", "microphone", "geolocation", "clipboard-write", "usb"} == {"camera"}
    assert host.hello["hostCapabilities"]["sandbox"]["permissions"] == {"camera": {}}


def test_a_view_reaches_neither_the_page_nor_the_relay_whatever_it_declares(host, scripted):
    declare(scripted, csp={name: [host.site.origin] for name in ("connectDomains", "frameDomains")})
    host.call("show").shake_hands().expect(call="result")
    relay, before = host.site.origin + host.site.endpoint, len(scripted.requests)
    body = '{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}'
    for url, init in [(host.site.url(), {}), (relay, {}), (relay, {"method": "POST", "body": body})]:
        assert host.view.evaluate(READS, [url, init]) == "blocked"
        host.view.evaluate(READS, [url, {**init, "mode": "no-cors"}])
    frame = """src => new Promise((onload) => {
      document.body.append(Object.assign(document.createElement("iframe"), {src, onload}));
    })"""
    host.view.evaluate(f"async src => void await ({frame})(src)", host.site.url(call="1"))
    assert host.view.child_frames[0].locator("[data-testid=call]").count() == 0
    assert (
        host.view.evaluate("() => { try { return top.document.title } catch (error) { return error.name } }")
        == "SecurityError"
    )
    assert len(scripted.requests) == before


def test_a_view_that_reloads_the_proxy_with_a_looser_policy_is_not_loaded_again(host):
    host.call("show").shake_hands()
    host.view.evaluate("""() => {
      const script = parent.document.createElement("script");
      script.text = `setTimeout(() => { location.search += '&csp={"connectDomains":["a.test"]}' })`;
      parent.document.body.append(script);
    }""")
    host.page.locator("[data-label='ui/notifications/sandbox-proxy-ready']").nth(1).wait_for(state="attached")
    assert host.page.locator("[data-label='ui/notifications/sandbox-resource-ready']").count() == 1


def test_another_site_cannot_frame_the_sandbox_or_start_a_call(host, scripted):
    sandbox = host.call("show").shake_hands().page.get_by_test_id("sandbox").get_attribute("src")
    scripted.reset()
    other_site = f'<a href="{host.site.url(tool="plain", call="1")}">go</a><iframe src="{sandbox}"></iframe>'
    scripted.scripts["GET"] = lambda request: request.raw(other_site, kind="text/html")
    host.page.goto(scripted.origin)
    assert host.page.main_frame.child_frames[0].locator("#config").count() == 0
    host.page.click("a")
    host.expect(call="needs-click", settled="true")
    host.page.reload()
    host.expect(call="needs-click", settled="true")
    assert not scripted.seen("tools/call")
    host.click("call")
    host.expect(call="result")


def test_the_endpoint_must_be_an_mcp_path_of_this_origin(host, scripted):
    for endpoint in (
        scripted.url,
        scripted.url.removeprefix("http:"),
        "/.//127.0.0.1/mcp",
        "/api/runs/x/reset",
        "http://[",
    ):
        host.open(endpoint=endpoint).expect(connection="failed").shows("connection-problem", "not an MCP endpoint")
    assert scripted.requests == []


def test_an_unreachable_sandbox_is_named_with_its_fix(host):
    port = host.site.sandbox_port
    host.page.route(lambda url: url.startswith(f"http://127.0.0.1:{port}/"), lambda route: route.abort())
    host.call("show").expect(view="unreachable", call="result").shows("view-problem", f"-p 127.0.0.1:{port}:{port}")


def test_a_previewed_view_cannot_read_a_running_servers_journal(host, scripted, server):
    declare(scripted, csp={"connectDomains": [server.url]})
    host.call("show").shake_hands()
    assert host.view.evaluate(FETCHES, f"{server.url}/healthz") is True
    for path in ("/api/runs", "/api/runs/default/journal", "/host"):
        assert host.view.evaluate(READS, [server.url + path, {}]) == "blocked"
