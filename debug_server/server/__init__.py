"""The MCP server: its transports, and the pipeline that takes a request to a backend."""
