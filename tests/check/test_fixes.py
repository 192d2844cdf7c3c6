"""A fix is followed as it is written, with the values taken from its own text, and its finding must go."""

import json
import re

import pytest

from debug_server.check import check
from debug_server.check.rule import RULES
from tests.check.cases.causes import at_path, http_sse
from tests.check.cases.results import picture, text
from tests.check.cases.wire import moves
from tests.check.fake import DROP, URI, Fake, Raw, page

CITY = "schema.properties.city"
PROMPTS = {"greeting.capabilities.prompts": {}}
CLAUDE = r"[0-9a-f]{32}\.claudemcpcontent\.com"


def value_in(fix, after):
    """The JSON that follows those words. A `...` in place of a value or of items stands for nothing."""
    rest = re.sub(r"(?<=[\[{])\.\.\.", "", fix.partition(after)[2]).lstrip(": ")
    return json.JSONDecoder().raw_decode(rest)[0]


def put(path, after=None):
    """Sets the path to the value that the fix gives for its last key, or after other words."""
    return lambda fix: {path: value_in(fix, after or f'"{path.rpartition(".")[2]}"')}


def copy(path, pattern):
    return lambda fix: {path: re.search(pattern, fix)[0]}


def rename(holder, old, value):
    return lambda fix: {f"{holder}.{old}": DROP, f"{holder}.{re.search(r'to (.+?)[.]', fix)[1]}": value}


FIXES = [
    ("discovery.tools-undeclared", {"greeting.capabilities.tools": DROP}, put("greeting.capabilities.tools")),
    (
        "discovery.resources-undeclared",
        {"greeting.capabilities.resources": DROP},
        put("greeting.capabilities.resources"),
    ),
    ("discovery.apps-undeclared", {"greeting.capabilities.extensions": DROP}, put("greeting.capabilities.extensions")),
    ("discovery.shape", {"greeting.serverInfo": "weather"}, put("greeting.serverInfo")),
    (
        "discovery.shape",
        {"greeting.capabilities.experimental.a": True},
        put("greeting.capabilities.experimental.a", "Write"),
    ),
    (
        "discovery.version",
        {"greeting.protocolVersion": "1.0", "greeting.supportedVersions": []},
        lambda fix: {**copy("greeting.protocolVersion", r"2025[\d-]+")(fix), "greeting.supportedVersions": DROP},
    ),
    ("rpc.result-type", {"result.resultType": "done"}, put("result.resultType")),
    ("rpc.cache-hints", {"read.ttlMs": -1}, put("read.ttlMs")),
    ("rpc.meta-key", {"result._meta.trace id": 1}, lambda fix: {"result._meta": {fix.split()[-1].rstrip("."): 1}}),
    ("listing.misspelt-key", {"tool.Title": "Forecast"}, rename("tool", "Title", "Forecast")),
    ("listing.prompt-shape", {**PROMPTS, "prompt.messages.0.role": "system"}, put("prompt", "Return")),
    ("listing.completion", {**PROMPTS, "greeting.capabilities.completions": {}, "completion": []}, put("completion")),
    ("schema.missing", {"tool.inputSchema": DROP}, put("tool.inputSchema", "send")),
    ("schema.root-type", {"schema.type": DROP}, put("schema.type")),
    ("schema.array-items", {CITY: {"type": "array"}}, put(f"{CITY}.items", "such as")),
    (
        "schema.items-union",
        {CITY: {"type": "array", "items": {"type": ["object", "null"]}}},
        put(f"{CITY}.items.type", "such as"),
    ),
    ("schema.boolean-property", {CITY: True}, put(CITY, "Write")),
    ("schema.header-param", {CITY: {"type": ["string", "null"], "x-mcp-header": "City"}}, put(f"{CITY}.type")),
    ("link.none", {"tool._meta": DROP}, put("tool._meta")),
    ("link.misplaced", {"tool._meta.ui": {"resourceURI": URI}}, put("tool._meta")),
    ("link.flat-key", {"tool._meta": {"ui/resourceUri": URI}}, put("tool._meta")),
    ("link.openai-only", {"tool._meta": {"openai/outputTemplate": URI}}, put("tool._meta")),
    (
        "link.scheme",
        {"tool._meta.ui.resourceUri": "UI:/weather/view.html"},
        copy("tool._meta.ui.resourceUri", r"ui://[^,]+"),
    ),
    ("link.visibility", {"tool._meta.ui.visibility": "app"}, put("tool._meta.ui.visibility")),
    ("link.nobody", {"tool._meta.ui.visibility": []}, put("tool._meta.ui.visibility")),
    ("view.unreadable", {"tool._meta.ui.resourceUri": f"{URI}/"}, copy("tool._meta.ui.resourceUri", r"ui://[^,]+")),
    ("view.mime-type", {"item.mimeType": "text/html"}, put("item.mimeType")),
    ("view.listed-mime-type", {"resources.0.mimeType": "text/plain"}, put("resources.0.mimeType")),
    (
        "view.no-contents",
        {"read.contents": []},
        lambda fix: put("read", "Return")(fix.replace("...", json.dumps(URI), 1).replace("...", json.dumps(page()))),
    ),
    ("view.display-modes", {"ui.availableDisplayModes": ["modal"]}, put("ui.availableDisplayModes")),
    ("domain.format", {"ui.domain": "https://weather.example"}, copy("ui.domain", CLAUDE)),
    ("domain.mismatch", {"ui.domain": f"{'0' * 32}.claudemcpcontent.com"}, copy("ui.domain", CLAUDE)),
    ("result.shape", {"result.content": "Sunny"}, put("result.content")),
    ("result.block-type", {"result.content": ["Sunny"]}, put("result.content.0", "Wrap text as")),
    (
        "result.block-shape",
        {"result.content.0": {"type": "image", "source": {}}},
        lambda fix: put("result.content.0", "block as")(fix.replace("BASE64", json.dumps(picture()))),
    ),
    ("result.annotations", {"result.content.0.annotations.priority": 9}, put("result.content.0.annotations")),
    ("result.structured-type", {"result.structuredContent": [1]}, put("result.structuredContent", "as in")),
    ("result.misspelt-key", {"result.is_error": False}, rename("result", "is_error", False)),
    ("result.many-tokens", text("x" * 60_000), lambda fix: {f"tool._meta.{value_in(fix, 'Or set')}": 500_000}),
]


