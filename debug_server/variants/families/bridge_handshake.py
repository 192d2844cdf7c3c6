"""How the view shakes hands with its host."""

from debug_server.names import REFRESH_TOOL
from debug_server.protocol.spec import Json, apps_clause, apps_type_clause
from debug_server.variants.context import Context
from debug_server.variants.families.view_parts import HOST_NOTIFICATIONS, LIFECYCLE, SANDBOX_PROXY, bend_view
from debug_server.variants.points import VIEW
from debug_server.variants.registry import UNUSUAL, VALID, VIOLATION, Variant
from debug_server.variants.requirements import Requirement

SLOW_HANDSHAKE_SECONDS = 5
LATE_HANDLER_SECONDS = 2


@Variant(
    "bridge-no-handshake",
    "The view's script runs, but never sends ui/initialize, as when app.connect() is not called.",
    UNUSUAL,
    SANDBOX_PROXY,
    expect="Sends the view nothing, says that it did not start, and still shows the text result.",
    requirement=Requirement.MAY_STALL,
).at(VIEW)
def no_handshake(read: Json, context: Context) -> None:
    bend_view(read, context, 'handshake.start = () => handshake.mark("failed", "never sent");')


@Variant(
    "bridge-no-initialized",
    "The view sends ui/initialize, but never ui/notifications/initialized.",
    UNUSUAL,
    SANDBOX_PROXY,
    expect="Answers the request and sends the view nothing more: no input and no result.",
    requirement=Requirement.MAY_STALL,
).at(VIEW)
def no_initialized(read: Json, context: Context) -> None:
    bend_view(read, context, 'handshake.confirm = () => handshake.mark("failed", "never finished");')


@Variant(
    "bridge-slow-handshake",
    f"The view waits {SLOW_HANDSHAKE_SECONDS} seconds before it sends ui/initialize, so the result is ready first.",
    VALID,
    HOST_NOTIFICATIONS,
    expect="Keeps the input and the result until the handshake is complete, then delivers both.",
).at(VIEW)
def slow_handshake(read: Json, context: Context) -> None:
    code = f"""const start = handshake.start.bind(handshake);
        handshake.mark("waiting", "held back");
        handshake.start = () => setTimeout(start, {SLOW_HANDSHAKE_SECONDS * 1000});"""
    bend_view(read, context, code)


@Variant(
    "bridge-client-info",
    "The view's ui/initialize has clientInfo, as in core MCP, instead of the appInfo that the Apps schema requires.",
    VIOLATION,
    apps_type_clause("McpUiInitializeRequest"),
    expect="Answers with an error that names appInfo, or accepts it; does not leave the view without a reply.",
    requirement=Requirement.MAY_STALL,
).at(VIEW)
def client_info(read: Json, context: Context) -> None:
    bend_view(read, context, "handshake.params.clientInfo = handshake.params.appInfo; delete handshake.params.appInfo;")


@Variant(
    "bridge-no-capabilities",
    "The view's ui/initialize has no appCapabilities.",
    VIOLATION,
    apps_clause("app-capabilities-in-uiinitialize"),
    expect="Answers with an error that names appCapabilities, or accepts it; does not leave the view without a reply.",
    requirement=Requirement.MAY_STALL,
).at(VIEW)
def no_capabilities(read: Json, context: Context) -> None:
    bend_view(read, context, "delete handshake.params.appCapabilities;")


@Variant(
    "bridge-core-initialize",
    "The view starts with core MCP's initialize, as a sample in the spec does, instead of ui/initialize.",
    UNUSUAL,
    apps_clause("transport-layer"),
    expect="Answers with an error, or accepts it; does not leave the view without a reply.",
    requirement=Requirement.MAY_STALL,
).at(VIEW)
def core_initialize(read: Json, context: Context) -> None:
    code = """const { protocolVersion, appInfo } = handshake.params;
        handshake.method = "initialize";
        handshake.params = { protocolVersion, clientInfo: appInfo, capabilities: {} };"""
    bend_view(read, context, code)


@Variant(
    "bridge-unknown-version",
    "The view's ui/initialize asks for protocol version 2099-01-01.",
    UNUSUAL,
    LIFECYCLE,
    expect="Answers with a version that it supports, and continues.",
    requirement=Requirement.UNSEEN,
).at(VIEW)
def unknown_version(read: Json, context: Context) -> None:
    bend_view(read, context, 'handshake.params.protocolVersion = "2099-01-01";')


@Variant(
    "bridge-double-handshake",
    "The view does the handshake a second time, as when a framework mounts its root twice.",
    UNUSUAL,
    HOST_NOTIFICATIONS,
    expect="Answers both requests, and sends the input at most once.",
    requirement=Requirement.UNSEEN,
).at(VIEW)
def double_handshake(read: Json, context: Context) -> None:
    bend_view(read, context, "host.ready.then(() => handshake.start());")


@Variant(
    "bridge-early-request",
    "The view asks the host to call debug-refresh before the handshake.",
    UNUSUAL,
    LIFECYCLE,
    expect="Answers the call, possibly with an error, and completes the handshake.",
    requirement=Requirement.UNSEEN,
).at(VIEW)
def early_request(read: Json, context: Context) -> None:
    bend_view(read, context, f'bridge.request("tools/call", {{ name: "{REFRESH_TOOL}", arguments: {{}} }});')


@Variant(
    "bridge-late-handlers",
    f"The view sets its handlers for the input and the result {LATE_HANDLER_SECONDS} seconds after the handshake, "
    "so it misses the earlier messages. Its timeline shows them.",
    UNUSUAL,
    HOST_NOTIFICATIONS,
    expect="Sends the input and the result after the handshake. If the view misses them, that is the view's bug.",
).at(VIEW)
def late_handlers(read: Json, context: Context) -> None:
    code = f"""const on = bridge.on.bind(bridge);
        const late = host.ready.then(() => new Promise((done) => setTimeout(done, {LATE_HANDLER_SECONDS * 1000})));
        bridge.on = (method, listener) => {{
          if (!method.startsWith("ui/notifications/tool-")) return on(method, listener);
          const listening = late.then(() => on(method, listener));
          return () => listening.then((stop) => stop());
        }};"""
    bend_view(read, context, code)
