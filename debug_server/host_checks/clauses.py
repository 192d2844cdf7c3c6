"""A check that holds in both eras cites the modern spec. This is where the legacy spec says the same."""

from debug_server.protocol.spec import LEGACY_VERSION, core_clause

_LISTENING = "basic/transports#listening-for-messages-from-the-server"
_SENDING = "basic/transports#sending-messages-to-the-server"

LEGACY_CLAUSES = {
    core_clause(modern): core_clause(legacy or modern, LEGACY_VERSION)
    for modern, legacy in {
        "basic#messages": "",
        "basic#requests": "",
        "basic#responses": "",
        "basic#error-responses": "",
        "basic#meta": "",
        "basic/patterns/cancellation#transport-specific-cancellation": _SENDING,
        "basic/patterns/progress#progress-flow": "basic/utilities/progress#progress-flow",
        "basic/transports/streamable-http#sending-messages": _SENDING,
        "basic/transports/streamable-http#receiving-messages": _LISTENING,
        "basic/transports/streamable-http#protocol-version-header": "basic/transports#protocol-version-header",
        "basic/versioning#protocol-version-negotiation": "basic/lifecycle#version-negotiation",
        "client/roots#root": "",
        "server/tools#error-handling": "",
        "server/tools#image-content": "",
        "server/utilities/caching#interaction-with-notifications": "server/tools#list-changed-notification",
        "server/utilities/pagination#implementation-guidelines": "",
    }.items()
}
