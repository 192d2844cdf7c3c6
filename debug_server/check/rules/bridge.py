"""What a view's inline code shows of its bridge. Reading code proves little, so none of these is an error."""

import re

from debug_server.check.collect.observed import Document
from debug_server.check.rule import Findings, rule
from debug_server.protocol.spec import apps_clause, apps_type_clause

LIFECYCLE = apps_clause("lifecycle")

_INITIALIZE = "ui/initialize"
_OPENAI = re.compile(r"(?:window|globalThis|self)\??\.openai\b|openai:set_globals")


def whole_code(document: Document) -> str | None:
    """The view's code, if all of it is in the document."""
    page = document.page
    # Most bundles have a way to load more code. It matters only if the handshake could be there.
    is_elsewhere = page.has_outside_code or (page.may_load_code and _INITIALIZE not in page.code)
    return page.code if page.is_parsed and not is_elsewhere and page.early_script_end is None else None


def _with_handshake(document: Document) -> str:
    code = whole_code(document) or ""
    return code if _INITIALIZE in code else ""


@rule(
    Document,
    "bridge.absent",
    "warning",
    LIFECYCLE,
    expected="The view sends `ui/initialize`. "
    "Until the handshake ends, hosts send it no data, and some keep it hidden.",
    fix="Create an App from @modelcontextprotocol/ext-apps, set its handlers, then call connect().",
)
def absent(document: Document) -> Findings:
    code = whole_code(document)
    if code is not None and _INITIALIZE not in code and not _OPENAI.search(code):
        yield f"its scripts never mention {_INITIALIZE}" if code.strip() else "the document has no script"


@rule(
    Document,
    "bridge.openai-only",
    "warning",
    LIFECYCLE,
    expected="The view gets its data over the standard bridge; only ChatGPT has `window.openai`.",
    fix="Render from the `ui/*` bridge, and use window.openai only for extras, after testing that it exists.",
)
def openai_only(document: Document) -> Findings:
    code = whole_code(document) or ""
    if _INITIALIZE not in code and (found := _OPENAI.search(code)):
        yield f"its scripts use {found[0]}, and never mention {_INITIALIZE}"


@rule(
    Document,
    "bridge.app-info",
    "warning",
    apps_type_clause("McpUiInitializeRequest"),
    expected="`ui/initialize` carries `appInfo`, `appCapabilities` and `protocolVersion`.",
    fix="Use those names. A sample in the spec has `clientInfo` and `capabilities`, which hosts reject.",
)
def app_info(document: Document) -> Findings:
    code = _with_handshake(document)
    if code and (lacking := [key for key in ("appInfo", "appCapabilities") if key not in code]):
        instead = "; they have clientInfo" if "clientInfo" in code else ""
        yield f"its scripts never mention {' or '.join(lacking)}{instead}"


@rule(
    Document,
    "bridge.never-initialized",
    "warning",
    LIFECYCLE,
    expected="After the host's answer, the view sends `ui/notifications/initialized`.",
    fix="Send that notification. Hosts do not send the tool's input and result until they get it.",
)
def never_initialized(document: Document) -> Findings:
    if (code := _with_handshake(document)) and "ui/notifications/initialized" not in code:
        yield "its scripts never mention ui/notifications/initialized"


@rule(
    Document,
    "bridge.never-sized",
    "note",
    apps_clause("container-dimensions"),
    expected="The view reports its height with `ui/notifications/size-changed`.",
    fix="Send it from a ResizeObserver, or the frame keeps the host's first height.",
)
def never_sized(document: Document) -> Findings:
    if (code := _with_handshake(document)) and "size-changed" not in code:
        yield "its scripts never mention ui/notifications/size-changed"
