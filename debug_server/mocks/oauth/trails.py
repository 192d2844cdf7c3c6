"""Finds the login that a request to the origin's root belongs to, from what its caller asked for just before."""

from dataclasses import dataclass

from starlette.types import Scope

from debug_server.mocks.oauth.store import Clock, Table
from debug_server.server.endpoint import Endpoint

_SECONDS = 60
# Two logins that are this close in time may be going on side by side.
_OVERLAP_SECONDS = 5


@dataclass(frozen=True)
class Trail:
    # None for an endpoint that has no login, whose host must find nothing at the root.
    endpoint: Endpoint | None
    base: str
    at: float
    is_certain: bool = True


class Trails:
    def __init__(self, most: int, clock: Clock) -> None:
        self._clock = clock
        # By connection, by address, and by the id of a client that registered.
        self._trails: Table[Trail] = Table(most, _SECONDS, clock)
        self._clients: Table[Trail] = Table(most, 24 * 3600, clock)
        self._crowded: Table[bool] = Table(most, _OVERLAP_SECONDS, clock)

    def note(self, scope: Scope, endpoint: Endpoint | None, base: str) -> None:
        address, port = scope.get("client") or ("", 0)
        trail, last = Trail(endpoint, base, self._clock()), self._trails.get(address)
        if last and last.base != base and trail.at - last.at < _OVERLAP_SECONDS:
            self._crowded.put(address, True)
        self._trails.put(address, trail)
        self._trails.put((address, port), trail)

    def note_client(self, client_id: str, endpoint: Endpoint, base: str) -> None:
        self._clients.put(client_id, Trail(endpoint, base, self._clock()))

    def follow(self, scope: Scope, client_id: str | None) -> Trail | None:
        address, port = scope.get("client") or ("", 0)
        if trail := self._clients.get(client_id) or self._trails.get((address, port)):
            return trail
        last = self._trails.get(address)
        return last and Trail(last.endpoint, last.base, last.at, is_certain=not self._crowded.get(address))
