"""`tools/list` and `tools/call`."""

from debug_server.backends.debug.debug_tool import call_debug_tool, descriptor
from debug_server.backends.debug.side_tools import SIDE_TOOLS
from debug_server.journal.entries import Traffic
from debug_server.names import DEBUG_TOOL, VIEW_URI
from debug_server.protocol.spec import INVALID_PARAMS, Json
from debug_server.samples.blocks import text_block
from debug_server.server.call import Call
from debug_server.server.tasks.running import refuse_task
from debug_server.text import nearest
from debug_server.variants.points import DISCOVERY, LISTING, TASK, TOOL
from debug_server.variants.steps import RpcError


async def list_tools(call: Call) -> Json:
    endpoint = call.exchange.endpoint
    variant = endpoint.variant
    if endpoint.gallery:
        tools = [
            descriptor(member, call.context(), in_gallery=True)
            for member in endpoint.gallery
            if call.exchange.entry.era in member.legality
        ]
    else:
        tools = [descriptor(variant, call.context())]
    view_uri = variant.view_uri if variant else VIEW_URI
    # A gallery offers the model its variants alone; its views still need their tools.
    tools += [
        tool.descriptor(view_uri) for tool in SIDE_TOOLS.values() if tool.visibility == "app" or not endpoint.gallery
    ]
    listing = call.cacheable({"tools": tools})
    if variant is not None and LISTING in variant.changes:
        variant.edit(LISTING, listing, call.context())
        _note_page(call.exchange.entry, listing, variant.tool)
    else:
        call.refuse_cursor()
        call.exchange.entry.lists_debug_tool = True
    return listing


def _note_page(entry: Traffic, page: Json, tool: str) -> None:
    entry.next_cursor = page.get("nextCursor")
    entry.lists_debug_tool = any(listed.get("name") == tool for listed in page["tools"])


async def call_tool(call: Call) -> Json | bytes:
    name, endpoint = call.params["name"], call.exchange.endpoint
    if "task" in call.params and (name in SIDE_TOOLS or not (endpoint.variant and TASK in endpoint.variant.changes)):
        refuse_task(call, is_declared=has_tasks(call))
    if side_tool := SIDE_TOOLS.get(name):
        # Variants spoil the reply of `debug-tool` alone.
        call.variants = ()
        answer = await side_tool.answer(call)
        # A view holds what it gets against what it expects, so the answers to its own calls stay as they are.
        if side_tool.visibility == "model" and endpoint.pin_reminder:
            answer["content"].append(text_block(endpoint.pin_reminder))
        return call.complete(answer)
    if endpoint.is_debug_tool(name):
        result = await call_debug_tool(call)
        call.service.debug_tool_calls += 1
        return result
    known = [*([variant.id for variant in endpoint.gallery] or [DEBUG_TOOL]), *SIDE_TOOLS]
    raise RpcError(INVALID_PARAMS, f"Unknown tool {name[:100]!r}. Try {', '.join(nearest(name, known) or known)}.")


def has_tasks(call: Call) -> bool:
    """Known-good declares none. Each task variant does, unless its fault is to leave that out."""
    variant = call.exchange.endpoint.variant
    return variant is not None and variant.family == "task" and DISCOVERY in variant.changes


def mirrored_schema(call: Call) -> Json | None:
    """Only a variant's schema can ask for a header."""
    endpoint, name = call.exchange.endpoint, call.params["name"]
    variant = endpoint.variant_of(name)
    if variant is None or TOOL not in variant.changes or not endpoint.is_debug_tool(name):
        return None
    schema: Json | None = descriptor(variant, call.context()).get("inputSchema")
    return schema
