"""Which protocol versions the server speaks, and how a client finds out."""

from debug_server.protocol import jsonrpc
from debug_server.protocol.spec import (
    BATCH_VERSION,
    INVALID_REQUEST,
    METHOD_NOT_FOUND,
    MODERN_VERSION,
    UNSUPPORTED_VERSION,
    Json,
    core_clause,
    is_notification,
)
from debug_server.variants.context import Context, CorrectReply
from debug_server.variants.framing import event, rpc_refusal, stream
from debug_server.variants.points import DELIVERY, DISCOVERY, LISTING, REQUEST
from debug_server.variants.registry import UNUSUAL, VALID, Variant
from debug_server.variants.requirements import BATCHED_PINGS, Requirement
from debug_server.variants.steps import CannotHonour, Delivery, RpcError, Wait

COMPATIBILITY = core_clause("basic/versioning#backward-compatibility-with-initialization-based-versions")
NEGOTIATION = core_clause("basic/versioning#protocol-version-negotiation")
BATCHING = core_clause("basic#batching", BATCH_VERSION)

_FUTURE_VERSION = "2099-01-01"
_NEEDS_INITIALIZE = "This server needs initialize first."


@Variant(
    "era-modern-only",
    f"Only {MODERN_VERSION} is served. A legacy request gets error -32022, which names that version.",
    VALID,
    COMPATIBILITY,
    expect="Connects if it speaks the modern era; otherwise shows the server's message.",
    requirement=Requirement.MAY_REFUSE,
).at(REQUEST)
def modern_only(context: Context) -> Delivery | None:
    if context.era == "modern":
        return None
    if context.request.verb != "POST":
        return Delivery([], 405, {"allow": "POST"})
    return _unsupported(context, MODERN_VERSION)


@modern_only.also(DISCOVERY)
def _(result: Json, context: Context) -> None:
    result["supportedVersions"] = [MODERN_VERSION]


@Variant(
    "era-legacy-only",
    "Only the initialize handshake is served. A modern request gets a 400 with no modern error code.",
    VALID,
    COMPATIBILITY,
    expect="If it speaks the legacy era, falls back to initialize and delivers the result; otherwise says why not.",
    requirement=Requirement.MAY_REFUSE,
).at(REQUEST)
def legacy_only(context: Context) -> Delivery | None:
    return _as_legacy_server(context)


def _speaking_only(version: str, variant: Variant) -> Variant:
    @variant.at(DISCOVERY)
    def offer(result: Json, context: Context) -> None:
        result["protocolVersion"] = version

    return offer.also(REQUEST)(_as_legacy_server)


def _as_legacy_server(context: Context) -> Delivery | None:
    if context.era == "legacy":
        return None
    code = METHOD_NOT_FOUND if context.request.method == "server/discover" else INVALID_REQUEST
    return rpc_refusal(400, code, _NEEDS_INITIALIZE, context.request.message.get("id"))


for _version in ("2024-11-05", "2025-03-26", "2025-06-18"):
    _speaking_only(
        _version,
        Variant(
            f"era-{_version}",
            f"Only {_version} is served: initialize is answered with it, whatever the client asked for.",
            VALID,
            NEGOTIATION,
            expect="Continues with that version, or disconnects and says why.",
            requirement=Requirement.MAY_REFUSE,
        ),
    )


@Variant(
    "era-http-sse",
    "A server of 2024-11-05, with only the HTTP+SSE transport. A POST to its URL gets 405, and a GET opens the stream.",
    VALID,
    core_clause("basic/transports/streamable-http#backward-compatibility"),
    expect="Falls back to HTTP+SSE and delivers the result, or says that it cannot connect.",
    needs_http=True,
    transport="sse",
    requirement=Requirement.MAY_REFUSE,
).at(DISCOVERY)
def http_sse(result: Json, context: Context) -> None:
    if context.era == "modern":
        raise RpcError(METHOD_NOT_FOUND, _NEEDS_INITIALIZE)
    result["protocolVersion"] = "2024-11-05"


