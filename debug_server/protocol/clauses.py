"""A link to the core spec names the modern revision. This finds the same section in the legacy one."""

from debug_server.protocol.spec import LEGACY_VERSION, Era, core_clause

_LISTENING = "basic/transports#listening-for-messages-from-the-server"
_SENDING = "basic/transports#sending-messages-to-the-server"

# A page that moved and kept its headings, or one section. All others are where they were.
_MOVED = {
    "basic/authorization/authorization-server-discovery": "basic/authorization",
    "basic/authorization/client-registration": "basic/authorization",
    "basic/authorization/client-registration#pre-registration": "basic/authorization#preregistration",
    "basic/authorization/security-considerations": "basic/authorization",
    "basic/patterns/cancellation": "basic/utilities/cancellation",
    "basic/patterns/cancellation#timeouts": "basic/lifecycle#timeouts",
    "basic/patterns/cancellation#transport-specific-cancellation": _SENDING,
    "basic/patterns/progress": "basic/utilities/progress",
    "basic/patterns/subscriptions#receiving-notifications": _LISTENING,
    "basic/transports#messages": "basic#messages",
    "basic/transports/stdio": "basic/transports#stdio",
    "basic/transports/stdio#cancellation": "basic/utilities/cancellation#behavior-requirements",
    "basic/transports/stdio#shutdown": "basic/lifecycle#shutdown",
    "basic/transports/streamable-http#backward-compatibility": "basic/transports#backwards-compatibility",
    "basic/transports/streamable-http#protocol-version-header": "basic/transports#protocol-version-header",
    "basic/transports/streamable-http#receiving-messages": _LISTENING,
    "basic/transports/streamable-http#sending-messages": _SENDING,
    "basic/versioning": "basic/lifecycle#version-negotiation",
    "server/utilities/caching#interaction-with-notifications": "server/tools#list-changed-notification",
    "server/utilities/logging#per-request-log-level": "server/utilities/logging#setting-log-level",
}
# The legacy spec has nothing like these, unless `_MOVED` says so.
_MODERN_ONLY = {
    "basic/authorization#authorization-response-validation",
    "basic/authorization#refresh-tokens",
    "basic/authorization/client-registration#application-type-and-redirect-uri-constraints",
    "basic/authorization/client-registration#authorization-server-binding",
    "basic#resulttype",
    "basic/patterns/mrtr",
    "basic/patterns/subscriptions",
    "basic/transports/streamable-http",
    "basic/versioning#extension-negotiation",
    "server/discover",
    "server/tools#x-mcp-header",
    "server/utilities/caching",
}


def clause_in(era: Era, clause: str) -> str:
    """Any link but one to the modern core spec stays as it is."""
    section = clause.removeprefix(core_clause(""))
    page, mark, anchor = section.partition("#")
    if era == "modern" or section == clause or (section not in _MOVED and _MODERN_ONLY & {section, page}):
        return clause
    moved = _MOVED.get(section) or _MOVED.get(page, page)
    return core_clause(moved if "#" in moved else f"{moved}{mark}{anchor}", LEGACY_VERSION)
