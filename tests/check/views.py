"""A server with a tool for each of many views, and another for their assets."""

import json

from tests.check.cases.mounts import code
from tests.check.fake import DROP, MIME, Fake, Raw

DATA = {"sky": "Sunny", "city": "Oslo", "degrees": 121}
RESULT = {"content": [{"type": "text", "text": "Sunny, 121"}], "structuredContent": DATA}
NO_CORS = {"access-control-allow-origin": DROP}
FILES = {
    "app.js": Raw(code().encode(), type="text/javascript"),
    "no-cors.js": Raw(code().encode(), type="text/javascript", headers=NO_CORS),
    "page.js": Raw(b"<!doctype html>", type="text/html"),
    "data": Raw(json.dumps(DATA).encode()),
}


def assets():
    missing = Raw(b"Not found", 404, "text/html", NO_CORS)
    return Fake(on={"GET": lambda request, _: FILES.get(request.path.rpartition("/")[2], missing)})


def uri(run):
    return f"ui://weather/{run.name}"


def tool(name, read_only, **more):
    schema = {"type": "object", "properties": {"units": {"type": "string", "default": "metric"}}} if not more else {}
    described = {"description": "The weather.", "inputSchema": {"type": "object", **schema}}
    return {"name": name, **described, "annotations": {"readOnlyHint": read_only}, **more}


def serving(runs, assets_url):
    """`peek` is read-only. `change`, `erase` and `page` are not, and `page` requires an argument."""

    def read(request, good):
        run = next((run for run in runs if uri(run) == request.params["uri"]), None)
        if not run:
            return good
        item = {"uri": uri(run), "mimeType": MIME, "text": run.html, "_meta": {"ui": {"csp": run.csp}}}
        contents = [json.loads(json.dumps(item).replace("ASSETS", assets_url))]
        modern = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"} if request.modern else {}
        return {"jsonrpc": "2.0", "id": request.message["id"], "result": {**modern, "contents": contents}}

    def call(request, good):
        if "fail" in request.params.get("arguments", {}):
            good["result"] |= {"isError": True, "content": [{"type": "text", "text": "No such station"}]}
            del good["result"]["structuredContent"]
        elif request.params["name"] == "empty-state":
            good["result"]["structuredContent"] = {"city": "Oslo", "days": []}
        return good

    tools = [tool(run.name, True, _meta={"ui": {"resourceUri": uri(run)}}) for run in runs]
    page = tool("page", False, inputSchema={"type": "object", "properties": {"at": {}}, "required": ["at"]})
    changes = {
        "tools": [*tools, tool("peek", True), tool("change", False), tool("erase", False), page],
        "resources": [{"uri": uri(run), "name": run.name, "mimeType": MIME} for run in runs],
        "result": RESULT,
    }
    return Fake(changes, {"resources/read": read, "tools/call": call})