@_speaking_only(
    BATCH_VERSION,
    Variant(
        "era-batch-requests",
        f"A server of {BATCH_VERSION} sends two pings as one batch, on the call's stream and before its reply.",
        VALID,
        BATCHING,
        expect="If it agrees to that version, answers both pings and delivers the result.",
        needs_http=True,
        requirement=Requirement.MAY_REFUSE,
        checks=("batch-receive",),
    ),
).also(DELIVERY)
def batch_requests(reply: CorrectReply, context: Context) -> Delivery:
    pings = _batch(context, *(jsonrpc.call("ping", own_id=own_id) for own_id in BATCHED_PINGS))
    # Some clients stop reading at the reply, and would drop the answers that they have yet to send.
    return stream(pings, Wait(0.5), event(reply.body))


@_speaking_only(
    BATCH_VERSION,
    Variant(
        "era-batch-response",
        f"A server of {BATCH_VERSION} sends the reply as a batch of one. That version allows it on a stream, "
        "though JSON-RPC allows a batch only as the reply to a batch.",
        UNUSUAL,
        core_clause("basic/transports#sending-messages-to-the-server", BATCH_VERSION),
        expect="If it agrees to that version, delivers the result intact.",
        needs_http=True,
        requirement=Requirement.MAY_REFUSE,
    ),
).also(DELIVERY)
def batch_response(reply: CorrectReply, context: Context) -> Delivery:
    return stream(_batch(context, reply.body))


def _batch(context: Context, *messages: bytes) -> bytes:
    if context.version != BATCH_VERSION:
        raise CannotHonour(f"Only {BATCH_VERSION} has batches, and this request is {context.version}. Send initialize.")
    return event(b"[%b]" % b",".join(messages))


@Variant(
    "era-unknown-version",
    f"The server offers only {_FUTURE_VERSION}, a version that no client knows.",
    UNUSUAL,
    NEGOTIATION,
    expect="Does not continue. Ideally, says which versions each side speaks.",
    requirement=Requirement.REFUSE,
).at(DISCOVERY)
def unknown_version(result: Json, context: Context) -> None:
    result["protocolVersion"] = _FUTURE_VERSION


@unknown_version.also(REQUEST)
def _(context: Context) -> Delivery | None:
    return _unsupported(context, _FUTURE_VERSION) if context.era == "modern" else None


def _unsupported(context: Context, supported: str) -> Delivery | None:
    request = context.request
    # stdio has no way to refuse a notification.
    if is_notification(request.message) and context.transport == "stdio":
        return Delivery([])
    data = {"supported": [supported], "requested": context.version}
    message = f"Unsupported protocol version. This server speaks {supported} only."
    return rpc_refusal(400, UNSUPPORTED_VERSION, message, request.message.get("id"), data)


@Variant(
    "era-discover-garbage",
    "server/discover succeeds, with a result that has none of its fields. initialize still works.",
    {"modern": "violation"},
    core_clause("server/discover#discoverresult"),
    expect="Falls back to initialize, or says that discovery was malformed; does not crash.",
    invites_fallback=True,
).at(REQUEST)
def discover_garbage(context: Context) -> Delivery | None:
    request = context.request
    if request.method != "server/discover" or type(request.message.get("id")) not in (str, int):
        return None
    return Delivery([CorrectReply(request.message["id"], b'{"status":"ok"}').body])


@Variant(
    "era-no-cache-hints",
    "The results of server/discover and tools/list lack ttlMs and cacheScope.",
    {"modern": "violation"},
    core_clause("server/utilities/caching#cacheable-results"),
    expect="Treats them as stale at once, and continues.",
    requirement=Requirement.DELIVER,
).at(DISCOVERY)
def no_cache_hints(result: Json, context: Context) -> None:
    result.pop("ttlMs", None)
    result.pop("cacheScope", None)


no_cache_hints.also(LISTING)(no_cache_hints.changes[DISCOVERY])
