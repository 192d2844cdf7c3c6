"""Finds the login that a request to the origin's root belongs to, from what its caller asked for just before."""

from dataclasses import dataclass, replace

from starlette.types import Scope

from debug_server.mocks.oauth.store import DAY, Clock, Table
from debug_server.server.endpoint import Endpoint

_SECONDS = 60
# A login that has been quiet for this long is taken to have stopped.
OVERLAP_SECONDS = 2


@dataclass(frozen=True)
class Trail:
    # None for an endpoint that has no login, whose host must find nothing at the root.
    endpoint: Endpoint | None
    base: str
    is_certain: bool = True


class Trails:
    def __init__(self, most: int, clock: Clock) -> None:
        # By a caller's address, and by its address and port.
        self._latest: Table[Trail] = Table(most, _SECONDS, clock)
        self._by_client_id: Table[Trail] = Table(most, DAY, clock)
        # The bases of logins that are under way, and the addresses that have two such logins.
        self._unfinished: Table[bool] = Table(most, _SECONDS, clock)
        self._busy: Table[bool] = Table(most, OVERLAP_SECONDS, clock)
        self._crowded: Table[bool] = Table(most, OVERLAP_SECONDS, clock)

    def note(self, scope: Scope, endpoint: Endpoint | None, base: str) -> None:
        address, port = scope.get("client") or ("", 0)
        if (last := self._latest.get(address)) and last.base != base and self._busy.get(last.base):
            self._crowded.put(address, True)
        for table in (self._unfinished, self._busy):
            table.put(base, True)
        for caller in (address, (address, port)):
            self._latest.put(caller, Trail(endpoint, base))

    def note_client(self, client_id: str, endpoint: Endpoint, base: str) -> None:
        self._by_client_id.put(client_id, Trail(endpoint, base))

    def finish(self, base: str) -> None:
        for table in (self._unfinished, self._busy):
            table.remove(base)

    def follow(self, scope: Scope, client_id: str | None) -> Trail | None:
        address, port = scope.get("client") or ("", 0)
        if trail := self._by_client_id.get(client_id):
            return trail
        # A host may keep a connection from an earlier login.
        if (trail := self._latest.get((address, port))) and self._unfinished.get(trail.base):
            return trail
        trail = self._latest.get(address)
        return trail and replace(trail, is_certain=not self._crowded.get(address))
