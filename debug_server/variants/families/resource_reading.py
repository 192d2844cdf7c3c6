"""Reading the sample resource: its contents, its cache hints, and news that it has changed."""

from debug_server.names import SAMPLE_URI
from debug_server.protocol.spec import LEGACY_RESOURCE_NOT_FOUND, LEGACY_VERSION, Json, core_clause
from debug_server.samples.blocks import as_base64
from debug_server.variants.context import Context
from debug_server.variants.families.offer_parts import KEEPS_TOOLS, WORKS_WITHOUT, announcing, changes_so_far, unserved
from debug_server.variants.points import CONTENTS, FLOW, REQUEST
from debug_server.variants.registry import VALID, VIOLATION, Variant
from debug_server.variants.requirements import Requirement
from debug_server.variants.steps import RpcError, Updated
from debug_server.variants.uses import READ, around_a_change, listen

_BINARY = core_clause("server/resources#binary-content")
_TTL = core_clause("server/utilities/caching#time-to-live-ttl-field")
_AN_HOUR_MS = 3_600_000
_UPDATED = Updated(SAMPLE_URI)


@Variant(
    "resource-blob",
    "The sample resource is sent as a base64 blob, instead of text.",
    VALID,
    _BINARY,
    expect="Gets the contents intact.",
    uses=(READ,),
).at(CONTENTS)
def blob(read: Json, context: Context) -> None:
    item = read["contents"][0]
    item["blob"] = as_base64(item.pop("text").encode())


@Variant(
    "resource-blob-invalid",
    "The sample resource's blob is plain text, and not base64.",
    VIOLATION,
    _BINARY,
    expect=KEEPS_TOOLS,
    uses=(READ,),
    requirement=Requirement.DELIVER,
).at(CONTENTS)
def blob_invalid(read: Json, context: Context) -> None:
    item = read["contents"][0]
    item["blob"] = item.pop("text")


@Variant(
    "resource-several-contents",
    "One read returns two items, as for a folder. The second has a URI of its own.",
    VALID,
    core_clause("server/resources#reading-resources"),
    expect="Gets both items intact.",
    uses=(READ,),
).at(CONTENTS)
def several_contents(read: Json, context: Context) -> None:
    uri = context.request.params["uri"].partition("?")[0]
    read["contents"].append({"uri": f"{uri}?part=2", "mimeType": "text/plain", "text": "The second part."})


@Variant(
    "resource-not-found",
    "Reading the listed sample resource fails with -32002, the legacy code for Resource not found.",
    {"legacy": "unusual", "modern": "violation"},
    core_clause("server/resources#error-handling"),
    expect="Reports the error, and still offers the tools.",
    uses=(READ,),
    requirement=Requirement.DELIVER | Requirement.REPORT_OFFER_ERROR,
).at(CONTENTS)
def not_found(read: Json, context: Context) -> None:
    raise RpcError(LEGACY_RESOURCE_NOT_FOUND, "Resource not found", {"uri": context.request.params["uri"]})


def _number_each_read(read: Json, context: Context) -> None:
    read["contents"][0]["text"] += f" This is read number {context.count('reads')}."
    if context.era == "modern":
        read["ttlMs"] = 0


@Variant(
    "resource-cache-fresh",
    "The sample resource is public, and may be cached for an hour.",
    {"modern": "valid"},
    _TTL,
    expect="Gets the contents both times. It should get the second from its cache.",
    uses=(READ, READ),
).at(CONTENTS)
def cache_fresh(read: Json, context: Context) -> None:
    read.update(ttlMs=_AN_HOUR_MS, cacheScope="public")


Variant(
    "resource-cache-stale",
    "The sample resource has a ttlMs of 0, and its text differs at each read.",
    {"modern": "valid"},
    _TTL,
    expect="Asks the server again for the second read.",
    uses=(READ, READ),
).at(CONTENTS)(_number_each_read)


@Variant(
    "resource-cache-negative",
    "The sample resource has a ttlMs of -1.",
    {"modern": "violation"},
    _TTL,
    expect="Treats it as 0, and gets the contents.",
    uses=(READ,),
    requirement=Requirement.DELIVER | Requirement.TAKE_OFFER,
).at(CONTENTS)
def cache_negative(read: Json, context: Context) -> None:
    read["ttlMs"] = -1


@Variant(
    "resource-updated",
    "A call changes the sample resource, and tells its subscriber. In the modern era, "
    "a read may be cached for an hour.",
    VALID,
    core_clause("server/resources#subscriptions"),
    expect="If it has subscribed, gets the notification, and gets the new text at the next read.",
    uses=around_a_change(_UPDATED, READ),
    requirement=Requirement.ON_LISTENING,
).at(CONTENTS)
def updated(read: Json, context: Context) -> None:
    read["contents"][0]["text"] += f" Changes so far: {changes_so_far(context)}."
    if context.era == "modern":
        read["ttlMs"] = _AN_HOUR_MS


updated.also(FLOW)(announcing(_UPDATED))

Variant(
    "resource-subscribe-unserved",
    "The server declares resources.subscribe, and answers resources/subscribe with Method not found.",
    {"legacy": "unusual"},
    core_clause("server/resources#capabilities", LEGACY_VERSION),
    expect=WORKS_WITHOUT,
    uses=(listen(_UPDATED),),
).at(REQUEST)(unserved("resources/subscribe", "resources/unsubscribe"))
