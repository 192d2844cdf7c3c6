"""The rows of prompt and resource variants, for hosts that each get one thing wrong."""

import orjson
import pytest

from debug_server.host_checks.driver_report import DriverReport, UseReport
from debug_server.protocol.outline import outline
from tests.support.grading import SENT, exchange, held, verdicts

URI = "debug://sample/welcome.txt"
MESSAGES = [{"role": role, "content": {"type": "text", "text": role}} for role in ("user", "assistant")]
CONTENTS = [{"uri": URI, "text": "a"}]
ITEM = {"uri": URI, "name": "a"}
UPDATED = "notifications/resources/updated"
DONE, REFUSED = UseReport(), UseReport(error="No.")


def asked(method, name, result, params=None, **facts):
    entry = exchange(method, name, "modern", params or {}, **facts)
    entry.response.add(orjson.dumps({"jsonrpc": "2.0", "id": 7, "result": result}))
    return entry


def has(value):
    return UseReport(outline(value))


def prompt():
    return [asked("prompts/get", "debug-sample", {"messages": MESSAGES}, {"arguments": {"subject": "a"}})]


def reads(times, ttl):
    return [asked("resources/read", URI, {"contents": CONTENTS, "ttlMs": ttl}) for _ in range(times)]


def stream(*sent):
    return [exchange("subscriptions/listen", era="modern", sent_methods=sent)]


def first_page():
    return [asked("prompts/list", "", {"prompts": []}, next_cursor="more")]


def refused_prompt():
    return [exchange("prompts/get", "debug-sample", "modern", {"arguments": {"subject": "a"}}, error_code=-32602)]


def listed():
    return [asked("resources/list", "", {"resources": [ITEM | {"icons": [{"src": "javascript:void(0)"}]}]})]


def failed_read():
    return [exchange("resources/read", URI, "modern", error_code=-32002)]


TWICE = [has(CONTENTS)] * 2
TOLD, NOT_TOLD = ([DONE, has(CONTENTS), DONE, news, has(CONTENTS)] for news in (DONE, REFUSED))


@pytest.mark.parametrize(
    ("name", "entries", "reports", "verdict", "words"),
    [
        ("prompt-conversation", prompt(), [has(MESSAGES)], "pass", "intact"),
        ("prompt-conversation", prompt(), [has(MESSAGES[:1])], "warn", "changed"),
        ("prompt-conversation", prompt(), [REFUSED], "warn", "rejected"),
        ("prompt-conversation", prompt(), [], "not-observed", "asked"),
        ("prompt-conversation", [], [], "not-observed", "not-asked"),
        ("prompt-conversation", [], [has(MESSAGES)], "not-observed", "not-asked"),
        ("prompt-audio", refused_prompt(), [REFUSED], "not-observed", "error-reported"),
        ("resource-described", listed(), [has([ITEM])], "info", "trimmed"),
        ("resource-described", listed(), [has([{"uri": URI}])], "warn", "changed"),
        ("resource-icon-unsafe", listed(), [has([ITEM | {"icons": []}])], "info", "trimmed"),
        ("resource-icon-unsafe", listed(), [REFUSED], "info", "rejected"),
        ("prompt-role-system", prompt(), [REFUSED], "info", "rejected"),
        ("prompt-unserved", [], [], "not-observed", "not-asked"),
        ("prompt-undeclared", [], [], "not-observed", "not-asked"),
        ("prompt-paginated", first_page(), [], "warn", "first-pages"),
        ("resource-not-found", failed_read(), [REFUSED], "pass", "error-reported"),
        ("resource-not-found", failed_read(), [has([])], "warn", "error-hidden"),
        ("resource-cache-fresh", reads(1, 9000), TWICE, "pass", "intact, cached"),
        ("resource-cache-fresh", reads(2, 9000), TWICE, "info", "intact, asked-again"),
        ("resource-cache-stale", reads(1, 0), TWICE, "warn", "intact, stale"),
        ("resource-cache-negative", reads(1, -1), [REFUSED], "warn", "rejected"),
        ("resource-updated", stream(UPDATED) + reads(2, 9000), TOLD, "pass", "intact, told, intact"),
        ("resource-updated", stream(UPDATED) + reads(1, 9000), TOLD, "warn", "intact, told, stale"),
        ("resource-updated", stream(UPDATED) + reads(2, 9000), NOT_TOLD, "warn", "intact, not-told, intact"),
        ("resource-updated", stream() + reads(1, 9000), NOT_TOLD, "not-observed", "intact, not-sent, stale"),
    ],
)
def test_a_row(name, entries, reports, verdict, words):
    driver = DriverReport("returned", result=held(SENT), recovered=True, uses=reports)
    row = verdicts(name, [*entries, exchange("tools/call", "debug-tool", "modern")], driver).row
    assert (row.verdict, row.outcome["uses"]) == (verdict, words), row.evidence


@pytest.mark.parametrize(
    ("version", "reports", "verdict"),
    [
        ("2025-03-26", [], "warn"),
        ("2025-11-25", [], "fail"),
        ("2026-07-28", [], "warn"),
        ("2025-11-25", [REFUSED], "info"),
    ],
)
def test_asking_for_undeclared_prompts(version, reports, verdict):
    hello = asked("server/discover", "", {"capabilities": {}})
    entries = [
        hello,
        exchange("prompts/list", version=version, error_code=-32601),
        exchange("tools/call", "debug-tool"),
    ]
    driver = DriverReport("returned", result=held(SENT), recovered=True, uses=reports)
    assert verdicts("prompt-undeclared", entries, driver).row.verdict == verdict
