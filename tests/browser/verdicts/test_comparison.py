"""Sent against received, in the view and in the report, and what the view does unasked."""

import json

import pytest
from hypothesis import given, settings
from playwright.sync_api import expect

from debug_server.documents import VIEWS
from debug_server.protocol.outline import compare, outline
from tests.host_checks.values import json_values
from tests.host_checks.view_faults import INPUT, RESULT
from tests.support.client import stdio_client
from tests.support.reference_view import copied_json, expect_step
from tests.support.server import running_server
from tests.support.verdicts import ReferenceHost, Verdicts, expect_report, journal_of, receiving, sending

ALTERING = sending(RESULT, "delete m.params._meta; m.params.content[1].text += '!'; m.params.structuredContent.new = 1")
CHANGES = {"/result/_meta": "dropped", "/result/content/1/text": "changed", "/result/structuredContent/new": "added"}
NO_CALLS = receiving("tools/call", "m.params.name = 'refused'")
NO_READS = receiving("resources/read", "m.method = 'refused'")


def shown_changes(view):
    rows = view.locator("#comparison [data-change]:not([data-change=intact])")
    expect(rows.first).to_be_visible()
    return dict(rows.evaluate_all("rows => rows.map(({dataset}) => [dataset.path, dataset.change])"))


def changes(differences):
    return {each["path"]: each["change"] for each in differences if each["change"] != "intact"}


def copied_report(page, view):
    return copied_json(page, view.get_by_role("button", name="Copy report"))


@pytest.mark.parametrize("patches", [[ALTERING], [ALTERING, NO_READS]], ids=["plain", "no reads"])
def test_the_view_and_the_report_show_the_same_changes(page, server, patches):
    host = ReferenceHost(page, server, patches).open({"resultSize": 3_000_000})
    assert changes(host.settled().journeys[0]["differences"]) == shown_changes(host.view) == CHANGES
    expect(host.view.locator("[data-path='/result/_meta']")).to_contain_text("sent 2 keys (#")
    # To declare serverResources and refuse a read is one more warning.
    expect(host.view.locator("#tab-checks .warn")).to_have_text("3" if NO_READS in patches else "2")


def test_a_host_that_refuses_tool_calls_is_asked_once_and_the_view_still_compares(page, server):
    host = ReferenceHost(page, server, [ALTERING, NO_CALLS]).open()
    expect_report(host.view, "refused")
    assert shown_changes(host.view) == CHANGES
    report = copied_report(page, host.view)
    assert changes(report["sentAgainstReceived"]["fields"]) == CHANGES
    assert [request["method"] for request in report["observations"]["asked"]].count("tools/call") == 1
    assert report["observations"]["loads"]["connect-src"] == "blocked"
    verdicts = Verdicts(host.run)
    assert (verdicts.journeys[0]["stages"]["result-delivered"], verdicts.journeys[0]["differences"]) == ("yes", None)
    assert verdicts["output-meta"] == "not-observed" and "A view ran" in verdicts.evidence("output-meta")


def test_with_neither_calls_nor_reads_the_view_says_what_it_cannot_compare(page, server):
    host = ReferenceHost(page, server, [ALTERING, NO_CALLS, NO_READS]).open()
    card = host.view.locator("#comparison")
    expect(card).to_contain_text("Not compared, result: the view cannot reach the server")
    expect(card).to_contain_text("The arguments ask for _meta, which did not arrive")
    expect(card).not_to_contain_text("intact")
    assert copied_report(page, host.view)["sentAgainstReceived"]["askedForButAbsent"] == ["_meta"]
    assert Verdicts(host.run).journeys[0]["stages"]["handshake"] == "not-observed"


def test_a_host_that_asks_before_each_call_gets_one_question_at_a_time(page, server):
    holding = receiving("tools/call", "window.held = (window.held ?? 0) + 1; return")
    host = ReferenceHost(page, server, [holding]).open()
    expect(host.view.locator("#comparison .badge").first).to_have_text("intact")
    expect(host.view.locator("iframe")).to_have_count(0)
    page.wait_for_timeout(1500)
    assert page.evaluate("held") == 1


def test_a_host_may_deliver_the_views_own_calls_back_to_it(page, server):
    notify = f"const tell = (method, params) => post({{jsonrpc: '2.0', method, params}}); tell('{RESULT}', m.result)"
    host = ReferenceHost(
        page,
        server,
        [
            sending("tools/call reply", f"if (m.result) {{ {notify} }}"),
            receiving("tools/call", f"this.notify('{INPUT}', {{arguments: m.params.arguments}})"),
        ],
    ).open()
    verdicts = host.settled()
    assert verdicts.problems == {} and "own calls" in verdicts.evidence("output-count")
    expect(host.view.locator("#result")).to_contain_text("Debug text content")
    assert len([entry for entry in journal_of(host.run) if entry.get("type") == "view-report"]) <= 2


def test_the_views_probes_never_look_like_trouble(page, server):
    host = ReferenceHost(page, server).open()
    host.settled()
    shown = host.view.locator(".timeline > details:visible")
    expect(shown.filter(has_text=RESULT)).to_have_count(1)
    expect(shown.filter(has_text="tools/call")).to_have_count(0)
    host.view.get_by_label("Show the view's probes").check()
    expect(shown.filter(has_text="ui/no-such-method").locator(".badge")).to_have_text(["probe", "probe", "error"])
    expect(host.view.locator(".timeline .bad")).to_have_count(0)
    page.goto(f"{server.dashboard}#run={host.run.rpartition('/')[2]}&tab=traffic")
    expect(page.locator("#entries")).to_contain_text("missing-on-purpose")
    expect(page.locator("#entries .bad")).to_have_count(0)


