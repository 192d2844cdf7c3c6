"""The host context. A field may be left out; one that is there must have the spec's type."""

import re
from collections.abc import Callable
from typing import Any

from debug_server.host_checks.mounts import CONTEXT_CHANGED, Mount
from debug_server.host_checks.registry import Assessment, broken, fact, listing, of_each_mount, passed, quote, trait
from debug_server.host_checks.values import is_length
from debug_server.protocol.spec import apps_clause
from debug_server.protocol.values import member

each_mount = of_each_mount("Host context")

CONTEXT = apps_clause("host-context-in-mcpuiinitializeresult")

_TONES = "info|danger|success|warning"
_SCALE = "(text-(xs|sm|md|lg)|heading-(xs|sm|md|lg|xl|2xl|3xl))-(size|line-height)"
STYLE_VARIABLE = re.compile(
    rf"--(color-(background|text|border)-(primary|secondary|tertiary|inverse|ghost|disabled|{_TONES})"
    rf"|color-ring-(primary|secondary|inverse|{_TONES})|font-(sans|mono|weight-(normal|medium|semibold|bold)|{_SCALE})"
    r"|border-radius-(xs|sm|md|lg|xl|full)|border-width-regular|shadow-(hairline|sm|md|lg))"
)
STYLE_VARIABLE_COUNT = 76


def _field(mount: Mount, name: str, is_valid: Callable[[Any], bool], wanted: str) -> Assessment:
    if name not in mount.context:
        return trait(f"It gives no {name}.")
    value = mount.context[name]
    if value is not None and is_valid(value):
        return passed(f"{name} is {quote(value)}.")
    return broken(f"{name} is {'null' if value is None else quote(value)}, not {wanted}.")


def _formatted(mount: Mount, name: str, is_valid: bool, wanted: str) -> Assessment:
    """The type asks only for a string."""
    finding = _field(mount, name, lambda _: is_valid, wanted)
    return finding._replace(level="should") if isinstance(mount.context.get(name), str) else finding


@each_mount("context-theme", "Gives a valid theme", "must", CONTEXT)
def theme(mount: Mount) -> Assessment:
    return _field(mount, "theme", lambda value: value in ("light", "dark"), '"light" or "dark"')


@each_mount(
    "context-style-variables",
    "Gives only the standard style variables",
    "must",
    apps_clause("current-standardized-variables"),
)
def style_variables(mount: Mount) -> Assessment:
    variables = member(member(mount.context, "styles"), "variables")
    if not variables:
        return fact("It gives no style variables, so a view needs its own colours.")
    if odd := [
        name for name, value in variables.items() if not STYLE_VARIABLE.fullmatch(name) or not isinstance(value, str)
    ]:
        return broken(f"Not standard, or not strings: {listing(odd, 5)}. A view built on the SDK fails to connect.")
    adaptive = sum("light-dark(" in value for value in variables.values())
    return passed(f"It gives {len(variables)} of the {STYLE_VARIABLE_COUNT}; {adaptive} use light-dark().")


@each_mount("context-fonts", "Whether it gives fonts", "fact", apps_clause("custom-fonts"))
def fonts(mount: Mount) -> Assessment:
    css = member(member(mount.context, "styles"), "css").get("fonts")
    return fact(f"styles.css.fonts is {quote(css, 80)}.")


@each_mount("context-locale", "Gives a BCP 47 locale", "must", CONTEXT)
def locale(mount: Mount) -> Assessment | None:
    if (frame := mount.view.frame) is None:
        return None
    return _formatted(mount, "locale", frame.valid_locale, "a BCP 47 tag")


@each_mount("context-time-zone", "Gives an IANA time zone", "must", CONTEXT)
def time_zone(mount: Mount) -> Assessment | None:
    if (frame := mount.view.frame) is None:
        return None
    return _formatted(mount, "timeZone", frame.valid_time_zone, "an IANA name")


@each_mount("context-platform", "Gives a valid platform", "must", CONTEXT)
def platform(mount: Mount) -> Assessment:
    return _field(mount, "platform", lambda value: value in ("web", "desktop", "mobile"), "web, desktop or mobile")


@each_mount("context-device", "Says whether the device has touch and hover", "must", CONTEXT)
def device(mount: Mount) -> Assessment:
    def is_valid(value: Any) -> bool:
        return isinstance(value, dict) and all(isinstance(value.get(key, True), bool) for key in ("touch", "hover"))

    return _field(mount, "deviceCapabilities", is_valid, "an object of booleans")


@each_mount("context-safe-area", "Gives all four safe-area insets", "must", CONTEXT)
def safe_area(mount: Mount) -> Assessment:
    def is_valid(value: Any) -> bool:
        return isinstance(value, dict) and all(
            is_length(value.get(side)) for side in ("top", "right", "bottom", "left")
        )

    return _field(mount, "safeAreaInsets", is_valid, "four numbers")


@each_mount("context-tool-info", "Describes the tool that was called", "must", CONTEXT)
def tool_info(mount: Mount) -> Assessment:
    if "toolInfo" not in mount.context:
        return fact("It gives no toolInfo.")
    tool = member(member(mount.context, "toolInfo"), "tool")
    if not isinstance(tool.get("name"), str) or (mount.is_legal and not isinstance(tool.get("inputSchema"), dict)):
        return broken("toolInfo.tool lacks a name or an inputSchema.")
    if mount.call is not None and tool["name"] != mount.call.name:
        return fact(f"toolInfo names {quote(tool['name'])}; the server knows the tool as {quote(mount.call.name)}.")
    return passed(
        f"toolInfo names {quote(tool['name'])}, {'with' if mount.record.clues.id else 'without'} a request id."
    )


@each_mount(
    "context-changes",
    "Which changes of context it announces",
    "fact",
    apps_clause("notifications-host--view"),
    needs="a change, such as of the theme",
)
def changes(mount: Mount) -> Assessment | None:
    names = {
        name: None for each in mount.heard(CONTEXT_CHANGED) if isinstance(each.params, dict) for name in each.params
    }
    return fact(f"It announced changes of {listing(names)}.") if names else None
