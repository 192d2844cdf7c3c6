"""Host and Origin. Every request goes to our own loopback server; only its headers name other places."""

import pytest

from tests.support.client import http
from tests.support.server import running_server

PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}


def ping(server, **headers):
    return http.post(f"{server.url}/mcp", json=PING, headers=headers)


@pytest.mark.parametrize(
    "host", ["localhost:1", "LOCALHOST", "debug_server:3001", "host.docker.internal:3001", "192.0.2.7:80", "[::1]:3001"]
)
def test_local_names_work_with_no_settings(server, host):
    assert ping(server, host=host).status_code == 200


@pytest.mark.parametrize("path", ["/mcp", "/", "/healthz", "/api/runs", "/host", "/nothing"])
def test_every_route_is_guarded_and_names_the_flag(server, path):
    response = http.get(server.url + path, headers={"host": "rebound.example"})
    assert response.status_code == 403 and "--public-url https://rebound.example" in response.text
    response = http.get(server.url + path, headers={"origin": "https://site.example"})
    assert response.status_code == 403 and "--allow-origin https://site.example" in response.text
    assert "access-control-allow-origin" not in response.headers


@pytest.mark.parametrize(
    "origin", ["null", "", "http://localhost.site.example", "http://localhost@site.example", "http://192.0.2.7"]
)
def test_near_misses_are_refused(server, origin):
    assert ping(server, origin=origin).status_code == 403


def test_a_second_origin_cannot_hide_behind_the_first(server):
    origins = [("origin", "https://site.example"), ("origin", "http://localhost")]
    for headers in (origins, origins[::-1]):
        assert http.post(f"{server.url}/mcp", json=PING, headers=headers).status_code == 403


@pytest.mark.parametrize("origin", ["http://localhost:6274", "http://127.0.0.1:8080", "https://app.localhost"])
def test_a_page_on_localhost_gets_cors(server, origin):
    asking = {"origin": origin, "access-control-request-headers": "mcp-param-region,content-type"}
    preflight = http.options(f"{server.url}/mcp", headers=asking)
    assert preflight.status_code == 204 and preflight.headers["access-control-allow-origin"] == origin
    assert preflight.headers["access-control-allow-headers"] == "mcp-param-region,content-type"
    response = ping(server, origin=origin)
    assert response.headers["access-control-allow-origin"] == origin
    assert "Mcp-Session-Id" in response.headers["access-control-expose-headers"]


def test_a_tunnel_and_origins_as_people_type_them():
    flags = ["--public-url", "Tunnel.Example/mcp/", "--allow-origin", "https://App.Example/, *.sandbox.example"]
    with running_server(*flags) as server:
        assert "https://tunnel.example/mcp" in server.output
        assert ping(server, host="tunnel.example").status_code == 200
        for origin in ("https://tunnel.example", "https://app.example", "https://a.sandbox.example"):
            assert ping(server, origin=origin).status_code == 200
        assert ping(server, host="other.example").status_code == 403
        assert ping(server, origin="https://asandbox.example").status_code == 403
