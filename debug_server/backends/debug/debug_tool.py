"""`debug-tool`: its descriptor, and a call from arguments to bytes."""

from dataclasses import replace
from functools import partial

import orjson

from debug_server.backends.debug.arguments import input_schema, read_arguments
from debug_server.backends.debug.choice import Choice, choose, settle_arguments
from debug_server.backends.debug.known_good import tool_result
from debug_server.backends.debug.notices import add_notices
from debug_server.names import DEBUG_TOOL, DEBUG_TOOL_PURPOSE, VIEW_URI
from debug_server.protocol.spec import Json
from debug_server.protocol.values import member
from debug_server.samples.blocks import text_block
from debug_server.server.call import Call
from debug_server.server.messaging import flows
from debug_server.server.tasks import running
from debug_server.variants import Variant
from debug_server.variants.context import Context
from debug_server.variants.padding import padded
from debug_server.variants.points import DELIVERY, FLOW, RESULT, TASK, TOOL
from debug_server.variants.steps import CannotHonour, Wait


def descriptor(variant: Variant | None, context: Context, *, in_gallery: bool = False) -> Json:
    tool: Json = {
        "name": DEBUG_TOOL,
        "title": "Debug Tool",
        "description": f"{DEBUG_TOOL_PURPOSE}, to test how a host handles it. "
        "All arguments are optional, and the data is made up.",
        "inputSchema": input_schema(choose_variant=not in_gallery),
        # Not read-only where it can pin.
        "annotations": {
            "readOnlyHint": in_gallery,
            "destructiveHint": False,
            "idempotentHint": True,
            "openWorldHint": False,
        },
        "_meta": {"ui": {"resourceUri": variant.view_uri if variant else VIEW_URI}},
    }
    if variant is not None:
        tool["name"] = variant.tool
        if in_gallery:
            tool |= {"name": variant.id, "title": variant.id, "description": f"A test shape. {variant.summary}"}
        variant.edit(TOOL, tool, context)
    return tool


async def call_debug_tool(call: Call) -> Json | bytes:
    exchange = call.exchange
    standing = exchange.endpoint.variant_of(call.params["name"])
    context = call.context()
    given = read_arguments(member(call.params, "arguments"), call.service.limits, _added_parameters(standing, context))
    choice = choose(given, standing, exchange)
    context.arguments = settle_arguments(given, choice, context)
    call.variants, call.variant_context = choice.in_force, context
    for variant in choice.in_force:
        context.variant_ids += (variant.id,)
        if DELIVERY in variant.changes:
            exchange.channel = None
    exchange.entry.variants = context.variant_ids
    if given["rawResult"]:
        # An event would have to reframe its line breaks.
        exchange.channel = None

    delay_ms = context.arguments["delayMs"]
    if standing and TASK in standing.changes:
        plan = standing.changes[TASK](context)
        if delay_ms:
            plan = replace(plan, steps=[Wait(delay_ms / 1000), *plan.steps])
        call.service.reserve(exchange, context.arguments["resultSize"])
        return await running.answer(call, plan, context, partial(_result, choice, context, call))
    for variant in choice.in_force:
        if flow := variant.change(FLOW):
            await flows.play(flow(context), call, delay_ms=delay_ms)
            delay_ms = 0
    if delay_ms:
        await flows.play(flows.delay(delay_ms), call)
    if exchange.is_abandoned:
        raise CannotHonour("The client has disconnected.")

    call.service.reserve(exchange, context.arguments["resultSize"] + len(given["rawResult"]))
    result = given["rawResult"].encode() or _result(choice, context, call)
    if given["pin"]:
        call.service.pins.set(exchange.endpoint.run, choice.shown)
        exchange.entry.pinned = choice.shown.id if choice.shown else None
    return result


def _result(choice: Choice, context: Context, call: Call) -> bytes:
    result = call.complete(tool_result(context))
    if context.remarks:
        result["content"][:0] = map(text_block, context.remarks)
    add_notices(result, choice, context.arguments["pin"], call, lambda shown: descriptor(shown, call.context()))
    for variant in choice.in_force:
        variant.edit(RESULT, result, context)
    if context.remarks and len(choice.in_force) > 1:
        _require_remarks(result, context)
    if result.get("isError") is True:
        call.exchange.entry.outcome = "isError"
    return padded(result, context) if context.arguments["resultSize"] else orjson.dumps(result)


def _require_remarks(result: Json, context: Context) -> None:
    """What a flow found must not vanish under a second variant that replaces the content."""
    content = result.get("content")
    texts = [block.get("text") for block in content if isinstance(block, dict)] if isinstance(content, list) else []
    if any(remark not in texts for remark in context.remarks):
        raise CannotHonour(
            f"{' and '.join(context.variant_ids)} cannot be combined: one replaces the content, "
            f"where the other reports this. {' '.join(context.remarks)}"
        )


def _added_parameters(variant: Variant | None, context: Context) -> Json:
    """The schema's properties, if a variant may have added to them."""
    if variant is None or TOOL not in variant.changes:
        return {}
    return member(member(descriptor(variant, context), "inputSchema"), "properties")
