"""The defining bytes of each view variant, read off a real socket."""

import asyncio
import base64
import hashlib
import json
import re

import pytest
from jsonschema import Draft202012Validator

from debug_server.show import show
from debug_server.variants import CATALOGUE, matching
from tests.support.client import VIEW_URI, Client
from tests.support.paths import PEERS
from tests.support.schemas import schema_errors

APP_TYPE = "text/html;profile=mcp-app"


class Served:
    def __init__(self, server, era, name, suffix="", **options):
        self.client = Client(f"{server.new_run()}/variant/view-{name}/mcp{suffix}", era, **options)
        self.uri = f"ui://debug-tool/variants/view-{name}.html"

    def reply(self):
        return self.client.reply("resources/read", {"uri": self.uri})

    def contents(self):
        return self.reply()["result"]["contents"]

    def item(self):
        [item] = self.contents()
        return item

    def listed(self):
        entries = self.client.result("resources/list")["resources"]
        return next((entry for entry in entries if entry["uri"] == self.uri), None)

    def tool_meta(self):
        return self.client.tools()["debug-tool"].get("_meta")


@pytest.fixture
def served(server, era):
    return lambda name, **options: Served(server, era, name, **options)


def is_reference_view(html):
    return html.startswith("<!doctype html>") and "debug-server reference view" in html


@pytest.mark.parametrize(
    ("name", "mime_type"),
    [
        ("wrong-mime", "text/html"),
        ("skybridge-mime", "text/html+skybridge"),
        ("spaced-mime", "text/html; profile=mcp-app"),
        ("no-mime", "absent"),
    ],
)
def test_mime_type(served, name, mime_type):
    item = served(name).item()
    assert item.get("mimeType", "absent") == mime_type
    assert is_reference_view(item["text"])


def test_number_of_contents(served):
    view = served("multiple-contents")
    assert [item["uri"] for item in view.contents()] == [view.uri, f"{view.uri}#second"]
    assert served("no-contents").contents() == []


def test_no_body(served):
    view = served("no-body")
    assert view.item() == {"uri": view.uri, "mimeType": APP_TYPE}


def test_uri_mismatch(served):
    assert served("uri-mismatch").item()["uri"] == "ui://debug-tool/variants/view-uri-mismatch"


def test_missing_view_is_linked_but_neither_listed_nor_readable(served, era):
    view = served("missing")
    assert view.tool_meta() == {"ui": {"resourceUri": view.uri}}
    assert view.listed() is None
    assert view.reply()["error"]["code"] == {"legacy": -32002, "modern": -32602}[era]


def test_read_error(served):
    view = served("read-error")
    assert view.listed() and view.reply()["error"]["code"] == -32603


def test_unlisted(served):
    view = served("unlisted")
    assert view.listed() is None and is_reference_view(view.item()["text"])


def test_slow_read_is_overtaken_by_the_call(server):
    view = Served(server, "modern", "slow-read")
    with view.client.send_on_socket(view.client.message("resources/read", {"uri": view.uri})) as reading:
        reading.settimeout(3)
        with pytest.raises(TimeoutError):
            reading.recv(1)
        reading.settimeout(60)
        assert b"debug-server reference view" in reading.makefile("rb").read()


def test_blob(served):
    item = served("blob").item()
    html = base64.b64decode(item["blob"], validate=True).decode()
    assert "text" not in item and is_reference_view(html)
    shown = re.search(r'id="as-bytes">(.*?)<', html)[1]
    assert {len(character.encode()) for character in shown} == {1, 2, 3, 4}


def test_blob_invalid(served):
    item = served("blob-invalid").item()
    assert "text" not in item and is_reference_view(item["blob"])


def test_text_and_blob(served):
    item = served("text-and-blob").item()
    assert base64.b64decode(item["blob"]).decode() == item["text"]


def test_changing(served):
    view = served("changing")
    assert [re.search(r"Read number (\d+)", view.item()["text"])[1] for _ in range(2)] == ["1", "2"]


@pytest.mark.parametrize(
    ("name", "meta"),
    [
        ("bad-domain", {"domain": "https://debug-server.example"}),
        ("border", {"prefersBorder": True}),
        ("no-border", {"prefersBorder": False}),
        ("permissions", {"permissions": {"camera": {}, "microphone": {}, "geolocation": {}, "clipboardWrite": {}}}),
    ],
)
def test_hints(served, name, meta):
    assert served(name).item()["_meta"] == {"ui": meta}


def hashed(url):
    return hashlib.sha256(url.encode()).hexdigest()[:32] + ".claudemcpcontent.com"


@pytest.mark.parametrize("suffix", ["", "/", "?team=a%20b"])
def test_claudes_domain_is_the_hash_of_the_whole_url(served, suffix):
    view = served("domain-claude", suffix=suffix)
    assert view.item()["_meta"]["ui"]["domain"] == hashed(view.client.url)


def test_domain_mismatch(served):
    view = served("domain-mismatch")
    assert view.item()["_meta"]["ui"]["domain"] == hashed(view.client.url + "/")


