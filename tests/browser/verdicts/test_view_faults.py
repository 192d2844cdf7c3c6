"""Each fault breaks its own check, at the level of its requirement, and no other."""

import pytest

from debug_server.host_checks import CHECKS
from tests.host_checks.view_faults import VIEW_FAULTS
from tests.support.reference_view import open_control, send
from tests.support.verdicts import ReferenceHost, Verdicts, expect_report

# Faults that do not hide one another share a page, which is most of the cost. Any other has a page of its own.
TOGETHER = [
    "context-theme context-locale context-platform context-safe-area csp-connect-src csp-img-src output-meta",
    "context-style-variables context-time-zone context-device context-tool-info csp-script-src csp-font-src",
    "init-types frame-container csp-style-src csp-media-src csp-eval output-structured proxy-read",
    "permissions-reported csp-frame-src message-one-reply message-unknown-method proxy-read-error input-intact",
    "display-mode csp-object-src proxy-result message-json-rpc output-is-error request-message",
    "permissions-undeclared proxy-arguments visibility-model-only input-once request-open-link",
    "init-result display-mode-reply input-partial request-model-context",
    "apps-advertised message-reserved output-content request-download",
    "message-not-early sandbox-attribute request-sampling",
]
GROUPS = [group.split() for group in TOGETHER]
GROUPS += [[check] for check in VIEW_FAULTS if not any(check in group for group in GROUPS)]


def level_of(check):
    return "fail" if CHECKS[check].level == "must" and check not in ("context-locale", "context-time-zone") else "warn"


@pytest.mark.parametrize("checks", GROUPS, ids=" ".join)
def test_a_host_with_these_faults(page, server, checks):
    faults = [VIEW_FAULTS[check] for check in checks]
    patches = [[patch for fault in faults if (patch := getattr(fault, side))] for side in ("host", "sandbox")]
    arguments = {name: value for fault in faults for name, value in fault.arguments.items()}
    host = ReferenceHost(page, server, *patches).open(arguments, path=faults[0].path)
    for fault in faults:
        if fault.button:
            host.click(fault.button)
        if fault.control:
            expect_report(host.view)
            send(open_control(host.view, fault.control))
    verdicts = host.until(lambda verdicts: verdicts.problems.keys() >= set(checks))
    assert {check: verdicts[check] for check in verdicts.problems} == {check: level_of(check) for check in checks}


def test_a_frame_with_no_origin(appbridge, server):
    run = server.new_run()
    expect_report(appbridge.connect(f"{run}/mcp").open(sandbox="allow-scripts", enforceVisibility=True))
    assert list(Verdicts(run).having("fail")) == ["sandbox-same-origin"]


def test_a_frame_on_the_hosts_own_origin(appbridge, server, site):
    run, origin = server.new_run(), site.partition("/host.html")[0]
    appbridge.page.goto(f"{origin}/host.html?sandbox={origin}")
    expect_report(appbridge.connect(f"{run}/mcp").open(enforceVisibility=True))
    assert list(Verdicts(run).having("fail")) == ["sandbox-origin"]
