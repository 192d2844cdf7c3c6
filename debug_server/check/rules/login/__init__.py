"""The steps of a login, in the order in which a host takes them."""

from debug_server.protocol.spec import core_clause

DISCOVERY = "basic/authorization/authorization-server-discovery"
FINDING_RESOURCE = core_clause(f"{DISCOVERY}#protected-resource-metadata-discovery-requirements")
FINDING_SERVER = core_clause(f"{DISCOVERY}#authorization-server-metadata-discovery")
TOKEN_HANDLING = core_clause("basic/authorization#token-handling")

FIXED_KEY = " A server that accepts only a fixed key can ignore this."
