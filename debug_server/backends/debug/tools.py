"""`tools/list` and `tools/call`."""

from debug_server.backends.debug.debug_tool import call_debug_tool, descriptor
from debug_server.backends.debug.notices import pin_reminder
from debug_server.backends.debug.side_tools import SIDE_TOOLS
from debug_server.names import DEBUG_TOOL, VIEW_URI
from debug_server.protocol.spec import INVALID_PARAMS, Json
from debug_server.samples.blocks import text_block
from debug_server.server.call import Call
from debug_server.server.exchange import Exchange
from debug_server.server.service import Service
from debug_server.text import nearest
from debug_server.variants.points import LISTING, TOOL
from debug_server.variants.steps import CannotHonour, RpcError


async def list_tools(call: Call) -> Json:
    endpoint = call.exchange.endpoint
    variant = endpoint.variant
    if endpoint.gallery:
        tools = [
            descriptor(member, call.context(member), in_gallery=True)
            for member in endpoint.gallery
            if call.exchange.entry.era in member.legality
        ]
    else:
        tools = [descriptor(variant, call.context(variant))]
    view_uri = variant.view_uri if variant else VIEW_URI
    # A gallery offers the model its variants alone; its views still need their tools.
    tools += [
        tool.descriptor(view_uri) for tool in SIDE_TOOLS.values() if tool.visibility == "app" or not endpoint.gallery
    ]
    listing = call.cacheable({"tools": tools})
    if variant is not None and LISTING in variant.changes:
        variant.edit(LISTING, listing, call.context(variant))
    else:
        refuse_cursor(call)
    return listing


def refuse_cursor(call: Call) -> None:
    if call.params.get("cursor"):
        raise RpcError(INVALID_PARAMS, "This listing has one page, and gave out no cursor.")


async def call_tool(call: Call) -> Json | bytes:
    name, endpoint = call.params["name"], call.exchange.endpoint
    try:
        if side_tool := SIDE_TOOLS.get(name):
            answer = await side_tool.answer(call)
            # A view holds what it gets against what it expects, so the answers to its own calls stay as they are.
            return _with_pin_reminder(answer, call) if side_tool.visibility == "model" else call.complete(answer)
        if endpoint.is_debug_tool(name):
            result = await call_debug_tool(call)
            call.service.debug_tool_calls += 1
            return result
    except CannotHonour as refusal:
        call.exchange.entry.problem = "refused"
        call.exchange.entry.variants = ()
        return _with_pin_reminder({"content": [text_block(str(refusal))], "isError": True}, call)
    known = [*([variant.id for variant in endpoint.gallery] or [DEBUG_TOOL]), *SIDE_TOOLS]
    raise RpcError(INVALID_PARAMS, f"Unknown tool {name[:100]!r}. Try {', '.join(nearest(name, known) or known)}.")


def _with_pin_reminder(result: Json, call: Call) -> Json:
    if reminder := pin_reminder(call.exchange.endpoint):
        result["content"].append(text_block(reminder))
    return call.complete(result)


def schema_for_header_check(service: Service, exchange: Exchange, name: str) -> Json | None:
    """The input schema that the SDK holds `Mcp-Param-*` headers against. Only a variant's can name one."""
    variant = exchange.endpoint.variant_of(name)
    if variant is None or TOOL not in variant.changes or not exchange.endpoint.is_debug_tool(name):
        return None
    schema: Json | None = descriptor(variant, service.context(exchange, variant)).get("inputSchema")
    return schema
