"""Apps that work draw no error, and only the warnings that are listed here with what makes them true."""

import pytest

from tests.corpus.apps import APPS
from tests.corpus.running import checked

# Each answers a POST with `Origin: https://origin-check.invalid`, where the transport's spec requires 403.
ANSWER_ANY_ORIGIN = [
    "basic-vanillajs-http",
    "everything-http",
    "fastmcp-http",
    "mcp-use",
    "mcp-use-dev",
    "sdk-hono",
    "sdk-sessions",
    "skybridge",
    "xmcp",
]
# The apps, the rule, and the words in its message that are the evidence.
TRUE_WARNINGS = [
    (ANSWER_ANY_ORIGIN, "connection.any-origin", "was answered"),
    # The spec requires 404 for an ended session, which is how a client knows to start a new one.
    (["everything-http"], "connection.ended-session", "400 Bad Request"),
    # The bundled renderer is one event of 7 MB, and the Python SDK's client refuses one over 1 MiB.
    (["fastmcp-http"], "connection.large-event", "an event of 7,"),
    # Its CSP names the server as 127.0.0.1, and its hot reloading connects to localhost. Chromium blocks that.
    (["mcp-use-dev"], "browser.csp-violation", "blocked ws://localhost"),
    # Its template starts with a script element, and the Apps spec requires a valid HTML5 document.
    (["skybridge"], "html.no-doctype", "<script"),
    # The official SDK's own warning. The view calls on a timer, so it shows only when the handshake is slower.
    (["customer-segmentation"], "browser.console-warning", "called before connect()"),
]
# Its globe comes from the internet, so offline only the rest of it is judged.
NOT_DRAWN = ["map"]


@pytest.mark.parametrize("name", APPS)
def test_a_working_app_draws_nothing_false(name):
    status, report = checked(APPS[name])
    evidence = {rule: words for names, rule, words in TRUE_WARNINGS if name in names}
    findings = [finding for finding in report["findings"] if finding["severity"] != "note"]
    found = {(finding["severity"], finding["rule"]) for finding in findings}
    listed = {("warning", rule) for rule in evidence}
    assert listed - {("warning", "browser.console-warning")} <= found <= listed, findings
    assert all(evidence[finding["rule"]] in finding["message"] for finding in findings)
    ran = {stage["stage"] for stage in report["stages"] if stage["ran"] == "yes"}
    assert (status, "result" in ran, "browser" in ran) == (0, True, APPS[name].view and name not in NOT_DRAWN)
