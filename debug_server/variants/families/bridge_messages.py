"""What the view sends and answers after the handshake."""

from debug_server.protocol.spec import Json, apps_clause
from debug_server.variants.context import Context
from debug_server.variants.families.view_parts import HOST_NOTIFICATIONS, bend_view, card, extend_view, view_file
from debug_server.variants.points import VIEW
from debug_server.variants.registry import UNUSUAL, VALID, Variant
from debug_server.variants.requirements import Requirement


@Variant(
    "bridge-noise",
    "Before and after the handshake, the view posts messages that are not JSON-RPC, as dev tools and older SDKs do.",
    UNUSUAL,
    apps_clause("2-auditable-communication"),
    expect="Ignores them, and still delivers the input and the result.",
).at(VIEW)
def noise(read: Json, context: Context) -> None:
    code = """const noise = ["ready", '{"type":"resize"}', null, 42, [], {}, { source: "react-devtools-bridge" },
          { type: "ui-lifecycle-iframe-ready" }, { id: 99, method: "ping" }];
        const makeNoise = () => noise.forEach((message) => bridge.post(message));
        makeNoise();
        host.ready.then(makeNoise);"""
    bend_view(read, context, code)


@Variant(
    "bridge-unknown-method",
    "The view sends a notification and a request whose methods no host knows.",
    UNUSUAL,
    apps_clause("communication-protocol"),
    expect="Ignores the notification, answers the request with error -32601, and continues.",
    requirement=Requirement.UNSEEN,
).at(VIEW)
def unknown_method(read: Json, context: Context) -> None:
    code = """host.ready.then(async () => {
          bridge.notify("ui/notifications/no-such-event", {});
          const { result, error } = await bridge.request("ui/no-such-method", {});
          document.getElementById("unknown-reply").textContent = JSON.stringify({ result, error });
        });"""
    bend_view(read, context, code, card("The reply to ui/no-such-method", '<pre id="unknown-reply">None yet.</pre>'))


@Variant(
    "bridge-ignores-teardown",
    "The view never answers ui/resource-teardown.",
    UNUSUAL,
    HOST_NOTIFICATIONS,
    expect="Waits a short while for the answer, then removes the view.",
    requirement=Requirement.UNSEEN,
).at(VIEW)
def ignores_teardown(read: Json, context: Context) -> None:
    bend_view(
        read, context, 'host.ready.then(() => bridge.answer("ui/resource-teardown", () => new Promise(() => {})));'
    )


@Variant(
    "bridge-teardown-error",
    "The view has no handler for ui/resource-teardown, and answers it with error -32601.",
    UNUSUAL,
    HOST_NOTIFICATIONS,
    expect="Removes the view anyway.",
    requirement=Requirement.UNSEEN,
).at(VIEW)
def teardown_error(read: Json, context: Context) -> None:
    code = """const answer = bridge.answer.bind(bridge);
        bridge.answer = (method, handler) => method === "ui/resource-teardown" || answer(method, handler);"""
    bend_view(read, context, code)


@Variant(
    "bridge-app-tools",
    "The view provides tools of its own, from the draft spec: one reads its counter, and one adds to it.",
    VALID,
    apps_clause("app-provided-tools", "draft"),
    expect="Lists them separately from the server's tools while the view is open; or ignores them.",
    requirement=Requirement.UNSEEN,
).at(VIEW)
def app_tools(read: Json, context: Context) -> None:
    state = '<p>Counter: <b id="counter">0</b></p><p id="tools-listed" class="muted">The host has not listed them.</p>'
    script = f"<script>{view_file('app-tools.js')}</script>"
    extend_view(read, context, card("Tools of this view: read-counter and add-to-counter", state) + script)
