"""The lists of resources and of templates."""

from debug_server.names import SAMPLE_PREFIX
from debug_server.protocol.spec import Json, core_clause
from debug_server.samples.notes import URI_TEMPLATE, welcome
from debug_server.variants.context import Context
from debug_server.variants.families.offer_parts import (
    ICONS,
    KEEPS_TOOLS,
    PAGINATION,
    WORKS_WITHOUT,
    announcing,
    changes_so_far,
    icons,
    in_three_pages,
    items,
    unserved,
)
from debug_server.variants.points import COMPLETION, FLOW, PAGES, REQUEST, RESOURCE_LIST, TEMPLATES
from debug_server.variants.registry import UNUSUAL, VALID, VIOLATION, Variant
from debug_server.variants.requirements import Requirement
from debug_server.variants.steps import Announce
from debug_server.variants.uses import COMPLETE_TEMPLATE, LIST_RESOURCES, LIST_TEMPLATES, around_a_change

_CAPABILITIES = core_clause("server/resources#capabilities")
_ANNOTATIONS = core_clause("server/resources#annotations")
_TEMPLATES = core_clause("server/resources#resource-templates")
_RESOURCE = core_clause("schema#resource")

Variant(
    "resource-unserved",
    "The server declares resources, and answers resources/list with Method not found. The view can still be read.",
    # Only the modern spec says that it MUST answer.
    {"legacy": "unusual", "modern": "violation"},
    _CAPABILITIES,
    expect=WORKS_WITHOUT,
    uses=(LIST_RESOURCES,),
    requirement=Requirement.DELIVER,
).at(REQUEST)(unserved("resources/list"))

Variant(
    "resource-templates-unserved",
    "The server lists its resources, and answers resources/templates/list with Method not found.",
    UNUSUAL,
    _TEMPLATES,
    expect=WORKS_WITHOUT,
    uses=(LIST_TEMPLATES,),
).at(REQUEST)(unserved("resources/templates/list"))

Variant(
    "resource-paginated",
    "The list of resources has three pages, and the second is empty.",
    VALID,
    PAGINATION,
    expect="Follows nextCursor to the end, and gets both resources.",
    uses=(LIST_RESOURCES,),
).at(PAGES)(in_three_pages)


@Variant(
    "resource-no-name",
    "A listed resource has no name.",
    VIOLATION,
    _RESOURCE,
    expect=KEEPS_TOOLS,
    uses=(LIST_RESOURCES,),
    requirement=Requirement.DELIVER,
).at(RESOURCE_LIST)
def no_name(listing: Json, context: Context) -> None:
    del items(listing, context)[-1]["name"]


@Variant(
    "resource-template-in-list",
    "resources/list contains a template, though a URI may not have braces.",
    VIOLATION,
    _RESOURCE,
    expect=KEEPS_TOOLS,
    uses=(LIST_RESOURCES,),
    requirement=Requirement.DELIVER,
).at(RESOURCE_LIST)
def template_in_list(listing: Json, context: Context) -> None:
    items(listing, context).append({"uri": URI_TEMPLATE, "name": "sample-note"})


@Variant(
    "resource-described",
    "A listed resource has every optional field: a title, icons, a size and annotations.",
    VALID,
    core_clause("server/resources#resource"),
    expect="Lists the resource, and keeps each field.",
    uses=(LIST_RESOURCES,),
).at(RESOURCE_LIST)
def described(listing: Json, context: Context) -> None:
    annotations = {"audience": ["user", "assistant"], "priority": 0.5, "lastModified": "2025-01-12T15:00:58+01:00"}
    items(listing, context)[-1].update(
        title="Welcome", icons=icons(), size=len(welcome()["text"]), annotations=annotations
    )


@Variant(
    "resource-local-time",
    "A resource's lastModified has no time zone, as Python's isoformat() writes a local time.",
    UNUSUAL,
    _ANNOTATIONS,
    expect="Lists the resources: ISO 8601 allows a time with no zone.",
    uses=(LIST_RESOURCES,),
).at(RESOURCE_LIST)
def local_time(listing: Json, context: Context) -> None:
    items(listing, context)[-1]["annotations"] = {"lastModified": "2025-01-12T15:00:58"}


@Variant(
    "resource-icon-unsafe",
    "A resource's icon is a javascript: URL that does nothing.",
    UNUSUAL,
    ICONS,
    expect="Lists the resource, and does not load the icon.",
    uses=(LIST_RESOURCES,),
    requirement=Requirement.UNSEEN | Requirement.MAY_REFUSE,
).at(RESOURCE_LIST)
def icon_unsafe(listing: Json, context: Context) -> None:
    items(listing, context)[-1]["icons"] = [{"src": "javascript:void(0)"}]


@Variant(
    "resource-list-changed",
    "A call gives the sample resource a numbered title, and announces that the list of resources has changed.",
    # In the modern era a request must not change which items are listed, so only a title changes.
    {"legacy": "valid", "modern": "unusual"},
    _CAPABILITIES,
    expect="If it listens for changes, lists the resources again, and gets the new title.",
    uses=around_a_change(Announce("resources"), LIST_RESOURCES),
    requirement=Requirement.ON_LISTENING,
).at(RESOURCE_LIST)
def list_changed(listing: Json, context: Context) -> None:
    if changes := changes_so_far(context):
        items(listing, context)[-1]["title"] = f"Welcome {changes}"


list_changed.also(FLOW)(announcing(Announce("resources")))


@Variant(
    "resource-template-operators",
    "A second template uses RFC 6570's operators for a path and a query.",
    VALID,
    _TEMPLATES,
    expect="Lists both templates as they are.",
    uses=(LIST_TEMPLATES,),
).at(TEMPLATES)
def template_operators(listing: Json, context: Context) -> None:
    template = SAMPLE_PREFIX + "{+path}{?format,lines}"
    items(listing, context).append({"uriTemplate": template, "name": "sample-file", "description": "Try welcome.txt."})


@Variant(
    "resource-template-unclosed",
    "A second template has a brace that is never closed.",
    VIOLATION,
    _TEMPLATES,
    expect=KEEPS_TOOLS,
    uses=(LIST_TEMPLATES,),
    requirement=Requirement.DELIVER,
).at(TEMPLATES)
def template_unclosed(listing: Json, context: Context) -> None:
    items(listing, context).append({"uriTemplate": SAMPLE_PREFIX + "{path", "name": "sample-file"})


@Variant(
    "resource-completion-numbers",
    "The suggestions for a template's variable are numbers, instead of strings.",
    VIOLATION,
    core_clause("schema#completeresult"),
    expect=KEEPS_TOOLS,
    uses=(COMPLETE_TEMPLATE,),
    requirement=Requirement.DELIVER,
).at(COMPLETION)
def completion_numbers(result: Json, context: Context) -> None:
    result["completion"] = {"values": [1, 2, 3], "total": 3, "hasMore": False}
