"""`/auth/mcp`: a correct login, and what it refuses."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from debug_server.mocks.oauth.store import Table
from debug_server.names import CLIENT_DOCUMENT
from tests.logins.host import CALLBACK, RESOURCE_DOCUMENT, Host, Stopped, api, end_run, query_of, steps
from tests.support.client import HEADERS, TOKEN, http, text_of
from tests.support.server import running_server, wait_for


@pytest.fixture
def host(server):
    """It has read the metadata."""
    host = Host(f"{server.new_run()}/auth/mcp")
    host.discover()
    return host


def status_with(url, token):
    return Host(url).send(Host(url).message("tools/list"), {"authorization": f"Bearer {token}"}).status_code


@pytest.mark.parametrize("version", ["2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26"])
def test_a_host_of_each_revision_signs_in_and_steps_up(server, version):
    host = Host(f"{server.new_run()}/auth/mcp", "modern" if version > "2026" else "legacy", version=version)
    assert not host.use().get("isError") and host.tokens["scope"] == "debug:read"
    assert "debug-write" in host.tools() and "Nothing was written" in text_of(host.use("debug-write"))
    assert host.tokens["scope"] == "debug:read debug:write"
    taken = [step["step"] for step in steps(host.url) if step["step"] != "resource-metadata"]
    assert taken[:4] == ["server-metadata", "registration", "authorization", "token"]


@pytest.mark.parametrize(
    "client",
    [
        {"client_id": "debug-public-client"},
        {"client_id": CLIENT_DOCUMENT},
        {"client_id": "debug-client", "client_secret": "debug-secret"},
    ],
)
def test_a_client_that_is_known_beforehand(host, client):
    host.clients[host.issuer] = client
    assert not host.use().get("isError") and "registration" not in [step["step"] for step in steps(host.url)]


def test_client_credentials_need_the_secret(host):
    def ask(client_id, secret):
        return http.post(
            host.server["token_endpoint"], data={"grant_type": "client_credentials"}, auth=(client_id, secret)
        )

    tokens = ask("debug-client", "debug-secret").json()
    assert status_with(host.url, tokens["access_token"]) == 200 and "refresh_token" not in tokens
    assert ask("debug-client", "wrong").status_code == 401
    assert ask("debug-public-client", "").json()["error"] == "unauthorized_client"


@pytest.mark.parametrize(
    ("change", "error"),
    [
        ({"code_challenge": None}, "invalid_request"),
        ({"code_challenge_method": "plain"}, "invalid_request"),
        ({"response_type": "token"}, "unsupported_response_type"),
        ({"resource": "https://other.invalid/mcp"}, "invalid_target"),
        ({"redirect_uri": "http://127.0.0.1:7777/other"}, "authorization got 400"),
        ({"client_id": "nobody"}, "authorization got 400"),
    ],
)
def test_a_bad_authorization_request_is_refused_and_recorded(host, change, error):
    host.authorization = change
    with pytest.raises(Stopped, match=error):
        host.authorize()
    assert steps(host.url)[-1]["problem"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"code_verifier": "x" * 43}, "does not match code_challenge"),
        ({"code_verifier": None}, "verifier"),
        ({"redirect_uri": CALLBACK + "2"}, "redirect URI"),
        ({"client_id": "debug-public-client"}, "another client"),
        ({"resource": "https://other.invalid/mcp"}, "resource must be"),
        ({"grant_type": "password"}, "grant_type must be"),
    ],
)
def test_a_bad_token_request_is_told_the_cause(host, change, cause):
    reply = host.exchange_code(host.authorize(), **change)
    assert reply.status_code == 400 and cause in reply.json()["error_description"]


def test_a_second_use_of_a_code_revokes_its_tokens(host):
    code = host.authorize()
    token = host.exchange_code(code).json()["access_token"]
    assert status_with(host.url, token) == 200
    assert host.exchange_code(code).json()["error"] == "invalid_grant" and status_with(host.url, token) == 401


def test_a_refresh_rotates_the_token_and_adds_no_scope(host):
    host.sign_in()
    first = host.tokens
    assert host.refresh() and host.tokens["refresh_token"] != first["refresh_token"]
    assert status_with(host.url, host.tokens["access_token"]) == 200
    host.token_fields = {"scope": "debug:read debug:write"}
    assert not host.refresh()


def test_a_token_opens_its_own_endpoint_and_nothing_else(server, host):
    host.sign_in()
    token = host.tokens["access_token"]
    assert status_with(f"{server.new_run()}/auth/mcp", token) == status_with(host.url, TOKEN) == 401
    assert http.get(f"{server.url}/api/runs", headers={"authorization": f"Bearer {token}"}).status_code == 401
    assert http.post(f"{host.url}?access_token={token}", json=host.message("ping")).status_code == 401


def test_a_batch_cannot_hide_a_call_that_needs_more(server):
    host = Host(f"{server.new_run()}/auth/mcp", "legacy", version="2025-03-26")
    host.use()
    headers = HEADERS | {"authorization": f"Bearer {host.tokens['access_token']}"}
    assert http.post(host.url, json=[host.call_message("debug-write")], headers=headers).status_code == 403


def test_no_secret_is_recorded_or_printed(server, host):
    host.registration = {"token_endpoint_auth_method": "client_secret_post"}
    code = host.authorize()
    host.tokens, host.token_issuer = host.exchange_code(code).json(), host.issuer
    hidden = [
        code,
        host.verifier,
        host.client["client_secret"],
        host.tokens["access_token"],
        host.tokens["refresh_token"],
    ]
    assert host.refresh()
    http.get(f"{host.server['authorization_endpoint']}?code_challenge={host.verifier}&scope={code}")
    http.post(f"{host.url}?t={host.tokens['access_token']}", json=host.call_message(note=code))
    wait_for(lambda: len(steps(host.url)) == 7)
    shown = api(host.url, "journal").text + api(host.url, "report").text + server.output
    assert [secret for secret in [*hidden, host.tokens["access_token"]] if secret in shown] == []


@pytest.mark.parametrize("body", [b"", b"[]", b"{", b'{"redirect_uris": 7}', b'{"redirect_uris": []}', b" " * 9000])
def test_a_bad_registration_gets_an_error(host, body):
    reply = http.post(host.server["registration_endpoint"], content=body)
    assert reply.status_code in (400, 413) and reply.json()["error_description"]


@given(st.data())
def test_no_request_makes_the_login_fail_or_splits_a_header(login_server, data):
    base = data.draw(st.sampled_from(["/auth", "/variant/auth-login%0D%0A", "/variant/%E2%80%83auth-refresh"]))
    names = "response_type client_id client_secret redirect_uri scope state resource grant_type code code_verifier"
    usual = [
        "code",
        "debug-client",
        "debug-secret",
        CALLBACK,
        "authorization_code",
        "client_credentials",
        "refresh_token",
    ]
    keys = st.sampled_from([*names.split(), "refresh_token", "code_challenge", "redirect_uris", "grant_types"])
    fields = data.draw(st.dictionaries(keys, st.sampled_from(usual) | st.text(max_size=8)))
    known = {"client_id": "debug-public-client", "redirect_uri": CALLBACK, "response_type": "code"}
    url = f"{login_server.url}/run/fuzzed-login{base}"
    replies = [
        http.post(f"{url}/mcp", json=fields),
        http.get(f"{url}/oauth/authorize", params=known | {"code_challenge_method": "S256"} | fields),
        http.post(f"{url}/oauth/token", data=known | fields),
        http.post(f"{url}/oauth/register", json={"redirect_uris": [CALLBACK]} | fields),
    ]
    end_run(url)
    assert replies[0].status_code == 401 and max(reply.status_code for reply in replies) < 500


def test_every_url_is_the_public_one():
    public = "https://tunnel.example/tools"
    with running_server("--public-url", public) as server:
        challenge = http.post(f"{server.url}/auth/mcp", json={}).headers["www-authenticate"]
        assert f'resource_metadata="{public}{RESOURCE_DOCUMENT}/auth/mcp"' in challenge
        resource = http.get(f"{server.url}{RESOURCE_DOCUMENT}/auth/mcp").json()
        assert (resource["resource"], resource["authorization_servers"]) == (
            f"{public}/auth/mcp",
            [f"{public}/auth/oauth"],
        )
        for path in (
            "/auth/oauth/.well-known/openid-configuration",
            "/.well-known/oauth-authorization-server/tools/auth/oauth",
        ):
            document = http.get(server.url + path).json()
            assert document["issuer"] == f"{public}/auth/oauth" and "127.0.0.1" not in json.dumps(document)
        redirect = http.get(f"{server.url}/auth/oauth/authorize?client_id=debug-client&redirect_uri={CALLBACK}")
        assert query_of(redirect)["iss"] == f"{public}/auth/oauth"


def test_a_table_is_bounded_and_its_records_expire():
    now = [0]
    table = Table(3, 10, lambda: now[0])
    for key in range(5):
        now[0] = key
        table.put(key, "record")
    assert [key for key in range(5) if table.get(key)] == [2, 3, 4]
    now[0] = 13
    assert [key for key in range(5) if table.get(key)] == [4]
