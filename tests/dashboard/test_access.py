import asyncio

import httpx2
import pytest

from debug_server.dashboard.routes import page_routes
from debug_server.server.app import App
from debug_server.server.service import Service
from debug_server.settings import Settings
from tests.support.client import Client, http
from tests.support.server import running_server

TOKEN = "open-sesame-0123"
BEARER = {"authorization": f"Bearer {TOKEN}"}
PROXIED = {"x-forwarded-for": "203.0.113.9"}
PRIVATE = [
    ("GET", "/api/runs"),
    ("GET", "/api/runs/default/journal"),
    ("GET", "/api/runs/default/journal/1"),
    ("GET", "/api/runs/default/calls"),
    ("GET", "/api/runs/default/report"),
    ("DELETE", "/api/runs/default/pin"),
]


@pytest.fixture(scope="module")
def guarded():
    with running_server("--token", TOKEN, "--allow-origin", "https://allowed.example") as server:
        Client(f"{server.url}/mcp").call()
        yield server
        assert TOKEN not in server.output.partition("Add it to a host")[2]


@pytest.mark.parametrize(("verb", "path"), PRIVATE)
def test_only_a_direct_request_or_the_token_gets_in(guarded, verb, path):
    def status(headers, query=""):
        return http.request(verb, guarded.url + path + query, headers=headers).status_code

    assert status({}) == status(PROXIED | BEARER) == status(PROXIED, f"?token={TOKEN}") == 200
    assert status(PROXIED) == status(PROXIED, "?token=") == status(PROXIED, "?token=%C3%A9") == 401
    assert status(PROXIED | {"authorization": f"Bearer {TOKEN[:-1]}"}) == 401
    assert status(PROXIED | {"cookie": f"token={TOKEN}"}) == 401


@pytest.mark.parametrize(
    "header",
    [
        "forwarded: for=203.0.113.9",
        "x-forwarded-host: localhost",
        "x-forwarded-proto: https",
        "x-real-ip: 127.0.0.1",
        "via: 1.1 proxy",
        "cf-connecting-ip: 203.0.113.9",
        "host: debug-server:3001",
        "host: 192.0.2.7:3001",
    ],
)
def test_a_sign_of_a_proxy_needs_the_token_and_says_where_it_is(guarded, header):
    refusal = http.get(f"{guarded.url}/api/runs", headers=[header.split(": ")])
    assert refusal.status_code == 401
    assert "printed at start-up" in refusal.json()["error"]
    assert TOKEN not in refusal.text


def test_a_loopback_host_header_does_not_make_another_peer_direct():
    service = Service(Settings(token=TOKEN))

    async def status(peer, headers=None):
        transport = httpx2.ASGITransport(App(service, page_routes(service)), client=(peer, 5000))
        async with httpx2.AsyncClient(transport=transport) as client:
            return (await client.get("http://localhost:3001/api/runs", headers=headers)).status_code

    assert asyncio.run(status("172.17.0.1")) == 401
    assert asyncio.run(status("172.17.0.1", BEARER)) == asyncio.run(status("::1")) == 200


def test_behind_a_public_url_even_a_request_that_looks_direct_needs_the_token():
    with running_server("--token", TOKEN, "--public-url", "https://tunnel.example") as server:
        url = f"{server.url}/api/runs"
        assert "--public-url" in http.get(url).json()["error"]
        assert http.get(url, headers=BEARER | {"origin": "https://tunnel.example"}).status_code == 200


@pytest.mark.parametrize(
    ("verb", "path"), [*PRIVATE, ("GET", "/api/variants"), ("GET", "/api/variants/rpc-batch/exchange")]
)
def test_no_other_origin_gets_in_even_with_the_token(guarded, verb, path):
    origins = (f"http://127.0.0.1:{guarded.port + 1}", "https://allowed.example", "null")
    for headers in (*({"origin": origin} for origin in origins), {"sec-fetch-site": "same-site"}):
        refusal = http.request(verb, guarded.url + path, headers=headers | BEARER)
        assert refusal.status_code == 403
        assert "access-control-allow-origin" not in refusal.headers
    assert http.request(verb, guarded.url + path, headers={"origin": guarded.url}).status_code == 200


def test_an_outsider_cannot_tell_which_runs_exist_but_can_read_the_catalogue(guarded):
    assert http.get(f"{guarded.url}/api/runs/nothing/journal", headers=PROXIED).status_code == 401
    assert http.get(f"{guarded.url}/api/variants", headers=PROXIED).status_code == 200
