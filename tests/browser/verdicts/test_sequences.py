"""A long session in the official AppBridge: calls from the view, limits, a server that restarts, a second client."""

from playwright.sync_api import expect

from debug_server.names import VIEW_URI
from tests.host_checks.view_faults import INPUT, RESULT
from tests.support.client import Client
from tests.support.dashboard import open_dashboard
from tests.support.reference_view import open_control, send
from tests.support.server import free_port, running_server
from tests.support.verdicts import Verdicts, expect_report, journal_of

CUT_RESULTS = """() => host.bridge.oncalltool = async (params) => {
    const result = await host.client.callTool(params);
    return {...result, content: result.content.map((block) => ({...block, text: block.text.slice(0, 5000)}))};
}"""
ANSWER_ITSELF = """(answer) => host.bridge.oncalltool = (params) =>
    params.name === "debug-tool" ? answer : host.client.callTool(params)"""


def opened(appbridge, run, era="modern", **options):
    view = appbridge.connect(f"{run}/mcp", era).open(**{"enforceVisibility": True} | options)
    expect(view.locator("#comparison .badge").first).to_have_text("intact")
    expect_report(view)
    return view


def call_from(view, **fields):
    """Returns the comparison under the reply."""
    view.get_by_role("tab", name="Call tool").press("Enter")
    for name, value in fields.items():
        view.locator("#call").get_by_label(name, exact=True).fill(str(value))
    return send(view.locator("#call")).locator("[data-comparison]")


def shown(view, check, verdict):
    return view.locator(f"[data-verdict={verdict}] [data-check={check}]")


def test_a_host_that_cuts_the_result_of_a_call_from_the_view(appbridge, server, era):
    run = server.new_run()
    view = opened(appbridge, run, era)
    appbridge.page.evaluate(CUT_RESULTS)
    expect(call_from(view, seed=1).locator(".badge").first).to_have_text("intact")
    expect(shown(view, "proxy-result", "pass")).to_contain_text("1 intact, 0 changed")

    cut = call_from(view, resultSize=20_000)
    expect(cut.locator("[data-path='/result/content/3/text']")).to_contain_text("received 5,000 characters")
    expect(view.locator("#comparison .badge").first).to_have_text("1 difference")
    expect(shown(view, "proxy-result", "warn")).to_contain_text("call 3")

    expect(call_from(view, resultSize=0).locator(".badge").first).to_have_text("intact")
    expect(shown(view, "proxy-result", "warn")).to_contain_text("2 intact, 1 changed")
    verdicts = Verdicts(run)
    assert (verdicts["proxy-result"], verdicts["proxy-arguments"], verdicts["output-content"]) == (
        "warn",
        "pass",
        "pass",
    )
    changed = [
        [each["path"] for each in journey["differences"] if "content" in each["path"]] for journey in verdicts.journeys
    ]
    assert changed == [[], [], ["/result/content/3/text"], []]

    # A reload mounts a new view, through a host that now cuts nothing.
    appbridge.page.reload()
    expect(shown(opened(appbridge, run, era), "proxy-result", "warn")).to_have_count(1)
    assert Verdicts(run)["proxy-result"] == "warn"


def test_each_kind_of_later_call_is_compared_or_says_why_not(appbridge, server):
    run = server.new_run()
    view = opened(appbridge, run)
    refreshed = send(open_control(view, "Call debug-refresh")).locator("[data-comparison]")
    expect(refreshed.locator("[data-change=intact][data-path='/result']")).to_contain_text("content, structuredContent")

    appbridge.page.evaluate(ANSWER_ITSELF, {"content": [{"type": "text", "text": "Declined"}], "isError": True})
    expect(call_from(view)).to_contain_text("the server has no record of this call")
    expect(shown(view, "proxy-result", "pass")).to_contain_text("1 intact, 0 changed, 1 not compared")
    expect(view.locator("#comparison .badge", has_text="compared in part").first).to_be_visible()

    result = appbridge.page.evaluate("host.client.callTool({name: 'debug-tool', arguments: {seed: 5}})")
    appbridge.notify(INPUT, {"arguments": {"seed": 5}})
    appbridge.notify(RESULT, {key: value for key, value in result.items() if key != "structuredContent"})
    expect(view.locator("#later-calls [data-path='/result/structuredContent']")).to_have_count(1)
    expect(shown(view, "output-structured", "warn")).to_contain_text("In a later delivery")


