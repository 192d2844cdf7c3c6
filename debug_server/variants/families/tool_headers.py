"""Parameters that a modern client must mirror into HTTP headers."""

from debug_server.protocol.spec import Json, core_clause
from debug_server.variants.context import Context
from debug_server.variants.listings import echoing
from debug_server.variants.points import ARGUMENTS, TOOL
from debug_server.variants.registry import Variant
from debug_server.variants.requirements import Requirement

_X_MCP_HEADER = core_clause("server/tools#x-mcp-header")


@Variant(
    "tool-header-param",
    "locale has x-mcp-header, and a call that gives it without the header gets error -32020.",
    {"modern": "valid"},
    _X_MCP_HEADER,
    expect="Sends the argument in the header Mcp-Param-Locale too.",
    arguments={"locale": "de_DE"},
    needs_http=True,
    checks=("header-params",),
).at(TOOL)
def header_param(tool: Json, context: Context) -> None:
    tool["inputSchema"]["properties"]["locale"]["x-mcp-header"] = "Locale"


@Variant(
    "tool-header-param-encoded",
    "An added parameter, city, has x-mcp-header, and needs a value that is not ASCII.",
    {"modern": "valid"},
    core_clause("basic/transports/streamable-http#value-encoding"),
    expect="Sends the header Mcp-Param-City with the value in the form =?base64?...?=.",
    arguments={"city": "Zürich"},
    needs_http=True,
    checks=("header-params",),
).at(TOOL)
def header_param_encoded(tool: Json, context: Context) -> None:
    city = {"type": "string", "description": "Give Zürich.", "x-mcp-header": "City"}
    tool["inputSchema"]["properties"]["city"] = city


header_param_encoded.also(ARGUMENTS)(echoing("city"))


@Variant(
    "tool-header-param-invalid",
    "locale has an x-mcp-header with a space in it, which no header's name can have.",
    {"modern": "violation"},
    _X_MCP_HEADER,
    expect="On HTTP, leaves this tool out of the listing, as the spec requires, and keeps the others.",
    needs_http=True,
    # Not REQUIRED: the spec's must is about the listing, and a test sees only the call.
    requirement=Requirement.REFUSE | Requirement.REQUIRED | Requirement.ONLY_ON_HTTP,
).at(TOOL)
def header_param_invalid(tool: Json, context: Context) -> None:
    tool["inputSchema"]["properties"]["locale"]["x-mcp-header"] = "Sample Locale"
