"""Where the login sends a browser, and what it fetches. Every address that is contacted is a mock on loopback."""

import asyncio
import json
import socket
import ssl
from ipaddress import ip_address
from types import SimpleNamespace
from urllib.parse import urlsplit

import httpx2
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from debug_server.client import guarded
from debug_server.mocks.oauth import client_documents
from debug_server.mocks.oauth.clients import is_loopback_uri, is_safe_redirect
from debug_server.names import CLIENT_DOCUMENT
from debug_server.show.in_process import InProcessServer
from debug_server.variants.login import OAuthError
from tests.logins.host import CALLBACK, Host, query_of, steps
from tests.logins.tls import serving_https
from tests.support.client import http

OWN_PUBLIC_ADDRESS = "93.184.216.35"
AWAY = "https://host.invalid/callback"


@pytest.fixture
def host(server):
    host = Host(f"{server.new_run()}/auth/mcp")
    host.discover()
    return host


@pytest.mark.parametrize(
    ("uri", "is_safe", "is_loopback"),
    [
        ("http://localhost:1/a?b=c", True, True),
        ("http://[::1]:80/", True, True),
        ("HTTP://LOCALHOST/", True, True),
        ("https://localhost.host.invalid/", True, False),
        ("editor://localhost/callback", True, False),
        ("com.example.app:/callback", True, False),
        ("http://host.invalid/", False, False),
        ("http://localhost@host.invalid/", False, False),
        ("http://host.invalid\\@localhost/", False, False),
        ("http://localhost:80.host.invalid/", False, False),
        ("http://localhost/#a", False, False),
        ("http://localhost/\r\nset-cookie: a", False, False),
        ("https:/host.invalid", False, False),
        ("JavaScript://localhost/%0aalert(1)", False, False),
    ],
)
def test_redirect_uris(uri, is_safe, is_loopback):
    assert (is_safe_redirect(uri), is_loopback_uri(uri)) == (is_safe, is_loopback)


@given(st.lists(st.sampled_from(["localhost", "a.invalid", "[::1]", *"/\\@:.?#[]1 \t"]), max_size=7).map("".join))
def test_what_is_taken_for_loopback_has_a_loopback_host(rest):
    if is_safe_redirect(uri := f"http://{rest}"):
        name = urlsplit(uri).hostname
        assert name == "::1" or name.rpartition(".")[2] == "localhost"


def test_any_other_address_gets_a_consent_page_that_names_it(host):
    host.registration = {"redirect_uris": [AWAY], "client_name": "<script>x</script>"}
    host.authorization = {"redirect_uri": AWAY}
    page = http.get(url := host.authorization_url())
    assert page.status_code == 200 and "go to host.invalid?" in page.text and "<script>" not in page.text
    assert "frame-ancestors 'none'" in page.headers["content-security-policy"]
    assert steps(host.url)[-1]["facts"]["awaitsConsent"]
    assert query_of(http.post(url, data={"decision": "deny"}))["error"] == "access_denied"
    allowed = http.post(url, data={"decision": "allow"})
    assert allowed.status_code == 303 and host.exchange_code(query_of(allowed)["code"]).status_code == 200


def test_nothing_but_the_button_gets_past_the_consent_page(host):
    host.authorization = {"client_id": "debug-client", "redirect_uri": AWAY}
    url = host.authorization_url()
    replies = [
        http.get(url + "&decision=allow"),
        http.request("GET", url, data={"decision": "allow"}),
        http.post(url),
        http.post(url, data={"decision": "allow"}, headers={"origin": "http://localhost:1"}),
        # An error is not sent there unasked either.
        http.get(url.replace("S256", "plain")),
    ]
    assert [reply.headers.get("location") for reply in replies] == [None] * 5


@pytest.fixture(scope="module")
def documents(tmp_path_factory):
    """Serves a client's metadata document, and some that are wrong."""

    def answer(request):
        path = request.path
        document = {"client_id": mock.url + path, "client_name": "Mock", "redirect_uris": [CALLBACK]}
        changes = {"/large": {"logo": "x" * 20_000}, "/other": {"client_id": "x"}, "/bare": {"redirect_uris": []}}
        body = b"<html>" if path == "/page" else json.dumps(document | changes.get(path, {})).encode()
        return 302 if path == "/moved" else 200, {"location": "/client.json"}, body

    with serving_https(answer, tmp_path_factory.mktemp("documents")) as mock:
        yield mock


