"""The JSON-RPC messages themselves."""
