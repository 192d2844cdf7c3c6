"""The view's handshake, and JSON-RPC over postMessage."""

from debug_server.host_checks.handshake_types import wrong_types
from debug_server.host_checks.mounts import Mount
from debug_server.host_checks.registry import (
    Assessment,
    bad_reply,
    broken,
    describe,
    listing,
    of_each_mount,
    passed,
    quote,
    trait,
    unclear,
)
from debug_server.host_checks.values import lacking
from debug_server.protocol.spec import LEGACY_VERSION, METHOD_NOT_FOUND, apps_clause, apps_type_clause, core_clause
from debug_server.protocol.values import member

each_mount = of_each_mount("Bridge")
each_view = of_each_mount(each_mount.name, watched=True)

HANDSHAKE = apps_clause("host-context-in-mcpuiinitializeresult")
RESULT_TYPE = apps_type_clause("McpUiInitializeResult")
PROXY = apps_clause("sandbox-proxy")

_NO_CONNECTION = "A view built on the SDK fails to connect."


@each_mount("init-result", "Answers ui/initialize with its version, name and capabilities", "must", RESULT_TYPE)
def init_result(mount: Mount) -> Assessment:
    greeting = mount.view.greeting
    info = member(greeting, "hostInfo")
    required = {"protocolVersion": str, "hostInfo.name": str, "hostInfo.version": str, "hostCapabilities": dict}
    if missing := lacking(greeting, required):
        return broken(f"Missing or of the wrong type: {listing(missing)}. {_NO_CONNECTION}")
    return passed(f"It is {quote(info['name'])} {quote(info['version'])}, at {quote(greeting['protocolVersion'])}.")


@each_mount("init-context", "Includes hostContext in that answer", "should", HANDSHAKE)
def init_context(mount: Mount) -> Assessment:
    if isinstance(context := mount.view.greeting.get("hostContext"), dict):
        return passed(f"It has {listing(context, 20)}.")
    return broken(f"hostContext is {quote(context)}. {_NO_CONNECTION}")


@each_mount(
    "init-types", "Gives the rest of that answer the spec's types", "must", RESULT_TYPE, revisions=("stricter",)
)
def init_types(mount: Mount) -> Assessment:
    wrong = wrong_types(mount.view.greeting)
    if odd := [f"{path} is {'null' if value is None else quote(value)}" for path, value in wrong]:
        return broken(f"Of the wrong type: {listing(odd, 5)}. A view built on the SDK may fail to connect.")
    return passed("The capabilities and the rest of hostContext have their types.")


@each_mount("init-capabilities", "The capabilities it declares to views", "fact", apps_clause("host-capabilities"))
def init_capabilities(mount: Mount) -> Assessment:
    return trait(f"It declares {listing(filter(mount.declares, mount.capabilities), 20)}.")


@each_view("message-not-early", "Sends nothing before the view's initialized", "must", PROXY)
def waits(mount: Mount) -> Assessment:
    if early := [message.method for message in mount.view.heard if message.early and "/sandbox-" not in message.method]:
        return broken(f"Before the view had sent initialized, it got {listing(dict.fromkeys(early))}.")
    return passed("Nothing arrived before the view had sent initialized.")


@each_mount("message-json-rpc", "Speaks JSON-RPC 2.0 to the view", "must", apps_clause("communication-protocol"))
def json_rpc(mount: Mount) -> Assessment:
    if mount.view.malformed:
        return broken(
            f"These are not JSON-RPC 2.0, and a view on the SDK ignores them: {listing(mount.view.malformed)}."
        )
    return passed("Each request, reply and notification is JSON-RPC 2.0.")


@each_mount(
    "message-one-reply",
    "Replies once to a request, and never to a notification",
    "must",
    core_clause("basic#responses"),
)
def one_reply(mount: Mount) -> Assessment:
    if mount.view.stray_replies:
        return broken(f"Replies that answer no open request: {mount.view.stray_replies}.")
    return passed("Each reply answers an open request.")


@each_mount(
    "message-reserved",
    "Does not pass the sandbox's own messages to the view",
    "should",
    apps_clause("reserved-messages-sandbox-proxy"),
)
def reserved(mount: Mount) -> Assessment:
    if leaked := [each.method for each in mount.view.heard if each.method.startswith("ui/notifications/sandbox-")]:
        return broken(f"The view got {listing(dict.fromkeys(leaked))}.")
    if mount.view.omitted:
        return unclear(f"The view's report had no room for {mount.view.omitted} of the host's messages.")
    return passed("No ui/notifications/sandbox-* reached the view.")


@each_mount(
    "message-ping", "Answers ping", "must", core_clause("basic/utilities/ping#behavior-requirements", LEGACY_VERSION)
)
def ping(mount: Mount) -> Assessment | None:
    if (probe := mount.probe("ping")) is None or probe.is_pending:
        return None
    if probe.outcome == "result" and isinstance(probe.reply, dict):
        return passed("It answered ping.")
    return bad_reply(probe, f"ping got {describe(probe)}.")


@each_mount(
    "message-unknown-method", "Answers an unknown method with -32601", "should", core_clause("basic#error-responses")
)
def unknown_method(mount: Mount) -> Assessment | None:
    if (probe := mount.probe("unknown")) is None or probe.is_pending:
        return None
    if probe.code == METHOD_NOT_FOUND:
        return passed("It answered -32601.")
    return bad_reply(probe, f"An unknown method got {describe(probe)}, so a view cannot tell that it is unsupported.")
