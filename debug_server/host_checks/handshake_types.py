"""The types of a host's answer to `ui/initialize`, for the fields that have no check of their own."""

from collections.abc import Callable, Iterator
from typing import Any

from debug_server.host_checks.values import are_dimensions, is_id
from debug_server.protocol.spec import DISPLAY_MODES, Json

# An object's fields, of which a name that ends in `!` is required and `*` stands for any; a list's items; or a test.
Shape = dict[str, "Shape"] | list["Shape"] | Callable[[Any], bool]

# The view puts this for an object or a list that its report has no room for.
_LEFT_OUT = "…"


def _is(*kinds: type) -> Shape:
    return lambda value: type(value) in kinds


def _objects(names: str) -> Shape:
    return {name: {} for name in names.split()}


_TEXT, _FLAG = _is(str), _is(bool)
_MODALITIES = _objects("text image audio resource resourceLink structuredContent")
_ICON: Shape = {"src!": _TEXT, "mimeType": _TEXT, "sizes": [_TEXT], "theme": lambda theme: theme in ("light", "dark")}
_ANSWER: dict[str, Shape] = {
    "hostInfo": {"title": _TEXT, "description": _TEXT, "websiteUrl": _TEXT, "icons": [_ICON]},
    "hostCapabilities": {
        "experimental": {"*": {}},
        "openLinks": {},
        "downloadFile": {},
        "logging": {},
        "serverTools": {"listChanged": _FLAG},
        "serverResources": {"listChanged": _FLAG},
        "sandbox": {
            "permissions": _objects("camera microphone geolocation clipboardWrite"),
            "csp": {f"{name}Domains": [_TEXT] for name in ("connect", "resource", "frame", "baseUri")},
        },
        "updateModelContext": _MODALITIES,
        "message": _MODALITIES,
        "viewState": {"maxBytes!": _is(int, float), "readOnly": _FLAG},
        "sampling": {"tools": {}},
    },
    "hostContext": {
        "availableDisplayModes": [lambda mode: mode in DISPLAY_MODES],
        "containerDimensions": are_dimensions,
        "styles": {"variables": {}, "css": {"fonts": _TEXT}},
        "toolInfo": lambda info: not isinstance(info, dict) or is_id(info.get("id", 0)),
        "userAgent": _TEXT,
        "viewState": lambda state: state is None or isinstance(state, dict) or state == _LEFT_OUT,
    },
}


def wrong_types(answer: Json) -> list[tuple[str, object]]:
    """Each value that has the wrong type, with its path. Other checks say if one of the three parts is no object."""
    parts = ((name, shape) for name, shape in _ANSWER.items() if isinstance(answer.get(name), dict))
    return [
        (path.partition(".")[2], value) for name, shape in parts for path, value in _wrong(name, answer[name], shape)
    ]


def _wrong(path: str, value: Any, shape: Shape) -> Iterator[tuple[str, object]]:
    if callable(shape):
        yield from [] if shape(value) else [(path, value)]
    elif value == _LEFT_OUT:
        return
    elif not isinstance(value, list if isinstance(shape, list) else dict):
        yield path, value
    elif isinstance(shape, list):
        yield from (each for item in value if item != _LEFT_OUT for each in _wrong(path, item, shape[0]))
    elif isinstance(value, dict):
        if any(name.endswith("!") and name[:-1] not in value for name in shape):
            yield path, value
        for name, field in value.items():
            inner = shape.get(name, shape.get(f"{name}!", shape.get("*")))
            yield from () if inner is None else _wrong(f"{path}.{name}", field, inner)
