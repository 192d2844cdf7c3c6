"""Tasks in both generations. The conformance suite has the modern happy paths; the SDK drivers have real clients."""

import pytest

from tests.support.client import Client, text_of
from tests.support.schemas import schema_errors
from tests.support.server import running_server, wait_for
from tests.support.tasks import EXTENSION, TaskClient

LEGACY = "2025-11-25"
RELATED = "io.modelcontextprotocol/related-task"


@pytest.fixture
def fixtures(server):
    return TaskClient(f"{server.new_run()}/conformance/mcp", "legacy")


def code(reply):
    return reply["error"]["code"]


def test_known_good_offers_no_task_and_makes_none(server, era):
    client = TaskClient(f"{server.new_run()}/mcp", era)
    greeting = client.discovery if era == "legacy" else client.result("server/discover")
    assert "tasks" not in str(greeting["capabilities"]) and "execution" not in client.tools()["debug-tool"]
    assert client.result("tools/call", {"name": "debug-tool", "task": {}}) == client.call()
    assert code(client.reply("tasks/get", {"taskId": "t"})) == -32601


def test_a_task_gives_what_the_plain_call_would(server, era):
    url = f"{server.new_run()}/variant/task-instant/mcp"
    client = TaskClient(url, era)
    task = client.start(variant="result-big-integers")
    result = client.outcome()["result"]
    assert result["_meta"].get(RELATED) == ({"taskId": task["taskId"]} if era == "legacy" else None)
    plain = Client(f"{server.new_run()}/mcp", era).call(variant="result-big-integers")
    assert result["structuredContent"]["integers"] == plain["structuredContent"]["integers"]


def test_the_legacy_replies_fit_the_official_schema(fixtures):
    created = fixtures.start("slow_compute", task={"ttl": 30_000}, seconds=60)
    assert (created["status"], created["ttl"]) == ("working", 30_000)
    replies = {
        "CreateTaskResult": {"task": created},
        "GetTaskResult": fixtures.poll(),
        "ListTasksResult": fixtures.result("tasks/list"),
        "CancelTaskResult": fixtures.result("tasks/cancel", fixtures.named),
        "ListToolsResult": fixtures.result("tools/list"),
        "InitializeResult": fixtures.discovery,
    }
    assert [error for name, reply in replies.items() for error in schema_errors(LEGACY, name, reply)] == []
    assert replies["CancelTaskResult"]["status"] == fixtures.poll()["status"] == "cancelled"
    assert code(fixtures.reply("tasks/cancel", fixtures.named)) == -32602
    assert "cancelled" in fixtures.outcome()["error"]["message"]


def test_a_legacy_call_must_agree_with_the_tools_support(fixtures):
    assert code(fixtures.reply("tools/call", {"name": "failing_job"})) == -32601
    assert code(fixtures.reply("tools/call", {"name": "greet", "arguments": {"name": "A"}, "task": {}})) == -32601
    assert text_of(fixtures.call("slow_compute", seconds=0)) == "Waited 0 s."


def test_a_legacy_task_fails_with_either_kind_of_error(fixtures):
    fixtures.start("failing_job")
    assert fixtures.outcome()["result"]["isError"] and fixtures.poll()["status"] == "failed"
    fixtures.start("protocol_error_job")
    assert code(fixtures.outcome()) == -32603 and fixtures.poll()["status"] == "failed"


def test_a_legacy_question_comes_with_tasks_result_and_names_its_task(fixtures):
    fixtures.start("confirm_delete")
    fixtures.until("input_required")
    with fixtures.stream(fixtures.message("tasks/result", fixtures.named)) as messages:
        question = next(messages)
        assert question["params"]["_meta"][RELATED] == fixtures.named
        fixtures.post({"jsonrpc": "2.0", "id": question["id"], "result": {"action": "decline"}})
        assert "declined" in text_of(next(messages)["result"])


def test_a_question_is_put_again_after_its_request_was_cancelled_and_withdrawn_with_its_task(fixtures):
    fixtures.start("confirm_delete")
    first = fixtures.message("tasks/result", fixtures.named)
    with fixtures.stream(first) as messages:
        next(messages)
        fixtures.notify("notifications/cancelled", {"requestId": first["id"]})
    with fixtures.stream(fixtures.message("tasks/result", fixtures.named)) as messages:
        question = next(messages)
        fixtures.result("tasks/cancel", fixtures.named)
        withdrawal, reply = messages
    assert withdrawal["params"] == {"requestId": question["id"]} and "cancelled" in reply["error"]["message"]


