"""One of a server's lists, as far as its pages arrived."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from debug_server.client.exchange import ClientExchange
from debug_server.protocol.spec import Json
from debug_server.protocol.values import dig, text_at

_NAMED_BY = {"tools": "name", "prompts": "name", "resources": "uri", "resourceTemplates": "uriTemplate"}


@dataclass
class Listing:
    key: Literal["tools", "resources", "prompts", "resourceTemplates"]
    pages: list[ClientExchange] = field(default_factory=list)
    items: list[Any] = field(default_factory=list)
    # Why the pages were abandoned while the server still offered more.
    stopped: Literal["loop", "endless"] | None = None

    @property
    def method(self) -> str:
        return "resources/templates/list" if self.key == "resourceTemplates" else f"{self.key}/list"

    @property
    def arrived(self) -> bool:
        return bool(self.pages) and isinstance(dig(self.pages[0].result, self.key), list)

    @property
    def is_whole(self) -> bool:
        last = self.pages[-1].result if self.arrived else None
        return last is not None and not isinstance(last.get("nextCursor"), str)

    @cached_property
    def by_name(self) -> dict[str, Json]:
        """Of two items that share a name, the first."""
        named: dict[str, Json] = {}
        for item in self.items:
            if name := self.name_of(item):
                named.setdefault(name, item)
        return named

    def name_of(self, item: Any) -> str:
        return text_at(item, _NAMED_BY[self.key])
