"""Versions, capabilities and the legacy handshake."""

from debug_server.host_checks.registry import (
    Assessment,
    broken,
    fact,
    inapplicable,
    listing,
    of_client,
    of_each_request,
    passed,
    quote,
    trait,
)
from debug_server.host_checks.requests import Request, was_answered
from debug_server.host_checks.seen import Seen
from debug_server.host_checks.values import is_meta_key, lacking
from debug_server.protocol.spec import (
    APP_MIME_TYPE,
    APPS_EXTENSION,
    CLIENT_CAPABILITIES_KEY,
    CLIENT_INFO_KEY,
    LEGACY_VERSION,
    VERSION_KEY,
    Json,
    apps_clause,
    core_clause,
    is_notification,
)
from debug_server.protocol.values import member

each_request, client = of_each_request("Negotiation"), of_client("Negotiation")

INITIALIZATION = core_clause("basic/lifecycle#initialization", LEGACY_VERSION)
HOST_CAPABILITIES = apps_clause("client-host-capabilities")

_NO_HANDSHAKE = inapplicable("The modern era has no handshake.")


@client(
    "protocol-version",
    "The protocol versions it speaks",
    "fact",
    core_clause("basic/versioning#protocol-version-negotiation"),
)
def protocol_version(seen: Seen) -> Assessment | None:
    spoken = {
        f"{entry.version} ({entry.era}, {'HTTP' if entry.verb else 'stdio'})": None
        for entry in (request.entry for request in seen.requests)
        if entry.method
        and entry.request_id is not None
        and was_answered(entry)
        and (entry.connection or entry.era == "modern" or not entry.verb)
    }
    return trait(f"It speaks {listing(spoken)}.") if spoken else None


@client("initialize-first", "Starts with initialize", "must", INITIALIZATION)
def initialize_first(seen: Seen) -> Assessment | None:
    legacy = [request for request in seen.requests if not request.is_modern]
    if not legacy:
        return _NO_HANDSHAKE
    first = next((request for request in legacy if request.entry.method not in ("", "ping")), None)
    # A session id shows a handshake, though it may have been with an earlier run of this server.
    if first is None or not seen.is_complete or "mcp-session-id" in first.headers:
        return None
    # So does a version, from a host that was connected to a stateless server before the proxy started.
    if first.entry.is_relayed and first.entry.method != "initialize" and "mcp-protocol-version" in first.headers:
        return None
    if first.entry.method == "initialize":
        return passed("Its first request was initialize.", first.entry.seq)
    return broken(f"Its first request was {first.label}.", first.entry.seq)


@each_request("initialize-params", "Gives its version, capabilities and name in initialize", "must", INITIALIZATION)
def initialize_params(request: Request) -> Assessment | None:
    if request.is_modern:
        return _NO_HANDSHAKE
    if request.entry.method != "initialize" or not request.message:
        return None
    required = {"protocolVersion": str, "capabilities": dict, "clientInfo.name": str, "clientInfo.version": str}
    if missing := lacking(request.params, required):
        return broken(f"Missing or of the wrong type: {listing(missing)}.")
    return passed("initialize has all three.")


@client("initialized-sent", "Completes the handshake with notifications/initialized", "must", INITIALIZATION)
def initialized_sent(seen: Seen) -> Assessment | None:
    if all(request.is_modern for request in seen.requests):
        return _NO_HANDSHAKE
    begun = {request.entry.connection for request in seen.sent("initialize")}
    completed = {request.entry.connection: request.entry.seq for request in seen.sent("notifications/initialized")}
    for call in seen.sent("tools/call"):
        if not call.is_modern and call.entry.connection in begun and call.entry.connection not in completed:
            return broken("It called a tool and never sent notifications/initialized.", call.entry.seq)
    return passed("It sent notifications/initialized.", max(completed.values())) if completed else None


