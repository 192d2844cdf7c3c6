"""The reference host, taken through every click, variant and step that a check waits for."""

import json

from playwright.sync_api import expect

from debug_server.host_checks import CHECKS
from tests.host_checks.model_faults import MARKER, tour_steps
from tests.support.client import Client
from tests.support.reference_view import open_control, send
from tests.support.verdicts import ReferenceHost, expect_report

# Every other requirement passes, and every other fact is found.
LEFT_OVER = {
    "request-sampling": ("not-applicable", "It does not declare sampling."),
    "display-mode-unavailable": ("not-applicable", "It offers every mode."),
    "input-partial": ("info", "It streamed no partial input."),
    "failure-resolved": ("pass", "The view got ui/notifications/tool-cancelled."),
    "output-error-sent": ("pass", "The error arrived as tool-result."),
    "batch-receive": ("not-observed", "Needs the variant era-batch-requests."),
    # It declares no roots.
    "call-roots": ("not-observed", "Needs a call that asks for roots."),
    **dict.fromkeys(("stdin-framing", "stdin-shutdown"), ("not-applicable", "Only stdio has this rule.")),
    # Only the scripted model can show that.
    "state-kept-from-model": ("not-observed", "Needs view-state, then the model."),
    # It has no prompts of its own to show.
    "offers-arguments": ("not-observed", "Needs the prompt debug-sample."),
    "capabilities-respected": ("not-observed", "Needs prompt-undeclared, and a server with prompts."),
}
NO_SESSIONS = ("not-applicable", "Only the legacy era on Streamable HTTP has sessions.")
NO_HANDSHAKE = ("not-applicable", "The modern era has no handshake.")
NO_SUCH_HEADER = ("not-applicable", "Only the modern era on Streamable HTTP has this header.")
NO_RETRIES = ("not-applicable", "The legacy era asks for input with requests of the server's.")
NO_RESUMING = ("not-applicable", "Only the legacy era on Streamable HTTP resumes streams.")
LEFT_OVER_IN = {
    "modern": {
        **dict.fromkeys(("session-id", "session-renewal", "session-delete"), NO_SESSIONS),
        **dict.fromkeys(("initialize-first", "initialize-params", "initialized-sent"), NO_HANDSHAKE),
        **dict.fromkeys(("stream-resume", "stream-retry"), NO_RESUMING),
        "header-version-negotiated": (
            "not-applicable",
            "Only the legacy era on Streamable HTTP negotiates a version for this header.",
        ),
        # It cancels by closing the call's stream.
        "cancel-reference": ("not-observed", "Needs a notifications/cancelled."),
    },
    "legacy": {
        **dict.fromkeys(("header-method", "header-name", "header-params"), NO_SUCH_HEADER),
        "request-meta": ("not-applicable", "The legacy era says these once, in initialize."),
        **dict.fromkeys(("call-request-state", "call-retry-inputs", "call-retry-id"), NO_RETRIES),
    },
}


def click_every_request(host):
    link = open_control(host.view, "Open a link")
    link.get_by_label("url").fill(f"{host.server.url}/probe/data.json")
    with host.page.context.expect_page() as opened:
        send(link)
        host.click("accept")
    expect(opened.value).to_have_url(f"{host.server.url}/probe/data.json")
    opened.value.close()
    for title in ("Send a message", "Update model context"):
        expect(send(open_control(host.view, title))).to_contain_text("Reply")
    with host.page.expect_download():
        send(open_control(host.view, "Download a file"))
        host.click("accept")
    send(open_control(host.view, "Change display mode"))
    host.until(lambda verdicts: verdicts["display-mode-notified"] == verdicts["request-download"] == "pass")
    host.click("mode-inline")


def take_the_tour(host):
    page = host.page

    def call(tool, arguments):
        page.get_by_test_id("tool").select_option(tool)
        page.get_by_test_id("arguments").fill(json.dumps(arguments))
        host.click("call")
        expect(page.locator("html")).to_have_attribute("data-settled", "true")
        return page.evaluate("referenceHost.model")

    mounts = host.mounts()
    context = " ".join(call("debug-tool", step) for step in tour_steps(Client(f"{host.server.new_run()}/mcp")))
    expect_report(host.view, "off")
    assert host.mounts() == mounts
    offered = page.get_by_test_id("tool").locator("option:not([disabled])").evaluate_all("all => all.map(o => o.value)")
    call("debug-report", {"markers": " ".join(MARKER.findall(context)), "tools": " ".join(offered)})
    page.get_by_test_id("tool").select_option("debug-tool")


def test_the_reference_host_passes_every_check_that_applies_to_it(page, server, era):
    host = ReferenceHost(page, server)

    def meet(variant, check, arguments=None, answer=None):
        host.open(arguments, path=f"/variant/{variant}/mcp", era=era)
        if answer:
            host.click(answer)
        return host.until(lambda verdicts: verdicts[check] != "not-observed")

    host.open({"simulateError": True}, era=era).settled()
    click_every_request(host)
    take_the_tour(host)
    host.call_again({"variant": "error-internal"})
    host.call_again({"delayMs": 300_000}).click("cancel")
    host.until(lambda verdicts: verdicts["cancel-notified"] == "pass")
    host.call_again({"variant": "view-border", "pin": True}).call_again()
    if era == "modern":
        meet("tool-header-param", "header-params", {"locale": "de_DE"})
        meet("flow-elicitation", "call-request-state", answer="decline")
    else:
        host.click("connect")
        host.until(lambda verdicts: verdicts["session-delete"] == "info")
        meet("http-session-expired", "session-renewal")
        meet("sse-resume", "stream-resume")
    meet("view-csp-declared", "csp-declared")
    meet("view-permissions", "permissions-declared")
    meet("view-modes-preferred", "display-mode-preferred")
    meet("view-state-too-large", "state-limit")
    meet("view-state", "state-saved")
    meet("view-state", "state-restored")
    verdicts = meet("tool-paginated", "list-pagination")

    assert verdicts.problems == {}
    best = {check.id: "info" if check.level == "fact" else "pass" for check in CHECKS.values()}
    others = {check: (verdicts[check], verdicts.evidence(check)) for check in CHECKS if verdicts[check] != best[check]}
    # It has no login and no tasks.
    unused = {name for name, check in CHECKS.items() if check.group in ("Login", "Tasks")}
    assert {verdicts[check] for check in unused} <= {"not-observed", "not-applicable"}
    others = {check: found for check, found in others.items() if check not in unused}
    assert others == LEFT_OVER | LEFT_OVER_IN[era]
