"""What is served beside MCP: the dashboard, its API and the reference host."""
