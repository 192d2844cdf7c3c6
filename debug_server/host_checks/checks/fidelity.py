"""Sent against received: whether the input and the result reach the view unchanged."""

import re

from debug_server.host_checks.mounts import RESULT, Mount
from debug_server.host_checks.registry import Finding, broken, fact, held, listing, of_each_mount, unclear
from debug_server.protocol.outline import Difference, fields_of
from debug_server.protocol.spec import SERVER_INFO_KEY, apps_clause

each_mount = of_each_mount("Sent against received")

TOOL_RESULT = apps_clause("2-tool-result-via-uinotificationstool-result-notification")

_CHANNELS = ("content", "structuredContent", "_meta", "isError")
_BLOCK_FIELD = re.compile(
    r"/result/content(/\d+(/resource|/annotations)?(/(type|text|data|blob|mimeType|uri|name|title|description|size|"
    r"icons|audience|priority|lastModified|_meta)(/.*)?)?)?"
)


def losses(differences: list[Difference]) -> list[Difference]:
    """The differences that take something from the view."""
    return [each for each in differences if each.change in ("changed", "dropped") and not _is_excused(each)]


def _is_excused(difference: Difference) -> bool:
    if difference.change == "dropped":
        is_unknown = difference.path.startswith("/result/content/") and not _BLOCK_FIELD.fullmatch(difference.path)
        return is_unknown or difference.is_envelope
    # JavaScript rounds an integer past 2^53, in any host.
    numbers = [text for text in (difference.sent, difference.received) if text and re.fullmatch(r"-?[0-9]+", text)]
    return len(numbers) == 2 and float(numbers[0]) == float(numbers[1])


def _under(mount: Mount, path: str) -> list[Difference]:
    return [each for each in mount.fields if f"{each.path}/".startswith(f"{path}/") and each.change != "intact"]


def _channel(mount: Mount, name: str) -> Finding | None:
    if not mount.heard(RESULT):
        return None
    if mount.record.call is None:
        return unclear("The view's result could not be laid to one call.")
    sent, received = mount.record.result, mount.view.result
    if sent is None or received is None or len(sent) == 1:
        return unclear("The result has too many fields, or too odd a shape, to compare.")
    own = fields_of(sent).get(name)
    if own is None or (name == "_meta" and list(fields_of(own)) == [SERVER_INFO_KEY]):
        return None
    differences = _under(mount, f"/result/{name}") or [each for each in mount.fields if each.path == "/result"]
    differences = [each for each in differences if each.change != "intact" and not each.is_envelope]
    if not differences:
        return held(f"{name} arrived intact.")
    evidence = f"{listing(map(str, differences), 5)}."
    # A host may repair or refuse what we broke on purpose.
    return broken(evidence) if losses(differences) and mount.is_legal else fact(evidence)


@each_mount(
    "input-intact",
    "Gives the view the arguments that the server got",
    "must",
    apps_clause("1-tool-input-via-uinotificationstool-input-notification"),
)
def input_intact(mount: Mount) -> Finding | None:
    if mount.record.input is None or mount.view.input is None:
        return None
    differences = _under(mount, "/arguments")
    if not differences:
        return held("The arguments arrived intact.")
    return (broken if losses(differences) else fact)(f"{listing(map(str, differences), 5)}.")


@each_mount("output-content", "Passes content on unchanged", "must", TOOL_RESULT)
def content(mount: Mount) -> Finding | None:
    return _channel(mount, "content")


@each_mount("output-structured", "Passes structuredContent on unchanged", "must", TOOL_RESULT)
def structured(mount: Mount) -> Finding | None:
    return _channel(mount, "structuredContent")


@each_mount("output-meta", "Passes _meta on unchanged", "must", TOOL_RESULT)
def meta(mount: Mount) -> Finding | None:
    return _channel(mount, "_meta")


@each_mount(
    "output-is-error", "Keeps isError", "must", apps_clause("tool-error-results"), needs="a mount with simulateError"
)
def is_error(mount: Mount) -> Finding | None:
    sent, received = (fields_of(result).get("isError") for result in (mount.record.result, mount.view.result))
    if mount.record.result and mount.is_legal and sent in (None, ["false"]) and received == ["true"]:
        return broken("The view's result has isError: true, and the server's had not.")
    return None if sent == ["false"] else _channel(mount, "isError")


@each_mount(
    "output-other-fields", "What it adds to a result, or drops beside the four known fields", "fact", TOOL_RESULT
)
def other_fields(mount: Mount) -> Finding | None:
    if mount.record.result is None or mount.view.result is None:
        return None
    others = [
        str(each)
        for each in _under(mount, "/result")
        if each.change == "added" or each.is_envelope or [*each.path.split("/"), ""][2] not in _CHANNELS
    ]
    return fact(f"{listing(others, 5)}." if others else "It adds nothing, and drops no other field.")
