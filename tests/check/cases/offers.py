"""What a server declares besides tools and views."""

from debug_server.protocol.spec import claude_domain
from tests.check.cases import Case
from tests.check.cases.wire import always, note, refuses
from tests.check.fake import MIME, URI, Raw, as_json, error, events, page

PROMPTS = {"greeting.capabilities.prompts": {}}
COMPLETES = {**PROMPTS, "greeting.capabilities.completions": {}}
LOGGING = {"greeting.capabilities.logging": {}}
TEMPLATES = "resources/templates/list"
BAD_ICON = [{"src": "https://a/i.png", "sizes": "48x48"}]


def logs(**params):
    return {"tools/call": lambda _, good: events(note("notifications/message", **params), good)}


def only_with_apps(request, good):
    declared = request.params.get("capabilities") or request.params.get("_meta", {})
    if request.verb != "POST" or not request.modern or "modelcontextprotocol/ui" in str(declared):
        return good
    needs = {"requiredCapabilities": {"extensions": {"io.modelcontextprotocol/ui": {}}}}
    return as_json(error(request, -32021, data=needs), status=400)


def domain_by_agent(for_claude):
    def read(request, good):
        is_claude = request.headers["user-agent"] == "Claude-User"
        ui = {"domain": for_claude(request) if is_claude else "https://weather.example"}
        contents = [{"uri": URI, "mimeType": MIME, "text": page(), "_meta": {"ui": ui}}]
        return {**good, "result": {**good["result"], "contents": contents}} if "result" in good else good

    return {"resources/read": read}


def hash_of_public_url(request):
    return claude_domain(f"https://{request.headers.get('x-forwarded-host')}/mcp")


def listing_note(**fields):
    view = {"uri": URI, "name": "view", "mimeType": MIME}
    return {"resources": [view, {"uri": "w://notes", "name": "notes", **fields}]}


def reading(**item):
    def read(request, good):
        if "notes" not in request.params["uri"]:
            return good
        hints = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"} if request.modern else {}
        result = {"contents": [{"uri": request.params["uri"], **item}], **hints}
        return {"jsonrpc": "2.0", "id": good["id"], "result": result}

    return {"resources/read": read}


PUBLIC = {"connector_url": "https://weather.example/mcp"}

