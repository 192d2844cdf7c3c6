"""The frame's isolation and permissions."""

from debug_server.host_checks.mounts import Mount
from debug_server.host_checks.observations import Frame
from debug_server.host_checks.registry import (
    Assessment,
    broken,
    fact,
    listing,
    of_each_mount,
    passed,
    quote,
    trait,
    unclear,
)
from debug_server.protocol.spec import apps_clause
from debug_server.protocol.values import member

each_mount = of_each_mount("Sandbox")

PROXY = apps_clause("sandbox-proxy")
RESOURCE_FORMAT = apps_clause("ui-resource-format")

_FEATURES = {
    "camera": "camera",
    "microphone": "microphone",
    "geolocation": "geolocation",
    "clipboardWrite": "clipboard-write",
}
_NO_FEATURE_LIST = unclear("This browser does not tell a page its permissions policy.")


def _is_native(mount: Mount) -> bool:
    """The stable spec's rules on origins bind only a host that is a web page."""
    return mount.context.get("platform") in ("desktop", "mobile")


@each_mount("sandbox-origin", "Runs the view on a separate origin", "must", PROXY)
def origin(mount: Mount) -> Assessment | None:
    if (frame := mount.view.frame) is None:
        return None
    if not frame.reaches_top:
        return passed(f"The view, at {quote(frame.origin)}, cannot read the top page.")
    if _is_native(mount):
        return fact("The view can read the top page, which in a native host may be only a wrapper.")
    return broken(f"The view shares the origin {quote(frame.origin)} with the top page, and can read it.")


@each_mount("sandbox-attribute", "Runs the view in a sandboxed frame", "must", apps_clause("1-iframe-sandboxing"))
def attribute(mount: Mount) -> Assessment | None:
    if (frame := mount.view.frame) is None:
        return None
    if frame.sandboxed is None:
        return unclear("This browser does not tell a page whether it is sandboxed.")
    return (
        passed("The frame is sandboxed.")
        if frame.sandboxed
        else broken("No frame around the view has a sandbox attribute.")
    )


@each_mount("sandbox-same-origin", "Gives the sandbox allow-same-origin", "must", PROXY)
def same_origin(mount: Mount) -> Assessment | None:
    if (frame := mount.view.frame) is None:
        return None
    if frame.origin != "null":
        return passed("The view has an origin of its own.")
    if frame.depth > 1 and frame.parent_origin != "null":
        return fact("The proxy has an origin, but the view inside it has none: its requests carry Origin: null.")
    if _is_native(mount):
        return fact("The view has no origin. The stable spec allows that in a native host, and the draft does not.")
    return broken("The frame that the host made has no origin, so it lacks allow-same-origin.")


@each_mount("sandbox-proxy", "How it frames the view", "fact", apps_clause("sandbox-proxy", "draft"))
def proxy(mount: Mount) -> Assessment | None:
    if (frame := mount.view.frame) is None:
        return None
    if frame.depth > 1:
        return fact(f"The view is {frame.depth} frames deep, under {quote(frame.parent_origin)}.")
    return fact("The view is in a single frame. The draft allows that; the stable spec asks a web host for a proxy.")


@each_mount("sandbox-storage", "Whether a view has localStorage", "fact", PROXY)
def storage(mount: Mount) -> Assessment | None:
    if (frame := mount.view.frame) is None:
        return None
    return trait("localStorage can be used." if frame.storage else "Touching localStorage throws.")


@each_mount("sandbox-secure-context", "Whether a view is a secure context", "fact", PROXY)
def secure_context(mount: Mount) -> Assessment | None:
    if (frame := mount.view.frame) is None:
        return None
    return trait(
        "isSecureContext is true."
        if frame.secure
        else "isSecureContext is false, so there is no crypto.subtle or clipboard."
    )


def _granted(frame: Frame) -> list[str]:
    return [name for name, feature in _FEATURES.items() if feature in (frame.features or [])]


@each_mount(
    "permissions-undeclared",
    "Grants no permission that the view did not declare",
    "should",
    apps_clause("1-iframe-sandboxing"),
)
def undeclared(mount: Mount) -> Assessment | None:
    if (frame := mount.view.frame) is None or frame.features is None:
        return _NO_FEATURE_LIST if frame else None
    declared = member(mount.record.declared, "permissions")
    if extra := [name for name in _granted(frame) if name not in declared]:
        return broken(f"The frame may use {listing(extra)}, which the view did not declare.")
    return passed("The frame has none of the four permissions beyond those declared.")


@each_mount(
    "permissions-declared",
    "Which declared permissions it grants",
    "fact",
    RESOURCE_FORMAT,
    needs="a view that declares permissions",
)
def declared_permissions(mount: Mount) -> Assessment | None:
    declared, frame = member(mount.record.declared, "permissions"), mount.view.frame
    if not declared or frame is None:
        return None
    if frame.features is None:
        return _NO_FEATURE_LIST
    return trait(f"Declared: {listing(declared)}. Granted: {listing(_granted(frame))}.")


@each_mount(
    "permissions-reported", "Claims only the permissions that the frame has", "should", apps_clause("host-capabilities")
)
def reported(mount: Mount) -> Assessment | None:
    sandbox = member(mount.capabilities, "sandbox")
    if "permissions" not in sandbox:
        return fact("hostCapabilities does not say which permissions it granted.")
    if (frame := mount.view.frame) is None or frame.features is None:
        return _NO_FEATURE_LIST if frame else None
    claimed = [name for name in _FEATURES if name in member(sandbox, "permissions")]
    if missing := [name for name in claimed if name not in _granted(frame)]:
        return broken(f"hostCapabilities claims {listing(missing)}, which the frame may not use.")
    return passed(f"It claims {listing(claimed)}, and the frame agrees.")
