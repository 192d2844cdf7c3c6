"""Finds the view that a tool links, or meant to link."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from debug_server.protocol.spec import Json
from debug_server.protocol.values import ABSENT, dig, letters

SCHEME = "ui://"
NESTED = ("_meta", "ui", "resourceUri")
FLAT = ("_meta", "ui/resourceUri")
OPENAI = ("_meta", "openai/outputTemplate")

# Keys that hold a tool's own data, where a ui:// value is no attempt at a link.
_NOT_METADATA = {"inputSchema", "outputSchema", "name", "title", "description", "icons"}


class Link(NamedTuple):
    path: tuple[str, ...]
    value: Any

    @property
    def is_read_by_hosts(self) -> bool:
        return self.path in (NESTED, FLAT)

    @property
    def uri(self) -> str:
        """The link, if it is one that can be read."""
        return self.value if is_view_uri(self.value) else ""

    @property
    def where(self) -> str:
        return "".join(f".{key}" if key.isidentifier() else f'["{key}"]' for key in self.path).removeprefix(".")


def is_view_uri(value: Any) -> bool:
    return isinstance(value, str) and value.startswith(SCHEME)


def find_link(holder: Json) -> Link | None:
    """The link that hosts would use; failing that, the nearest thing to one."""
    for path in (NESTED, FLAT):
        if (value := dig(holder, *path)) is not ABSENT:
            return Link(path, value)
    strays = (
        link
        for key, value in holder.items()
        if key not in _NOT_METADATA
        for link in _strays((key,), value)
        if link.path != OPENAI
    )
    openai = dig(holder, *OPENAI)
    return next(strays, Link(OPENAI, openai) if openai else None)


def _strays(path: tuple[str, ...], value: Any) -> Iterator[Link]:
    if is_view_uri(value) or (isinstance(value, str) and letters("".join(path)).endswith("uiresourceuri")):
        yield Link(path, value)
    elif isinstance(value, dict) and len(path) < 4:
        for key, item in value.items():
            yield from _strays((*path, key), item)
