"""A server's contract at one moment, in a form that can be saved and compared."""

import hashlib
from typing import Any

from pydantic import BaseModel, ConfigDict

from debug_server.check.collect.listing import Listing
from debug_server.check.collect.observed import Stage, Survey, Visit, body_of
from debug_server.client.exchange import ClientExchange
from debug_server.protocol.redaction import Secrets
from debug_server.protocol.spec import Era, Json
from debug_server.protocol.values import text_at
from debug_server.report.model import FORMAT, Result

# Where a read or a call gave no result, this key holds the reason in its place.
FAILED = "(failed)"

_CALL_PARTS = ("arguments", "results")
_GATHERING: tuple[Stage, ...] = ("listing", "view", "result")


class Contract(BaseModel):
    """What the server said in one era. The values are its own JSON, whatever their shape."""

    # A saved file may hold fields that a later release added.
    model_config = ConfigDict(extra="allow")

    server: Json
    # By name. None if the list did not arrive whole.
    tools: Json | None
    # The tools that a client without Apps sees differently; null for one that it does not see.
    without_apps: Json = {}
    resources: Json | None = None
    # By name and by URI template. In a file that an earlier release saved, they are not set at all.
    prompts: Json | None = None
    templates: Json | None = None
    # By URI, the result of the read, with a digest in place of each body.
    views: dict[str, Json] = {}
    # By tool, the arguments and the result of its first call.
    arguments: Json = {}
    results: dict[str, Json] = {}
    # Of a recording: the parts that it does not hold whole, each with the reason.
    unobserved: dict[str, str] = {}

    @property
    def has_offers(self) -> bool:
        return "prompts" in self.model_fields_set


class Snapshot(BaseModel):
    model_config = ConfigDict(extra="allow")

    format: int = FORMAT
    eras: dict[Era, Contract]
    target: str
    # The eras that were tried; one that is missing from `eras` was refused.
    tried: list[Era]
    findings: list[Result] = []
    # For each stage that gathered less than the server offers, why.
    gaps: dict[str, str] = {}


def take_snapshot(survey: Survey, findings: list[Result]) -> Snapshot:
    eras = redacted({visit.era: _contract(survey, visit) for visit in survey.main_visits}, survey.target.secrets)
    stages: tuple[Stage, ...] = ("discovery", *_GATHERING) if survey.is_overheard else _GATHERING
    gaps = {stage: list(survey.gaps.get(stage, [])) for stage in stages}
    if not survey.has_whole_listing and not (survey.is_overheard and gaps["listing"]):
        gaps["listing"].append("the list of tools did not arrive whole")
    told = {str(stage): survey.target.redact("; ".join(reasons)) for stage, reasons in gaps.items() if reasons}
    return Snapshot(target=survey.target.label, eras=eras, tried=list(survey.eras), findings=findings, gaps=told)


def redacted(eras: dict[Era, Contract], secrets: Secrets) -> dict[Era, Contract]:
    # Most items are the same in both eras. They are known by their text, since `==` takes true for 1.
    done: dict[tuple[str, bool], Any] = {}

    def item_of(item: Any, is_contract: bool) -> Any:
        if (key := (repr(item), is_contract)) not in done:
            done[key] = secrets.redact(item, is_contract=is_contract)
        return done[key]

    def entries(part: Any, is_contract: bool) -> Any:
        # A tool may be named `get_token`, which makes no secret of its descriptor.
        return part and {secrets.redact_key(name): item_of(item, is_contract) for name, item in part.items()}

    def whole(contract: Contract) -> Contract:
        parts = Contract.model_fields.keys() & contract.model_fields_set
        # Of a call, `diff` compares only the shape.
        changed = {name: entries(getattr(contract, name), name not in _CALL_PARTS) for name in parts}
        return contract.model_copy(update=changed)

    return {era: whole(contract) for era, contract in eras.items()}


def _contract(survey: Survey, visit: Visit) -> Contract:
    plain = survey.visit(visit.era, apps=False)
    tools = visit.tools.by_name
    others = plain.tools.by_name if plain and plain.tools.is_whole else tools
    parts = {
        "server": visit.greeting,
        "tools": tools if visit.tools.is_whole or "tools" not in visit.capabilities else None,
        "without_apps": {name: others.get(name) for name in tools | others if others.get(name) != tools.get(name)},
        "resources": visit.resources.by_name if visit.resources.arrived or not visit.resources.pages else None,
        "prompts": _whole(visit.prompts, "prompts" in visit.capabilities),
        "templates": _whole(visit.templates, "resources" in visit.capabilities),
        "views": {view.uri: _digested(_outcome(view.read), survey.target.secrets) for view in visit.views},
        "arguments": {call.subject: call.arguments for call in reversed(visit.calls)},
        "results": {call.subject: _outcome(call.exchange) for call in reversed(visit.calls)},
    }
    if survey.is_overheard:
        parts["unobserved"] = _unobserved(visit)
    return Contract.model_validate(parts)


def _unobserved(visit: Visit) -> dict[str, str]:
    reasons = {"without_apps": "one kind of host was recorded", "views": "it has those that the host read"}
    if not visit.apps:
        reasons["with_apps"] = "the host did not advertise Apps"
    if "id" not in visit.hello.request:
        reasons["server"] = "it has no handshake"
    for part in ("tools", "resources", "prompts", "templates"):
        listing: Listing = getattr(visit, part)
        if not listing.pages or (listing.arrived and not listing.is_whole):
            reasons[part] = f"it has no whole {listing.method}"
    return reasons


def _whole(listing: Listing, is_declared: bool) -> Json | None:
    """None in place of a part of the list, whose missing items would read as removed."""
    return listing.by_name if listing.is_whole or not is_declared else None


def _outcome(exchange: ClientExchange) -> Json:
    if exchange.result is not None:
        return exchange.result
    # With no time or body in it, the same failure reads the same each day.
    error = f"error {exchange.error.get('code')}" if exchange.error else ""
    status = f"HTTP {exchange.status}" if exchange.failure == "status" else ""
    return {FAILED: error or status or exchange.failure or "no result"}


def _digested(read: Json, secrets: Secrets) -> Json:
    contents = read.get("contents")
    if not isinstance(contents, list):
        return read
    return {**read, "contents": [_without_body(item, secrets) for item in contents]}


def _without_body(item: Any, secrets: Secrets) -> Any:
    key = "text" if text_at(item, "text") else "blob"
    if not (body := text_at(item, key)):
        return item
    # A view may hold a key that the server was given. With a new key, it is still the same view.
    body = secrets.hide_echoes(body_of(item) or body, in_code=True)
    digest = hashlib.sha256(body.encode(errors="replace")).hexdigest()[:16]
    return {**item, key: f"({len(body):,} characters, SHA-256 {digest})"}
