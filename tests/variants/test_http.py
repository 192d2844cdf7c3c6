"""The http family: the status line, headers and body of each, read off a socket."""

import gzip
import json

import pytest

from tests.support.client import Client, http


def meet(client, variant, **arguments):
    return client.raw(client.call_message(variant=variant, **arguments))


def endpoint(server, variant, era, **options):
    return Client(f"{server.new_run()}/variant/{variant}/mcp", era, **options)


@pytest.mark.parametrize(
    ("variant", "status", "headers", "start"),
    [
        ("http-401", 401, {"www-authenticate": 'Bearer error="invalid_token"'}, b'{"error"'),
        ("http-403", 403, {"www-authenticate": 'Bearer error="insufficient_scope", scope="debug:call"'}, b'{"error"'),
        ("http-429", 429, {"retry-after": "2"}, b'{"jsonrpc"'),
        ("http-500", 500, {"content-type": "application/json"}, b'{"jsonrpc"'),
        ("http-502-html", 502, {"content-type": "text/html"}, b"<!doctype html>"),
        ("http-wrong-type", 200, {"content-type": "text/plain"}, b'{"jsonrpc"'),
        ("http-charset", 200, {"content-type": "application/json; charset=utf-8"}, b'{"jsonrpc"'),
        ("http-bom", 200, {"content-type": "application/json"}, b'\xef\xbb\xbf{"jsonrpc"'),
        ("http-empty", 200, {"content-length": "0"}, b""),
        ("http-202", 202, {"content-length": "0"}, b""),
        ("http-chunked", 200, {"transfer-encoding": "chunked"}, b'{"jsonrpc"'),
    ],
)
def test_response(client, variant, status, headers, start):
    response = meet(client, variant)
    assert response.status == status and response.headers.items() >= headers.items()
    assert response.body.startswith(start) and response.is_complete
    assert "isError" not in client.call()


def test_truncated(client):
    response = meet(client, "http-truncated")
    assert len(response.body) == int(response.headers["content-length"]) // 2
    assert "isError" not in client.call()


def test_a_hang_holds_only_its_own_socket(client):
    with client.send_on_socket(client.call_message(variant="http-hang")) as connection:
        assert "isError" not in client.call()
        connection.settimeout(0.5)
        with pytest.raises(TimeoutError):
            connection.recv(1)


def test_gzip(client):
    response = meet(client, "http-gzip")
    assert response.headers["content-encoding"] == "gzip"
    assert len(json.loads(gzip.decompress(response.body))["result"]["content"]) == 3
    for accepting in ("br, GZIP;q=0.5", "*", "gzip, *;q=0"):
        response = client.post(client.call_message(variant="http-gzip"), {"accept-encoding": accepting})
        assert response.headers["content-encoding"] == "gzip"
    for refusing in ("identity", "gzip;q=0, br", "GZIP; q=0.0, *", "*;q=0"):
        result = client.post(client.call_message(variant="http-gzip"), {"accept-encoding": refusing}).json()["result"]
        assert result["isError"] is True


def test_fails_once_for_each_call_and_caller(client):
    other = Client(client.url, client.era, name="other")
    calls = [(client, 1), (other, 1), (client, 2), (client, 1), (client, 1), (other, 1)]
    statuses = [meet(caller, "http-fails-once", seed=seed).status for caller, seed in calls]
    assert statuses == [503, 503, 503, 200, 503, 200]


def test_redirect(server, era):
    client = endpoint(server, "http-redirect", era, handshake=False)
    response = client.post(client.call_message())
    assert (response.status_code, response.headers["location"]) == (307, f"{client.url}?redirected=1")
    assert "isError" not in Client(response.headers["location"], era).call()


def test_redirect_loop(server, era):
    client = endpoint(server, "http-redirect-loop", era, handshake=False)
    response = client.post(client.call_message())
    assert (response.status_code, response.headers["location"]) == (307, client.url)


@pytest.mark.parametrize(("variant", "added"), [("http-redirect", "&redirected=1"), ("http-redirect-loop", "")])
def test_a_redirect_keeps_the_query(server, variant, added):
    client = Client(f"{server.new_run()}/variant/{variant}/mcp?team=a%20b")
    assert client.post(client.call_message()).headers["location"] == client.url + added


@pytest.mark.parametrize("status", [200, 204])
def test_notification_status(server, era, status):
    client = endpoint(server, f"http-notification-{status}", era)
    response = client.notify("notifications/roots/list_changed")
    assert (response.status_code, response.content) == (status, b"")
    assert "isError" not in client.call()


@pytest.mark.parametrize("status", [200, 404, 405])
def test_get(server, status):
    client = endpoint(server, f"http-get-{status}", "legacy")
    response = http.get(client.url, headers=client.headers_for(None))
    assert response.status_code == status and "event-stream" not in response.headers.get("content-type", "")
    assert "isError" not in client.call()
    assert "only in the legacy era" in Client(client.url).refusal()


def test_no_cors(server, era):
    client = endpoint(server, "http-no-cors", era)
    origin = {"origin": "http://localhost:8080"}
    for response in (client.post(client.call_message(), origin), http.options(client.url, headers=origin)):
        assert response.is_success and not [name for name in response.headers if name.startswith("access-control")]


def test_no_session(server):
    client = endpoint(server, "http-no-session", "legacy")
    assert client.session is None and "isError" not in client.call()


def test_session_expired(server):
    first = endpoint(server, "http-session-expired", "legacy")
    assert "debug-tool" in first.tools()
    assert first.post(first.call_message()).status_code == 404
    assert first.post(first.message("ping")).status_code == 404
    second = Client(first.url, "legacy")
    assert "isError" not in second.call() and "isError" not in second.call()
    stranger = Client(first.url, "legacy", name="other")
    assert stranger.post(stranger.call_message()).status_code == 404
