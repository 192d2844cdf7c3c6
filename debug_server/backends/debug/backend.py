"""The known-good server, as the pipeline sees it."""

from debug_server.backends.debug import completions, prompts, resources, tools
from debug_server.protocol.spec import APP_MIME_TYPE, APPS_EXTENSION, Json
from debug_server.server.call import Backend, Call
from debug_server.server.tasks.methods import task_handlers

_INSTRUCTIONS = "A test server. Call debug-tool to get a result of a chosen shape; all of its data is made up."
_GALLERY_INSTRUCTIONS = "A test server. Each tool gives a result of one shape; all of its data is made up."


def _introduction(call: Call) -> Json:
    capabilities = {
        "tools": {"listChanged": True},
        "resources": {"listChanged": True, "subscribe": True},
        "prompts": {"listChanged": True},
        "completions": {},
        "logging": {},
        "extensions": {APPS_EXTENSION: {"mimeTypes": [APP_MIME_TYPE]}},
    }
    instructions = _GALLERY_INSTRUCTIONS if call.exchange.endpoint.gallery else _INSTRUCTIONS
    return {"capabilities": capabilities, "instructions": instructions}


DEBUG = Backend(
    {
        "tools/list": tools.list_tools,
        "tools/call": tools.call_tool,
        **task_handlers(tools.has_tasks),
        "resources/list": resources.list_resources,
        "resources/templates/list": resources.list_templates,
        "resources/read": resources.read_resource,
        "resources/subscribe": resources.subscribe,
        "resources/unsubscribe": resources.unsubscribe,
        "prompts/list": prompts.list_prompts,
        "prompts/get": prompts.get_prompt,
        "completion/complete": completions.complete,
    },
    _introduction,
    tools.mirrored_schema,
)
