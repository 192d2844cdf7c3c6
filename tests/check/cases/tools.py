from tests.check.cases import Case, with_result
from tests.check.fake import DROP, GOOD, URI, error

LIST = "tools/list"
TOOL = GOOD["tools"][0]
PLAIN = {"name": "other", "description": "d", "inputSchema": {"type": "object"}}
DRAFT_7 = "http://json-schema.org/draft-07/schema#"
CSP = {"connectDomains": ["https://api.example.com"]}


def many(count):
    return {"tools": [TOOL, *({**PLAIN, "name": f"t{number}"} for number in range(count - 1))]}


def two_pages(request, good):
    return (
        with_result(tools=[PLAIN])(request, good)
        if "cursor" in request.params
        else with_result(nextCursor="")(request, good)
    )


def adds_a_tool():
    calls = []
    return {
        "tools/call": lambda request, good: calls.append(request) or good,
        LIST: lambda request, good: with_result(tools=[TOOL, PLAIN] if calls else [TOOL])(request, good),
    }


def gates(request, good):
    has_apps = "extensions" in request.params["_meta"]["io.modelcontextprotocol/clientCapabilities"]
    return good if has_apps else with_result(tools=[{**TOOL, "_meta": {}}])(request, good)


def city(schema):
    return {"schema.properties.city": schema}


def scoped(second):
    def page(request, good):
        is_second = "cursor" in request.params
        return with_result(**({"cacheScope": second, "tools": []} if is_second else {"nextCursor": "2"}))(request, good)

    return {"tools/list": page}


