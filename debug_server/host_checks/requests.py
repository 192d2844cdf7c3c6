"""A journalled request, read for judging. What the journal kept only in part reads as unknown."""

import re
from contextlib import suppress
from functools import cached_property, lru_cache

import orjson

from debug_server.journal.entries import Traffic, header_fields
from debug_server.names import DEBUG_TOOL
from debug_server.protocol import sse
from debug_server.protocol.spec import CLIENT_CAPABILITIES_KEY, Json
from debug_server.protocol.values import member
from debug_server.variants import CATALOGUE, Variant
from debug_server.variants.points import DELIVERY

_LONE_SURROGATE = re.compile(rb"\\ud[89ab]..(?!\\ud[c-f])|(?<!\\ud[89ab]..)\\ud[c-f]", re.IGNORECASE)
# Most requests of a client have the same headers.
_headers = lru_cache(maxsize=256)(header_fields)


class Request:
    def __init__(self, entry: Traffic) -> None:
        self.entry = entry
        self.label = entry.method or entry.verb or "A message"
        self.is_modern = entry.era == "modern"
        self.is_streamable = entry.transport == "streamable-http"
        self.is_post = entry.verb == "POST"
        self.headers = _headers(entry.request_headers)
        body = entry.request.json()
        self.is_batch = isinstance(body, list)
        self.message: Json = body if isinstance(body, dict) else {}
        self.params = member(self.message, "params")
        self.meta = member(self.params, "_meta")

    @property
    def is_unreadable(self) -> bool:
        """Whether the body is no JSON object or batch, as far as the journal can tell."""
        entry = self.entry
        if self.message or self.is_batch or entry.method or entry.request.masked or not entry.request.is_whole:
            return False
        # JSON's grammar allows half a surrogate pair, though this server's parser does not.
        return not (entry.limit or _LONE_SURROGATE.search(entry.request.excerpt))

    @property
    def has_session(self) -> bool:
        """True on stdio too. Without one, two requests may come from two copies of the client."""
        return bool(self.entry.connection) or not self.entry.verb

    def may_follow(self, earlier: "Request") -> bool:
        """False if the two are, or look as if they are, from two copies of the client. Each copy counts its own ids."""
        if self.has_session or earlier.has_session:
            return self.entry.connection == earlier.entry.connection
        first, second = earlier.entry.request_id, self.entry.request_id
        return not (isinstance(first, int) and isinstance(second, int) and second <= first)

    @property
    def may_come_again(self) -> bool:
        """Whether we redirected, refused or cut it at the level of HTTP, where the same bytes may be sent again."""
        return (self.entry.status or 0) >= 300 or self.entry.state == "cut"

    def clashes_with(self, earlier: "Request") -> bool:
        """Whether the earlier request was still open when this one was over."""
        first, second = earlier.entry, self.entry
        if second.seconds is None or first.state in ("left", "cut"):
            return False
        return first.seconds is None or first.started + first.seconds > second.started + second.seconds

    @property
    def capabilities(self) -> Json | None:
        """None if this is not a request that declares them."""
        if self.is_modern:
            return member(self.meta, CLIENT_CAPABILITIES_KEY) if CLIENT_CAPABILITIES_KEY in self.meta else None
        return member(self.params, "capabilities") if self.entry.method == "initialize" and self.message else None

    @cached_property
    def result(self) -> Json | None:
        """What we answered, if the journal has it whole."""
        response = self.entry.response
        if not response.is_whole:
            return None
        for text in reversed([event.data for event in sse.decode(response.excerpt)] or response.excerpt.splitlines()):
            with suppress(orjson.JSONDecodeError):
                if isinstance(reply := orjson.loads(text), dict) and "method" not in reply:
                    return member(reply, "result")
        return None


def was_answered(entry: Traffic) -> bool:
    """Whether a whole reply went out that is no JSON-RPC error."""
    statuses = (202 if entry.transport == "sse" else 200, None)
    return entry.state == "done" and entry.error_code is None and entry.status in statuses


def variants_of(entry: Traffic) -> list[Variant]:
    return [CATALOGUE[name] for name in entry.variants if name in CATALOGUE]


def has_odd_delivery(entry: Traffic) -> bool:
    """Whether a variant framed, held back or spoilt the reply in a way that a host may give up on."""
    return any(DELIVERY in each.changes and each.legality.get(entry.era) != "valid" for each in variants_of(entry))


def calls_debug_tool(entry: Traffic) -> bool:
    """Whether this calls `debug-tool`, or a tool that stands for it, as every tool of a relayed server does."""
    if entry.method != "tools/call":
        return False
    if entry.is_relayed or entry.name == DEBUG_TOOL or entry.name in CATALOGUE:
        return True
    return any(
        entry.name == variant.tool or (variant.also_answers and entry.name.startswith(variant.also_answers))
        for variant in variants_of(entry)
    )
