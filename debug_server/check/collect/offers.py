"""The requests that use what a server declares besides tools and views. None of them changes its data."""

import re
from collections.abc import Iterator

from debug_server.check.collect.observed import Visit
from debug_server.protocol.spec import Json
from debug_server.protocol.values import dig, list_at, text_at

MAX_PROMPTS = 10
_MAX_READ_BYTES = 1_000_000

# It reads as a number, an id and a name, so most handlers take it.
_PLACEHOLDER = "1"


def further_requests(visit: Visit) -> Iterator[tuple[str, Json]]:
    declared = visit.capabilities
    for name, prompt in list(visit.prompts.by_name.items())[:MAX_PROMPTS]:
        required = [text_at(each, "name") for each in list_at(prompt, "arguments") if dig(each, "required") is True]
        yield "prompts/get", {"name": name, "arguments": dict.fromkeys(required, _PLACEHOLDER)}
    for uri in list(filter(None, map(_worth_reading, visit.resources.by_name.values())))[:1]:
        yield "resources/read", {"uri": uri}
    if "completions" in declared:
        for reference, argument in filter(None, [_prompt_argument(visit), _template_variable(visit)]):
            yield "completion/complete", {"ref": reference, "argument": {"name": argument, "value": ""}}
    if visit.era == "legacy":
        if dig(declared, "resources", "subscribe") is True:
            for uri in list(visit.resources.by_name)[:1]:
                yield from (("resources/subscribe", {"uri": uri}), ("resources/unsubscribe", {"uri": uri}))
        if "logging" in declared:
            yield "logging/setLevel", {"level": "info"}


def _worth_reading(resource: Json) -> str:
    """Its URI, unless it is a view, a web address, a template, or known to be large."""
    uri, size = resource["uri"], resource.get("size")
    is_large = isinstance(size, int | float) and size > _MAX_READ_BYTES
    is_view = "html" in text_at(resource, "mimeType")
    return "" if is_large or is_view or re.match(r"(ui|https?)://|.*\{", uri, re.IGNORECASE) else uri


def _prompt_argument(visit: Visit) -> tuple[Json, str] | None:
    for name, prompt in visit.prompts.by_name.items():
        if argument := text_at(prompt, "arguments", 0, "name"):
            return {"type": "ref/prompt", "name": name}, argument
    return None


def _template_variable(visit: Visit) -> tuple[Json, str] | None:
    for template in visit.templates.by_name:
        if variable := re.search(r"\{[+#./;?&]?(\w+)", template):
            return {"type": "ref/resource", "uri": template}, variable[1]
    return None
