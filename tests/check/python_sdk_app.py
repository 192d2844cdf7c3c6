"""A working app on the Python SDK's own Apps extension: `python python_sdk_app.py [PORT]`."""

import sys

from mcp.server.apps import Apps, ResourceCsp
from mcp.server.mcpserver import MCPServer
from pydantic import BaseModel

URI = "ui://clock/app.html"
HTML = """<!DOCTYPE html><p id="time">Waiting</p><img src="https://cdn.example.com/clock.png" alt="">
<script>
const post = (message) => parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
addEventListener("message", ({ data }) => {
  if (data.id === "hello") post({ method: "ui/notifications/initialized" });
  else if (data.id !== undefined) post({ id: data.id, result: {} });
  if (data.method === "ui/notifications/tool-result") time.textContent = data.params.structuredContent.time;
  if (data.id === "hello") post({ method: "ui/notifications/size-changed", params: { height: 60 } });
});
const appInfo = { name: "clock", version: "1" };
post({ id: "hello", method: "ui/initialize", params: { appInfo, appCapabilities: {}, protocolVersion: "2026-01-26" } });
</script>"""


class Zone(BaseModel):
    name: str = "UTC"


class Time(BaseModel):
    time: str
    zone: Zone


apps = Apps()
apps.add_html_resource(URI, HTML, csp=ResourceCsp(resource_domains=["https://cdn.example.com"]), prefers_border=True)


@apps.tool(resource_uri=URI, description="The time.")
def get_time(zone: Zone | None = None) -> Time:
    return Time(time="12:00", zone=zone or Zone())


server = MCPServer("clock", version="1.0", extensions=[apps])


@server.tool(description="Has nothing to say.")
def wind_up() -> None:
    return None


if sys.argv[1:]:
    server.run("streamable-http", port=int(sys.argv[1]))
else:
    server.run()
