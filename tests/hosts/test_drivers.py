"""Drivers of one's own, and the real web hosts."""

import re

import pytest

from debug_server.hosts.driver import DriverError
from debug_server.hosts.drivers.inspector_process import find_inspector
from tests.hosts.testing import DRIVERS, Run
from tests.support.paths import PEERS, ROOT, TESTS

PAGE = (ROOT / "docs/testing-hosts.md").read_text()
PLAIN_EXAMPLE, WEB_EXAMPLE = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)

# The reference host, with its sandbox's CSP taken off and the result's _meta dropped on the way to the view.
LEAKY_HOST = """
from debug_server.hosts.drivers.reference import ReferenceHost

class Page(ReferenceHost.host):
    async def open(self):
        assert self.page.context.pages[1:] == [self.page]
        devtools = await self.page.context.new_cdp_session(self.page)
        await devtools.send("Page.enable")
        await devtools.send("Page.setBypassCSP", {"enabled": True})
        await self.page.add_init_script('''window !== top && parent === top && addEventListener("message", (event) => {
            const { data } = event;
            if (data.method === "ui/notifications/tool-result") delete data.params._meta })''')
        await super().open()
        assert await self.page.evaluate("[localStorage.used, localStorage.used = 1][0]") is None

class Leaky(ReferenceHost):
    host = Page
"""


def test_the_driver_in_the_docs(server, tmp_path):
    (tmp_path / "my_driver.py").write_text(PLAIN_EXAMPLE)
    only = "sse-crlf,error-internal,result-content-null,http-truncated"
    run = Run(
        "--server",
        server.url,
        "--driver",
        "my_driver:MyHost",
        "--only",
        only,
        cwd=tmp_path,
        env={"PYTHONPATH": str(ROOT)},
    )
    assert run["sse-crlf"] == ("pass", "intact")
    assert run["error-internal"] == ("pass", "rejected")
    # It lets a validation error and a network error escape.
    assert run["result-content-null"] == run["http-truncated"] == ("fail", "crashed")


def test_the_web_driver_in_the_docs_is_blamed_when_its_page_does_not_load(server, tmp_path):
    (tmp_path / "web.py").write_text(WEB_EXAMPLE.replace("http://localhost:5173", (tmp_path / "missing.html").as_uri()))
    run = Run("--server", server.url, "--driver", f"{tmp_path / 'web.py'}:MyHost")
    assert run.status == 2
    assert "ERR_FILE_NOT_FOUND" in run.report["unusable"]


def test_the_reference_host_does_its_duty(server):
    only = "error-internal,view-wrong-mime,view-csp-partial,tool-model-only,flow-cancel,size-1m"
    run = Run("--server", server.url, "--driver", "reference", "--only", only)
    assert run.having("pass") >= {*only.split(","), "known-good", "output-meta", "csp-connect-src"}
    assert (run.status, run.having("fail", "warn", "error")) == (0, set())
    assert run.outcome("error-internal")["view-got"] == run.outcome("flow-cancel")["view-got"] == "cancelled"
    assert run.outcome("view-wrong-mime")["view"] == "not-shown"
    assert run.outcome("view-csp-partial")["view-loads"] == "font, image, media, script, style"
    assert run.outcome("tool-model-only")["view-call"] == "refused"


def test_a_web_host_that_drops_meta_and_the_csp_is_caught(server, tmp_path):
    (tmp_path / "leaky.py").write_text(LEAKY_HOST)
    run = Run(
        "--server", server.url, "--driver", f"{tmp_path / 'leaky.py'}:Leaky", "--only", "sse-plain,view-csp-undeclared"
    )
    assert run["sse-plain"] == ("fail", "intact")
    assert run.outcome("sse-plain")["view-changes"] == "dropped /_meta"
    assert "CSP does not declare" in run.results["view-csp-undeclared"]["evidence"]
    assert "output-meta" in run.having("fail")


def test_the_inspector(server):
    only = "tool-header-param-encoded,error-internal,view-no-link,flow-elicitation"
    run = Run("--server", server.url, "--driver", "inspector", "--era", "modern", "--only", only)
    assert run.report["host"] == "MCP Inspector 2.19.0"
    assert run["tool-header-param-encoded"] == run["flow-elicitation"] == ("pass", "intact")
    assert run.outcome("error-internal") == {
        "call": "rejected",
        "view": "running",
        "view-got": "nothing",
        "next-call": "works",
    }
    assert run.outcome("view-no-link") == {"call": "not-observed", "view": "not-shown"}


@pytest.mark.parametrize("host", ["AppBridge", "McpUi"])
def test_a_bare_bridge_forwards_a_call_that_is_for_the_model(server, host):
    run = Run(
        "--server", server.url, "--driver", f"{DRIVERS / 'web_hosts.py'}:{host}", "--only", "view-blob,tool-model-only"
    )
    assert run["view-blob"] == ("pass", "intact")
    assert run["tool-model-only"] == ("fail", "intact")
    assert run.outcome("tool-model-only")["view-call"] == "forwarded"


def test_the_inspector_is_found_or_the_message_says_how_to_get_it(monkeypatch, tmp_path):
    installed = PEERS / ".bin" / "mcp-inspector"
    monkeypatch.chdir(TESTS / "hosts")
    assert find_inspector({}).resolve() == installed.resolve()
    monkeypatch.chdir(tmp_path)
    assert find_inspector({"DEBUG_SERVER_INSPECTOR": str(installed)}) == installed
    with pytest.raises(DriverError, match="npm install @modelcontextprotocol/inspector"):
        find_inspector({"PATH": str(tmp_path)})
