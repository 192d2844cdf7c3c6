"""What a request's URL selects."""

from dataclasses import dataclass

from debug_server.names import DEBUG_TOOL, DEFAULT_RUN, LOGIN_MOUNT
from debug_server.protocol.spec import Transport
from debug_server.variants import Variant

_LOGIN_PATH = f"/{LOGIN_MOUNT}/mcp"
TO_END_A_PIN = 'To end it, call debug-tool with variant "none" and pin true.'


@dataclass(slots=True)
class Endpoint:
    run: str = DEFAULT_RUN
    # Without the run prefix, and ending in `/mcp` on every transport.
    path: str = "/mcp"
    variant: Variant | None = None
    is_pinned: bool = False
    gallery: tuple[Variant, ...] = ()
    transport: Transport = "stdio"
    # This server's own address, and the MCP URL in use. Both are empty on stdio.
    address: str = ""
    url: str = ""

    @property
    def has_login(self) -> bool:
        return self.variant.needs_login if self.variant else self.path == _LOGIN_PATH

    @property
    def pin_reminder(self) -> str | None:
        return f"{self.variant.id} is pinned on this run. {TO_END_A_PIN}" if self.is_pinned and self.variant else None

    def is_debug_tool(self, name: str) -> bool:
        """Whether the name is `debug-tool` or stands for it here."""
        if self.gallery:
            return self.variant_of(name) is not None
        if self.variant is None:
            return name == DEBUG_TOOL
        prefix = self.variant.also_answers
        return name in (DEBUG_TOOL, self.variant.tool) or (prefix is not None and name.startswith(prefix))

    def variant_of(self, tool: str) -> Variant | None:
        for variant in self.gallery:
            if variant.id == tool:
                return variant
        return self.variant