def test_a_view_from_an_older_chat_compares_its_own_call_though_the_host_refuses_reads(appbridge, server):
    run, older = server.new_run(), Client(f"{server.new_run()}/mcp").call()
    read = appbridge.connect(f"{run}/mcp").page.evaluate("uri => host.client.readResource({uri})", VIEW_URI)
    view = appbridge.mount(read["contents"][0]["text"])
    appbridge.page.evaluate("() => void (host.bridge.onreadresource = () => Promise.reject(new Error('No')))")
    appbridge.notify(INPUT, {"arguments": {}})
    appbridge.notify(RESULT, older)
    expect_report(view)
    expect(call_from(view).locator(".badge").first).to_have_text("intact")
    expect(view.locator("#comparison")).to_contain_text("result: the server cannot tell which call this was")
    open_dashboard(dashboard := appbridge.page.context.new_page(), run, "tab=calls")
    expect(dashboard.locator("#journeys article")).to_contain_text(["from the view"])


def test_a_click_counts_after_any_number_of_messages(appbridge, server):
    run = server.new_run()
    view = opened(appbridge, run)
    control = open_control(view, "Call debug-refresh")
    control.get_by_role("button", name="Send").evaluate("button => { for (let n = 70; n--; ) button.click(); }")
    for number in range(70):
        appbridge.notify(f"example/unknown-{number}", {})
    send(open_control(view, "Send a message"))
    expect(shown(view, "request-message", "pass")).to_have_count(1)
    expect(view.locator("#later-calls")).to_contain_text("keeps 50 calls and has dropped 20")
    expect(view.locator("#coverage")).to_contain_text("no room for")
    expect_report(view)
    assert Verdicts(run).problems == {}


def test_a_host_that_keeps_the_view_reporting_pauses_it_until_a_click(appbridge, server):
    view = opened(appbridge, server.new_run())
    appbridge.page.evaluate(
        """(method) => {
        window.deliver = () => host.post({jsonrpc: "2.0", method, params: {content: []}});
        host.bridge.oncalltool = async () => (deliver(), {content: []});
        deliver();
    }""",
        RESULT,
    )
    expect_report(view, "paused")
    expect(view.locator("#checks")).to_contain_text("Paused: the view has sent 20 reports")
    expect(view.locator("#coverage")).to_contain_text("out of date")
    expect(view.locator("#coverage")).to_contain_text("The host changed the server's reply")
    appbridge.page.evaluate(CUT_RESULTS)
    send(open_control(view, "Open a link"))
    expect(shown(view, "request-open-link", "pass")).to_have_count(1)
    expect_report(view)
    expect(view.locator("#coverage .warn")).to_have_count(0)


def test_a_server_that_stops_is_not_the_hosts_fault_and_the_view_goes_on_when_it_is_back(appbridge):
    port = free_port()
    with running_server("--port", port) as server:
        run = server.new_run()
        view = opened(appbridge, run)
        appbridge.page.evaluate(CUT_RESULTS)
        call_from(view, resultSize=20_000)
        expect(shown(view, "proxy-result", "warn")).to_have_count(1)
        expect_report(view)
    expect(call_from(view)).to_contain_text("the server no longer answers")
    expect_report(view, "refused")
    status = view.locator("#checks [role=status]")
    expect(status).to_contain_text("It may have stopped")
    expect(status).not_to_contain_text("host")
    expect(view.locator("#tab-checks")).to_contain_text("old")
    with running_server("--port", port):
        expect_report(view)
        expect(shown(view, "proxy-result", "warn")).to_contain_text("no longer has this")
        expect(view.locator("#comparison > .stack > .stack")).to_contain_text("content, structuredContent")
        assert Verdicts(run).problems == {}


