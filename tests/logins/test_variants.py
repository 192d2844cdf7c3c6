"""Each `auth` variant on a real socket, with a careful host."""

import pytest

from debug_server.variants import matching
from tests.logins.host import Host, Stopped, verdicts
from tests.support.server import running_server

# Why the host stops. With every other variant, it gets its result.
STOPS = {
    "no resource metadata": "challenge-single-quotes issuers-none no-resource-metadata default-endpoints",
    "no server metadata": "issuer-is-endpoint",
    "resource": "resource-slash resource-wrong",
    "issuer": "issuer-wrong issuer-slash",
    "pkce": "pkce-unlisted",
    "registration got 200": "registration-200",
    "registration got 400": "registration-strict",
    "registration got 403": "registration-forbidden",
    "unsupported_response_type": "client-credentials",
    "invalid_request": "only-localhost resource-refused",
    "invalid_target": "resource-api-uri",
    "access_denied": "denied",
    "state": "state-wrong",
    "iss": "iss-missing iss-wrong iss-unexpected iss-normalized",
    "no token": "token-form token-nested token-error-200",
    "still refused": "scope-never-granted token-never-works",
    "tool error": "challenge-in-result",
}
STOP_OF = {f"auth-{name}": why for why, names in STOPS.items() for name in names.split()}
NEED_PARALLEL_CALLS = {"login-refresh-once"}


@pytest.mark.slow
@pytest.mark.parametrize("variant", matching("auth"), ids=lambda variant: variant.id)
def test_a_careful_host_gets_through_or_stops_for_the_right_reason_and_breaks_no_check(server, variant):
    host = Host(server.new_run() + variant.path)
    try:
        host.tools()
        ending = "tool error" if host.use().get("isError") else None
    except Stopped as stop:
        ending = str(stop)
    found = verdicts(host.url)
    assert ending == STOP_OF.get(variant.id) and not {"fail", "warn", "error"} & set(found.values())
    assert {found[check] for check in set(variant.checks) - NEED_PARALLEL_CALLS} <= {"pass"}


@pytest.mark.parametrize("name", ["auth-no-resource-metadata", "auth-default-endpoints"])
def test_hosts_of_2025_03_26_sign_in_at_the_root_each_in_its_own_run(server, name):
    hosts = [Host(f"{server.new_run()}/variant/{name}/mcp", "legacy", version="2025-03-26") for _ in range(2)]
    for host in hosts:
        host.use()
    for host in hosts:
        if name == "auth-default-endpoints":
            assert host.server["token_endpoint"] == f"{server.url}/token"
        assert host.refresh() and not host.use().get("isError")


def test_a_variant_given_by_its_flag_puts_its_login_before_mcp():
    with running_server("--variant", "auth-openid-at-root") as server:
        host = Host(f"{server.url}/mcp")
        assert not host.use().get("isError") and host.issuer == server.url


def test_a_call_that_names_a_login_variant_is_told_its_url(client):
    assert "/variant/auth-lazy/mcp" in client.refusal(variant="auth-lazy")
