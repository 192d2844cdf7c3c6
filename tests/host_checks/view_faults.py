"""For each check of a view's host that can fail, the reference host with that one fault."""

from dataclasses import dataclass, field

from tests.support.verdicts import receiving, sending

INPUT, RESULT = "ui/notifications/tool-input", "ui/notifications/tool-result"
CANCELLED, CHANGED = "ui/notifications/tool-cancelled", "ui/notifications/host-context-changed"
FLAGS = "allow-scripts allow-same-origin allow-forms"


@dataclass
class Fault:
    host: tuple | None = None
    sandbox: tuple | None = None
    arguments: dict = field(default_factory=dict)
    # The control to send in the view, or the host's button to press.
    control: str = ""
    button: str = ""
    path: str = "/mcp"


def greeting(change):
    return sending("ui/initialize reply", f"const context = m.result.hostContext; {change}")


def context(change):
    return Fault(greeting(f"context.{change}"))


def policy(old, new):
    return Fault(sandbox=(old, new))


def unsupported(method, control):
    return Fault(receiving(method, "m.method = 'gone'"), control=control)


VIEW_FAULTS = {
    "apps-advertised": Fault(('"io.modelcontextprotocol/ui"', '"example.com/other"')),
    "init-result": Fault(greeting("delete m.result.hostInfo.version")),
    "init-context": Fault(greeting("delete m.result.hostContext")),
    "init-types": Fault(greeting("m.result.hostCapabilities.logging = true")),
    "message-not-early": Fault(greeting(f"post({{jsonrpc: '2.0', method: '{CHANGED}', params: {{theme: 'dark'}}}})")),
    "message-json-rpc": Fault(sending(INPUT, f"post({{method: '{CHANGED}', params: {{}}}})")),
    "message-one-reply": Fault(sending("ping reply", "post(m)")),
    "message-reserved": Fault(
        sending(INPUT, "post({jsonrpc: '2.0', method: 'ui/notifications/sandbox-resource-ready', params: {}})"),
        ("if (!isReserved(message)) view?", "if (view) view?"),
    ),
    "message-ping": Fault(receiving("ping", "return")),
    "message-unknown-method": Fault(sending("ui/no-such-method reply", "delete m.error; m.result = {}")),
    "input-sent": Fault(sending(INPUT, "return")),
    "input-once": Fault(sending(INPUT, "post(m)")),
    "input-before-result": Fault(sending(INPUT, "return void setTimeout(post, 1500, m)")),
    "input-partial": Fault(sending(INPUT, "post(m); m.method += '-partial'")),
    "output-sent": Fault(sending(RESULT, "return")),
    "cancel-notified": Fault(sending(CANCELLED, "return"), arguments={"delayMs": 300_000}, button="cancel"),
    "input-intact": Fault(sending(INPUT, "m.params.arguments.seed = '7'"), arguments={"seed": 7}),
    "output-content": Fault(
        sending(RESULT, "m.params.content[3].text = m.params.content[3].text.slice(0, 150000)"),
        arguments={"resultSize": 200_000},
    ),
    "output-structured": Fault(sending(RESULT, "delete m.params.structuredContent")),
    "output-meta": Fault(sending(RESULT, "delete m.params._meta")),
    "output-is-error": Fault(sending(RESULT, "delete m.params.isError"), arguments={"simulateError": True}),
    "proxy-arguments": Fault(receiving("tools/call", "delete m.params.arguments.payload?.sample?.nothing")),
    "proxy-result": Fault(sending("tools/call reply", "delete m.result?._meta")),
    "visibility-model-only": Fault(("requireAppVisibility(tool);", "")),
    "proxy-read": Fault(sending("resources/read reply", "delete m.result?.contents[0]._meta")),
    "proxy-read-error": Fault(sending("resources/read reply", "delete m.error; m.result ??= {contents: []}")),
    "context-theme": context("theme = 'system'"),
    "context-style-variables": context("styles.variables['--brand'] = 'red'"),
    "context-locale": context("locale = 'en_US'"),
    "context-time-zone": context("timeZone = 'Pacific Standard Time'"),
    "context-platform": context("platform = 'browser'"),
    "context-device": context("deviceCapabilities.touch = 'no'"),
    "context-safe-area": context("safeAreaInsets = {top: 0}"),
    "context-tool-info": context("toolInfo.tool = {name: 'debug-tool'}"),
    "frame-container": context("containerDimensions.maxWidth = 2000"),
    "frame-fixed-size": Fault(("{ width, maxHeight:", "{ width: width + 100, maxHeight:")),
    "frame-follows-size": Fault(receiving("ui/notifications/size-changed", "return")),
    "display-mode": context("displayMode = 'sidebar'"),
    "display-mode-reply": Fault(sending("ui/request-display-mode reply", "m.result = {}")),
    "display-mode-unavailable": Fault(
        greeting("context.availableDisplayModes = ['inline']"), control="Change display mode"
    ),
    "display-mode-notified": Fault(sending(CHANGED, "delete m.params.displayMode"), control="Change display mode"),
    "state-context": Fault(greeting("delete context.viewState")),
    "state-saved": unsupported("ui/set-view-state", "Save view state"),
    "state-limit": Fault(
        receiving("ui/set-view-state", "m.params.state = {}"), path="/variant/view-state-too-large/mcp"
    ),
    "state-restored": context("viewState = {debugServer: {text: 'another'}}"),
    "sandbox-attribute": Fault(("sandbox: SANDBOX_FLAGS,", ""), (f', sandbox: "{FLAGS}"', "")),
    "permissions-undeclared": Fault(("allow: Object.keys(grantedPermissions(meta))", "allow: ['camera']")),
    "permissions-reported": Fault(greeting("m.result.hostCapabilities.sandbox.permissions = {camera: {}}")),
    "csp-connect-src": policy("connect-src 'none'", "connect-src *"),
    "csp-script-src": policy("script-src 'self'", "script-src http: 'self'"),
    "csp-style-src": policy("style-src 'self'", "style-src *"),
    "csp-img-src": policy("img-src 'self'", "img-src *"),
    "csp-font-src": policy("font-src 'none'", "font-src *"),
    "csp-media-src": policy("media-src 'self'", "media-src *"),
    "csp-frame-src": policy("frame-src 'none'", "frame-src *"),
    "csp-object-src": policy("object-src 'none'", "object-src *"),
    "csp-base-uri": Fault(sandbox=("base-uri 'self'", "base-uri *"), path="/variant/view-csp-partial/mcp"),
    "csp-enforced": policy("-src ", "-unknown "),
    "csp-eval": policy("script-src 'self'", "script-src 'unsafe-eval' 'self'"),
    "request-open-link": unsupported("ui/open-link", "Open a link"),
    "request-message": unsupported("ui/message", "Send a message"),
    "request-model-context": unsupported("ui/update-model-context", "Update model context"),
    "request-download": unsupported("ui/download-file", "Download a file"),
    "request-sampling": Fault(greeting("m.result.hostCapabilities.sampling = {}"), control="Sample the model"),
}
# These two take another way of framing, which the host on AppBridge has.
FRAMING_FAULTS = ("sandbox-origin", "sandbox-same-origin")
