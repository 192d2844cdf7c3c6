"""The official suite's scenarios for an authorization server."""

import json
import re
import subprocess

from tests.support.client import http
from tests.support.paths import NODE, PEERS
from tests.support.server import free_port


def test_every_scenario_passes_with_no_warning_or_skip(server, tmp_path):
    base = f"{server.new_run()}/auth"
    words = ["authorization", "--url", f"{base}/oauth", "--resource", f"{base}/mcp", "--port", str(free_port())]
    # The suite sends no secret to a server that lists the method `none`.
    words += ["--client-id", "debug-public-client", "--output-dir", tmp_path]
    command = [NODE, PEERS / "@modelcontextprotocol/conformance/dist/index.js", *words]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=tmp_path) as suite:
        try:
            printed = ""
            for line in suite.stdout:
                printed += line
                # It may print the URL before it listens for the redirect.
                if (url := re.search(r"http\S+/authorize\?\S+", printed)) and "Callback server started" in printed:
                    # As the person at the browser would.
                    http.get(url[0], follow_redirects=True)
                    break
            suite.communicate(timeout=120)
        finally:
            suite.kill()
    checks = [check for path in tmp_path.glob("*/checks.json") for check in json.loads(path.read_text())]
    assert [check for check in checks if check["status"] != "SUCCESS"] == [] and suite.returncode == 0
    assert {"authorization-server-metadata", "authorization-code-grant"} <= {check["id"] for check in checks}
