"""One request on its way from a transport, through the SDK, to a handler and back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from debug_server.journal.entries import Traffic
from debug_server.names import DEBUG_TOOL, DEFAULT_RUN
from debug_server.protocol.spec import (
    CLIENT_CAPABILITIES_KEY,
    CLIENT_INFO_KEY,
    LEGACY_VERSION,
    LEGACY_VERSIONS,
    VERSION_KEY,
    Era,
    Json,
)
from debug_server.variants import Variant
from debug_server.variants.context import Incoming, member
from debug_server.variants.steps import Delivery

# The SDK carries this in place of a result, and the transport splices the real bytes in. So the SDK cannot repair,
# reorder or escape a result, and a large one is never copied through it.
STAND_IN = {"$result": 0}
STAND_IN_BYTES = b'{"$result":0}'

NAME_LENGTH = 200
# The values of `MCP-Protocol-Version` that the SDK serves as legacy.
LEGACY_HEADERS = frozenset({None, *LEGACY_VERSIONS})


@dataclass(slots=True)
class Endpoint:
    """What the URL selects."""

    run: str = DEFAULT_RUN
    # Without the run prefix.
    path: str = "/mcp"
    variant: Variant | None = None
    is_pinned: bool = False
    gallery: tuple[Variant, ...] = ()
    is_conformance: bool = False
    # This server's own address, and the MCP URL in use. Both are empty on stdio.
    address: str = ""
    url: str = ""

    def is_debug_tool(self, name: str) -> bool:
        """Whether the name is `debug-tool` or stands for it here."""
        if self.gallery:
            return self.variant_of(name) is not None
        if self.variant is None:
            return name == DEBUG_TOOL
        prefix = self.variant.also_answers
        return name in (DEBUG_TOOL, self.variant.tool) or (prefix is not None and name.startswith(prefix))

    def variant_of(self, tool: str) -> Variant | None:
        for variant in self.gallery:
            if variant.id == tool:
                return variant
        return self.variant


@dataclass(slots=True, eq=False)
class Connection:
    """What a legacy client said in its handshake, and has asked for since."""

    id: str | None = None
    client: str = ""
    version: str = LEGACY_VERSION
    capabilities: Json = field(default_factory=dict)
    log_level: str | None = None
    subscribed_uris: set[str] = field(default_factory=set)
    # Set by `initialize`: ends the delivery of change notifications.
    stop_listening: Callable[[], None] | None = None
    # Over HTTP, change notifications reach the client only while one is open.
    open_get_streams: int = 0
    # By request id: what to do, in place of cancelling, for requests that ignore cancellation.
    in_place_of_cancel: dict[str, Callable[[], None]] = field(default_factory=dict)


@dataclass(slots=True, eq=False)
class Exchange:
    endpoint: Endpoint
    request: Incoming
    entry: Traffic
    capabilities: Json
    connection: Connection | None
    # Tells this client from others on the run, as well as can be done without a login.
    caller: str
    # About what the parsed request takes in memory.
    request_weight: int
    # False if the reply is a single JSON body, which has no room for notifications.
    can_stream: bool = True

    caller_left: bool = False

    # Set by the handler, for the transport.
    handling: Literal["unseen", "running", "answered", "interrupted"] = "unseen"
    # True if the reply may repeat what the client said outside this request.
    may_echo_secrets: bool = False
    result: bytes | None = None
    delivery: Delivery | None = None
    reserved_bytes: int = 0

    _releases: tuple[Callable[[], object], ...] = ()

    def after_handling(self, release: Callable[[], object]) -> None:
        """A legacy call goes on when its caller has left, and must count against the limits until it ends."""
        if self.handling == "running":
            self._releases += (release,)
        else:
            release()

    def end_handling(self, *, interrupted: bool) -> None:
        self.handling = "interrupted" if interrupted else "answered"
        releases, self._releases = self._releases, ()
        for release in releases:
            release()

    def ignored_cancellation(self) -> Delivery | None:
        """The answer to a cancellation that the SDK must not see, since it would drop the reply."""
        if self.request.method != "notifications/cancelled" or self.connection is None:
            return None
        if note := self.connection.in_place_of_cancel.get(str(self.request.params.get("requestId"))):
            note()
            return Delivery([], 202, {})
        return None

    def spliced(self, data: bytes) -> list[bytes]:
        """What the SDK wrote, in pieces, with the result in place of its stand-in."""
        if self.result is None:
            return [data]
        before, found, after = data.partition(STAND_IN_BYTES)
        return [before, self.result, after] if found else [data]


def identify(request: Incoming, connection: Connection | None) -> tuple[Era, str, str, Json]:
    """The era, protocol version, client name and client capabilities that hold for a request."""
    params, header = request.params, request.headers.get("mcp-protocol-version")
    meta = member(params, "_meta")
    agent = request.headers.get("user-agent", "")[:NAME_LENGTH]
    has_envelope, has_other_header = VERSION_KEY in meta, header not in LEGACY_HEADERS
    if request.method == "initialize":
        # Its header can only repeat the version that it offers, which is yet to be negotiated.
        is_modern = has_envelope and has_other_header
    else:
        is_modern = has_envelope or (has_other_header and connection is None)
    if is_modern:
        version = str(meta.get(VERSION_KEY, header))[:NAME_LENGTH]
        client = _client_name(member(meta, CLIENT_INFO_KEY)) or agent
        return "modern", version, client, member(meta, CLIENT_CAPABILITIES_KEY)
    if request.method == "initialize":
        asked = params.get("protocolVersion")
        version = str(asked) if asked in LEGACY_VERSIONS else LEGACY_VERSION
        return "legacy", version, _client_name(member(params, "clientInfo")) or agent, member(params, "capabilities")
    if connection is not None:
        return "legacy", connection.version, connection.client, connection.capabilities
    # A bare request names no version, and gets every kind of block, as from the reference server.
    return "legacy", header or LEGACY_VERSION, agent, {}


def _client_name(info: Json) -> str:
    parts = (info.get("name"), info.get("version"))
    return " ".join([part[:NAME_LENGTH] for part in parts if isinstance(part, str)]).strip()
