"""Each command of the README and the guides runs, and prints what its page shows."""

import json
import re

import pytest
import yaml

from debug_server.variants import CATALOGUE
from tests.guides.reader import Reader, shows
from tests.support.client import Client
from tests.support.paths import ROOT

GUIDES = sorted(ROOT.glob("docs/*.md"))


@pytest.fixture
def read(tmp_path):
    readers = []
    yield lambda page: readers.append(Reader(page, tmp_path)) or readers[-1]
    for reader in readers:
        reader.stop_server()


@pytest.mark.slow
@pytest.mark.parametrize("page", ["README.md", "docs/getting-started.md", "docs/logins.md"])
def test_a_page_that_needs_only_a_terminal(read, page):
    read(page).follow()


@pytest.mark.slow
def test_try_a_host(read):
    reader = read("docs/try-a-host.md")
    reader.follow(until="--run monday")
    page = (ROOT / "docs/try-a-host.md").read_text("utf-8")
    host = Client(reader.local("http://localhost:3001/mcp"))
    mixed, slow, long, cut = map(json.loads, re.findall(r"\? \| `(\{.*\})` \|", page))
    assert [block["type"] for block in host.call(**mixed)["content"]] == ["text", "image", "audio"]
    assert host.call(**slow | {"delayMs": 1})["isError"]
    assert "[@49900]" in host.call(**long)["content"][-1]["text"]
    assert cut["variant"] in CATALOGUE
    for url in re.findall(r"^\| `(http://localhost:3001/\S+)`", page, re.MULTILINE):
        assert Client(reader.local(url)).tools()
    for run in ("monday", "friday"):
        Client(reader.local(f"http://localhost:3001/run/{run}/mcp")).call()
    reader.follow()
    assert "<html" in (reader.folder / "monday.html").read_text("utf-8")


@pytest.mark.slow
def test_debug_your_server(read):
    reader = read("docs/debug-your-server.md")
    reader.follow(until="check bug.jsonl")
    assert "data:image/png" in (reader.folder / "report.html").read_text("utf-8")
    url = re.search(r"http://\S+/mcp", reader.output)[0]
    weather = Client(url, "legacy").call("get_weather")
    text_only = Client(url.replace("/mcp", "/variant/result-text-only/mcp"), "legacy").call("get_weather")
    assert weather.keys() - text_only.keys() == {"structuredContent"}
    reader.stop_server()
    reader.follow()
    assert Client(re.search(r"http://\S+/mcp", reader.output)[0], "legacy").call("get_weather") == weather


@pytest.mark.slow
def test_a_host_in_ci(read):
    reader = read("docs/test-a-host-in-ci.md")
    recipes = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/test-a-host-in-ci.md").read_text("utf-8"), re.DOTALL)
    with_command, with_container = (yaml.safe_load(recipe)["jobs"]["mcp-host"]["steps"] for recipe in recipes)
    reader.follow(until="docker exec")
    # The host still loses images.
    reader.run(with_command[-2]["run"].replace(" test ", " test --only result-image-jpeg "), status=1)
    assert {path.name for path in (reader.folder / "out").iterdir()} == {"mcp.xml", "mcp.html"}

    (reader.folder / "baseline.json").unlink()
    reader.run("debug-server")
    Client(reader.local("http://localhost:3001/run/ci/gallery/result/mcp")).call("result-empty")
    reader.follow()
    reader.run(with_container[-1]["run"])
    assert "no differences" in (reader.folder / "mcp.html").read_text("utf-8")


@pytest.mark.parametrize("page", [ROOT / "README.md", *GUIDES], ids=lambda page: page.name)
def test_the_variants_that_a_page_names_exist(page):
    families = "|".join({variant.family for variant in CATALOGUE.values()})
    named = re.findall(rf"(?:`|/variant/)((?:{families})-[a-z0-9-]+)[`/]", page.read_text("utf-8"))
    assert set(named) <= CATALOGUE.keys()


@pytest.mark.parametrize(
    ("expected", "matches"),
    [
        ("a 1\nb\nc", True),
        ("...\nb\n...", True),
        ("a ...\n...", True),
        ("a 1\nc", False),
        ("a 1\nb", False),
        ("a ...\nc", False),
        ("...\nc\n...\nb\n...", False),
        ("a .\n...", False),
    ],
)
def test_only_dots_stand_for_other_text(expected, matches):
    assert shows(expected, "a 1\nb\nc\n") == matches
