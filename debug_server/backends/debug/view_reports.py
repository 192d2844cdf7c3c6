"""Answers the reference view: what was sent, its trial call and read, and the verdicts on its report."""

from typing import Any
from urllib.parse import unquote

import orjson
import pydantic_core
from pydantic import ValidationError

from debug_server.backends.debug.judging import judge_caller
from debug_server.backends.debug.own_evidence import UNPROVEN
from debug_server.backends.debug.view import view_context
from debug_server.host_checks.observations import (
    CALL_EVENT,
    LOOKUP_EVENT,
    PROBE_CONTENTS,
    REPORT_EVENT,
    Clues,
    ViewReport,
)
from debug_server.journal.body import Body
from debug_server.journal.entries import Event
from debug_server.names import SENT_PREFIX
from debug_server.protocol.outline import outline
from debug_server.protocol.redaction import mask_body
from debug_server.protocol.spec import APP_MIME_TYPE, INVALID_PARAMS, JSON_TYPE, Json
from debug_server.protocol.values import member
from debug_server.samples.blocks import text_block
from debug_server.server.call import Call
from debug_server.server.exchange import NAME_LENGTH
from debug_server.variants import CATALOGUE
from debug_server.variants.points import RESOURCES, VIEW
from debug_server.variants.steps import CannotHonour, RpcError


def record_event(call: Call, event_type: str, payload: object) -> None:
    entry = call.exchange.entry
    body = Body(call.service.limits.event_bytes)
    body.add(pydantic_core.to_json(payload, inf_nan_mode="null"))
    call.service.journal.add(
        Event(
            run=entry.run,
            client=entry.client,
            endpoint=entry.endpoint,
            connection=entry.connection,
            variants=entry.variants,
            type=mask_body(event_type[:NAME_LENGTH].encode(errors="replace")).decode(errors="replace"),
            payload=body,
        )
    )


def read_for_view(uri: str, call: Call) -> Json | None:
    """The contents of a URI that only the view reads. A read works where a host refuses a view's tool calls."""
    if uri == PROBE_CONTENTS["uri"]:
        return PROBE_CONTENTS
    if not uri.startswith(SENT_PREFIX):
        return None
    try:
        clues = Clues.model_validate_json(unquote(uri.removeprefix(SENT_PREFIX)))
    except ValidationError as error:
        raise RpcError(INVALID_PARAMS, f"This URI is for the reference view. {_first_problem(error)}") from None
    sent = _what_was_sent(call, clues)
    record_event(call, LOOKUP_EVENT, {"clues": clues, "call": sent["call"]})
    return {"uri": uri, "mimeType": JSON_TYPE, "text": orjson.dumps(_for_caller(sent)).decode()}


async def take_report(call: Call, payload: object) -> Json:
    if call.exchange.entry.request.size > (most := call.service.limits.event_bytes // 2):
        raise CannotHonour(f"A {REPORT_EVENT} may have {most:,} bytes, half the limit on an event.")
    try:
        report = ViewReport.model_validate(payload)
    except ValidationError as error:
        raise CannotHonour(f"The type {REPORT_EVENT} is for the reference view. {_first_problem(error)}") from None
    clues, later = report.clues, []
    for received in report.calls:
        later.append(_what_was_sent(call, received.clues))
        view = received.model_dump(by_alias=True)
        record_event(call, CALL_EVENT, {"clues": received.clues, **later[-1], "view": view})
    # Last: the call that opened a restored view is long gone, and one of the later calls would be taken for it.
    sent = _what_was_sent(call, clues)
    record_event(call, REPORT_EVENT, {"clues": clues, **sent, "declared": _declared(call, clues), "view": payload})
    outlines = {"sent": _for_caller(sent), "later": list(map(_for_caller, later))}
    return {
        "content": [text_block("Logged the view's report.")],
        "structuredContent": {"logged": True, **outlines, **await _verdicts(call, clues.mount)},
    }


async def _verdicts(call: Call, mount: str) -> Json:
    """With what they cover, and a digest by which the view can tell that the host has cut them."""
    entries = call.service.journal.runs[call.exchange.entry.run].entries
    since = entries[0].started if entries else call.exchange.entry.started
    report = await judge_caller(call, mount)
    shown = {"id", "title", "group", "verdict", "evidence", "clause"}
    verdicts = [result.model_dump(include=shown) for result in report.results]
    scope = report.model_dump(include={"host", "dropped", "mounts", "mountsJudged"})
    return {"verdicts": verdicts, "scope": scope | {"since": since}, "digest": (outline(verdicts) or [""])[0]}


def _what_was_sent(call: Call, clues: Clues) -> Json:
    sent = call.service.sent.find(call.exchange.entry, clues)
    if sent is None:
        return {"call": None}
    # An outline shows numbers as they are.
    call.exchange.may_echo_secrets = True
    found = {"call": sent.entry.seq, "input": sent.input_outline, "result": sent.result_outline, "isRaw": sent.is_raw}
    return found if sent.is_known_to(call.exchange.entry, clues) else found | {UNPROVEN: True}


def _for_caller(sent: Json) -> Json:
    """A call that was found by its time or id is judged all the same, but only the journal shows it."""
    return {"call": None} if UNPROVEN in sent else sent


def _declared(call: Call, clues: Clues) -> Json:
    """The `_meta.ui` that holds for the view: that of its contents, or else that of its entry in the listing."""
    meta = call.service.settings.view_meta
    variant = CATALOGUE.get(clues.variant or "")
    if variant is None:
        return meta or {}
    # With no memory, so that this does not count as a read.
    context = view_context(call, variant)
    context.recall = dict
    item = {"uri": variant.view_uri, "mimeType": APP_MIME_TYPE} | ({"_meta": {"ui": meta}} if meta else {})
    read: Json = {"contents": [orjson.loads(orjson.dumps(item)) | {"text": context.render_view()}]}
    listing: Json = {"resources": [orjson.loads(orjson.dumps(item))]}
    try:
        variant.edit(VIEW, read, context)
        variant.edit(RESOURCES, listing, context)
    except (RpcError, CannotHonour):
        return meta or {}
    places: list[Any] = [*read["contents"][:1], *listing["resources"][-1:]]
    return next((member(place["_meta"], "ui") for place in places if "ui" in member(place, "_meta")), {})


def _first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    return f"{'.'.join(map(str, problem['loc']))[:100] or 'Its content'}: {problem['msg']}."
