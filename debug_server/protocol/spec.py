"""Names, numbers and addresses that the MCP specifications fix."""

import hashlib
from typing import Any, Literal

Json = dict[str, Any]
Era = Literal["legacy", "modern"]
# "sse" is the HTTP+SSE transport of 2024-11-05.
Transport = Literal["streamable-http", "sse", "stdio"]

ERAS: tuple[Era, ...] = ("legacy", "modern")
MODERN_VERSION = "2026-07-28"
LEGACY_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
LEGACY_VERSION = LEGACY_VERSIONS[-1]
# Newest first.
VERSIONS = (MODERN_VERSION, *reversed(LEGACY_VERSIONS))
# The one revision with JSON-RPC batches, and the first in which a stream opens with an empty event.
BATCH_VERSION = "2025-03-26"
PRIMING_VERSION = "2025-11-25"

JSON_TYPE = "application/json"
LOG_LEVELS = ("debug", "info", "notice", "warning", "error", "critical", "alert", "emergency")

APPS_EXTENSION = "io.modelcontextprotocol/ui"
APP_MIME_TYPE = "text/html;profile=mcp-app"
DISPLAY_MODES = ("inline", "fullscreen", "pip")

VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
CLIENT_INFO_KEY = "io.modelcontextprotocol/clientInfo"
CLIENT_CAPABILITIES_KEY = "io.modelcontextprotocol/clientCapabilities"
SERVER_INFO_KEY = "io.modelcontextprotocol/serverInfo"
SUBSCRIPTION_ID_KEY = "io.modelcontextprotocol/subscriptionId"
LOG_LEVEL_KEY = "io.modelcontextprotocol/logLevel"

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
REQUEST_CANCELLED = -32800
LEGACY_RESOURCE_NOT_FOUND = -32002
HEADER_MISMATCH = -32020
MISSING_CAPABILITY = -32021
UNSUPPORTED_VERSION = -32022

CLAUDE_SUFFIX = ".claudemcpcontent.com"

SILENT = "the spec is silent"


def is_notification(message: Json) -> bool:
    return "method" in message and "id" not in message


def core_clause(page: str, version: str = MODERN_VERSION) -> str:
    """The link to a section of the core spec, such as `server/tools#tool-result`."""
    return f"https://modelcontextprotocol.io/specification/{version}/{page}"


def apps_clause(anchor: str, version: str = "2026-01-26") -> str:
    """The link to a section of the MCP Apps spec; `version` may be `draft`."""
    return f"https://github.com/modelcontextprotocol/ext-apps/blob/main/specification/{version}/apps.mdx#{anchor}"


def apps_type_clause(name: str) -> str:
    """The link to one of the MCP Apps types, for a rule that the spec's prose leaves out."""
    return f"https://github.com/modelcontextprotocol/ext-apps/blob/main/src/spec.types.ts#:~:text=interface%20{name}"


def claude_domain(connector_url: str) -> str:
    """The one `_meta.ui.domain` that Claude accepts from the server at this URL."""
    return hashlib.sha256(connector_url.encode(errors="replace")).hexdigest()[:32] + CLAUDE_SUFFIX
