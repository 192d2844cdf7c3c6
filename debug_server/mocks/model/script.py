"""What the model does: it calls the tool, calls the next tool, and stops. It keeps no state between requests.

It calls nothing but this server's tools and the host's means of reaching them, whatever else is on offer.
"""

import json
import re
import secrets
from dataclasses import dataclass
from typing import Literal

from debug_server.mocks.model.conversation import Conversation, ModelAnswer, ModelTool, ToolCall, ToolOutput
from debug_server.names import DEBUG_TOOL_PURPOSE, MODEL_ONLY_TOOL
from debug_server.protocol.spec import Json
from debug_server.protocol.values import member

Step = Literal["first", "next"]

_SEARCH = re.compile(r"(toolsearch|searchtools?|findtools?)$")
_BRIDGE = re.compile(r"(call|invoke|execute|use|run)(mcp|deferred)?tool$|tool(call|invoke)$")
_NAME = re.compile(r"[\w.:/-]+")
_SEARCHED_CHARACTERS = 1_000_000


def _plain(name: str) -> str:
    """Hosts change the case and the separators of a name."""
    return re.sub(r"[^a-z0-9]", "", name.lower())


def is_named(offered: str, name: str) -> bool:
    """Whether a host's name for a tool is ours, with any prefix."""
    return _plain(offered).endswith(_plain(name))


@dataclass(frozen=True)
class Script:
    tool: str
    arguments: Json
    conversation: Conversation

    def answer(self) -> ModelAnswer:
        if self.output("next") is None:
            first = None if self.output("first") else self._call("first", self.tool, self.arguments)
            if call := first or self._call("next", MODEL_ONLY_TOOL, {}):
                return call
        if self.conversation.wants_json:
            return "{}"
        has_called = self.output("first") or self.offered(self.tool)
        return "The test is done." if has_called else f"The host offered me no tool like {self.tool}."

    def offered(self, name: str) -> ModelTool | None:
        tools = self.conversation.tools
        found = [tool for tool in tools if is_named(tool.name, name)]
        if name == self.tool:
            # A host may shorten a name past knowing, and another server may have a tool of the same name.
            found = [tool for tool in found or tools if DEBUG_TOOL_PURPOSE in tool.description] or found
        return next(iter(found), None)

    def output(self, step: Step) -> ToolOutput | None:
        return next((each for each in reversed(self.conversation.outputs) if self._step_of(each) == step), None)

    @property
    def search_tool(self) -> ModelTool | None:
        return next((tool for tool in self.conversation.tools if _SEARCH.search(_plain(tool.name))), None)

    def found_by_search(self, name: str) -> str | None:
        """The host's name for a tool that a search has only described."""
        texts = (each.text[:_SEARCHED_CHARACTERS] for each in self._searches())
        words = (word.rstrip(".:") for text in texts for word in _NAME.findall(text))
        # The longest, since a search may repeat the query.
        return max((word for word in words if is_named(word, name)), key=len, default=None)

    def _call(self, step: Step, name: str, arguments: Json) -> ToolCall | None:
        if tool := self.offered(name):
            return ToolCall(_new_id(step), tool, arguments)
        if (bridge := self._bridge) and (found := self.found_by_search(name)):
            takes_text = member(member(bridge.schema, "properties"), "arguments").get("type") == "string"
            given = json.dumps(arguments) if takes_text else arguments
            return ToolCall(_new_id(step), bridge, {"name": found, "arguments": given})
        has_searched = any(f"search{step}" in each.call_id or name in each.call for each in self._searches())
        if (search := self.search_tool) and not has_searched:
            parameters = member(search.schema, "properties")
            texts = [key for key in parameters if member(parameters, key).get("type") in ("string", "STRING")]
            query = "query" if "query" in parameters or not texts else texts[0]
            return ToolCall(_new_id(f"search{step}"), search, {query: name})
        return None

    @property
    def _bridge(self) -> ModelTool | None:
        """A tool through which the model calls those that it has found."""
        fitting = (each for each in self.conversation.tools if _BRIDGE.search(_plain(each.name)))
        return next(
            (each for each in fitting if {"name", "arguments"} <= member(each.schema, "properties").keys()), None
        )

    def _searches(self) -> list[ToolOutput]:
        return [each for each in self.conversation.outputs if self._step_of(each) == "search"]

    def _step_of(self, output: ToolOutput) -> str | None:
        """By the id that we gave the call or, where the host has replaced that, by the call itself."""
        if ours := re.search("scripted(search|first|next)", output.call_id):
            return ours[1]
        call = _plain(output.call[:1000])
        if (search := self.search_tool) and call.startswith(_plain(search.name)):
            return "search"
        if _plain(MODEL_ONLY_TOOL) in call:
            return "next"
        tool = self.offered(self.tool)
        return "first" if _plain(tool.name if tool else self.tool) in call else None


def _new_id(step: str) -> str:
    return f"scripted{step}{secrets.token_hex(4)}"
