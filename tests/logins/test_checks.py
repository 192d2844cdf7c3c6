"""The checks of a host's login."""

import pytest

from debug_server.host_checks import CHECKS
from tests.logins.faults import LOGIN_FAULTS
from tests.logins.host import Host, verdicts
from tests.support.client import http


def faults_found(server, check, era="modern", **options):
    variant, play = LOGIN_FAULTS[check]
    host = Host(server.new_run() + (f"/variant/{variant}/mcp" if variant else "/auth/mcp"), era, **options)
    if era == "legacy":
        # It would list before its handshake.
        host.tools = lambda: None
    play(host)
    return {name: verdict for name, verdict in verdicts(host.url).items() if verdict in ("fail", "warn", "error")}


@pytest.mark.parametrize("check", LOGIN_FAULTS)
def test_a_fault_breaks_its_check_and_no_other(server, check):
    assert faults_found(server, check) == {check: "fail" if CHECKS[check].level == "must" else "warn"}


@pytest.mark.parametrize(
    ("check", "version", "verdict"),
    [
        ("login-resource", "2025-06-18", "fail"),
        ("login-resource", "2025-03-26", None),
        ("login-pkce-support", "2025-11-25", "fail"),
        ("login-pkce-support", "2025-06-18", None),
        ("login-wrong-issuer", "2025-11-25", "warn"),
        ("login-wrong-iss", "2025-11-25", None),
        ("login-application-type", "2025-11-25", None),
        ("login-step-up", "2025-11-25", None),
    ],
)
def test_a_host_is_held_to_the_revision_that_it_spoke(server, check, version, verdict):
    assert faults_found(server, check, "legacy", version=version) == ({check: verdict} if verdict else {})


def test_a_host_that_has_not_signed_in_passes_nothing(server):
    host = Host(f"{server.new_run()}/auth/mcp")
    host.send(host.call_message())
    assert set(verdicts(host.url).values()) == {"not-observed"}


def test_one_refresh_for_parallel_calls_passes(server):
    host = Host(f"{server.new_run()}/variant/auth-refresh-single-use/mcp")
    host.tools()
    assert host.send(host.call_message()).status_code == 401 and host.use()
    assert verdicts(host.url)["login-refresh-once"] == "pass"


def test_two_hosts_on_one_run_are_judged_apart(server):
    url = f"{server.new_run()}/auth/mcp"
    careless, careful = Host(url, name="careless", authorization={"state": None}), Host(url, name="careful")
    # This one signs in before it connects.
    careful.discover()
    careful.sign_in()
    careless.use()
    careful.use()
    assert [verdicts(url, f"{name} 1.0")["login-state"] for name in ("careless", "careful")] == ["warn", "pass"]


def test_steps_stay_with_a_host_that_asks_for_the_challenge_again_with_no_name(server):
    host = Host(f"{server.new_run()}/variant/auth-metadata-unnamed/mcp")
    host.send(host.call_message())
    http.post(host.url, json={})
    host.discover()
    host.sign_in()
    host.use()
    assert verdicts(host.url)["login-resource-discovery"] == "pass"
