"""A server on the official Python SDK, with its own tool name and view URI."""

from mcp.server import MCPServer

VIEW = "ui://tides/chart"

server = MCPServer("tides")


@server.tool(meta={"ui": {"resourceUri": VIEW}})
def tide(port: str) -> dict[str, float]:
    """The height of the tide."""
    return {port: 1.5}


@server.resource(VIEW, mime_type="text/html;profile=mcp-app")
def chart() -> str:
    return "<!doctype html><html><head></head><body>Tides</body></html>"


server.run()
