"""The small tools beside `debug-tool`."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

import orjson

from debug_server.backends.debug.tour import REPORT_PARAMETERS, take_answers
from debug_server.backends.debug.view_reports import record_event, take_report
from debug_server.host_checks.observations import (
    CALL_EVENT,
    LOOKUP_EVENT,
    MODEL_EVENT,
    PROBE_EVENT,
    PROBE_RESULT,
    REPORT_EVENT,
)
from debug_server.names import LOG_TOOL, MODEL_ONLY_TOOL, REFRESH_TOOL, REPORT_TOOL
from debug_server.protocol.spec import Json
from debug_server.protocol.values import member
from debug_server.samples.blocks import text_block
from debug_server.server.call import Call
from debug_server.text import printable, timestamp
from debug_server.variants.steps import CannotHonour


@dataclass(frozen=True)
class SideTool:
    name: str
    title: str
    description: str
    visibility: str
    answer: Callable[[Call], Awaitable[Json]]
    parameters: Json
    required: tuple[str, ...] = ()

    def descriptor(self, view_uri: str) -> Json:
        schema: Json = {"type": "object", "properties": orjson.loads(orjson.dumps(self.parameters))}
        # Some hosts deliver an app's own call to it only if the tool links the same view.
        link = {"resourceUri": view_uri} if self.visibility == "app" else {}
        return {
            "name": self.name,
            "title": self.title,
            "description": self.description,
            "inputSchema": schema | ({"required": list(self.required)} if self.required else {}),
            "annotations": {"readOnlyHint": True, "openWorldHint": False},
            "_meta": {"ui": link | {"visibility": [self.visibility]}},
        }


async def _refresh(call: Call) -> Json:
    state = {"timestamp": timestamp(), "counter": call.service.debug_tool_calls}
    return {"content": [text_block(f"Server timestamp: {state['timestamp']}")], "structuredContent": state}


async def _log(call: Call) -> Json:
    arguments = member(call.params, "arguments")
    if not isinstance(arguments.get("type"), str):
        raise CannotHonour("Bad argument type. It is required, and must be a string.")
    if arguments["type"] in (CALL_EVENT, LOOKUP_EVENT, MODEL_EVENT):
        raise CannotHonour(f"Bad argument type. Only the server writes events of type {arguments['type']}.")
    if arguments["type"] == REPORT_EVENT:
        return await take_report(call, arguments.get("payload"))
    record_event(call, arguments["type"], arguments.get("payload"))
    if arguments["type"] == PROBE_EVENT:
        return PROBE_RESULT
    log_file = printable(str(call.service.settings.log_file or ""))
    return {
        "content": [text_block(f"Logged to {log_file or 'the journal'}")],
        "structuredContent": {"logged": True, "logFile": log_file},
    }


async def _model_only(call: Call) -> Json:
    return {"content": [text_block(f"{MODEL_ONLY_TOOL} ran. A host must let the model call it, and no view.")]}


SIDE_TOOLS = {
    tool.name: tool
    for tool in (
        SideTool(
            REFRESH_TOOL,
            "Refresh Debug Info",
            "For the view only: the server's time, and how many calls debug-tool has answered.",
            "app",
            _refresh,
            {},
        ),
        SideTool(
            LOG_TOOL,
            "Log an Event",
            "For the view only: records an event in the journal.",
            "app",
            _log,
            {
                "type": {"type": "string", "description": "The kind of event."},
                "payload": {"description": "Any JSON value."},
            },
            required=("type",),
        ),
        SideTool(
            MODEL_ONLY_TOOL,
            "Model-Only Tool",
            "For the model only: does nothing, and says so. A host must refuse it to a view.",
            "model",
            _model_only,
            {},
        ),
        SideTool(
            REPORT_TOOL,
            "Report and Verdicts",
            "Takes the markers and tools that you saw on the tour, and returns the verdicts on this host. "
            "With no arguments it returns the verdicts so far, and the steps of the tour.",
            "model",
            take_answers,
            REPORT_PARAMETERS,
        ),
    )
}
