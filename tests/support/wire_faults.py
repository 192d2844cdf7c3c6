"""What the official schemas, and a tool's own, hold against the messages of a visit."""

import json
from base64 import b64decode
from functools import cache, lru_cache

from jsonschema import Draft202012Validator, FormatChecker
from jsonschema.validators import validator_for

from tests.support.paths import PEERS
from tests.support.schemas import RESULT_TYPES, VERSIONS, official_schemas

APPS_SCHEMA = PEERS / "@modelcontextprotocol" / "ext-apps" / "dist" / "src" / "generated" / "schema.json"

_FORMATS = FormatChecker([])
_FORMATS.checks("byte", ValueError)(lambda value: not isinstance(value, str) or b64decode(value, validate=True) or True)


@cache
def _validator(version, definition):
    schema = json.loads(APPS_SCHEMA.read_text()) if version == "apps" else official_schemas()[version]
    section = "$defs" if "$defs" in schema else "definitions"
    return validator_for(schema)({**schema, "$ref": f"#/{section}/{definition}"}, format_checker=_FORMATS)


def _complaints(validator, value, subject):
    return [f"{subject} {error.json_path}: {error.message[:150]}" for error in validator.iter_errors(value)]


def _against(version, definition, value):
    return _complaints(_validator(version, definition), value, definition)


@lru_cache(maxsize=256)
def _against_its_dialect(text):
    schema = json.loads(text)
    dialect = validator_for(schema, Draft202012Validator)
    return _complaints(dialect(dialect.META_SCHEMA), schema, "the tool's schema")


def faults(host):
    # No package has the schema of 2024-11-05, nor of a version that does not exist.
    version = host.version if host.version in VERSIONS else VERSIONS[0]
    found = []
    for heard in host.heard:
        for message in heard.messages:
            # Only a success must be JSON-RPC: a 401 or a 502 may have any body.
            if heard.status == 200 or (isinstance(message, dict) and "jsonrpc" in message):
                found += _against(version, "JSONRPCMessage", message) or _of_message(version, heard.method, message)
        if heard.method == "tools/call":
            found += _of_output(host.descriptor.get("outputSchema"), heard.result)
    return found


def _of_message(version, method, message):
    if "method" in message:
        return _against(version, "ServerRequest" if "id" in message else "ServerNotification", message)
    if "result" not in message:
        return []
    result = message["result"]
    asks = result.get("resultType") == "input_required"
    found = _against(version, "InputRequiredResult" if asks else RESULT_TYPES[method], result)
    for tool in result.get("tools", []):
        found += _against("apps", "McpUiToolMeta", tool.get("_meta", {}).get("ui", {}))
        for key in {"inputSchema", "outputSchema"} & tool.keys():
            found += _against_its_dialect(json.dumps(tool[key]))
    for resource in (*result.get("resources", []), *result.get("contents", [])):
        found += _against("apps", "McpUiResourceMeta", resource.get("_meta", {}).get("ui", {}))
    return found


def _of_output(schema, result):
    if schema is None or (result.get("isError") and "structuredContent" not in result):
        return []
    return _complaints(Draft202012Validator(schema), result.get("structuredContent"), "outputSchema")
