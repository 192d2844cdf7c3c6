"""The official schemas, taken from the official conformance package."""

import json
import subprocess
from functools import cache

from jsonschema.validators import validator_for

from tests.support.paths import NODE, TESTS

VERSIONS = ("2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28")
RESULT_TYPES = {
    "initialize": "InitializeResult",
    "server/discover": "DiscoverResult",
    "tools/list": "ListToolsResult",
    "tools/call": "CallToolResult",
    "resources/list": "ListResourcesResult",
    "resources/templates/list": "ListResourceTemplatesResult",
    "resources/read": "ReadResourceResult",
    "prompts/list": "ListPromptsResult",
    "prompts/get": "GetPromptResult",
    "completion/complete": "CompleteResult",
    "resources/subscribe": "EmptyResult",
}


@cache
def official_schemas():
    printed = subprocess.run([NODE, TESTS / "support" / "schemas.js"], capture_output=True, check=True).stdout
    return dict(zip(VERSIONS, json.loads(printed), strict=True))


@cache
def _validator(version, definition):
    schema = official_schemas()[version]
    section = "$defs" if "$defs" in schema else "definitions"
    return validator_for(schema)({**schema, "$ref": f"#/{section}/{definition}"})


def schema_errors(version, definition, value):
    """What the official schema of that protocol version holds against the value; empty if it is valid."""
    return [f"{error.json_path}: {error.message[:200]}" for error in _validator(version, definition).iter_errors(value)]
