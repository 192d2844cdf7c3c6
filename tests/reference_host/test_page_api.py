"""The routes that validate for the host's page, on the main server and in a preview."""

import httpx2
import pytest

from tests.reference_host.scripted import previewing, scripted_server

FROM_PAGE = {"sec-fetch-site": "same-origin"}


@pytest.fixture(scope="module")
def elsewhere():
    with scripted_server() as running:
        yield running


@pytest.fixture(scope="module", params=["main", "preview"])
def base(request, server, elsewhere):
    if request.param == "main":
        yield f"{server.url}/host"
        return
    with previewing(elsewhere.url) as site:
        yield site.origin + site.endpoint.removesuffix("/mcp")


def post(url, headers=FROM_PAGE, **body):
    return httpx2.post(url, json=body, headers=headers, timeout=60)


@pytest.mark.parametrize(
    ("schema", "value", "paths"),
    [
        ({"properties": {"a": True}, "unevaluatedProperties": False}, {"a": 1, "b": 2}, [[]]),
        ({"items": {"$ref": "#n"}, "$defs": {"n": {"$anchor": "n", "type": "integer"}}}, [1.0, "2"], [[1]]),
        ({"required": ["a", "ab"]}, {"a": 1}, [["ab"]]),
        ({"format": "date"}, "31/02/2026", []),
    ],
)
def test_the_whole_of_json_schema_applies(server, schema, value, paths):
    reply = post(f"{server.url}/host/validate", schema=schema, value=value).json()
    assert [each["path"] for each in reply["mismatches"]] == paths


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("date", "2024-02-29", "2026-02-29"),
        ("date-time", "2026-01-31T09:30:00+01:00", "2026-01-31 09:30"),
        ("email", "ada@example.com", "ada"),
        ("uri", "https://example.com/a", "example.com"),
    ],
)
def test_the_formats_of_elicitation_apply_when_asked_for(server, name, good, bad):
    reply = post(f"{server.url}/host/validate", schema={"items": {"format": name}}, value=[good, bad], formats=True)
    assert [each["path"] for each in reply.json()["mismatches"]] == [[1]]


def test_a_schema_that_cannot_be_applied_says_why_and_fetches_nothing(base, elsewhere):
    for schema in ({"$ref": f"{elsewhere.origin}/schema"}, {"$schema": "https://example.test/mine"}, {"type": 5}, 5):
        reply = post(f"{base}/validate", schema=schema, value=1)
        assert (reply.status_code, list(reply.json())) == (422, ["error"])
    assert elsewhere.requests == []


def test_bad_and_oversized_requests_are_refused(base):
    for body, status in [(b"{", 400), (b"[]", 400), (b"[" * 20_000, 400), (b" " * 40_000, 413)]:
        assert httpx2.post(f"{base}/credentials", content=body, headers=FROM_PAGE).status_code == status


@pytest.mark.parametrize(
    "headers", [{"sec-fetch-site": "same-site"}, {**FROM_PAGE, "origin": "http://localhost:1"}, {"host": "other.test"}]
)
def test_no_other_page_may_ask(base, headers):
    for route in ("validate", "credentials"):
        assert post(f"{base}/{route}", headers, schema={}).status_code == 403
    assert httpx2.get(f"{base}/status", headers=headers).status_code == 403


def test_the_page_needs_no_token_behind_a_proxy(server):
    headers = {**FROM_PAGE, "host": "box:8080", "origin": "http://box:8080", "x-forwarded-for": "192.0.2.1"}
    assert post(f"{server.url}/host/validate", headers, schema={}, value=1).json() == {"mismatches": []}


def test_arguments_that_hold_a_credential_are_named(base):
    arguments = {"city": "Oslo", "maxTokens": 5, "login": {"password": "x"}, "db": "postgresql://app:pw@db/x"}
    assert post(f"{base}/credentials", **arguments).json() == {"names": ["login", "db"]}
