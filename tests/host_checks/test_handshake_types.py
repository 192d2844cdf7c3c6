"""`init-types` agrees with the published SDK on a host's answer to `ui/initialize`."""

import copy
import json
import subprocess

from debug_server.host_checks.handshake_types import wrong_types
from tests.support.paths import NODE, TESTS

MODALITIES = {name: {} for name in ("text", "image", "audio", "resource", "resourceLink", "structuredContent")}
ICON = {"src": "https://example.com/a.png", "mimeType": "image/png", "sizes": ["any"], "theme": "dark"}
ANSWER = {
    "protocolVersion": "2026-01-26",
    "hostInfo": {"name": "a", "version": "1", "title": "A", "description": "B", "websiteUrl": "c", "icons": [ICON]},
    "hostCapabilities": {
        **{name: {} for name in ("openLinks", "downloadFile", "logging")},
        **{name: {"listChanged": True} for name in ("serverTools", "serverResources")},
        "experimental": {"a": {}},
        "sandbox": {"permissions": {"camera": {}}, "csp": {"connectDomains": ["https://example.com"]}},
        "updateModelContext": MODALITIES,
        "message": MODALITIES,
        "viewState": {"maxBytes": 10, "readOnly": False},
        "sampling": {"tools": {}},
    },
    "hostContext": {
        "availableDisplayModes": ["inline"],
        "styles": {"css": {"fonts": ""}},
        "userAgent": "a",
        "viewState": {},
    },
}
# `init-result` and `init-context` have these.
ELSEWHERE = {("hostInfo", "name"), ("hostInfo", "version")}
ASKS_THE_SDK = """
import { McpUiInitializeResultSchema as schema } from "@modelcontextprotocol/ext-apps";
import { readFileSync } from "node:fs";
console.log(JSON.stringify(JSON.parse(readFileSync(0, "utf8")).map((answer) => schema.safeParse(answer).success)));
"""


def paths_in(value, path=()):
    members = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, member in members:
        yield (*path, key)
        yield from paths_in(member, (*path, key))


def with_value(path, value):
    holder = answer = json.loads(json.dumps(ANSWER))
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = copy.copy(value)
    return answer


def test_each_field_with_each_kind_of_value():
    paths = [path for path in paths_in(ANSWER) if len(path) > 1 and path not in ELSEWHERE]
    cases = [(path, value) for path in paths for value in (None, True, 1, "x", [], {})]
    answers = [with_value(*case) for case in cases]
    command = [NODE, "--input-type=module", "-e", ASKS_THE_SDK]
    said = subprocess.run(command, input=json.dumps(answers), cwd=TESTS, capture_output=True, text=True, check=True)
    verdicts = zip(cases, answers, json.loads(said.stdout), strict=True)
    assert [case for case, answer, is_accepted in verdicts if is_accepted == bool(wrong_types(answer))] == []
    assert wrong_types(ANSWER) == []
