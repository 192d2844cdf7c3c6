"""What `/auth/mcp` serves: the known-good server, and one more tool that needs a further scope."""

from dataclasses import replace

from debug_server.backends.debug import tools
from debug_server.backends.debug.backend import DEBUG
from debug_server.backends.debug.side_tools import SideTool
from debug_server.names import VIEW_URI, WRITE_TOOL
from debug_server.protocol.spec import Json
from debug_server.samples.blocks import text_block
from debug_server.server.call import Call
from debug_server.variants.login import WRITE_SCOPE


async def _confirm(call: Call) -> Json:
    return {"content": [text_block(f"The token has the scope {WRITE_SCOPE}. Nothing was written.")]}


_PURPOSE = f"Needs the scope {WRITE_SCOPE}, so the host must sign in again to call it. It changes nothing."
_TOOL = SideTool(WRITE_TOOL, "Step-up test", _PURPOSE, "model", _confirm, {})


async def _list_tools(call: Call) -> Json:
    listing = await tools.list_tools(call)
    listing["tools"].append(_TOOL.descriptor(VIEW_URI))
    return listing


async def _call_tool(call: Call) -> Json | bytes:
    return call.complete(await _TOOL.answer(call)) if call.params["name"] == WRITE_TOOL else await tools.call_tool(call)


BEHIND_LOGIN = replace(DEBUG, handlers={**DEBUG.handlers, "tools/list": _list_tools, "tools/call": _call_tool})
