"""Requests to the origin's root, whose path names no run."""

import sys
from contextlib import suppress

import pytest

from tests.hosts.testing import Run
from tests.logins.host import RESOURCE_DOCUMENT, Host, Stopped, end_run, origin_and_path, verdicts
from tests.support.client import http
from tests.support.paths import ROOT

SERVER_DOCUMENT = "/.well-known/oauth-authorization-server"


def challenged(server, variant, **options):
    host = Host(f"{server.new_run()}/variant/{variant}/mcp", **options)
    host.send(host.call_message())
    return host


def test_the_root_answers_for_the_login_that_its_caller_is_in(server):
    def root_issuer_after(url, client):
        client.post(url, json={})
        return client.get(server.url + SERVER_DOCUMENT).json()["token_endpoint"]

    first, second = server.new_run(), server.new_run()
    with type(http)(trust_env=False) as one, type(http)(trust_env=False) as other:
        assert root_issuer_after(f"{first}/auth/mcp", one).startswith(first)
        assert root_issuer_after(f"{second}/auth/mcp", other).startswith(second)
        assert one.get(server.url + SERVER_DOCUMENT).json()["token_endpoint"].startswith(first)
        # A host of an endpoint with no login must find none.
        one.post(plain := f"{server.new_run()}/mcp", json={})
        assert one.get(RESOURCE_DOCUMENT.join(origin_and_path(plain))).status_code == 404
        assert one.get(server.url + SERVER_DOCUMENT).status_code == 404


@pytest.mark.parametrize("other", ["auth-login", "auth-metadata-at-root"], ids=["refused", "guessed"])
def test_a_login_that_another_got_in_the_way_of_is_not_judged(server, other):
    host, bystander = challenged(server, "auth-metadata-at-root"), challenged(server, other)

    def only_the_root():
        bystander.send(bystander.call_message())
        return [server.url + RESOURCE_DOCUMENT]

    host.resource_urls = only_the_root
    with suppress(Stopped):
        host.use()
    for each in (host, bystander):
        assert set(verdicts(each.url).values()) == {"not-observed"}
        ending = end_run(each.url)
        assert (ending["has_mixup"], ending["row"]["verdict"]) == (True, "not-observed")
        assert "origin's root" in ending["row"]["evidence"]


def test_a_login_that_got_through_all_the_same_loses_only_the_checks_of_discovery(server):
    host = challenged(server, "auth-metadata-two-resources")
    challenged(server, "auth-login")
    host.resource_urls = lambda: Host.resource_urls(host)[::-1]
    host.use()
    found = verdicts(host.url)
    assert (found["login-resource-discovery"], found["login-pkce"]) == ("not-observed", "pass")


def test_a_login_that_has_its_token_or_whose_driver_is_done_is_in_nobodys_way(server):
    challenged(server, "auth-login").use()
    end_run(challenged(server, "auth-issuer-wrong").url)
    host = challenged(server, "auth-metadata-at-root")
    host.use()
    assert verdicts(host.url)["login-resource-discovery"] == "pass"


# It waits, so that the logins overlap.
OLD_HOST = """
import json, sys, time
sys.path.insert(0, sys.argv[2])
from tests.logins.host import Host

host = Host(sys.argv[1], "legacy", version="2025-03-26")
host.discover = lambda: (time.sleep(1), Host.discover(host))
print(json.dumps({"result": host.use()}))
"""


@pytest.mark.slow
def test_test_runs_again_alone_the_logins_of_a_host_that_always_asks_at_the_root():
    names = ["auth-challenge-text-body", "auth-token-type-lower-case", "auth-default-endpoints"]
    run = Run("--only", ",".join(names), "--", sys.executable, "-c", OLD_HOST, "{url}", ROOT)
    assert [run[name] for name in names] == [("pass", "intact")] * 3
