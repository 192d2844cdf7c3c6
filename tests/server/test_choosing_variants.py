"""The four ways to a variant: by parameter, by pin, by URL and by `--variant`."""

import pytest

from tests.support.client import VIEW_URI, Client, http, stdio_client, text_of
from tests.support.server import running_server, wait_for

APP = "text/html;profile=mcp-app"
DEFECTS = {
    "view-wrong-mime": lambda tool, contents: contents[0]["mimeType"] == "text/html",
    "view-multiple-contents": lambda tool, contents: len(contents) == 2,
    "view-bad-domain": lambda tool, contents: (
        "https://" in contents[0].get("_meta", {}).get("ui", {}).get("domain", "")
    ),
    "tool-model-only": lambda tool, contents: tool["_meta"]["ui"].get("visibility") == ["model"],
}


def defects_met(client):
    tool, contents = client.tools()["debug-tool"], client.read_linked_view()["contents"]
    return [name for name, shows in DEFECTS.items() if shows(tool, contents)]


def test_known_good_has_none(client):
    assert defects_met(client) == [] and client.read()["contents"][0]["mimeType"] == APP


@pytest.mark.parametrize("variant", DEFECTS)
def test_by_url(server, era, variant):
    client = Client(f"{server.url}/variant/{variant}/mcp", era)
    assert defects_met(client) == [variant]
    assert client.call(variant="none")["structuredContent"]["config"]["variant"] == variant
    assert "pin works on" in client.refusal(pin=True)


@pytest.mark.parametrize("variant", DEFECTS)
def test_by_flag(variant):
    with running_server("--variant", variant.upper()) as server:
        assert defects_met(Client(f"{server.url}/mcp")) == [variant]
    with stdio_client("legacy", "--variant", variant) as client:
        assert defects_met(client) == [variant]


@pytest.mark.parametrize("variant", DEFECTS)
def test_by_parameter(client, variant):
    result = client.call(variant=variant)
    assert result["content"][0]["text"].startswith("The host has mounted the good view")
    assert client.url.replace("/mcp", f"/variant/{variant}/mcp") in result["content"][0]["text"]
    uri = result["_meta"]["ui"]["resourceUri"]
    embedded = [block["resource"] for block in result["content"] if block["type"] == "resource"]
    assert uri != VIEW_URI and embedded == client.read(uri)["contents"]
    assert defects_met(client) == []


@pytest.mark.parametrize("variant", DEFECTS)
def test_by_pin(server, client, variant):
    with client.listening() as notifications:
        first = text_of(client.call(variant=variant, pin=True))
        assert next(notifications)["method"] == "notifications/tools/list_changed"
    assert "for everyone" in first and "is not allowed by the modern spec" in first
    assert defects_met(client) == defects_met(Client(client.url, name="other")) == [variant]
    assert f"{variant} is pinned" in text_of(client.call())
    assert defects_met(Client(f"{server.new_run()}/mcp")) == []
    assert "has ended" in text_of(client.call(pin=True))
    assert defects_met(client) == [] and "pinned" not in text_of(client.call())


def test_a_pin_ends_by_itself():
    with running_server(env={"DEBUG_SERVER_MAX_PIN_SECONDS": "2"}) as server:
        client = Client(f"{server.url}/mcp")
        client.call(variant="view-wrong-mime", pin=True)
        assert defects_met(client) == ["view-wrong-mime"]
        wait_for(lambda: defects_met(client) == [])


def test_a_refused_call_pins_nothing(client):
    assert "too small" in client.refusal(variant="view-wrong-mime", pin=True, resultSize=1)
    assert defects_met(client) == []


def test_what_cannot_act_on_one_call_gives_its_url(client):
    assert "/variant/era-legacy-only/mcp" in client.refusal(variant="era-legacy-only")
    assert "cannot be pinned" in client.refusal(variant="http-500", pin=True)


def test_variants_at_different_points_compose(server, era):
    client = Client(f"{server.url}/variant/view-wrong-mime/mcp", era)
    assert client.post(client.call_message(variant="http-500")).status_code == 500
    client = Client(f"{server.url}/variant/sse-crlf/mcp", era)
    assert "both change the delivery" in client.refusal(variant="http-500")


def test_a_gallery_has_a_tool_for_each_variant(server, era):
    client = Client(f"{server.url}/gallery/http/mcp", era)
    tools = client.tools()
    assert "http-500" in tools and not {"debug-tool", "http-redirect"} & tools.keys()
    assert client.post(client.call_message("http-500")).status_code == 500
    assert (
        "debug-tool" not in (client.result("server/discover") if era == "modern" else client.discovery)["instructions"]
    )


@pytest.mark.parametrize(
    ("path", "hint"),
    [
        ("/variant/view-wrong-mine/mcp", "view-wrong-mime"),
        ("/gallery/veiw/mcp", "view"),
        ("/gallery/era/mcp", "/variant/era-"),
        ("/run/a%20b/mcp", "letters"),
    ],
)
def test_an_unknown_name_gets_the_nearest(server, path, hint):
    response = http.post(server.url + path, json={})
    assert response.status_code == 404 and hint in response.json()["error"]["message"]


def test_a_pin_is_named_in_a_refusal_and_to_the_model(client):
    client.call(variant="view-wrong-mime", pin=True)
    assert "view-wrong-mime is pinned" in client.refusal(seed="x")
    assert "view-wrong-mime is pinned" in text_of(client.call("debug-model-only"))


def test_a_read_of_the_good_view_has_not_met_the_pinned_variant(client):
    client.call(variant="view-wrong-mime", pin=True)
    client.read()
    client.read_linked_view()
    entries = http.get(client.url.replace("/run/", "/api/runs/").replace("/mcp", "/journal")).json()["entries"]
    assert [entry["variant"] for entry in entries if entry["method"] == "resources/read"] == [None, "view-wrong-mime"]


def test_the_terminal_says_when_the_users_view_cannot_be_served(tmp_path):
    (tmp_path / "own.html").write_text("<p>Mine")
    with running_server("--view", tmp_path / "own.html", "--variant", "bridge-no-handshake") as server:
        assert "<p>Mine" not in Client(f"{server.url}/mcp").read_linked_view()["contents"][0]["text"]
        wait_for(lambda: "not --view own.html" in server.output)
