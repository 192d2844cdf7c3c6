"""Each view and bridge variant is the same by URL, in its gallery, by pin, by flag and by parameter."""

import base64
import json
import re

import pytest

from debug_server.variants import matching
from tests.support.client import Client, stdio_client, text_of
from tests.support.schemas import schema_errors
from tests.support.server import running_server

VARIANTS = matching("view,bridge")
OWN_VIEW = "<!doctype html><title>Mine</title><p>My own view</p>"
# These differ with the URL in use, or from read to read.
UNSTABLE = r"[0-9a-f]{32}(?=\.claudemcpcontent)|Read number [^<]*"

each_variant = pytest.mark.parametrize("variant", VARIANTS, ids=lambda variant: variant.id)


@pytest.fixture(scope="module")
def server():
    with running_server(env={"DEBUG_SERVER_MAX_WAIT_SECONDS": "1"}) as running:
        yield running


def steady(value):
    """Without the view's config, which names the run and the tool."""
    if isinstance(value, dict) and not value.get("blob", "<").startswith("<"):
        value = value | {"blob": base64.b64decode(value["blob"]).decode()}
    return re.sub(rf'{UNSTABLE}|id=\\"config\\">.*?</script>', "", json.dumps(value))


def met(client, variant, tool="debug-tool"):
    reply = client.reply("resources/read", {"uri": variant.view_uri})
    listed = [entry for entry in client.result("resources/list")["resources"] if entry["uri"] == variant.view_uri]
    read = reply.get("error") or list(map(steady, reply["result"]["contents"]))
    return client.tools()[tool].get("_meta"), listed, read, client.call(tool)["_meta"].get("ui")


@each_variant
def test_gallery_and_pin_serve_what_the_url_does(server, variant):
    run = server.new_run()
    by_url = met(Client(run + variant.path), variant)
    assert met(Client(f"{run}/gallery/{variant.family}/mcp"), variant, variant.id) == by_url
    client = Client(f"{run}/mcp")
    known_good = client.tools()
    client.call(variant=variant.id, pin=True)
    assert met(client, variant) == by_url
    client.call(variant="none", pin=True)
    assert client.tools() == known_good


@each_variant
def test_by_parameter_the_result_is_valid_and_says_what_was_mounted(client, variant):
    result = client.call(variant=variant.id)
    assert schema_errors(client.version, "CallToolResult", result) == []
    assert result["content"][0]["text"].startswith(f"The host has mounted the good view, if any, not {variant.id}")
    assert result["_meta"]["ui"] == {"resourceUri": variant.view_uri}
    for block in result["content"]:
        base64.b64decode(block.get("resource", {}).get("blob", ""), validate=True)


@pytest.mark.parametrize(
    ("variant", "evidence"),
    [
        ("view-no-link", "tools/list gives the tool no _meta"),
        ("view-flat-link", 'tools/list gives the tool the _meta {"ui/resourceUri":'),
        ("view-csp-on-tool", '"csp":{"connectDomains"'),
        ("view-csp-on-listing", 'resources/list gives the view the _meta {"ui":{"csp"'),
        ("view-unlisted", "resources/list omits the view"),
        ("view-no-contents", "returns no contents"),
        ("view-no-body", "neither text nor blob"),
        ("view-blob-invalid", "is not base64"),
        ("view-missing", "Resource not found"),
    ],
)
def test_by_parameter_the_text_gives_what_cannot_be_embedded(client, variant, evidence):
    assert evidence in text_of(client.call(variant=variant))


@pytest.mark.parametrize("flag", ["view-flat-link", "bridge-noise"])
def test_by_flag_on_stdio(server, flag):
    [variant] = matching(flag)
    with stdio_client("legacy", "--variant", flag) as client:
        assert met(client, variant) == met(Client(server.url + variant.path, "legacy"), variant)


def test_stdio_refuses_just_those_that_need_an_address():
    with stdio_client("modern") as client:
        for variant in VARIANTS:
            result = client.call(variant=variant.id)
            assert ("needs HTTP" in text_of(result)) == variant.needs_http, variant.id
            assert 'src="/probe/' not in json.dumps(result).replace("\\", ""), variant.id


def test_no_variant_loses_its_defect_to_the_users_own_view(server, tmp_path):
    (tmp_path / "view.html").write_text(OWN_VIEW)
    meta = '{"csp": {"connectDomains": ["https://api.example"]}}'
    flags = ("--view", tmp_path / "view.html", "--view-meta", meta, "--public-url", server.url)
    with running_server(*flags, env={"DEBUG_SERVER_MAX_WAIT_SECONDS": "1"}) as own:

        def read(base, variant):
            reply = Client(base + variant.path).reply("resources/read", {"uri": variant.view_uri})
            return reply.get("result", {}).get("contents", [])[:1]

        with_own_view = set()
        for variant in VARIANTS:
            for mine, usual in zip(read(own.url, variant), read(server.url, variant), strict=True):
                if "My own view" in steady(mine):
                    with_own_view.add(variant.id)
                else:
                    assert steady(mine.get("text")) == steady(usual.get("text")), variant.id
                if "-csp-" in variant.id:
                    assert mine.get("_meta") == usual.get("_meta")
    assert {"view-wrong-mime", "view-blob", "view-border", "view-flat-link", "view-no-doctype"} <= with_own_view
    assert not [name for name in with_own_view if name.startswith(("bridge-", "view-csp-", "view-changing"))]
