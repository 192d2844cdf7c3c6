"""Makes a `ModelInput` of one request to the model."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import reduce

import orjson

from debug_server.backends.debug.debug_tool import descriptor
from debug_server.backends.debug.side_tools import SIDE_TOOLS
from debug_server.host_checks.model_input import ModelInput, OfferedTool
from debug_server.journal.entries import Traffic
from debug_server.mocks.model.comparison import result_input
from debug_server.mocks.model.conversation import well_formed
from debug_server.mocks.model.refusals import refusals
from debug_server.mocks.model.script import Script
from debug_server.names import MODEL_ONLY_TOOL, VIEW_URI
from debug_server.protocol.spec import Json
from debug_server.protocol.values import member
from debug_server.server.sent import Sent
from debug_server.variants import Variant
from debug_server.variants.context import Context, Incoming

_MOST_SCHEMA_BYTES = 32 * 1024
_SPARE_DEPTH = 160
_MOST_CHANGES = 12
_NAME_LENGTH = 200
# Their keys are names, not keywords.
_BY_NAME = ("properties", "$defs", "definitions")


def observe(
    api: str, script: Script, variant: Variant | None, traffic: Sequence[Traffic], sent: Sent | None
) -> ModelInput:
    """`traffic` is the endpoint's MCP traffic so far, and `sent` its latest call of the tool."""
    seen = ModelInput(
        api=api,
        tools=list(_offered(script, variant, traffic)),
        has_tool_search=script.search_tool is not None,
        advertises_apps=any(entry.advertises_apps for entry in traffic),
        refusals=refusals(api, script.conversation),
    )
    if following := script.output("next"):
        seen.next_call_worked = f"{MODEL_ONLY_TOOL} ran" in following.text and not following.is_error
    elif output := script.output("first"):
        result = None
        with suppress(ValueError, RecursionError):
            result = json.loads(sent.result) if sent else None
        seen.call = sent.entry.seq if sent else None
        seen.result = result_input(output, result, sent.markers() if sent else ())
    return seen


def _offered(script: Script, variant: Variant | None, traffic: Sequence[Traffic]) -> Iterator[OfferedTool]:
    listed = {tool.name: tool.descriptor(VIEW_URI) for tool in SIDE_TOOLS.values()}
    if listing := next((entry for entry in reversed(traffic) if entry.method == "tools/list"), None):
        context = Context(Incoming("POST", {}, None), listing.era, listing.version, {}, listing.transport, "", "", dict)
        listed[script.tool] = descriptor(variant, context)
    for name in dict.fromkeys([script.tool, *listed]):
        tool = script.offered(name)
        if (offered_as := tool.name if tool else script.found_by_search(name)) is None:
            continue
        visibility = member(member(listed.get(name, {}), "_meta"), "ui").get("visibility", ["model"])
        offered = OfferedTool(
            name=name, offered_as=well_formed(offered_as[:_NAME_LENGTH]), is_for_model="model" in visibility
        )
        if tool and _can_be_kept(tool.schema):
            offered.input_schema = tool.schema
        if tool and name in listed:
            changes = set(_schema_changes(member(listed[name], "inputSchema"), tool.schema))
            offered.schema_changes = sorted(changes)[:_MOST_CHANGES]
        yield offered


def _can_be_kept(schema: Json) -> bool:
    """Whether it is small, and the journal can write it inside an entry. orjson refuses deep nesting and surrogates."""
    try:
        return (
            len(orjson.dumps(reduce(lambda inner, _: {"": inner}, range(_SPARE_DEPTH), schema))) <= _MOST_SCHEMA_BYTES
        )
    except orjson.JSONEncodeError:
        return False


def _schema_changes(listed: object, offered: object, keyword: str = "schema") -> Iterator[str]:
    """By keyword alone, so that a parameter which a later release adds changes no baseline."""
    if not (isinstance(listed, dict) and isinstance(offered, dict)):
        # Gemini's own dialect has its types in capitals.
        if listed != (offered.lower() if keyword == "type" and isinstance(offered, str) else offered):
            yield f"changed {keyword}"
        return
    for key in listed | offered:
        word = keyword if keyword in _BY_NAME else well_formed(key[:40])
        if key in listed and key in offered:
            yield from _schema_changes(listed[key], offered[key], "schema" if keyword in _BY_NAME else word)
        else:
            yield f"{'dropped' if key in listed else 'added'} {word}"