def test_a_task_belongs_to_its_session_run_and_era(server, fixtures):
    fixtures.start("slow_compute", seconds=0)
    others = [TaskClient(fixtures.url, "legacy"), TaskClient(fixtures.url, "modern")]
    assert [code(other.reply("tasks/get", fixtures.named)) for other in others] == [-32602] * 2
    assert others[0].result("tasks/list") == {"tasks": []}
    others[1].start("slow_compute", seconds=0)
    elsewhere = TaskClient(f"{server.new_run()}/conformance/mcp", "modern")
    assert code(elsewhere.reply("tasks/get", others[1].named)) == -32602


@pytest.mark.slow
def test_the_list_has_pages(fixtures):
    made = [fixtures.start("slow_compute", seconds=0)["taskId"] for _ in range(101)]
    first = fixtures.result("tasks/list")
    second = fixtures.result("tasks/list", {"cursor": first["nextCursor"]})
    assert [task["taskId"] for task in first["tasks"] + second["tasks"]] == made and "nextCursor" not in second
    assert code(fixtures.reply("tasks/list", {"cursor": ["x"]})) == -32602


def test_an_older_revision_has_no_tasks(server):
    client = TaskClient(f"{server.new_run()}/variant/task-required/mcp", "legacy", version="2025-06-18")
    assert "tasks" not in client.discovery["capabilities"] and "execution" not in client.tools()["debug-tool"]
    assert "2025-11-25" in client.refusal()


@pytest.mark.parametrize("params", [{}, {"taskId": 7}, {"taskId": "t" * 500}])
def test_a_bad_id_is_named(fixtures, params):
    error = fixtures.reply("tasks/get", params)["error"]
    assert error["code"] == -32602 and len(error["message"]) < 200


def test_a_second_variant_that_a_task_could_not_carry_is_refused(server):
    client = TaskClient(f"{server.new_run()}/variant/task-optional/mcp", "modern")
    for name in ("flow-progress", "sse-plain"):
        assert "cannot be added to task-optional" in client.refusal(variant=name)
    assert "cannot be combined with rawResult" in client.refusal(rawResult="{}")


@pytest.mark.slow
def test_a_listening_client_hears_each_change(server, era):
    client = TaskClient(f"{server.new_run()}/variant/task-notifications/mcp", era)
    client.start(delayMs=1_000)
    wanted = {"notifications": {"taskIds": [client.named["taskId"], "unknown"]}}
    with client.stream(client.message("subscriptions/listen", wanted) if era == "modern" else None) as messages:
        if era == "modern":
            assert next(messages)["params"]["notifications"] == {"taskIds": [client.named["taskId"]]}
        last = next(message for message in messages if message["params"]["status"] == "completed")
    if era == "legacy":
        assert schema_errors(LEGACY, "TaskStatusNotification", last) == []
    else:
        assert (last["method"], last["params"]["result"]) == ("notifications/tasks", client.poll()["result"])


def test_only_a_client_with_the_extension_may_listen_to_tasks(server):
    client = Client(f"{server.new_run()}/variant/task-notifications/mcp")
    error = client.reply("subscriptions/listen", {"notifications": {"taskIds": ["t"]}})["error"]
    assert (error["code"], error["data"]["requiredCapabilities"]) == (-32021, {"extensions": {EXTENSION: {}}})


def test_tasks_are_bounded_and_expire():
    limits = {"DEBUG_SERVER_MAX_TASKS": "2", "DEBUG_SERVER_MAX_TASK_BYTES": "20000"}
    with running_server(env=limits) as server:
        client = TaskClient(f"{server.url}/variant/task-instant/mcp", "legacy")
        assert client.start(task={"ttl": 10**30}, resultSize=50_000)["ttl"] == 600_000
        assert "DEBUG_SERVER_MAX_TASK_BYTES" in client.outcome()["error"]["message"]
        client.start(task={"ttl": 3_000})
        call = {"name": "debug-tool", "task": {}}
        assert "DEBUG_SERVER_MAX_TASKS" in client.reply("tools/call", call)["error"]["message"]
        wait_for(lambda: "error" in client.reply("tasks/get", client.named))
        assert "task" in client.result("tools/call", call)
