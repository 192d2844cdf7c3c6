"""Drivers of one's own, and the real web hosts."""

import re

import pytest

from debug_server.hosts.driver import DriverError
from debug_server.hosts.drivers.inspector_process import find_inspector
from tests.hosts.testing import DRIVERS, Run
from tests.support.paths import PEERS, ROOT, TESTS
from tests.support.server import run_command

PAGE = (ROOT / "docs/reference/test-command.md").read_text()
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

# The reference host, with a frame around the view that does not wait for its handshake.
HASTY_HOST = """
from debug_server.hosts.drivers.reference import ReferenceHost

class Page(ReferenceHost.host):
    async def open(self):
        await self.page.add_init_script('''window !== top && parent === top && setInterval(() => {
            const message = { jsonrpc: "2.0", method: "ui/notifications/tool-input", params: { arguments: {} } };
            frames[0]?.postMessage(message, "*") }, 200)''')
        if self.case.variant == "sse-plain":
            raise KeyError("a slip in the driver")
        if self.case.variant == "flow-cancel":
            self.cancel = claim_to_cancel
        await super().open()

async def claim_to_cancel():
    return True

class Hasty(ReferenceHost):
    host = Page
"""

# Each follows the driver in the docs.
SLIPS = """
from debug_server.hosts.driver import DriverError

class Stuck(MyConnection):
    async def call(self, tool, arguments):
        raise DriverError("no button to press")

class Unserialised(MyConnection):
    async def call(self, tool, arguments):
        return Reply(await self.client.call_tool(tool, arguments))

class Slipping(Driver):
    @asynccontextmanager
    async def connect(self, case):
        async with Client(case.url) as client:
            yield {"sse-plain": Stuck, "sse-crlf": Unserialised}.get(case.variant, MyConnection)(client)

class Unstartable(MyHost):
    @asynccontextmanager
    async def running(self):
        raise OSError("no such host")
        yield
"""


def test_a_drivers_own_failure_is_not_the_hosts(server, tmp_path):
    (driver := tmp_path / "slips.py").write_text(PLAIN_EXAMPLE + SLIPS)
    run = Run("--server", server.url, "--driver", f"{driver}:Slipping", "--only", "sse-plain,sse-crlf")
    assert (run.status, run.having("error", "fail")) == (2, run.having("error"))
    assert "no button to press" in run.results["sse-plain"]["evidence"]
    assert "must be plain JSON" in run.results["sse-crlf"]["evidence"]
    unstarted = run_command("test", "--server", server.url, "--driver", f"{driver}:Unstartable")
    assert unstarted.returncode == 2
    assert "no such host" in unstarted.stderr.splitlines()[-1]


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


def test_the_reference_host_does_its_requirement(server):
    only = "error-internal,view-wrong-mime,view-csp-partial,tool-model-only,flow-cancel,size-1m,era-batch-requests"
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
    assert run["sse-plain"] == ("info", "intact") and run.results["sse-plain"]["causedBy"] == ["output-meta"]
    assert run.outcome("sse-plain")["view-changes"] == "dropped /_meta"
    assert "csp-enforced" in run.results["view-csp-undeclared"]["causedBy"]
    assert "output-meta" in run.having("warn")
    assert {name for name in run.having("fail") if "csp" in name} == {"csp-enforced"}


def test_a_web_host_that_is_hasty_or_only_claims_to_cancel_is_caught(server, tmp_path):
    (driver := tmp_path / "hasty.py").write_text(HASTY_HOST)
    only = "bridge-slow-handshake,sse-plain,flow-cancel"
    run = Run("--server", server.url, "--driver", f"{driver}:Hasty", "--only", only)
    assert run["message-not-early"][0] == "fail"
    assert run.outcome("bridge-slow-handshake")["view-handshake"] == "not-awaited"
    assert run.outcome("flow-cancel")["cancellation"] == "not-sent"
    assert run["sse-plain"] == ("error", "not-observed")


def test_a_view_that_is_slow_on_purpose_does_not_use_up_the_patience(server):
    only = "view-slow-read,bridge-slow-handshake"
    run = Run("--server", server.url, "--driver", "reference", "--patience", 3, "--only", only)
    assert run.having("pass") >= set(only.split(","))


def test_the_inspector(server):
    only = "tool-header-param-encoded,error-internal,view-no-link,view-missing,flow-elicitation,schema-output-mismatch"
    run = Run("--server", server.url, "--driver", "inspector", "--era", "modern", "--only", only)
    assert run.report["host"] == "MCP Inspector 2.19.0"
    assert run["tool-header-param-encoded"] == run["flow-elicitation"] == ("pass", "intact")
    assert run.outcome("error-internal") == {
        "call": "rejected",
        "view": "running",
        "view-got": "nothing",
        "next-call": "works",
    }
    assert run["view-no-link"] == run["view-missing"] == ("pass", "intact")
    assert run["schema-output-mismatch"] == ("info", "intact")
    assert "with a warning: data/people" in run.results["schema-output-mismatch"]["evidence"]


def test_the_inspector_signs_in_and_each_way_that_a_login_ends_is_seen():
    run = Run("--driver", "inspector", "--name", "Mine", "--only", "auth-step-up,auth-denied,auth-exact-port")
    assert run.report["host"] == "Mine"
    assert run["auth-step-up"] == ("pass", "intact") and not run.having("fail", "warn", "error")
    assert "access_denied" in run.results["auth-denied"]["evidence"]
    assert "ended on a page of the authorization server" in run.results["auth-exact-port"]["evidence"]


@pytest.mark.parametrize("host", ["AppBridge", "McpUi"])
def test_a_bare_bridge_forwards_a_call_that_is_for_the_model(server, host):
    run = Run(
        "--server", server.url, "--driver", f"{DRIVERS / 'web_hosts.py'}:{host}", "--only", "view-blob,tool-model-only"
    )
    assert run["view-blob"] == ("info", "intact")
    assert (run["known-good"], run["tool-model-only"]) == (("pass", "intact"), ("info", "intact"))
    assert run.having("fail") == {"visibility-model-only"}
    assert run.results["tool-model-only"]["causedBy"] == ["visibility-model-only"]
    assert run.outcome("tool-model-only")["view-call"] == "forwarded"


def test_a_result_that_a_host_never_fetched_is_not_one_that_it_lost():
    run = Run("--driver", f"{DRIVERS / 'web_hosts.py'}:McpUi", "--only", "task-unasked")
    assert run.having("warn") == {"task-unasked"} and "dropped" not in run.results["task-unasked"]["evidence"]


def test_the_inspector_is_found_or_the_message_says_how_to_get_it(monkeypatch, tmp_path):
    installed = PEERS / ".bin" / "mcp-inspector"
    monkeypatch.chdir(TESTS / "hosts")
    assert find_inspector({}).resolve() == installed.resolve()
    monkeypatch.chdir(tmp_path)
    assert find_inspector({"DEBUG_SERVER_INSPECTOR": str(installed)}) == installed
    with pytest.raises(DriverError, match="npm install @modelcontextprotocol/inspector"):
        find_inspector({"PATH": str(tmp_path)})