def test_a_second_client_gets_neither_the_views_calls_nor_its_verdicts(appbridge, server):
    run = server.new_run()
    view = opened(appbridge, run)
    other = Client(f"{run}/mcp", name="other")
    appbridge.page.evaluate(ANSWER_ITSELF, other.call(seed=3))
    expect(call_from(view, seed=3)).to_contain_text("no record of this call")
    expect(shown(view, "proxy-result", "pass")).to_contain_text("1 not compared")
    expect(view.locator("#coverage")).to_contain_text("AppBridge test host")
    name = next(entry["client"] for entry in journal_of(run) if entry["client"].startswith("other"))
    assert Verdicts(run, name)["proxy-result"] == "not-observed"


def test_a_new_report_keeps_open_groups_focus_and_selection(appbridge, server):
    view = opened(appbridge, server.new_run(), enforceVisibility=False)
    view.get_by_role("tab", name="Checks").click()
    view.locator("[data-verdict=pass] > summary").click()
    view.locator("[data-verdict=fail] > summary").click()
    view.get_by_role("button", name="Run the checks").focus()
    view.locator("[data-check=csp-eval] p").evaluate("node => getSelection().selectAllChildren(node)")
    place = """() => [[...document.querySelectorAll("#checks [open]")].map((group) => group.dataset.verdict),
        document.activeElement.textContent, String(getSelection()), scrollY]"""
    before = appbridge.frame.evaluate(place)
    assert before[:2] == [["pass"], "Run the checks"] and "eval" in before[2]
    appbridge.page.keyboard.press("Enter")
    appbridge.notify("ui/notifications/host-context-changed", {"theme": "dark"})
    expect(shown(view, "context-changes", "info")).to_contain_text("theme")
    expect_report(view)
    assert appbridge.frame.evaluate(place) == before

    view.locator("[data-check=csp-eval] a").click()
    assert appbridge.wait_for("ui/open-link")["params"]["url"].endswith("apps.mdx#host-behavior")


def test_the_inspectors_frame_that_is_not_as_tall_as_it_says_keeps_its_warning(page, server, inspector):
    run = server.new_run()
    page.set_viewport_size({"width": 1900, "height": 1300})
    # The Inspector's frame follows the view up to the height that it says, so the view must start well short of that.
    small = {"multipleBlocks": False, "includeStructuredContent": False, "includeMeta": False}
    view = inspector.open_app(page, f"{run}/mcp", small)
    expect(shown(view, "frame-fixed-size", "warn")).to_have_count(1)
    said = Verdicts(run).evidence("frame-fixed-size")
    call_from(view)
    expect(shown(view, "proxy-result", "pass")).to_contain_text("1 intact")
    # The reply has made the view so tall that the frame now has the height that the Inspector said.
    assert f"the height is {view.locator('html').evaluate('() => innerHeight')} px" in said
    expect(shown(view, "frame-fixed-size", "warn")).to_have_count(1)
    assert Verdicts(run)["frame-fixed-size"] == "warn"


def test_a_host_that_never_shrinks_the_frame_keeps_its_failure_when_the_view_grows(appbridge, server):
    run = server.new_run()
    view = opened(appbridge, run)
    appbridge.page.evaluate("""() => void (host.bridge.onsizechange = ({height}) =>
        host.frame.style.height = `${Math.max(height, host.frame.clientHeight)}px`)""")
    view.get_by_role("tab", name="Checks").click()
    expect(shown(view, "frame-follows-size", "fail")).to_have_count(1)
    call_from(view)
    expect(shown(view, "proxy-result", "pass")).to_contain_text("1 intact")
    appbridge.frame.wait_for_function("innerHeight === Math.ceil(document.body.getBoundingClientRect().height)")
    assert Verdicts(run)["frame-follows-size"] == "fail"
