"""A raw client that asks for tasks, in either generation."""

from tests.support.client import Client
from tests.support.server import wait_for

EXTENSION = "io.modelcontextprotocol/tasks"
FINAL = ("completed", "failed", "cancelled")


class TaskClient(Client):
    def __init__(self, url, era, **options):
        super().__init__(url, era, capabilities={"elicitation": {}, "extensions": {EXTENSION: {}}}, **options)

    def start(self, tool="debug-tool", /, task=None, **arguments):
        """The task, whose id is also kept in `named`."""
        asking = {"task": task or {}} if self.era == "legacy" else {}
        result = self.result("tools/call", {"name": tool, "arguments": arguments, **asking})
        created = result["task"] if self.era == "legacy" else result
        self.named = {"taskId": created["taskId"]}
        return created

    def poll(self):
        return self.result("tasks/get", self.named)

    def until(self, *statuses):
        return wait_for(lambda: (state := self.poll())["status"] in statuses and state)

    def outcome(self):
        """An object with the result or the error."""
        return self.reply("tasks/result", self.named) if self.era == "legacy" else self.until(*FINAL)
