"""`--public-url`, behind a mock on loopback that ends TLS as a tunnel does."""

import json

import pytest

from debug_server.hosts.unattended_browser import BROWSER
from tests.logins.tls import serving_https
from tests.support.client import http
from tests.support.server import run_command, running_server


@pytest.mark.slow
@pytest.mark.parametrize("prefix", ["", "/tools"])
def test_the_sdks_client_signs_in_and_steps_up_through_a_tunnel(prefix, tmp_path):
    def forward(request):
        if not request.path.startswith(prefix):
            return 404, {}, b""
        body = request.rfile.read(int(request.headers.get("content-length", 0)))
        url = server.url + request.path.removeprefix(prefix)
        reply = http.request(request.command, url, headers=dict(request.headers), content=body)
        return reply.status_code, {n: v for n, v in reply.headers.items() if n != "transfer-encoding"}, reply.content

    with serving_https(forward, tmp_path) as tunnel, running_server("--public-url", tunnel.url + prefix) as server:
        words = [f"{tunnel.url}{prefix}/run/far/auth/mcp", "--era", "modern", "--login", "--call", "debug-write"]
        trust = {"SSL_CERT_FILE": str(tunnel.certificate), "BROWSER": BROWSER}
        done = run_command("check", *words, "--json", env=trust)
    checkup = json.loads(done.stdout)
    assert [each["id"] for each in checkup["findings"] if each["id"].startswith("login.")] == []
    stages = {stage["stage"]: stage["verdict"] for stage in checkup["stages"]}
    assert (done.returncode, stages["login"], stages["result"]) == (0, "pass", "pass")