CASES = [
    Case("listing.cache-scope", "public", on=scoped("public")),
    Case("listing.cache-scope", None, on=scoped("private")),
    Case("listing.refused", "It broke", on={"resources/list": lambda request, _: error(request)}),
    Case("listing.refused", None, {"greeting.capabilities": {}}, {LIST: lambda request, _: error(request, -32601)}),
    Case("listing.shape", "nextCursor is null", on={LIST: with_result(nextCursor=None)}),
    Case("listing.shape", "resources[0].name is absent", {"resources.0.name": DROP}),
    Case("listing.shape", "not an object", {"tools": ["forecast"]}),
    Case("listing.cursor-loop", '"again" again; HTTP/1.0 200 OK', on={LIST: with_result(nextCursor="again")}),
    Case("listing.cursor-loop", None, on={LIST: two_pages}),
    Case("listing.duplicate-name", None, on={LIST: with_result(nextCursor="again")}),
    Case(
        "listing.endless",
        "still more after",
        on={LIST: lambda request, good: with_result(nextCursor=str(good["id"]))(request, good)},
    ),
    Case("listing.empty", "is empty", {"tools": []}, verdict="warn"),
    Case("listing.many-tools", "129 tools", many(129)),
    Case("listing.many-tools", None, many(128)),
    Case(
        "listing.eras-differ",
        "other",
        on={LIST: lambda request, good: with_result(tools=[TOOL, PLAIN][: 1 + request.modern])(request, good)},
        options={"calls": {}},
    ),
    Case("listing.changed-by-call", "other", on=adds_a_tool(), options={"era": "modern"}),
    Case("listing.duplicate-name", "2 times", {"tools": [TOOL, TOOL]}),
    Case("listing.tool-shape", "description is null", {"tool.description": None}),
    Case("listing.tool-shape", "annotations.readOnlyHint", {"tool.annotations.readOnlyHint": "true"}),
    Case("listing.misspelt-key", '"outputSchema"', {"tool.output_schema": {}}),
    Case("listing.misspelt-key", None, {"tool.execution": {}, "tool.securitySchemes": []}),
    Case("listing.name", "get weather", {"tool.name": "get weather"}),
    Case("listing.name", None, {"tool.name": "get.weather"}),
    Case("listing.name-not-portable", "dot", {"tool.name": "get.weather"}),
    Case("listing.name-not-portable", None, {"tool.name": "n" * 64}),
    Case("listing.no-description", "no description", {"tool.description": DROP}),
    Case("schema.missing", '"input_schema" is there instead', {"tool.inputSchema": DROP, "tool.input_schema": {}}),
    Case("schema.root-type", "outputSchema.type", {"tool.outputSchema": {"type": "array"}}),
    Case("schema.root-type", None, {"tool.outputSchema": {"type": "array"}}, options={"era": "modern"}),
    Case("schema.invalid", "inputSchema.properties.city.required", city({"type": "string", "required": True})),
    Case("schema.invalid", "city.items", city({"type": "array", "items": [{"type": "string"}]})),
    Case("schema.invalid", None, {"schema.$schema": DRAFT_7, **city({"type": "array", "items": [{"type": "string"}]})}),
    Case("schema.invalid", None, city({"type": "string", "pattern": r"^\p{L}+$", "default": {"type": 5}})),
    Case("schema.dialect", "draft-07", {"schema.$schema": DRAFT_7}),
    Case("schema.dialect", "not validated", {"schema.$schema": "https://example.invalid/schema"}),
    Case("schema.ref-dangling", "#/$defs/City", city({"$ref": "#/$defs/City"})),
    Case("schema.ref-dangling", None, {"schema.$defs": {"a/b c": {}}, **city({"$ref": "#/$defs/a~1b%20c"})}),
    Case("schema.ref-dangling", None, {"schema.$defs": {"a": {"$anchor": "here"}}, **city({"$ref": "#here"})}),
    Case("schema.ref-dangling", None, {"schema.properties.$ref": {"type": "string", "default": {"$ref": "#/no"}}}),
    Case("schema.ref-remote", "example.invalid", city({"$ref": "https://example.invalid/city.json"})),
    Case("schema.ref-recursive", "back to itself", city({"$ref": "#"})),
    Case(
        "schema.ref-recursive",
        "$defs",
        {"schema.$defs": {"a": {"items": {"$ref": "#/$defs/b"}}, "b": {"$ref": "#/$defs/a"}}},
    ),
    Case(
        "schema.ref-recursive",
        None,
        {"schema.$defs": {"a": {"$ref": "#/$defs/b"}, "b": {}}, **city({"$ref": "#/$defs/a"})},
    ),
    Case("schema.ref", "properties.city", {"schema.$defs.a": {}, **city({"$ref": "#/$defs/a"})}),
    Case("schema.root-combinator", "anyOf", {"schema.anyOf": [{"required": ["city"]}]}),
    Case("schema.root-combinator", None, city({"anyOf": [{"type": "string"}]})),
    Case("schema.array-items", "city.items has no items", city({"type": "array", "items": {"type": "array"}})),
    Case("schema.boolean-property", "city is true", city(True), verdict="fail"),
    Case("schema.boolean-property", "city is true", city(True), verdict="warn", options={"era": "modern"}),
    Case("schema.boolean-property", None, {"schema.additionalProperties": False}),
    Case("schema.type-array", "city", city({"type": ["string", "null"]})),
    Case("schema.required-unknown", '"town"', {"schema.required": ["town"]}),
    Case("schema.required-unknown", None, {"schema.required": ["city"]}),
    Case("schema.header-param", "not a header name", city({"type": "string", "x-mcp-header": "The City"})),
    Case("schema.header-param", '"number"', city({"type": "number", "x-mcp-header": "City"})),
    Case(
        "schema.header-param", "only through `properties`", city({"items": {"type": "string", "x-mcp-header": "City"}})
    ),
    Case(
        "schema.header-param", "twice", {"schema.properties": {"a": {"x-mcp-header": "A"}, "b": {"x-mcp-header": "a"}}}
    ),
    Case("schema.header-param", None, city({"properties": {"name": {"type": "string", "x-mcp-header": "City"}}})),
    Case(
        "schema.header-param", "no `type`", city({"anyOf": [{"type": "string"}, {"type": "null"}], "x-mcp-header": "C"})
    ),
    Case("schema.header-param", "drop the tool", city({"type": ["string", "null"], "x-mcp-header": "C"})),
    Case("schema.items-union", "city.items.type", city({"type": "array", "items": {"type": ["object", "null"]}})),
    Case("schema.items-union", None, {"schema.properties.items": {"type": ["string", "null"]}}),
    Case("schema.pattern", "(?P<a>", city({"pattern": "(?P<a>x)"}), verdict="warn"),
    Case("schema.pattern", "city has", city({"pattern": r"a\-b"}), verdict="info"),
    Case("schema.pattern", None, city({"pattern": r"^\p{L}+$"})),
    Case("schema.property-name", "ids[]", {"schema.properties.ids[]": {}}),
    Case("listing.tool-shape", "sizes contains 48", {"tool.icons": [{"src": "https://a/i.png", "sizes": [48]}]}),
    Case("listing.tool-shape", None, {"tool.icons": [{"src": "https://a/i.png", "sizes": ["48x48"], "theme": "dark"}]}),
    Case("listing.tool-shape", "taskSupport", {"tool.execution": {"taskSupport": True}}),
    Case("link.none", URI, {"tool._meta": DROP}, verdict="warn"),
    Case("link.none", "text only", {"tool._meta": DROP, "resources": []}, verdict="info"),
    Case("link.misplaced", "_meta.ui.resourceURI", {"tool._meta.ui": {"resourceURI": URI}}),
    Case("link.misplaced", "_meta.ui.resource_uri", {"tool._meta.ui": {"resource_uri": URI}}),
    Case("link.misplaced", '_meta["ui.resourceUri"]', {"tool._meta": {"ui.resourceUri": URI}}),
    Case("link.misplaced", "at meta.ui.resourceUri", {"tool._meta": DROP, "tool.meta.ui.resourceUri": URI}),
    Case("link.misplaced", "annotations.ui", {"tool._meta": DROP, "tool.annotations.ui.resourceUri": URI}),
    Case("link.misplaced", None, {"tool._meta": DROP, "schema.properties.city.default": URI}),
    Case("link.flat-key", "ui/resourceUri", {"tool._meta": {"ui/resourceUri": URI}}),
    Case("link.flat-key", None, {"tool._meta.ui/resourceUri": URI}),
    Case("link.openai-only", "outputTemplate", {"tool._meta": {"openai/outputTemplate": URI}}),
    Case("link.openai-only", None, {"tool._meta.openai/outputTemplate": "ui://weather/chatgpt.html"}),
    Case("link.conflict", "ui://old", {"tool._meta.ui/resourceUri": "ui://old"}),
    Case("link.conflict", None, {"tool._meta.ui/resourceUri": URI}),
    Case("link.scheme", "https://", {"tool._meta.ui.resourceUri": "https://example.com/view.html"}),
    Case("link.scheme", f"Write {URI}", {"tool._meta.ui.resourceUri": "UI:/weather/view.html"}),
    Case("link.ui-shape", URI, {"tool._meta.ui": URI}),
    Case("link.view-metadata", "_meta.ui.csp", {"tool._meta.ui.csp": CSP}),
    Case("link.view-metadata", None, {"tool._meta.ui.csp": CSP, "ui.csp": CSP}),
    Case("link.visibility", '"app"', {"tool._meta.ui.visibility": "app"}),
    Case("link.visibility", "user", {"tool._meta.ui.visibility": ["user"]}),
    Case("link.visibility", None, {"tool._meta.ui.visibility": ["app", "model"]}),
    Case("link.visibility-misplaced", "_meta has", {"tool._meta.visibility": ["app"]}),
    Case("link.visibility-misplaced", "visiblity", {"tool._meta.ui.visiblity": ["app"]}),
    Case("link.nobody", "[]", {"tool._meta.ui.visibility": []}),
    Case("link.view-cannot-call", '["model"]', {"tool._meta.ui.visibility": ["model"]}),
    Case("link.never-opened", "forecast", {"tool._meta.ui.visibility": ["app"]}),
    Case(
        "link.never-opened",
        None,
        {"tools": [TOOL, {**PLAIN, "_meta": {"ui": {"resourceUri": URI, "visibility": ["app"]}}}]},
    ),
    Case("link.data-tool", "no link", {"tools": [TOOL, {**PLAIN, "_meta": {"ui": {"visibility": ["app"]}}}]}),
    Case("link.gated", "--advertise-apps", on={LIST: gates}, options={"era": "modern"}),
]
