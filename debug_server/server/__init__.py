"""The MCP server: its tools and resources, and the transports that carry them."""