@each_request("request-meta", "Puts its version and capabilities in each request", "must", core_clause("basic#meta"))
def request_meta(request: Request) -> Assessment | None:
    if not request.is_modern:
        return inapplicable("The legacy era says these once, in initialize.")
    if "id" not in request.message or not request.entry.method:
        return None
    for key, kind in ((VERSION_KEY, str), (CLIENT_CAPABILITIES_KEY, dict)):
        if not isinstance(request.meta.get(key), kind):
            return broken(f"On {request.label}, {key} in _meta is {quote(request.meta.get(key))}.")
    return passed("Each request's _meta has both.")


@each_request(
    "client-info",
    "Gives its name and version",
    "should",
    core_clause("basic#meta"),
    caused_by=("initialize-params",),
    legacy_clause=INITIALIZATION,
)
def client_info(request: Request) -> Assessment | None:
    if request.capabilities is None or is_notification(request.message):
        return None
    info = member(request.meta, CLIENT_INFO_KEY) if request.is_modern else member(request.params, "clientInfo")
    if isinstance(info.get("name"), str) and isinstance(info.get("version"), str):
        return passed(f"It is {request.entry.client}.")
    return broken(f"On {request.label}, clientInfo is {quote(info or None)}.")


def _declarations(seen: Seen) -> list[tuple[Json, int]]:
    pairs = ((request.capabilities, request.entry.seq) for request in seen.requests)
    return [(capabilities, seq) for capabilities, seq in pairs if capabilities is not None]


@client(
    "client-capabilities",
    "The capabilities it declares to servers",
    "fact",
    core_clause("basic#meta"),
    legacy_clause=core_clause("basic/lifecycle#capability-negotiation", LEGACY_VERSION),
)
def client_capabilities(seen: Seen) -> Assessment | None:
    for capabilities, seq in _declarations(seen)[-1:]:
        names = [*(name for name in capabilities if name != "extensions"), *member(capabilities, "extensions")]
        return trait(f"It declares {listing(names)}.", seq)
    return None


@each_request(
    "client-extensions",
    "Names each extension with a prefix, and gives it an object",
    "must",
    core_clause("basic/versioning#extension-negotiation"),
    "a client that declares an extension",
    revisions=("milder",),
)
def extension_names(request: Request) -> Assessment | None:
    extensions = member(request.capabilities or {}, "extensions")
    # Only the modern spec has this rule, though MCP Apps uses extensions in both eras.
    odd = broken if request.is_modern else fact
    for name, settings in extensions.items():
        if "/" not in name or not is_meta_key(name):
            return odd(f"{quote(name)} is not of the form com.example/name.")
        if not isinstance(settings, dict):
            return odd(f"The settings of {quote(name)} are {quote(settings)}, not an object.")
    return passed("Each extension has a prefix and an object.") if extensions else None


@client("apps-advertised", "Advertises MCP Apps if it shows views", "should", HOST_CAPABILITIES)
def apps_advertised(seen: Seen) -> Assessment | None:
    declarations = _declarations(seen)
    for capabilities, seq in reversed(declarations):
        if APPS_EXTENSION in member(capabilities, "extensions"):
            return passed(f"It advertises {APPS_EXTENSION}.", seq)
    if not declarations:
        return None
    if seen.mounts:
        return broken(f"It shows views without advertising {APPS_EXTENSION}, so a server may not offer them.")
    return fact(f"It does not advertise {APPS_EXTENSION}.", declarations[-1][1])


@each_request("apps-mime-types", "Names the view's MIME type in that capability", "must", HOST_CAPABILITIES)
def apps_mime_types(request: Request) -> Assessment | None:
    if (capabilities := request.capabilities) is None:
        return None
    extensions = member(capabilities, "extensions")
    if APPS_EXTENSION not in extensions:
        return inapplicable("It does not advertise MCP Apps.")
    types = member(extensions, APPS_EXTENSION).get("mimeTypes")
    if not isinstance(types, list):
        return broken(f"mimeTypes is {quote(types)}; a list is required.")
    if APP_MIME_TYPE in types:
        return passed(f"mimeTypes has {APP_MIME_TYPE}.")
    return fact(f"mimeTypes is {quote(types)}, without {APP_MIME_TYPE}.")
