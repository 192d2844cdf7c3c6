"""The clauses and expectations that the rpc, sse and http variants share."""

from debug_server.protocol.spec import core_clause

SENDING = core_clause("basic/transports/streamable-http#sending-messages")
RECEIVING = core_clause("basic/transports/streamable-http#receiving-messages")
JSON_RPC_RESPONSE = "https://www.jsonrpc.org/specification#response_object"

DELIVERS = "Delivers the result intact."
FAILS = "Fails the call, and can make the next. Ideally, its message names the fault."
TAKES_OR_FAILS = "Takes the result, or fails the call with a message that names the fault; can make the next call."
