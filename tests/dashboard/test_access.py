import pytest

from tests.support.client import Client, http
from tests.support.server import running_server

TOKEN = "open-sesame-0123"
BEARER = {"authorization": f"Bearer {TOKEN}"}
PROXIED = {"x-forwarded-for": "203.0.113.9"}
PRIVATE = [
    ("GET", "/api/runs"),
    ("GET", "/api/runs/default/journal"),
    ("GET", "/api/runs/default/journal/1"),
    ("GET", "/api/runs/default/journal/1/result"),
    ("GET", "/api/runs/default/calls"),
    ("GET", "/api/runs/default/report"),
    ("GET", "/api/runs/default/variants"),
    ("DELETE", "/api/runs/default/pin"),
]


@pytest.fixture(scope="module")
def guarded():
    with running_server("--token", TOKEN, "--allow-origin", "https://allowed.example") as server:
        Client(f"{server.url}/mcp").call()
        yield server
        assert TOKEN not in server.output.partition("Add it to a host")[2]


@pytest.mark.parametrize(("verb", "path"), PRIVATE)
def test_only_the_token_gets_in(guarded, verb, path):
    def status(headers, query=""):
        return http.request(verb, guarded.url + path + query, headers=headers, auth=None).status_code

    assert status(BEARER) == status(PROXIED | BEARER) == status(PROXIED, f"?token={TOKEN}") == 200
    # A proxy that rewrites Host and adds no header sends just this.
    assert status({}) == 401
    assert status(PROXIED) == status({}, "?token=") == status({}, "?token=%C3%A9") == 401
    assert status({"authorization": f"Bearer {TOKEN[:-1]}"}) == status({"cookie": f"token={TOKEN}"}) == 401


def test_a_refusal_says_where_the_token_is(guarded):
    refusal = http.get(f"{guarded.url}/api/runs", auth=None)
    assert "printed at start-up" in refusal.json()["error"]
    assert TOKEN not in refusal.text


def test_the_public_url_is_an_origin_of_the_dashboard():
    with running_server("--public-url", "https://tunnel.example") as server:
        assert http.get(f"{server.url}/api/runs", headers={"origin": "https://tunnel.example"}).status_code == 200


@pytest.mark.parametrize(
    ("verb", "path"), [*PRIVATE, ("GET", "/api/variants"), ("GET", "/api/variants/rpc-batch/exchange")]
)
def test_no_other_origin_gets_in_even_with_the_token(guarded, verb, path):
    origins = (f"http://127.0.0.1:{guarded.port + 1}", "https://allowed.example", "null")
    for headers in (*({"origin": origin} for origin in origins), {"sec-fetch-site": "same-site"}):
        refusal = http.request(verb, guarded.url + path, headers=headers | BEARER)
        assert refusal.status_code == 403
        assert "access-control-allow-origin" not in refusal.headers
    assert http.request(verb, guarded.url + path, headers=BEARER | {"origin": guarded.url}).status_code == 200


def test_an_outsider_cannot_tell_which_runs_exist_but_can_read_the_catalogue(guarded):
    assert http.get(f"{guarded.url}/api/runs/nothing/journal", headers=PROXIED).status_code == 401
    assert http.get(f"{guarded.url}/api/variants", headers=PROXIED).status_code == 200


def test_a_drivers_report_needs_the_token_and_its_shape(guarded):
    url = f"{guarded.url}/api/runs/default/variants/known-good"
    assert http.post(url, json={}, headers={"authorization": "Bearer guess"}).status_code == 401
    assert http.post(url, json={"ending": "vanished"}, headers=BEARER).status_code == 400
    odd = b'{"ending": "returned", "reason": "\\ud800", "model_text": "\\ud800"}'
    assert http.post(url, content=odd, headers=BEARER).json()["row"]["outcome"]["model"] == "no text"
