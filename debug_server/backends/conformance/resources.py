"""The suite's resources."""

import re

import orjson

from debug_server.protocol.spec import INVALID_PARAMS, JSON_TYPE, LEGACY_RESOURCE_NOT_FOUND, Json
from debug_server.samples.blocks import as_base64
from debug_server.samples.pictures import png
from debug_server.server.call import Call
from debug_server.variants.steps import RpcError

TEXT_URI = "test://static-text"
TEMPLATE = "test://template/{id}/data"

_PICTURE_URI = "test://static-binary"
_DESCRIPTIONS = {
    TEXT_URI: "A line of text.",
    _PICTURE_URI: "A picture.",
    "test://watched-resource": "A line of text to subscribe to. It never changes.",
}
_TEMPLATE_URI = re.compile(TEMPLATE.format(id="([^/]+)"))


def contents_of(uri: str) -> Json:
    if uri == _PICTURE_URI:
        return {"uri": uri, "mimeType": "image/png", "blob": as_base64(png("RESOURCE"))}
    return {"uri": uri, "mimeType": "text/plain", "text": _DESCRIPTIONS[uri]}


async def list_resources(call: Call) -> Json:
    call.refuse_cursor()
    resources = [
        {"uri": uri, "name": uri.removeprefix("test://"), "description": text, "mimeType": contents_of(uri)["mimeType"]}
        for uri, text in _DESCRIPTIONS.items()
    ]
    return call.cacheable({"resources": resources})


async def list_templates(call: Call) -> Json:
    call.refuse_cursor()
    template = {"uriTemplate": TEMPLATE, "name": "data", "description": "Echoes its id.", "mimeType": JSON_TYPE}
    return call.cacheable({"resourceTemplates": [template]})


async def read_resource(call: Call) -> Json:
    uri = call.params["uri"]
    if parts := _TEMPLATE_URI.fullmatch(uri):
        item = {"uri": uri, "mimeType": JSON_TYPE, "text": orjson.dumps({"id": parts[1]}).decode()}
        return call.cacheable({"contents": [item]})
    return call.cacheable({"contents": [contents_of(_listed_uri(call))]})


async def subscribe(call: Call) -> Json:
    """No resource ever changes, so there is nothing to remember."""
    _listed_uri(call)
    return {}


async def unsubscribe(call: Call) -> Json:
    return {}


def _listed_uri(call: Call) -> str:
    uri: str = call.params["uri"]
    if uri not in _DESCRIPTIONS:
        code = INVALID_PARAMS if call.is_modern else LEGACY_RESOURCE_NOT_FOUND
        raise RpcError(code, "No listed resource has this URI", {"uri": uri})
    return uri
