import pytest
from hypothesis import given
from hypothesis import strategies as st
from starlette.testclient import TestClient

from debug_server.reference_host.sandbox import csp_source, sandbox_app, sandbox_url, view_policy

HOST = "http://localhost:8080"
LISTS = ["connectDomains", "resourceDomains", "frameDomains", "baseUriDomains"]
PIECES = [
    "https://",
    "a.test",
    "*",
    "*.",
    ";",
    ",",
    " ",
    "\n",
    "\r",
    "'unsafe-eval'",
    "data:",
    ":443",
    "/",
    "\u212a",
    "script-src",
]


def directives(header):
    return {name: sources for name, *sources in map(str.split, header.split(";"))}


def test_with_nothing_declared_the_policy_is_no_looser_than_the_specs_default():
    allowing = {
        name: sources for name, sources in directives(view_policy({}, HOST).header).items() if sources != ["'none'"]
    }
    assert allowing == {
        "script-src": ["'self'", "'unsafe-inline'", "'report-sample'"],
        "style-src": ["'self'", "'unsafe-inline'"],
        "img-src": ["'self'", "data:"],
        "media-src": ["'self'", "data:"],
        "base-uri": ["'self'"],
        "frame-ancestors": [HOST],
    }


@pytest.mark.parametrize(
    ("name", "opened"),
    [
        ("connectDomains", {"connect-src"}),
        ("resourceDomains", {"script-src", "style-src", "img-src", "media-src", "font-src"}),
        ("frameDomains", {"frame-src"}),
        ("baseUriDomains", {"base-uri"}),
    ],
)
def test_each_list_opens_only_its_own_directives(name, opened):
    policy = directives(view_policy({name: ["https://*.a.test:8443"]}, HOST).header)
    assert {directive for directive, sources in policy.items() if "https://*.a.test:8443" in sources} == opened


@given(st.sampled_from(LISTS), st.lists(st.sampled_from(PIECES), max_size=5).map("".join) | st.none() | st.text())
def test_an_entry_adds_one_named_host_or_nothing(name, entry):
    policy, default = view_policy({name: [entry]}, HOST), view_policy({}, HOST)
    if policy.refused:
        assert policy.header == default.header
    else:
        assert entry.isascii() and not set(entry) & set(";,' \r\n") and entry not in ("*", "https://*", "data:")
        assert directives(policy.header).keys() == directives(default.header).keys()


def test_a_list_that_the_spec_does_not_name_is_refused():
    declared = {"connect_domains": ["https://a.test"], "frameDomains": "https://a.test"}
    policy = view_policy(declared, HOST)
    assert (policy.header, len(policy.refused)) == (view_policy({}, HOST).header, 2)


def test_the_port_serves_the_signed_sandbox_and_nothing_else():
    client, url = TestClient(sandbox_app()), sandbox_url(HOST, 3002)
    assert url.startswith("http://localhost:3002/?")
    assert client.get(url).headers["content-security-policy"].endswith(f"frame-ancestors {HOST}")
    for other in (
        url.replace("8080", "8081"),
        "/",
        "/?signature=é",
        "/mcp",
        "/host",
        "/api/runs",
        f"{url}&csp=[1]",
        f"{url}&csp=%7B",
    ):
        response = client.get(other)
        assert response.status_code in (400, 404)
        assert "frame-ancestors 'none'" in response.headers["content-security-policy"]


def test_an_ipv6_host_is_named_by_its_port():
    assert sandbox_url("http://[::1]:3001", 3002).startswith("http://[::1]:3002/")
    assert csp_source("http://[::1]:3001") == "http://*:3001"
