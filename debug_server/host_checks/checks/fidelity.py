"""Sent against received: whether the input and the result reach the view unchanged."""

from functools import partial

from debug_server.host_checks.losses import losses
from debug_server.host_checks.mounts import RESULT, CallComparison, Mount
from debug_server.host_checks.registry import (
    Assessment,
    Examine,
    broken,
    fact,
    finding_on,
    listing,
    of_each_mount,
    passed,
    unclear,
    worst,
)
from debug_server.protocol.outline import fields_of
from debug_server.protocol.spec import SERVER_INFO_KEY, apps_clause

each_mount = of_each_mount("Sent versus received")
each_view = of_each_mount(each_mount.name, watched=True)

TOOL_RESULT = apps_clause("2-tool-result-via-uinotificationstool-result-notification")

_CHANNELS = ("content", "structuredContent", "_meta", "isError")


def _each_delivery(mount: Mount, examine: Examine[CallComparison]) -> Assessment | None:
    """A host may deliver more calls to a view than the one that it was mounted for."""
    later = (finding_on(delivery, examine) for delivery in mount.deliveries)
    labelled = (each._replace(evidence=f"In a later delivery: {each.evidence}") for each in later if each)
    return worst([examine(mount), *labelled])


def _channel(name: str, call: CallComparison) -> Assessment | None:
    if isinstance(call, Mount) and not call.heard(RESULT):
        return None
    if call.record.call is None:
        return unclear("The server cannot tell which call the view's result belongs to.")
    sent, received = call.record.result, call.record.view.result
    if sent is None or received is None or len(sent) == 1:
        return unclear("The result has too many fields, or too unusual a shape, to compare.")
    own = fields_of(sent).get(name)
    if own is None or (name == "_meta" and list(fields_of(own)) == [SERVER_INFO_KEY]):
        return None
    differences = call.differences_under(f"/result/{name}") or [each for each in call.fields if each.path == "/result"]
    differences = [each for each in differences if each.change != "intact" and not each.is_envelope]
    if not differences:
        return passed(f"{name} arrived intact.")
    evidence = f"{listing(map(str, differences), 5)}."
    # A host may repair or refuse what we broke on purpose.
    return broken(evidence) if losses(differences) and not call.may_alter else fact(evidence)


def _arguments(call: CallComparison) -> Assessment | None:
    if call.record.input is None or call.record.view.input is None:
        return None
    differences = call.differences_under("/arguments")
    if not differences:
        return passed("The arguments arrived intact.")
    return (broken if losses(differences) else fact)(f"{listing(map(str, differences), 5)}.")


def _error_flag(call: CallComparison) -> Assessment | None:
    sent, received = (fields_of(result).get("isError") for result in (call.record.result, call.record.view.result))
    if call.record.result and call.is_legal and sent in (None, ["false"]) and received == ["true"]:
        return broken("The view's result has isError: true, and the server's had not.")
    return None if sent == ["false"] else _channel("isError", call)


_content, _structured, _meta = (partial(_channel, name) for name in _CHANNELS[:3])


@each_mount(
    "input-intact",
    "Gives the view the arguments that the server got",
    "must",
    apps_clause("1-tool-input-via-uinotificationstool-input-notification"),
)
def input_intact(mount: Mount) -> Assessment | None:
    return _each_delivery(mount, _arguments)


# No MUST says that a result reaches the view unchanged, so a loss is a `warn`.
@each_view("output-content", "Passes content on unchanged", "should", TOOL_RESULT)
def content(mount: Mount) -> Assessment | None:
    return _each_delivery(mount, _content)


@each_view("output-structured", "Passes structuredContent on unchanged", "should", TOOL_RESULT)
def structured(mount: Mount) -> Assessment | None:
    return _each_delivery(mount, _structured)


@each_view("output-meta", "Passes _meta on unchanged", "should", TOOL_RESULT)
def meta(mount: Mount) -> Assessment | None:
    return _each_delivery(mount, _meta)


@each_view("output-is-error", "Keeps isError", "should", TOOL_RESULT, needs="a mount with simulateError")
def is_error(mount: Mount) -> Assessment | None:
    return _each_delivery(mount, _error_flag)


@each_mount(
    "output-other-fields", "What it adds to a result, or drops beside the four known fields", "fact", TOOL_RESULT
)
def other_fields(mount: Mount) -> Assessment | None:
    if mount.record.result is None or mount.view.result is None:
        return None
    others = [
        str(each)
        for each in mount.differences_under("/result")
        if each.change == "added" or each.is_envelope or [*each.path.split("/"), ""][2] not in _CHANNELS
    ]
    return fact(f"{listing(others, 5)}." if others else "It adds nothing, and drops no other field.")
