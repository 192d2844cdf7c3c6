"""The clauses and expectations that the rpc, sse and http variants share."""

from debug_server.protocol.spec import core_clause

SENDING = core_clause("basic/transports/streamable-http#sending-messages")
RECEIVING = core_clause("basic/transports/streamable-http#receiving-messages")
JSON_RPC_RESPONSE = "https://www.jsonrpc.org/specification#response_object"

DELIVERS = "Delivers the result intact."
FAILS = "Fails the call, and can make the next call. Ideally, its message says what is wrong."
TAKES_OR_FAILS = "Accepts the result, or fails the call with a message that says what is wrong; can make the next call."
