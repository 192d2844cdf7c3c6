"""Hosts with no fault of ours: the reference host, the Inspector and the official AppBridge."""

import json

import pytest
from playwright.sync_api import expect

from debug_server.host_checks import CHECKS
from debug_server.host_checks.registry import ONE_MOUNT
from tests.host_checks.model_faults import MARKER
from tests.support.verdicts import DECIDED, ReferenceHost, Verdicts, expect_report, journal_of

pytestmark = pytest.mark.site_isolation


def test_one_mount_in_the_reference_host_decides_all_that_it_should(page, server, era):
    host = ReferenceHost(page, server).open(era=era)
    verdicts = host.settled()
    assert verdicts.problems == {}
    assert [check for check in verdicts.having("not-observed") if CHECKS[check].needs == ONE_MOUNT] == []
    assert len(verdicts.having("pass")) >= 44
    (journey,) = verdicts.journeys
    assert (set(journey["stages"].values()), journey["differences"]) == ({"yes"}, [])
    assert page.evaluate("[referenceHost.notices, referenceHost.cspViolations, referenceHost.scriptErrors]") == [[]] * 3
    expect(host.view.locator("#comparison .badge").first).to_have_text("intact")
    assert host.view.locator("[data-check]").count() == len(CHECKS)

    own = [entry for entry in journal_of(host.run) if entry.get("name", "").startswith(("debug-log", "debug://"))]
    assert len([entry for entry in own if entry["name"] == "debug-log"]) <= 3
    assert not MARKER.search(json.dumps(own))


def test_one_mount_in_the_inspector(page, server, inspector, era):
    run = server.new_run()
    view = inspector.open_app(page, f"{run}/mcp", era=era)
    expect(view.locator("#comparison [data-path^='/result']").first).to_be_visible()
    expect_report(view)
    verdicts = Verdicts(run)
    assert len(verdicts.having(*DECIDED)) >= 70 and len(verdicts.having("pass")) >= 44
    assert verdicts.problems == {}
    assert set(verdicts.journeys[0]["stages"].values()) == {"yes"}
    assert verdicts.evidence("csp-data-images") == "The policy blocks data: images."


def test_the_inspector_leaves_a_view_waiting_after_a_json_rpc_error(page, server, inspector):
    run = server.new_run()
    view = inspector.open_app(page, f"{run}/mcp", {"variant": "error-internal"})
    expect(view.locator("[data-verdict=info] [data-check=failure-resolved]")).to_have_count(1)
    (call,) = [entry for entry in journal_of(run) if entry.get("name") == "debug-tool"]
    assert json.loads(call["response"]["body"])["error"]["code"] == -32603
    heard = view.locator(".timeline > [data-direction=in] > summary b").all_text_contents()
    assert [method for method in heard if "/tool-" in method or "teardown" in method] == ["ui/notifications/tool-input"]


def test_the_inspector_claims_permissions_that_its_frame_lacks(page, server, inspector):
    run = server.new_run()
    view = inspector.open_app(page, f"{run}/variant/view-permissions/mcp")
    expect_report(view)
    assert list(Verdicts(run).problems) == ["permissions-reported"]
    expect(view.locator("#host [data-field=hostCapabilities]")).to_contain_text("geolocation")
    locate = "() => new Promise((done) => navigator.geolocation.getCurrentPosition(done, ({message}) => done(message)))"
    assert "permissions policy" in view.locator("html").evaluate(locate)


@pytest.mark.parametrize("enforces", [True, False])
def test_a_bare_appbridge_forwards_calls_that_it_must_refuse(appbridge, server, era, enforces):
    run = server.new_run()
    expect_report(appbridge.connect(f"{run}/mcp", era).open(enforceVisibility=enforces))
    # That host copies the spec's default policy, which leaves out base-uri.
    assert list(Verdicts(run).problems) == ["visibility-model-only"] * (not enforces)
    assert Verdicts(run)["csp-base-uri"] == "info"
    assert any(entry.get("name") == "debug-model-only" for entry in journal_of(run)) != enforces


def test_appbridge_takes_a_state_and_refuses_one_over_its_limit(appbridge, server):
    run = server.new_run()
    for variant in ("view-state", "view-state-too-large"):
        expect_report(appbridge.connect(f"{run}/variant/{variant}/mcp").open(enforceVisibility=True))
    assert {Verdicts(run)[check] for check in ("state-context", "state-saved", "state-limit")} == {"pass"}
