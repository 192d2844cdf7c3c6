from tests.check.cases import Case
from tests.check.fake import DROP, GOOD, as_json, error

EXTENSION = "io.modelcontextprotocol/tasks"
RELATED = {"io.modelcontextprotocol/related-task": {"taskId": "t"}}
WITH_TASKS = {
    "greeting.capabilities.tasks": {"requests": {"tools": {"call": {}}}},
    "greeting.capabilities.extensions": {"io.modelcontextprotocol/ui": {}, EXTENSION: {}},
    "tool.execution": {"taskSupport": "optional"},
}
LEGACY, MODERN = {"era": "legacy"}, {"era": "modern"}


def tasks(*, created=None, polled=None, related=RELATED, is_unasked=False, **others):
    """A server whose task is completed at the first poll. `created` and `polled` change what it says of the task."""

    def reply(request, result):
        return {"jsonrpc": "2.0", "id": request.message["id"], "result": result}

    def state(request, **fields):
        times = dict.fromkeys(["createdAt", "lastUpdatedAt"], "2026-01-01T10:00:00Z")
        whole = {"taskId": "t", **times, "ttlMs" if request.modern else "ttl": 60_000, **fields}
        return {name: value for name, value in whole.items() if value is not DROP}

    def call(request, good):
        task = state(request, **{"status": "working", **(created or {})})
        if not request.modern:
            return reply(request, {"task": task}) if "task" in request.params else good
        declared = request.params["_meta"]["io.modelcontextprotocol/clientCapabilities"].get("extensions", {})
        return reply(request, {"resultType": "task", **task}) if EXTENSION in declared or is_unasked else good

    def get(request, _):
        inlined = {"resultType": "complete", "result": GOOD["result"]} if request.modern else {}
        return reply(request, state(request, **{"status": "completed", **inlined, **(polled or {})}))

    return {
        "tools/call": call,
        "tasks/get": get,
        "tasks/result": lambda request, _: reply(request, {**GOOD["result"], "_meta": related}),
        "tasks/cancel": lambda request, _: reply(request, {"resultType": "complete"}),
        **{f"tasks/{name}": change for name, change in others.items()},
    }


def case(rule, says, options=None, verdict="", **how):
    return Case(rule, says, WITH_TASKS, tasks(**how), verdict, options=options or {})


def unknown(request, _):
    return as_json(error(request, -32602, "No such task"))


CASES = [
    Case("listing.task-undeclared", '"optional"', {"tool.execution": {"taskSupport": "optional"}}, verdict="warn"),
    Case("listing.task-undeclared", '"required"', {"tool.execution": {"taskSupport": "required"}}, verdict="fail"),
    Case("listing.task-undeclared", None, {"tool.execution": {"taskSupport": "forbidden"}}),
    case("result.task-shape", '"ttl", its name in the other era', MODERN, created={"ttlMs": DROP, "ttl": 5}),
    case("result.task-shape", "pollIntervalMs is 0.5", MODERN, polled={"pollIntervalMs": 0.5}),
    case("result.task-shape", "not an ISO 8601 time", LEGACY, polled={"createdAt": "today"}),
    case("result.task-shape", "taskId is 7", LEGACY, created={"taskId": 7}),
    case("result.task-shape", None, polled={"ttl": None, "ttlMs": None}),
    case("result.task-start", "begins as completed", LEGACY, created={"status": "completed"}),
    case("result.task-start", None, MODERN, created={"status": "completed"}),
    Case("result.task-start", "the reply has none", WITH_TASKS, options=LEGACY),
    case("result.task-lost", "No such task", verdict="fail", get=unknown),
    case("result.task-lost", "expired", LEGACY, "warn", get=unknown, created={"ttl": 0}),
    case("result.task-detail", "result is absent", MODERN, polled={"result": DROP}),
    case("result.task-detail", "error is absent", MODERN, polled={"status": "failed"}),
    case("result.task-unrelated", "is absent", LEGACY, related={}),
    case("result.task-unrelated", None),
    case("result.task-unfinished", "the server cancelled", polled={"status": "cancelled"}),
    case("result.task-unfinished", 'still "working"', LEGACY, polled={"status": "working", "pollInterval": 10**400}),
    case("result.unasked-task", "did not declare", MODERN, is_unasked=True),
    case("result.unasked-task", None),
    # The result inside a task is held to the same rules as any other.
    case("result.block-type", "video", MODERN, polled={"result": {"content": [{"type": "video"}]}}),
    case(
        "result.refused", "Disk full", MODERN, polled={"status": "failed", "error": {"code": 1, "message": "Disk full"}}
    ),
]
