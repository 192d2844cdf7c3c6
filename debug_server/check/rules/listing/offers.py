"""What a server offers besides tools: prompts, resources, templates, completions and icons."""

import re
from collections.abc import Iterator
from typing import Any

from debug_server.check.analysis.shapes import (
    BLOCK_FIELDS,
    block_problems,
    block_type_problems,
)
from debug_server.check.collect.observed import Visit
from debug_server.check.collect.replies import SeenReply, refusal
from debug_server.check.rule import Findings, Sighting, rule
from debug_server.client.exchange import ClientExchange
from debug_server.protocol.spec import METHOD_NOT_FOUND, MISSING_CAPABILITY, SERVER_INFO_KEY, Json, core_clause
from debug_server.protocol.values import (
    dig,
    field_problems,
    from_base64,
    list_at,
    object_at,
    shown,
    some,
    text_at,
    why_not_base64,
)

_TEMPLATE = re.compile(r"(?:[^{}]|\{[+#./;?&]?[\w.%]+(?:\*|:\d+)?(?:,[\w.%]+(?:\*|:\d+)?)*\})*")
_MAX_VALUES = 100
_URI = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:[^{}]*")
# All that the TypeScript SDK takes.
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)")


def _message_problems(message: Any, where: str, version: str) -> Iterator[str]:
    yield from field_problems(message, where, {"role": str, "content": dict})
    if text_at(message, "role") not in ("user", "assistant", ""):
        yield f"{where}.role is {shown(message['role'])}"
    if block := object_at(message, "content"):
        yield from block_type_problems(block, f"{where}.content", version)
        if text_at(block, "type") in BLOCK_FIELDS:
            yield from block_problems(block, f"{where}.content")


@rule(
    SeenReply,
    "listing.prompt-shape",
    "error",
    core_clause("server/prompts#promptmessage"),
    expected='A prompt has `messages`. Each has the role "user" or "assistant", and one block as its `content`.',
    fix='Return {"messages": [{"role": "user", "content": {"type": "text", "text": "..."}}]}. '
    "There is no system role, and `content` is neither a string nor an array.",
)
def prompt_shape(reply: SeenReply) -> Findings:
    result = reply.exchange.result
    if reply.exchange.method == "prompts/get" and result is not None and result.get("resultType") != "input_required":
        yield from field_problems(result, "", {"messages": list}, {"description": str})
        for index, message in enumerate(list_at(result, "messages")):
            yield from _message_problems(message, f"messages[{index}]", reply.visit.version)


@rule(
    SeenReply,
    "listing.prompt-refused",
    "warning",
    core_clause("server/prompts#getting-a-prompt"),
    expected="A listed prompt can be fetched with the arguments that it marks as required.",
    fix='Serve the prompt under its listed name, and mark each argument that it needs with "required": true.',
)
def prompt_refused(reply: SeenReply) -> Findings:
    exchange = reply.exchange
    # These two codes have rules of their own, or are no fault.
    if exchange.method != "prompts/get" or dig(exchange.error, "code") in (METHOD_NOT_FOUND, MISSING_CAPABILITY):
        return
    if (said := refusal(exchange)) and exchange.request["params"]["arguments"]:
        yield Sighting(f"{said}; its arguments were made up", "Try the prompt in a host, with real arguments.", "note")
    elif said:
        yield said


@rule(
    Visit,
    "listing.prompt-name",
    "warning",
    "Hosts offer a prompt as a slash command, and Claude Code and Gemini CLI have failed on one with a space",
    expected="A prompt's name has no spaces.",
    fix="Use hyphens in `name`, and put the display name in `title`.",
    aside=True,
)
def prompt_name(visit: Visit) -> Findings:
    if spaced := [shown(name, 60) for name in visit.prompts.by_name if re.search(r"\s", name)]:
        yield Sighting(f"the name is {some(spaced, 3)}", subject=visit.prompts.method)


@rule(
    Visit,
    "listing.resource-uri",
    "warning",
    core_clause("schema#resource"),
    expected="A listed resource's `uri` is a URI: it has a scheme, and no variables.",
    fix="Start it with a scheme, as in file:///notes.txt. List a template in resources/templates/list only.",
    aside=True,
)
def resource_uri(visit: Visit) -> Findings:
    if wrong := [shown(uri, 80) for uri in visit.resources.by_name if not _URI.fullmatch(uri)]:
        yield Sighting(f"uri is {some(wrong, 3)}", subject=visit.resources.method)