@pytest.fixture
def public_documents(documents, monkeypatch):
    """In this process, loopback stands for a public address, and the mock's certificate is trusted."""
    monkeypatch.setattr(guarded, "may_fetch", lambda address, allow_private: ip_address(address).is_loopback)
    monkeypatch.setattr(psutil, "net_if_addrs", dict)
    monkeypatch.setattr(guarded, "tls_context", lambda: ssl.create_default_context(cafile=documents.certificate))
    documents.paths.clear()
    return documents


def fetch(client_id):
    return asyncio.run(client_documents.ClientDocuments().fetch(client_id))


def test_a_host_signs_in_with_a_document_that_is_fetched_over_tls(public_documents):
    async def authorize(redirect_uri):
        asked = {"client_id": f"{public_documents.url}/client.json", "redirect_uri": redirect_uri}
        asked |= {"response_type": "code", "code_challenge": "x" * 43, "code_challenge_method": "S256"}
        async with httpx2.AsyncClient(transport=InProcessServer("http://localhost")) as browser:
            return await browser.get("http://localhost/auth/oauth/authorize", params=asked)

    assert "code" in query_of(asyncio.run(authorize(CALLBACK)))
    assert "redirect_uri is not one" in asyncio.run(authorize(AWAY)).text


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("/large", "the limit"),
        ("/other", "own URL"),
        ("/bare", "redirect_uris"),
        ("/page", "not JSON"),
        ("/moved", "302"),
    ],
)
def test_a_wrong_document_is_refused_with_the_cause(public_documents, path, cause):
    with pytest.raises(OAuthError, match=cause):
        fetch(public_documents.url + path)
    assert public_documents.paths == [path]


def test_the_certificate_must_be_for_the_name_in_the_url(public_documents):
    with pytest.raises(OAuthError, match="certificate"):
        fetch(public_documents.url.replace("localhost", "127.0.0.1") + "/client.json")
    assert public_documents.paths == []


def test_no_caller_can_aim_the_fetch_at_this_machine(host, documents):
    """One who comes through a plain TCP tunnel looks just like this one."""
    documents.paths.clear()
    for scheme, cause in (("http", "https URL"), ("https", "not fetched")):
        client_id = f"{scheme}://localhost:{documents.server_port}/client.json"
        page = http.get(host.server["authorization_endpoint"], params={"client_id": client_id}).text
        assert cause in page and CLIENT_DOCUMENT in page
    assert documents.paths == []


@pytest.mark.parametrize(
    "addresses", [["10.0.0.1"], [OWN_PUBLIC_ADDRESS], ["169.254.169.254"], ["93.184.216.34", "::ffff:127.0.0.1"]]
)
def test_a_name_that_resolves_to_a_private_address_is_not_contacted(monkeypatch, addresses):
    async def never(*arguments):
        pytest.fail("It tried to connect.")

    monkeypatch.setattr(guarded.GuardedTransport, "_send_to", never)
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: {"eth0": [SimpleNamespace(address=OWN_PUBLIC_ADDRESS)]})
    monkeypatch.setattr(socket, "getaddrinfo", lambda *arguments: [(0, 0, 0, "", (each, 0)) for each in addresses])
    with pytest.raises(OAuthError, match="not fetched"):
        fetch("https://host.invalid/client.json")


def test_fetches_are_bounded_in_time_and_number(monkeypatch):
    async def fetch_too_many():
        fetcher = client_documents.ClientDocuments()
        fetches = (fetcher.fetch("https://host.invalid/a") for _ in range(5))
        return [str(error) for error in await asyncio.gather(*fetches, return_exceptions=True)]

    monkeypatch.setattr(client_documents, "_download", lambda *arguments: asyncio.Event().wait())
    monkeypatch.setattr(client_documents, "SECONDS", 0)
    *waited, refused = asyncio.run(fetch_too_many())
    assert all("did not arrive" in error for error in waited) and "the limit" in refused


# Last, since `asyncio.run` cannot be used once the browser has started.
@pytest.mark.slow
def test_a_person_allows_a_login_in_a_browser(host, page):
    host.authorization = {"client_id": "debug-public-client", "redirect_uri": "debug-test://callback"}
    page.goto(host.authorization_url())
    with page.expect_request(lambda request: request.url.startswith("debug-test:")) as request:
        page.get_by_role("button", name="Allow").click(no_wait_after=True)
    assert "code=" in request.value.url
