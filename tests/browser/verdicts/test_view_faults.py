"""Each fault breaks its own check, at the level of its duty, and no other."""

import pytest

from debug_server.host_checks import CHECKS
from tests.host_checks.view_faults import VIEW_FAULTS
from tests.support.reference_view import open_control, send
from tests.support.verdicts import ReferenceHost, Verdicts, expect_report


@pytest.mark.parametrize("check", VIEW_FAULTS)
def test_a_host_with_one_fault(page, server, check):
    fault = VIEW_FAULTS[check]
    host = ReferenceHost(page, server, [fault.host] if fault.host else [], [fault.sandbox] if fault.sandbox else [])
    host.open(fault.arguments, path=fault.path)
    if fault.button:
        host.click(fault.button)
    if fault.control:
        expect_report(host.view)
        send(open_control(host.view, fault.control))
    verdicts = host.until(lambda verdicts: check in verdicts.problems)
    assert list(verdicts.problems) == [check], verdicts.problems
    is_must = CHECKS[check].level == "must" and check not in ("context-locale", "context-time-zone")
    assert verdicts[check] == ("fail" if is_must else "warn")


def test_a_frame_with_no_origin(appbridge, server):
    run = server.new_run()
    expect_report(appbridge.connect(f"{run}/mcp").open(sandbox="allow-scripts", enforceVisibility=True))
    assert list(Verdicts(run).having("fail")) == ["sandbox-same-origin"]


def test_a_frame_on_the_hosts_own_origin(appbridge, server, site):
    run, origin = server.new_run(), site.partition("/host.html")[0]
    appbridge.page.goto(f"{origin}/host.html?sandbox={origin}")
    expect_report(appbridge.connect(f"{run}/mcp").open(enforceVisibility=True))
    assert list(Verdicts(run).having("fail")) == ["sandbox-origin"]
