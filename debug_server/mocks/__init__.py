"""Stand-ins for what a host talks to besides an MCP server. Their traffic is recorded under the same run."""
