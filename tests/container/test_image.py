"""Builds and runs the real Dockerfile with buildah, on this machine's network. `make test-container` runs these."""

import json
import os
import subprocess
from importlib.metadata import distributions
from pathlib import Path

import psutil
import pytest
import yaml
from packaging.utils import canonicalize_name

from debug_server import __version__
from tests.logins.host import Host
from tests.support.client import ERAS, Client, http
from tests.support.paths import ROOT, TESTS
from tests.support.server import free_port, wait_for

pytestmark = pytest.mark.timeout(1800)

BASE = "localhost/debug-server-test-base"
IMAGE = "localhost/debug-server-test"
ENGINE = os.environ | {"STORAGE_DRIVER": "vfs", "BUILDAH_ISOLATION": "chroot"}


def buildah(*words):
    return subprocess.run(
        ["buildah", *words], env=ENGINE, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


@pytest.fixture(scope="module")
def container():
    subprocess.run([TESTS / "container" / "make-base.sh", BASE], env=ENGINE, check=True)
    buildah("bud", "--format=docker", f"--build-arg=BASE={BASE}", "-f", "docker/Dockerfile", "-t", IMAGE, ".")
    name = buildah("from", "--pull=false", IMAGE).strip()
    yield name
    buildah("rm", name)
    buildah("rmi", IMAGE)


@pytest.fixture(scope="module")
def config(container):
    return json.loads(buildah("inspect", "--type=image", IMAGE))["Docker"]["config"]


def test_it_serves_on_the_port_it_is_given_as_no_root(container, config, tmp_path, page):
    port, log = free_port(), tmp_path / "output"
    inside = ["buildah", "run", f"--env=PORT={port}", container, "--"]
    kind, health_check = config["Healthcheck"]["Test"]
    assert kind == "CMD-SHELL"

    def is_healthy():
        return subprocess.run([*inside, "sh", "-c", health_check], env=ENGINE, capture_output=True).returncode == 0

    assert not is_healthy()
    buildah("copy", "--chmod=644", container, "tests/own_variants/variants.json", "/mine.json")
    with log.open("w") as sink:
        command = [*inside, "env", "DEBUG_SERVER_LOAD=/mine.json", *config["Entrypoint"]]
        running = psutil.Popen(command, env=ENGINE, stdout=sink, stderr=sink)
    try:
        wait_for(is_healthy, 60)
        server = running.children(recursive=True)[-1]
        assert server.uids().real == 10001
        assert {each.laddr.ip for each in server.net_connections() if each.status == "LISTEN"} == {"0.0.0.0"}
        url = f"http://127.0.0.1:{port}"
        for era in ERAS:
            assert len(Client(f"{url}/mcp", era).call(contentType="mixed")["content"]) == 3
            assert Client(f"{url}/variant/my-text/mcp", era).call()["content"][0]["text"] == "Grüezi"
            host = Host(f"{url}/auth/mcp", era)
            assert host.use()["content"] and host.tokens
        assert http.get(f"{url}/healthz", headers={"host": "debug-server:3001"}).status_code == 200
        assert http.get(f"{url}/healthz", headers={"host": "rebound.example"}).status_code == 403
        page.goto(f"{url}/host?tool=debug-tool&call=1")
        page.wait_for_selector("html[data-delivered=result]", state="attached")
        assert http.get(f"{url}/api/runs", auth=None).status_code == 401
        page.goto(next(word for word in log.read_text().split() if "/?token=" in word))
        page.wait_for_selector("#status:text-is('live')")
        # As `docker exec` does, with no token given.
        report = subprocess.run([*inside, "debug-server", "report", "--json", "-"], env=ENGINE, capture_output=True)
        assert json.loads(report.stdout)["results"], report.stderr
        server.terminate()
        assert running.wait(20) == 0
    finally:
        for process in running.children(recursive=True) if running.is_running() else ():
            process.kill()
    assert f"http://localhost:{port}/?token=" in log.read_text() and "Traceback" not in log.read_text()


def test_it_holds_every_file_of_the_package_and_only_pinned_versions(container):
    root = Path(buildah("mount", container).strip())
    [packages] = root.glob("opt/debug-server/lib/*/site-packages")
    assert files_in(packages / "debug_server") == files_in(ROOT / "debug_server") | files_in(ROOT / "views", "views")
    pins = {line.partition(" ;")[0] for line in (ROOT / "docker" / "constraints.txt").read_text().splitlines()}
    installed = {f"{canonicalize_name(each.name)}=={each.version}" for each in distributions(path=[str(packages)])}
    assert installed - pins == {f"mcp-debug-server=={__version__}"}


def files_in(folder, under=""):
    return {under / path.relative_to(folder) for path in folder.rglob("*.*") if path.suffix != ".pyc"}


def test_compose_publishes_on_loopback_with_a_read_only_file_system(config):
    (service,) = yaml.safe_load((ROOT / "docker" / "compose.yaml").read_text())["services"].values()
    assert len(service["ports"]) == len(config["ExposedPorts"]) == 2
    assert all(port.startswith("127.0.0.1:") for port in service["ports"]) and service["read_only"] is True
