"""The era family: what each answers to a client of either era."""

import pytest

from tests.support.client import MODERN, Client, http, stdio_client


def endpoint(server, variant, era, **options):
    return Client(f"{server.new_run()}/variant/{variant}/mcp", era, **options)


def test_modern_only(server):
    old = endpoint(server, "era-modern-only", "legacy", handshake=False)
    response = old.post(old.message("initialize", old.initialize_params))
    error = response.json()["error"]
    assert (response.status_code, error["code"], error["data"]["supported"]) == (400, -32022, [MODERN])
    assert MODERN in error["message"] and http.get(old.url).status_code == 405
    assert "isError" not in Client(old.url).call()


@pytest.mark.parametrize(
    ("variant", "version"),
    [("era-legacy-only", "2025-11-25"), *((f"era-{old}", old) for old in ("2024-11-05", "2025-03-26", "2025-06-18"))],
)
def test_legacy_server(server, variant, version):
    new = endpoint(server, variant, "modern")
    response = new.post(new.message("server/discover"))
    assert (response.status_code, response.json()["error"]["code"]) == (400, -32601)
    old = Client(new.url, "legacy")
    assert old.discovery["protocolVersion"] == version and "isError" not in old.call()


def test_an_old_version_has_only_its_own_blocks(server):
    assert "2025-03-26" in endpoint(server, "era-2025-03-26", "legacy").refusal(contentType="resourceLink")


def test_unknown_version(server):
    assert endpoint(server, "era-unknown-version", "legacy").discovery["protocolVersion"] == "2099-01-01"
    error = endpoint(server, "era-unknown-version", "modern").reply("server/discover")["error"]
    assert (error["code"], error["data"]) == (-32022, {"supported": ["2099-01-01"], "requested": MODERN})


def test_discover_garbage(server):
    client = endpoint(server, "era-discover-garbage", "modern")
    assert client.result("server/discover") == {"status": "ok"}
    assert "isError" not in Client(client.url, "legacy").call()


@pytest.mark.parametrize("variant", ["era-legacy-only", "era-discover-garbage"])
def test_fallback_on_stdio(variant):
    with stdio_client("modern", "--variant", variant) as client:
        assert "supportedVersions" not in client.reply("server/discover").get("result", {})
        client.era, client.version = "legacy", "2025-11-25"
        assert client.result("initialize", client.initialize_params)["protocolVersion"] == "2025-11-25"
        assert "isError" not in client.call()


@pytest.mark.parametrize("method", ["server/discover", "tools/list"])
def test_no_cache_hints(server, method):
    result = endpoint(server, "era-no-cache-hints", "modern").result(method)
    assert result["resultType"] == "complete" and not {"ttlMs", "cacheScope"} & result.keys()
