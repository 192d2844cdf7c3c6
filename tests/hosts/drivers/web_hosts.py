"""Two web hosts as drivers: `debug-server test --driver tests/hosts/drivers/web_hosts.py:AppBridge`, or `:McpUi`."""

import json
import subprocess
import threading
from contextlib import asynccontextmanager, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from debug_server.hosts.driver import Rejected, Reply
from debug_server.hosts.drivers.web import WebDriver, WebHost
from debug_server.reference_host.sandbox import view_policy

FOLDER = Path(__file__).parent
PEERS = FOLDER.parents[1] / "node_modules"
PAGE = b'<!doctype html><style>iframe { width: 100%; height: 600px }</style><body><script src="/host.js"></script>'


class Page(WebHost):
    def __init__(self, page, case, address):
        super().__init__(page, case)
        self.address = address

    async def open(self):
        await self.page.expose_function("viewDeclined", self.view.decline)
        await self.page.goto(self.address)
        await self.ask("connect", self.case.url, self.case.era)

    async def call(self, tool, arguments):
        said = await self.ask("call", tool, arguments, tool == self.case.tool)
        return Reply(said["result"])

    async def cancel(self):
        await self.page.evaluate("host.cancel()")
        return True

    async def ask(self, step, *given):
        said = json.loads(await self.page.evaluate(f"given => host.{step}(...given)", given))
        if "error" in said:
            raise Rejected(said["error"])
        return said


class Bundled(WebDriver):
    script: str
    package: str

    @asynccontextmanager
    async def running(self):
        version = json.loads((PEERS / self.package / "package.json").read_text())["version"]
        self.name = f"{self.name} {version}"
        command = [PEERS / ".bin" / "esbuild", FOLDER / self.script, "--bundle", "--minify", "--log-level=error"]
        bundle = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
        with serving(lambda url: page_file(url, bundle)) as host, serving(lambda url: sandbox(url, host)) as frame:
            self.address = f"{host}/?sandbox={frame}"
            async with super().running():
                yield

    def new_host(self, page, case):
        return Page(page, case, self.address)


class AppBridge(Bundled):
    name, package, script = "AppBridge", "@modelcontextprotocol/ext-apps", "app-bridge.js"


class McpUi(Bundled):
    name, package, script = "@mcp-ui/client", "@mcp-ui/client", "mcp-ui.js"


def page_file(url, bundle):
    if url.path == "/host.js":
        return bundle, {"content-type": "text/javascript; charset=utf-8"}
    return PAGE, {"content-type": "text/html; charset=utf-8"}


def sandbox(url, host):
    policy = view_policy(json.loads(parse_qs(url.query).get("csp", ["{}"])[0]), host).header
    headers = {"content-type": "text/html; charset=utf-8", "content-security-policy": policy}
    return (FOLDER / "sandbox.html").read_bytes(), headers


@contextmanager
def serving(answer):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body, headers = answer(urlsplit(self.path))
            self.send_response(200)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