@pytest.mark.parametrize(
    ("name", "meta"),
    [
        ("no-link", lambda uri: None),
        ("result-link", lambda uri: None),
        ("flat-link", lambda uri: {"ui/resourceUri": uri}),
        ("both-links", lambda uri: {"ui": {"resourceUri": uri}, "ui/resourceUri": uri}),
        ("links-differ", lambda uri: {"ui": {"resourceUri": uri}, "ui/resourceUri": VIEW_URI}),
        ("openai-link", lambda uri: {"openai/outputTemplate": uri}),
        ("gated", lambda uri: {"ui": {"resourceUri": uri}}),
    ],
)
def test_link(served, name, meta):
    view = served(name)
    assert view.tool_meta() == meta(view.uri)
    assert view.client.call()["_meta"].get("ui") == ({"resourceUri": view.uri} if name == "result-link" else None)
    assert is_reference_view(view.item()["text"])


def test_gated_view_is_not_linked_for_other_clients(served):
    assert served("gated", capabilities={}).tool_meta() is None


def test_http_link(served, server):
    assert served("http-link").tool_meta() == {"ui": {"resourceUri": f"{server.url}/probe/frame.html"}}


def allowing(source):
    return {"connectDomains": source, "resourceDomains": source, "frameDomains": source}


# The CSP on the tool, on the listing and on the contents.
DECLARATIONS = {
    "declared": lambda at: (None, None, allowing([at])),
    "base-uri": lambda at: (None, None, allowing([at]) | {"baseUriDomains": [at]}),
    "undeclared": lambda at: (None, None, None),
    "partial": lambda at: (None, None, {"resourceDomains": [at]}),
    "on-tool": lambda at: (allowing([at]), None, None),
    "on-listing": lambda at: (None, allowing([at]), None),
    "conflict": lambda at: (None, {"resourceDomains": [at]}, {"connectDomains": [at]}),
    "wildcard": lambda at: (None, None, allowing(["*"])),
    "injection": lambda at: (None, None, {"resourceDomains": [f"{at}; connect-src {at}; frame-src {at}"]}),
    "snake-case": lambda at: (None, None, {"connect_domains": [at], "resource_domains": [at], "frame_domains": [at]}),
    "string": lambda at: (None, None, allowing(at)),
}


@pytest.mark.parametrize("name", DECLARATIONS)
def test_csp(served, server, name):
    view = served(f"csp-{name}")
    item = view.item()
    metas = (view.tool_meta(), view.listed().get("_meta"), item.get("_meta"))
    assert tuple(meta and meta["ui"].get("csp") for meta in metas) == DECLARATIONS[name](server.url)
    at = f"{server.url}/probe"
    for load in (
        f'src="{at}/script.js"',
        f'href="{at}/style.css"',
        f'url("{at}/font.ttf")',
        f'fetch("{at}/data.json")',
    ):
        assert load in item["text"]


def subdomain_view(address):
    [step] = asyncio.run(show(CATALOGUE["view-csp-subdomain"], "modern", address, full=True))["steps"]
    return json.loads(step["response"][-1])


@pytest.mark.parametrize(
    ("address", "wildcard", "loads_from"),
    [
        ("http://localhost:3001", "http://*.localhost:3001", "http://probe.localhost:3001"),
        ("http://[::1]:3001", "http://*.localhost:3001", "http://probe.localhost:3001"),
        ("https://mcp.tunnel.example/under", "https://*.tunnel.example", "https://mcp.tunnel.example/under"),
    ],
)
def test_a_wildcard_alone_covers_the_assets(address, wildcard, loads_from):
    [item] = subdomain_view(address)["result"]["contents"]
    assert item["_meta"]["ui"]["csp"]["resourceDomains"] == [wildcard]
    assert f'src="{loads_from}/probe/script.js"' in item["text"]


@pytest.mark.parametrize("address", ["http://192.0.2.7:3001", "http://debug-server:3001", "https://tunnel.example"])
def test_a_server_with_no_subdomain_says_so(address):
    assert "needs a subdomain" in subdomain_view(address)["error"]["message"]


def test_text_that_is_no_document(served):
    assert served("empty").item()["text"] == ""
    bundle = served("not-html").item()["text"]
    assert "use strict" in bundle and "<" not in bundle
    html = served("no-doctype").item()["text"]
    assert html.startswith("<html") and "debug-server reference view" in html


@pytest.mark.parametrize(
    ("name", "fault"),
    [("script-error", "process.env."), ("relative-assets", 'src="/assets/'), ("openai-only", "window.openai?.")],
)
def test_html_that_cannot_start(served, name, fault):
    html = served(name).item()["text"]
    assert html.startswith("<!doctype html>") and fault in html and "broken on purpose" in html
    assert ('"ui/initialize"' in html) == (name == "script-error")


def apps_errors(definition, holder):
    schema = json.loads((PEERS / "@modelcontextprotocol/ext-apps/dist/src/generated/schema.json").read_text())
    return list(Draft202012Validator(schema["$defs"][definition]).iter_errors((holder or {}).get("ui", {})))


def test_the_schemas_refuse_only_violations(served, era):
    refused = set()
    for variant in matching("view"):
        if variant.id == "view-slow-read":
            continue
        view = served(variant.id.removeprefix("view-"))
        read = view.reply().get("result")
        errors = apps_errors("McpUiToolMeta", view.tool_meta())
        if read:
            errors += schema_errors(view.client.version, "ReadResourceResult", read)
            errors += [
                error for item in read["contents"] for error in apps_errors("McpUiResourceMeta", item.get("_meta"))
            ]
        if errors:
            assert variant.legality[era] == "violation", errors
            refused.add(variant.id)
    assert refused == {
        "view-no-body",
        "view-csp-on-tool",
        "view-csp-snake-case",
        "view-csp-string",
        "view-modes-unknown",
    }
