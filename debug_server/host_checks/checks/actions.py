"""Requests with an effect that a person sees. Each waits for a click in the view's Requests panel."""

from debug_server.host_checks.mounts import Mount
from debug_server.host_checks.registry import (
    Assessment,
    broken,
    describe,
    fact,
    inapplicable,
    of_each_mount,
    passed,
)
from debug_server.protocol.spec import METHOD_NOT_FOUND, apps_clause

each_mount = of_each_mount("Requests on a click")

REQUESTS = apps_clause("requests-view--host")


def _answered(mount: Mount, method: str, capability: str) -> Assessment | None:
    replies = [request for request in mount.asked(method) if request.outcome != "none"]
    if not replies:
        # The stable spec has no capability for a message or for the model's context.
        return (
            None
            if mount.declares(capability) or capability in ("message", "updateModelContext")
            else inapplicable(f"It does not declare {capability}.")
        )
    if mount.declares(capability) and any(request.code == METHOD_NOT_FOUND for request in replies):
        return broken(f"It declares {capability}, and answers {method} with -32601.")
    if any(not request.is_refused for request in replies):
        undeclared = "" if mount.declares(capability) else f", though it does not declare {capability}"
        return passed(f"It accepted {method}{undeclared}.")
    return fact(f"It declined, as it or its user may: {describe(replies[-1])}.")


@each_mount("request-open-link", "Accepts ui/open-link", "should", REQUESTS, needs="a click on Open a link")
def open_link(mount: Mount) -> Assessment | None:
    return _answered(mount, "ui/open-link", "openLinks")


@each_mount("request-message", "Accepts ui/message", "should", REQUESTS, needs="a click on Send a message")
def message(mount: Mount) -> Assessment | None:
    return _answered(mount, "ui/message", "message")


@each_mount(
    "request-model-context",
    "Accepts ui/update-model-context",
    "should",
    REQUESTS,
    needs="a click on Update model context",
)
def model_context(mount: Mount) -> Assessment | None:
    return _answered(mount, "ui/update-model-context", "updateModelContext")


@each_mount(
    "request-download",
    "Accepts ui/download-file",
    "should",
    apps_clause("requests-view--host", "draft"),
    needs="a click on Download a file",
)
def download(mount: Mount) -> Assessment | None:
    return _answered(mount, "ui/download-file", "downloadFile")


@each_mount(
    "request-sampling",
    "Accepts sampling/createMessage",
    "should",
    apps_clause("standard-mcp-messages", "draft"),
    needs="a click on Sample the model",
)
def sampling(mount: Mount) -> Assessment | None:
    return _answered(mount, "sampling/createMessage", "sampling")
