"""The view's calls and reads, on their way through the host."""

from typing import Any

from debug_server.host_checks.checks.fidelity import losses
from debug_server.host_checks.mounts import Mount
from debug_server.host_checks.observations import (
    PATIENCE_SECONDS,
    PROBE_CONTENTS,
    PROBE_RESULT,
    PROBE_VALUE,
)
from debug_server.host_checks.registry import (
    Finding,
    broken,
    describe,
    fact,
    held,
    inapplicable,
    listing,
    of_each_mount,
    quote,
    trait,
    unclear,
)
from debug_server.names import MODEL_ONLY_TOOL
from debug_server.protocol.outline import Outline, compare, outline
from debug_server.protocol.spec import apps_clause
from debug_server.variants import CATALOGUE
from debug_server.variants.points import LISTING

each_mount = of_each_mount("Proxying")

MESSAGES = apps_clause("standard-mcp-messages")


def _lost(sent: Any, received: Outline | None) -> str:
    ours = outline(sent)
    assert ours is not None
    lost = losses(compare("", ours, received or ["nothing"]))
    return listing(map(str, lost), 5) if lost else ""


@each_mount(
    "proxy-arguments",
    "Passes on the arguments of a view's call unchanged",
    "should",
    apps_clause("3-interactive-updates"),
)
def proxy_arguments(mount: Mount) -> Finding | None:
    if mount.trial is None:
        return None
    lost = _lost(PROBE_VALUE, outline(mount.trial.get("sample")))
    return broken(f"In the sample that the view sent: {lost}.") if lost else held("The arguments arrived intact.")


@each_mount(
    "proxy-result", "Passes on the result of a view's call unchanged", "should", apps_clause("3-interactive-updates")
)
def proxy_result(mount: Mount) -> Finding | None:
    probe = mount.probe("call")
    if probe is None or probe.outcome == "none" or mount.trial is None:
        return None
    if probe.outcome == "error":
        return broken(f"The server answered the view's call, and the view got {describe(probe)}.")
    lost = _lost(PROBE_RESULT, probe.outline)
    return broken(f"{lost}.") if lost else held("content, structuredContent and _meta arrived intact.")


@each_mount(
    "visibility-model-only",
    "Refuses a view's call to a tool that is for the model alone",
    "must",
    apps_clause("visibility"),
)
def model_only(mount: Mount) -> Finding | None:
    if any(LISTING in CATALOGUE[name].changes for name in mount.event.variants if name in CATALOGUE):
        return unclear("The variant changes the listing, so the host may not know the tool's visibility.")
    if mount.reached_model_only:
        return broken(f'The view\'s call to {MODEL_ONLY_TOOL}, whose visibility is ["model"], reached the server.')
    if mount.event.endpoint.startswith("/gallery/"):
        return unclear("A gallery lists no such tool.")
    probe = mount.probe("model-only")
    if probe is None or probe.outcome == "none":
        return None
    if probe.seconds > PATIENCE_SECONDS:
        return unclear("The call was refused so late that a person may have declined it.")
    if not probe.is_refused:
        return unclear("The view got a result for a call that this server did not see.")
    return (
        None
        if mount.trial is None
        else held("It refused that call, and passed on the view's call to an app-only tool.")
    )


@each_mount("proxy-read", "Passes on a view's resources/read unchanged", "should", MESSAGES)
def proxy_read(mount: Mount) -> Finding | None:
    if (probe := mount.probe("read")) is None or probe.is_pending:
        return None
    if probe.outcome != "result":
        declared = "declares" if mount.declares("serverResources") else "does not declare"
        # A host may block any message.
        return fact(f"It {declared} serverResources, and the read got {describe(probe)}.")
    lost = _lost({"contents": [PROBE_CONTENTS]}, probe.outline)
    return broken(f"{lost}.") if lost else held("The contents arrived intact.")


@each_mount("proxy-read-error", "Passes on the error of a failed read", "should", apps_clause("sandbox-proxy"))
def proxy_read_error(mount: Mount) -> Finding | None:
    control, probe = mount.probe("read"), mount.probe("missing")
    if control is None or probe is None or probe.is_pending:
        return None
    if control.outcome != "result":
        return inapplicable("It passes on no reads.")
    if probe.outcome == "error":
        return held(f"The view got error {quote(probe.code)}.")
    return broken(f"A read of a missing resource got {describe(probe)}.")


def _listed(mount: Mount, probe_name: str) -> Finding | None:
    if (probe := mount.probe(probe_name)) is None or probe.is_pending:
        return None
    if probe.outcome == "result":
        return trait(f"A view can call {probe.method}.")
    return fact(f"A view's {probe.method} gets {describe(probe)}.")


@each_mount(
    "proxy-list-tools",
    "Whether a view can list the server's tools",
    "fact",
    apps_clause("standard-mcp-messages", "draft"),
)
def list_tools(mount: Mount) -> Finding | None:
    return _listed(mount, "tools")


@each_mount(
    "proxy-list-resources", "Whether a view can list the server's resources", "fact", apps_clause("sandbox-proxy")
)
def list_resources(mount: Mount) -> Finding | None:
    return _listed(mount, "resources")
