"""A small stand-in for a JSON value of any size, which holds none of its text, and the differences between two.

`views/reference/outline.js` must give the same outlines and differences.
"""

import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal

# `[description]`, or `[description, {key: outline}]`. Equal descriptions mean equal values.
Outline = list[Any]

_MOST_VALUES = 200_000
_MOST_FIELDS = 300
_DEEPEST = 8
_PLAIN_KEY = re.compile(r"[^\ud800-\udfff]{0,80}")
# Only these are shown as they are: any other text could be a marker or a credential.
_LABEL_KEYS = ("type", "mimeType")
_LABEL = re.compile(r"[a-z_/+-]{1,30}")
_SLICE = 1 << 20
_UNITS = {"text": "character", "list": "item", "object": "key"}


@dataclass(frozen=True)
class Difference:
    # A JSON pointer that starts with /arguments or /result.
    path: str
    change: Literal["intact", "changed", "dropped", "added"]
    sent: str | None
    received: str | None

    @property
    def is_envelope(self) -> bool:
        """True for a field of the connection, not of the tool's result. An SDK may take it off or put it on."""
        return bool(re.match(r"/result/(resultType$|_meta/io\.modelcontextprotocol~1)", self.path))

    def __str__(self) -> str:
        detail = f" from {_in_words(self.sent)} to {_in_words(self.received)}" if self.change == "changed" else ""
        return f"{self.path} {self.change}{detail}"


def _in_words(description: str | None) -> str | None:
    """The checksum stays, since two values of one size differ only in that."""
    if not (parts := re.fullmatch(r"(text|list|object) of (\d+) (#\w+)", description or "")):
        return description
    size = int(parts[2])
    return f"{size:,} {_UNITS[parts[1]]}{'' if size == 1 else 's'} ({parts[3]})"


def checksum(text: str) -> int:
    total = 0
    for start in range(0, len(text), _SLICE):
        total = zlib.crc32(text[start : start + _SLICE].encode("utf-16-le", "surrogatepass"), total)
    return total


def outline(root: Any) -> Outline | None:
    """None for a value with too many parts. Breadth first, so that depth costs no stack."""
    nodes: list[tuple[str, Any, int]] = [("", root, 0)]
    children: list[range] = []
    is_open, room = [], _MOST_FIELDS
    shown = {0}
    for index, (_, value, depth) in enumerate(nodes):
        if isinstance(value, dict | list) and len(nodes) + len(value) > _MOST_VALUES:
            return None
        members = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
        first = len(nodes)
        nodes.extend([(str(key), member, depth + 1) for key, member in members])
        children.append(own := range(first, len(nodes)))
        fits = isinstance(value, dict | list) and index in shown and depth < _DEEPEST and len(own) <= room
        is_open.append(fits and all(_PLAIN_KEY.fullmatch(nodes[child][0]) for child in own))
        if is_open[-1]:
            room -= len(own)
            shown.update(own)
    outlines: list[Outline] = [[]] * len(nodes)
    for index in reversed(range(len(nodes))):
        fields = {nodes[child][0]: outlines[child] for child in children[index]}
        description = _describe(nodes[index][0], nodes[index][1], fields)
        outlines[index] = [description, fields] if is_open[index] else [description]
    return outlines[0]


def _describe(key: str, value: Any, fields: dict[str, Outline]) -> str:
    if isinstance(value, str):
        is_label = key in _LABEL_KEYS and _LABEL.fullmatch(value)
        return f'"{value}"' if is_label else f"text of {len(value)} #{checksum(value):x}"
    if isinstance(value, dict | list):
        # A sum, since the order of an object's keys means nothing. Squared, since CRC is linear.
        total = sum(checksum(f"{name}:{field[0]}") ** 2 % 0xFFFFFFFB for name, field in fields.items()) % 2**32
        return f"{'object' if isinstance(value, dict) else 'list'} of {len(value)} #{total:x}"
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    if isinstance(value, int) or value.is_integer():
        return str(int(value))[:320]
    return format(Decimal(repr(value)), "f" if abs(value) >= 1e-6 else "e")


def require_outline(node: Any, depth: int = 0) -> Outline:
    has_shape = isinstance(node, list) and len(node) in (1, 2) and isinstance(node[0], str) and len(node[0]) <= 320
    if not has_shape or (len(node) == 2 and (depth >= _DEEPEST or not isinstance(node[1], dict))):
        raise ValueError("not an outline")
    for field in fields_of(node).values():
        require_outline(field, depth + 1)
    return list(node)


def fields_of(node: Outline | None) -> dict[str, Outline]:
    return node[1] if node and len(node) == 2 else {}


def compare(path: str, sent: Outline, received: Outline) -> list[Difference]:
    """Each top-level field that is intact, and each difference at its deepest known place."""
    theirs = fields_of(received)
    intact = [
        Difference(_join(path, key), "intact", field[0], field[0])
        for key, field in fields_of(sent).items()
        if theirs.get(key, [None])[0] == field[0]
    ]
    return [*_differences(path, sent, received), *intact] or [Difference(path, "intact", sent[0], sent[0])]


def _differences(path: str, sent: Outline | None, received: Outline | None) -> Iterator[Difference]:
    if sent is None or received is None:
        yield Difference(
            path, "dropped" if sent else "added", sent[0] if sent else None, received[0] if received else None
        )
    elif sent[0] != received[0]:
        alike = len(sent) == len(received) == 2 and sent[0][:4] == received[0][:4]
        ours, theirs = (sent[1], received[1]) if alike else ({}, {})
        inner = [
            each for key in ours | theirs for each in _differences(_join(path, key), ours.get(key), theirs.get(key))
        ]
        yield from inner or [Difference(path, "changed", sent[0], received[0])]


def _join(path: str, key: str) -> str:
    return f"{path}/{key.replace('~', '~0').replace('/', '~1')}"
