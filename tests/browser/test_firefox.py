"""The view and the reference host in Firefox."""

import json
import re
from urllib.parse import urlencode, urlsplit

import pytest

from tests.support.appbridge import appbridge_site
from tests.support.firefox import running_firefox
from tests.support.server import wait_for
from tests.support.verdicts import Verdicts


@pytest.fixture(scope="module")
def firefox():
    with running_firefox() as running:
        yield running


def test_the_view_shows_compares_and_reports_under_the_official_bridge(firefox, server):
    run = server.new_run()
    with appbridge_site() as site:
        firefox.open(site)
        firefox.evaluate(f"host.connect({json.dumps({'url': f'{run}/mcp'})})")
        firefox.evaluate("host.open({tool: 'debug-tool', args: {contentType: 'mixed'}, enforceVisibility: true})")
        firefox.expect_text("#result [data-block=image]", "bytes", 1)
        firefox.expect_text("#comparison .badge", "intact", 1)
        firefox.press("#tab-call", 1)
        firefox.press("#call .primary", 1)
        firefox.expect_text("#call [data-comparison] .badge", "intact", 1)
        firefox.expect_text("[data-verdict=pass] [data-check=proxy-result]", "1 intact", 1)
    verdicts = Verdicts(run)
    assert verdicts.problems == {}
    # As in Chromium: that host's policy leaves out base-uri, and so does the spec's default.
    assert verdicts["csp-base-uri"] == "info"
    assert (verdicts["csp-connect-src"], verdicts["frame-follows-size"]) == ("pass", "pass")


def test_the_reference_host_mounts_a_view_and_calls_again(firefox, server):
    run = server.new_run()
    query = {"endpoint": f"{urlsplit(run).path}/mcp", "tool": "debug-tool", "arguments": '{"seed": 7}', "call": 1}
    firefox.errors.clear()
    firefox.open(f"{server.url}/host?{urlencode(query)}")
    firefox.expect_text("#input", "seed: 7", 2)
    firefox.expect_text("#coverage", "1 view", 2)
    firefox.press("[data-testid=call]")
    firefox.expect_text("#coverage", "2 views", 2)
    wait_for(lambda: [journey["differences"] for journey in Verdicts(run).journeys] == [[], []])
    verdicts = Verdicts(run)
    assert verdicts.problems == {} and len(verdicts.having("pass")) >= 44
    # The view's probes break the policy on purpose.
    assert [error for error in firefox.errors if not re.search("Content-Security-Policy|/probe/", error)] == []
