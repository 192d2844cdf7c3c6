"""A test server for MCP hosts and MCP Apps."""

__version__ = "0.3.0"