@rule(
    Visit,
    "listing.last-modified",
    "warning",
    "The TypeScript SDK rejects the whole list because of a `lastModified` in any other form",
    expected="`annotations.lastModified` is a date and time with a zone, such as 2025-01-12T15:00:58Z.",
    fix="Add the zone. In Python, use datetime.now(UTC).isoformat().",
    aside=True,
)
def last_modified(visit: Visit) -> Findings:
    for listing in (visit.resources, visit.templates):
        times = (text_at(item, "annotations", "lastModified") for item in listing.items)
        if wrong := next((time for time in times if time and not _TIMESTAMP.fullmatch(time)), None):
            yield Sighting(f"lastModified is {shown(wrong)}", subject=listing.method)


def _resource_reads(visit: Visit) -> Iterator[tuple[str, ClientExchange]]:
    return ((each.request["params"]["uri"], each) for each in visit.further if each.method == "resources/read")


@rule(
    Visit,
    "listing.resource-refused",
    "warning",
    core_clause("server/resources#reading-resources"),
    expected="A listed resource can be read. Only the first one that is not a view is tried.",
    fix="Serve the resource at exactly its listed URI, or remove it from the list.",
    aside=True,
)
def resource_refused(visit: Visit) -> Findings:
    for uri, read in _resource_reads(visit):
        if (said := refusal(read)) and dig(read.error, "code") != MISSING_CAPABILITY:
            yield Sighting(said, subject=uri)


@rule(
    Visit,
    "listing.resource-contents",
    "error",
    core_clause("server/resources#resource-contents"),
    expected="A read returns `contents`. Each item has a `uri`, and `text` or a base64 `blob`.",
    fix='Return {"contents": [{"uri": "...", "mimeType": "text/plain", "text": "..."}]}. '
    "Encode binary data as base64, with no prefix.",
    aside=True,
)
def resource_contents(visit: Visit) -> Findings:
    for uri, read in _resource_reads(visit):
        if read.result is not None and read.result.get("resultType") != "input_required":
            yield from (Sighting(problem, subject=uri) for problem in _contents_problems(read.result))


def _contents_problems(result: Json) -> Iterator[str]:
    yield from field_problems(result, "", {"contents": list})
    for index, item in enumerate(list_at(result, "contents")):
        body = "blob" if isinstance(dig(item, "blob"), str) else "text"
        yield from field_problems(item, f"contents[{index}]", {"uri": str, body: str}, {"mimeType": str})
        if (blob := text_at(item, "blob")) and from_base64(blob) is None:
            yield f"contents[{index}].blob is {why_not_base64(blob)}"


@rule(
    SeenReply,
    "listing.completion",
    "warning",
    core_clause("server/utilities/completion#completeresult"),
    expected=f"A completion has `completion.values`, an array of at most {_MAX_VALUES} strings.",
    fix='Return {"completion": {"values": [...], "hasMore": false}}, with an empty array if there is nothing to offer.',
    aside=True,
)
def completion(reply: SeenReply) -> Findings:
    if reply.exchange.method != "completion/complete" or (result := reply.exchange.result) is None:
        return
    yield from field_problems(
        dig(result, "completion"), "completion", {"values": list}, {"total": int, "hasMore": bool}
    )
    values = list_at(result, "completion", "values")
    if wrong := [value for value in values if not isinstance(value, str)]:
        yield f"completion.values contains {shown(wrong[0])}, not a string"
    if len(values) > _MAX_VALUES:
        yield Sighting(f"{len(values):,} values", f'Return the first {_MAX_VALUES}, and set "hasMore": true.')


@rule(
    Visit,
    "listing.template",
    "warning",
    "https://www.rfc-editor.org/rfc/rfc6570#section-2",
    expected="A `uriTemplate` is a URI template, with variables such as {id} or {+path}.",
    fix="Close each brace, and name each variable with letters, digits and underscores only.",
    aside=True,
)
def template(visit: Visit) -> Findings:
    for text in visit.templates.by_name:
        if not _TEMPLATE.fullmatch(text):
            yield Sighting(f"uriTemplate is {shown(text)}", subject=visit.templates.method)


@rule(
    Visit,
    "listing.icon-source",
    "warning",
    core_clause("basic#icons"),
    expected="An icon's `src` is a web address or a data: URL. Hosts must refuse any other scheme.",
    fix="Use an https:// URL on the server's own origin, or inline the image as a data: URL.",
    aside=True,
)
def icon_source(visit: Visit) -> Findings:
    server = visit.greeting.get("serverInfo") or dig(visit.greeting, "_meta", SERVER_INFO_KEY)
    holders = [server, *(item for listing in visit.listings for item in listing.items)]
    sources = dict.fromkeys(text_at(icon, "src") for holder in holders for icon in list_at(holder, "icons"))
    if wrong := [shown(each, 60) for each in sources if each and not re.match("https?://|data:", each, re.IGNORECASE)]:
        # A relative one only leaves the host with no icon.
        yield Sighting(f"src is {some(wrong, 3)}", severity=None if any(":" in each for each in wrong) else "note")
