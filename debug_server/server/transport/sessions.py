"""The sessions of Streamable HTTP's legacy era, in a bounded table."""

import secrets
import time
from collections import OrderedDict
from dataclasses import dataclass, field

from debug_server.protocol.spec import INTERNAL_ERROR
from debug_server.server.announcer import Subscription
from debug_server.server.exchange import Session
from debug_server.settings import Limits, limit_variable
from debug_server.variants.steps import RpcError


@dataclass(slots=True, eq=False)
class HttpSession(Session):
    id: str = field(default_factory=lambda: secrets.token_hex(16))
    # What the handshake said is kept for as long as the session lasts.
    handshake_bytes: int = 0
    # The handshake is the first.
    open_requests: int = 1
    idle_since: float = 0
    streams_opened: int = 0
    # One for each GET stream.
    subscriptions: set[Subscription] = field(default_factory=set)
    has_ended: bool = False

    def rest(self) -> None:
        """Notes the end of a request."""
        self.open_requests -= 1
        self.idle_since = time.monotonic()


class Sessions:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        # The most recently used is last.
        self._by_id: OrderedDict[str | None, HttpSession] = OrderedDict()
        self._handshake_bytes = 0

    def get(self, session_id: str | None) -> HttpSession | None:
        session = self._by_id.get(session_id)
        if session is None:
            return None
        if not session.open_requests and time.monotonic() - session.idle_since > self._limits.idle_seconds:
            self.close(session)
            return None
        self._by_id.move_to_end(session_id)
        return session

    def open(self, handshake_bytes: int) -> HttpSession:
        """At a limit, the sessions that have been idle longest make way."""
        limits = self._limits
        session = HttpSession(handshake_bytes=min(handshake_bytes, limits.request_bytes))
        room = limits.request_bytes - session.handshake_bytes
        while len(self._by_id) >= limits.connections or self._handshake_bytes > room:
            idle = next((each for each in self._by_id.values() if not each.open_requests), None)
            if idle is None:
                message = (
                    f"Every session is busy. There may be {limits.connections} ({limit_variable('connections')}), "
                    f"whose handshakes have {limits.request_bytes:,} bytes in all ({limit_variable('request_bytes')})."
                )
                raise RpcError(INTERNAL_ERROR, message, status=503, limit="connections")
            self.close(idle)
        self._by_id[session.id] = session
        self._handshake_bytes += session.handshake_bytes
        return session

    def close(self, session: HttpSession) -> None:
        if self._by_id.pop(session.id, None):
            self._handshake_bytes -= session.handshake_bytes
        session.has_ended = True
        session.end_calls("cancelled")
        for subscription in session.subscriptions:
            subscription.close()