def fix_for(checkup, rule):
    return next(finding.fix for finding in checkup.findings if finding.id == rule)


@pytest.mark.parametrize(("rule", "mistake", "follow"), FIXES, ids=[rule for rule, *_ in FIXES])
def test_a_change_to_the_server(rule, mistake, follow, serve):
    url = serve(fake := Fake(mistake))
    options = {"calls": {"forecast": {}}, "connector_url": "https://weather.example/mcp"}
    fake.change(follow(fix_for(check(url, **options), rule)))
    assert {finding.id for finding in check(url, **options).findings} <= {"result.lost-in-host"}


@pytest.mark.parametrize(
    ("rule", "on", "typed"),
    [
        ("connection.http-status", at_path("/mcp", Raw(status=404)), ""),
        ("connection.web-page", at_path("/mcp", Raw(b"<html>", type="text/html")), "/"),
        ("connection.redirect", moves(301), "/mcp"),
    ],
)
def test_a_change_to_the_url(rule, on, typed, serve):
    fix = fix_for(check(serve(Fake(on=on)).removesuffix("/mcp") + typed), rule)
    assert check(re.search(r"http://[^,]+", fix)[0]).ok


def test_a_change_to_the_endpoint_event(serve):
    url = serve(fake := Fake(on=http_sse("/messages?s={key}")))
    fake.on = http_sse(fix_for(check(url), "connection.sse-endpoint").split()[-1].rstrip(".") + "?s={key}")
    assert check(url).ok


def test_a_change_to_the_arguments(serve):
    def picky(request, good):
        return good if request.params["arguments"] else {**good, "result": {**good["result"], "isError": True}}

    url = serve(Fake({"schema.required": ["city"]}, {"tools/call": picky}))
    fix = fix_for(check(url, calls={"forecast": {}}), "result.tool-error")
    assert check(url, calls={"forecast": value_in(fix.replace("...", '"Oslo"'), "forecast=")}).findings == []


def test_no_fix_only_says_to_look():
    vague = re.compile(r"(?:Read the (?:log|error)|Mend |Look (?:for|at) |Check the (?:log|error)|Fix the error)")
    assert [rule.id for rule in RULES.values() if vague.match(rule.fix)] == []
