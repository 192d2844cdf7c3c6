"""`/conformance/mcp`: the tools, resources and prompts that the official conformance suite asks for by name."""

from debug_server.backends.conformance import prompts, resources, tools
from debug_server.protocol.spec import LEGACY_VERSION, Json
from debug_server.protocol.tasks import declare_tasks
from debug_server.server.call import Backend, Call
from debug_server.server.tasks.methods import task_handlers


def _introduction(call: Call) -> Json:
    capabilities = {
        "tools": {"listChanged": True},
        "resources": {"listChanged": True, "subscribe": True},
        "prompts": {"listChanged": True},
        "completions": {},
        "logging": {},
    }
    if call.exchange.entry.version >= LEGACY_VERSION:
        declare_tasks(capabilities, call.exchange.entry.era)
    instructions = "The fixtures of the official MCP conformance suite. To test a host, use /mcp."
    return {"capabilities": capabilities, "instructions": instructions}


CONFORMANCE = Backend(
    {
        "tools/list": tools.list_tools,
        "tools/call": tools.call_tool,
        "resources/list": resources.list_resources,
        "resources/templates/list": resources.list_templates,
        "resources/read": resources.read_resource,
        "resources/subscribe": resources.subscribe,
        "resources/unsubscribe": resources.unsubscribe,
        "prompts/list": prompts.list_prompts,
        "prompts/get": prompts.get_prompt,
        "completion/complete": prompts.complete,
        **task_handlers(),
    },
    _introduction,
    tools.mirrored_schema,
)
