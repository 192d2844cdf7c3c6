"""A test server for MCP hosts and MCP Apps."""

__version__ = "1.0.0"
