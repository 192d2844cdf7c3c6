"""Which protocol versions the server speaks, and how a client finds out."""

from debug_server.protocol.spec import (
    INVALID_REQUEST,
    LEGACY_VERSION,
    METHOD_NOT_FOUND,
    MODERN_VERSION,
    UNSUPPORTED_VERSION,
    Json,
    core_clause,
    is_notification,
)
from debug_server.variants.context import Context, Reply
from debug_server.variants.duties import Duty
from debug_server.variants.framing import rpc_refusal
from debug_server.variants.points import DISCOVERY, LISTING, REQUEST
from debug_server.variants.registry import UNUSUAL, VALID, Variant
from debug_server.variants.steps import Delivery

COMPATIBILITY = core_clause("basic/versioning#backward-compatibility-with-initialization-based-versions")
NEGOTIATION = core_clause("basic/versioning#protocol-version-negotiation")
LEGACY_NEGOTIATION = core_clause("basic/lifecycle#version-negotiation", LEGACY_VERSION)

_FUTURE_VERSION = "2099-01-01"


@Variant(
    "era-modern-only",
    f"Only {MODERN_VERSION} is served. A legacy request gets error -32022, which names that version.",
    VALID,
    COMPATIBILITY,
    expect="Connects if it speaks the modern era; otherwise shows the server's message.",
    duty=Duty.MAY_REFUSE,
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
    "Only the initialize handshake is served. A modern request gets a 400 that is no modern error.",
    VALID,
    COMPATIBILITY,
    expect="If it speaks the legacy era, falls back to initialize and delivers the result; otherwise says why not.",
    duty=Duty.MAY_REFUSE,
).at(REQUEST)
def legacy_only(context: Context) -> Delivery | None:
    return _as_legacy_server(context)


def _old_server(version: str) -> None:
    @Variant(
        f"era-{version}",
        f"Only {version} is served: initialize is answered with it, whatever the client asked for.",
        VALID,
        LEGACY_NEGOTIATION,
        expect="Goes on in that version, or disconnects and says why.",
        duty=Duty.MAY_REFUSE,
    ).at(DISCOVERY)
    def offer(result: Json, context: Context) -> None:
        result["protocolVersion"] = version

    offer.also(REQUEST)(_as_legacy_server)


def _as_legacy_server(context: Context) -> Delivery | None:
    if context.era == "legacy":
        return None
    code = METHOD_NOT_FOUND if context.request.method == "server/discover" else INVALID_REQUEST
    return rpc_refusal(400, code, "This server needs initialize first.", context.request.message.get("id"))


for _version in ("2024-11-05", "2025-03-26", "2025-06-18"):
    _old_server(_version)


@Variant(
    "era-unknown-version",
    f"The server offers only {_FUTURE_VERSION}, a version that no client knows.",
    UNUSUAL,
    NEGOTIATION,
    expect="Does not go on. Says which versions each side speaks.",
    duty=Duty.REFUSE,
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
    return Delivery([Reply(request.message["id"], b'{"status":"ok"}').body])


@Variant(
    "era-no-cache-hints",
    "The results of server/discover and tools/list lack ttlMs and cacheScope.",
    {"modern": "violation"},
    core_clause("server/utilities/caching#cacheable-results"),
    expect="Treats them as stale at once, and carries on.",
    duty=Duty.DELIVER,
).at(DISCOVERY)
def no_cache_hints(result: Json, context: Context) -> None:
    result.pop("ttlMs", None)
    result.pop("cacheScope", None)


no_cache_hints.also(LISTING)(no_cache_hints.changes[DISCOVERY])
