"""Where the login sends a browser, and what it fetches. Every address that is contacted is a mock on loopback."""

import asyncio
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import urlencode, urlsplit

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from debug_server.client.guarded import GuardedTransport
from debug_server.mocks.oauth import client_documents
from debug_server.mocks.oauth.clients import is_loopback_uri, is_safe_redirect
from debug_server.variants.login import OAuthError
from tests.logins.host import CALLBACK, Host, query_of, steps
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
def documents():
    """Serves a client's metadata document, and some that are wrong."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            mock.paths.append(self.path)
            document = {"client_id": mock.url + self.path, "client_name": "Mock", "redirect_uris": [CALLBACK]}
            changes = {"/large": {"logo": "x" * 20_000}, "/other": {"client_id": "x"}, "/bare": {"redirect_uris": []}}
            self.send_response(302 if self.path == "/moved" else 200)
            self.send_header("location", "/client.json")
            self.end_headers()
            self.wfile.write(
                b"<html>" if self.path == "/page" else json.dumps(document | changes.get(self.path, {})).encode()
            )

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as mock:
        mock.url, mock.paths = f"http://127.0.0.1:{mock.server_port}", []
        threading.Thread(target=mock.serve_forever, args=(0.01,), daemon=True).start()
        yield mock
        mock.shutdown()


def test_a_user_of_this_machine_signs_in_with_a_local_document(host, documents):
    host.clients[host.issuer] = {"client_id": f"{documents.url}/client.json"}
    assert not host.use().get("isError")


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
def test_a_wrong_document_is_refused_with_the_cause(host, documents, path, cause):
    documents.paths.clear()
    reply = http.get(f"{host.server['authorization_endpoint']}?{urlencode({'client_id': documents.url + path})}")
    assert reply.status_code == 400 and cause in reply.text and documents.paths == [path]


@pytest.mark.parametrize(
    "sign", [{"x-forwarded-for": "203.0.113.9"}, {"sec-fetch-site": "cross-site"}, {"host": "tunnel.internal"}]
)
def test_a_caller_from_elsewhere_cannot_aim_the_fetch_at_this_machine(host, documents, sign):
    documents.paths.clear()
    for scheme, cause in (("http", "https URL"), ("https", "not fetched")):
        client_id = f"{scheme}://localhost:{documents.server_port}/client.json"
        assert (
            cause in http.get(host.server["authorization_endpoint"], params={"client_id": client_id}, headers=sign).text
        )
    assert documents.paths == []


@pytest.mark.parametrize(
    "addresses", [["10.0.0.1"], [OWN_PUBLIC_ADDRESS], ["169.254.169.254"], ["93.184.216.34", "::ffff:127.0.0.1"]]
)
def test_a_name_that_resolves_to_a_private_address_is_not_contacted(monkeypatch, addresses):
    async def never(*arguments):
        pytest.fail("It tried to connect.")

    monkeypatch.setattr(GuardedTransport, "_send_to", never)
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: {"eth0": [SimpleNamespace(address=OWN_PUBLIC_ADDRESS)]})
    monkeypatch.setattr(socket, "getaddrinfo", lambda *arguments: [(0, 0, 0, "", (each, 0)) for each in addresses])
    with pytest.raises(OAuthError, match="not fetched"):
        asyncio.run(client_documents.ClientDocuments().fetch("https://host.invalid/client.json", for_local_user=False))


def test_fetches_are_bounded_in_time_and_number(monkeypatch):
    async def fetch_too_many():
        fetcher = client_documents.ClientDocuments()
        fetches = (fetcher.fetch("https://host.invalid/a", for_local_user=False) for _ in range(5))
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