CASES = [
    Case("listing.refused", "remove `prompts`", PROMPTS, {"prompts/list": refuses()}, verdict="warn"),
    Case("listing.refused", "resourceTemplates", on={TEMPLATES: refuses()}, verdict="info"),
    Case("connection.http-status", "500", on={TEMPLATES: always(Raw(status=500))}, verdict="warn"),
    Case("listing.shape", "prompts[0].arguments[0].required", {**PROMPTS, "prompts.0.arguments.0.required": "yes"}),
    Case("listing.shape", "resourceTemplates[0].uriTemplate is absent", {"templates": [{"uri": "a:{b}", "name": "n"}]}),
    Case("listing.shape", "resources[0].icons[0].sizes", {"resources.0.icons": BAD_ICON}),
    Case("listing.shape", "resources[0].annotations.priority", {"resources.0.annotations.priority": 5}),
    Case("listing.shape", None, {"resources.0.size": 1024.0}),
    Case("discovery.shape", "serverInfo.icons[0].sizes", {"greeting.serverInfo.icons": BAD_ICON}),
    Case("listing.icon-source", "icon.png", {"tool.icons": [{"src": "./icon.png"}]}),
    Case("listing.template", "{city", {"templates": [{"uriTemplate": "w://{city", "name": "n"}]}),
    Case("listing.template", None, {"templates": [{"uriTemplate": "w://{+path}/{a*}{?b,c:3}", "name": "n"}]}),
    Case("listing.prompt-shape", '"system"', {**PROMPTS, "prompt.messages.0.role": "system"}),
    Case("listing.prompt-shape", "not an object", {**PROMPTS, "prompt.messages.0.content": "Plan a walk."}),
    Case("listing.prompt-shape", None, PROMPTS),
    Case("listing.prompt-refused", "It broke", PROMPTS, {"prompts/get": refuses(-32603)}, verdict="warn"),
    Case(
        "listing.prompt-refused",
        "made up",
        {**PROMPTS, "prompts.0.arguments.0.required": True},
        {"prompts/get": refuses(-32602)},
        verdict="info",
    ),
    Case("listing.prompt-name", "a walk", {**PROMPTS, "prompts.0.name": "a walk"}),
    Case("listing.resource-uri", "{day}", listing_note(uri="w://notes/{day}")),
    Case("listing.resource-uri", "notes.txt", listing_note(uri="notes.txt"), reading(text="a")),
    Case("listing.resource-uri", None, listing_note(uri="file:///my notes/ü.txt"), reading(text="a")),
    Case("listing.last-modified", "15:00:58", {"resources.0.annotations.lastModified": "2025-01-12T15:00:58"}),
    Case("listing.last-modified", None, {"resources.0.annotations.lastModified": "2025-01-12T15:00:58.5+01:00"}),
    Case("listing.resource-refused", "-32", listing_note()),
    Case("listing.resource-refused", None, listing_note(size=10**9)),
    Case("listing.resource-refused", None, listing_note(uri="https://weather.example/notes.txt")),
    Case("listing.resource-contents", "contents[0].text is absent", listing_note(), reading(content="a")),
    Case("listing.resource-contents", "contents[0].blob", listing_note(), reading(blob="a note")),
    Case("listing.resource-contents", None, listing_note(), reading(blob="")),
    Case("listing.completion", "101 values", {**COMPLETES, "completion.values": ["a"] * 101}),
    Case("listing.completion", "not an object", {**COMPLETES, "completion": ["Oslo"]}),
    Case("listing.completion", None, COMPLETES),
    Case("discovery.unserved", "`completions`", COMPLETES, {"completion/complete": refuses()}),
    Case("discovery.unserved", "`logging`", LOGGING, {"logging/setLevel": refuses()}),
    Case("discovery.unserved", "resources.subscribe", {"greeting.capabilities.resources.subscribe": True}),
    Case("discovery.unserved", None, {**COMPLETES, **LOGGING}),
    Case("discovery.extension-id", '"ui"', {"greeting.capabilities.extensions.ui": {}}),
    Case("discovery.shape", "extensions.ui is true", {"greeting.capabilities.extensions.ui": True}),
    Case("discovery.needs-apps", "-32021", on={"*": only_with_apps}, verdict="warn"),
    Case("discovery.refused", None, on={"*": only_with_apps}),
    Case("listing.refused", None, on={"tools/list": only_with_apps}),
    Case("rpc.log-message", '"warn"', LOGGING, logs(level="warn", data="a")),
    Case("rpc.log-message", "data is absent", LOGGING, logs(level="info", message="a")),
    Case("rpc.log-message", None, LOGGING, logs(level="warning", data=None)),
    Case("rpc.meta-key", '"trace id"', {"result._meta.trace id": 1}),
    Case("rpc.meta-key", '"a/b/c"', {"tool._meta.a/b/c": 1}),
    Case("rpc.meta-key", None, {"tool._meta.openai/toolInvocation/invoking": "…", "result._meta.a/b_c": 1}),
    Case("view.display-modes", '"modal"', {"ui.availableDisplayModes": ["inline", "modal"]}),
    Case("view.display-modes", '"pip"', {"ui.availableDisplayModes": ["inline"], "ui.preferredDisplayMode": "pip"}),
    Case("view.display-modes", None, {"ui.preferredDisplayMode": "pip"}),
    Case("domain.format", None, on=domain_by_agent(hash_of_public_url)),
    Case("domain.mismatch", None, on=domain_by_agent(hash_of_public_url), options=PUBLIC),
    Case("domain.format", "claude.example", on=domain_by_agent(lambda _: "claude.example"), verdict="warn"),
]