def test_with_probes_off_the_view_waits_for_a_click(page):
    with running_server("--no-probes") as server:
        host = ReferenceHost(page, server).open()
        expect_step(host.view, "result")
        expect_report(host.view, "off")
        page.wait_for_timeout(1000)
        assert {entry["name"] for entry in journal_of(host.run)} == {"", "debug-tool", "ui://debug-tool/mcp-app.html"}
        host.view.get_by_role("button", name="Compare").click()
        assert host.settled()["csp-connect-src"] == "pass"


@pytest.mark.parametrize(
    ("path", "tool", "check", "verdict"),
    [
        ("/gallery/result/mcp", "result-unicode", "visibility-model-only", "not-observed"),
        ("/gallery/result/mcp", "result-big-integers", "output-structured", "info"),
        ("/gallery/result/mcp", "result-lone-surrogate", "input-intact", "pass"),
        ("/variant/view-csp-declared/mcp", "debug-tool", "csp-declared", "info"),
        ("/variant/view-csp-on-listing/mcp", "debug-tool", "csp-connect-src", "not-observed"),
        ("/variant/view-csp-on-tool/mcp", "debug-tool", "csp-connect-src", "pass"),
        ("/variant/view-permissions/mcp", "debug-tool", "permissions-declared", "info"),
        ("/variant/tool-model-only/mcp", "debug-tool", "output-sent", "pass"),
        ("/variant/bridge-no-size/mcp", "debug-tool", "frame-follows-size", "not-observed"),
    ],
)
def test_what_a_variant_does_is_not_held_against_the_host(page, server, path, tool, check, verdict):
    verdicts = ReferenceHost(page, server).open(path=path, tool=tool).settled()
    assert (verdicts.problems, verdicts[check]) == ({}, verdict)
    assert verdicts.journeys[0]["stages"]["result-delivered"] == "yes"


def test_a_host_that_is_slow_to_resize_does_not_keep_its_failure(page, server):
    late = "window.resize = () => this.receiver.onNotification(m.method, m.params); if (!window.isAwake) return"
    host = ReferenceHost(page, server, [receiving("ui/notifications/size-changed", late)]).open()
    host.until(lambda verdicts: verdicts["frame-follows-size"] == "fail")
    page.evaluate("() => { window.isAwake = true; resize(); }")
    assert host.until(lambda verdicts: verdicts["frame-follows-size"] == "pass").problems == {}


def test_a_probe_that_the_network_stops_is_no_pass(page, server):
    page.route("**/probe/data.json", lambda route: route.abort())
    host = ReferenceHost(page, server, sandbox_patches=[("connect-src 'none'", "connect-src *")]).open()
    assert host.settled()["csp-connect-src"] == "not-observed"


def test_on_stdio_the_view_compares_and_aims_at_nothing(appbridge, era):
    page, requests = appbridge.page, []
    with stdio_client(era) as client:
        page.expose_function("relay", lambda method, params: client.reply(method, params))
        page.on("request", lambda request: requests.append(request.url))
        view = appbridge.mount(client.read()["contents"][0]["text"], bridge=False)
        page.evaluate("""() => addEventListener("message", async ({data: {id, method, params}}) => {
            if (/^(tools|resources)/.test(method)) host.post({...await relay(method, params), id});
            else if (id && method !== "ui/initialize") host.post({jsonrpc: "2.0", id, result: {}});
        })""")
        greeting = {"hostCapabilities": {"serverTools": {}}, "hostContext": {"containerDimensions": {"height": 150}}}
        appbridge.post({"jsonrpc": "2.0", "id": appbridge.wait_for("ui/initialize")["id"], "result": greeting})
        appbridge.notify(RESULT, client.call(seed=4))
        expect(view.locator("#comparison [data-path='/result']")).to_contain_text("content, structuredContent, _meta")
        expect(view.locator("[data-check=csp-connect-src]")).to_contain_text("On stdio")
        expect(view.locator("[data-verdict=pass] [data-check=csp-eval]")).to_have_count(1)
        expect_report(view)
    assert not [url for url in requests if "/probe/" in url]


def test_the_view_and_the_server_outline_and_compare_alike(page):
    page.route("http://views.test/**", lambda route: route.fulfill(path=VIEWS / route.request.url.split("/", 3)[3]))
    page.goto("http://views.test/common/theme.css")
    both = """async (texts) => {
        const {outline, compare} = await import("/reference/outline.js");
        const outlines = texts.map((text) => outline(JSON.parse(text)));
        return JSON.stringify([outlines, compare("", ...outlines)]);
    }"""

    @settings(max_examples=150)
    @given(json_values, json_values)
    def agree(sent, received):
        texts = [json.dumps(sent), json.dumps(received)]
        outlines, differences = json.loads(page.evaluate(both, texts))
        assert outlines == [outline(json.loads(text)) for text in texts]
        assert changes(differences) == changes(map(vars, compare("", *outlines)))

    agree()
