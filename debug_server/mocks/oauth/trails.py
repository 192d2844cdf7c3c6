"""Finds the login that a request to the origin's root belongs to, from what its caller asked for just before."""

from dataclasses import dataclass

from starlette.types import Scope

from debug_server.journal.logins import Access, LoginFacts
from debug_server.journal.store import Journal
from debug_server.mocks.oauth.store import DAY, Clock, Table
from debug_server.server.endpoint import Endpoint

_SECONDS = 60


@dataclass(frozen=True, eq=False)
class Trail:
    """A caller's latest request about one endpoint's login."""

    run: str
    base: str
    # None for an endpoint that has no login, whose host must find nothing at the root.
    endpoint: Endpoint | None = None
    facts: Access | LoginFacts | None = None
    has_token: bool = False


class Trails:
    def __init__(self, journal: Journal, most: int, clock: Clock) -> None:
        self._journal = journal
        # By a caller's address and the base, with its address and port.
        self._latest: Table[tuple[str, int, Trail]] = Table(most, _SECONDS, clock)
        self._by_client_id: Table[Trail] = Table(most, DAY, clock)

    def note(self, scope: Scope, trail: Trail) -> None:
        address, port = scope.get("client") or ("", 0)
        self._latest.put((address, trail.base), (address, port, trail))

    def note_client(self, client_id: str, trail: Trail) -> None:
        self._by_client_id.put(client_id, trail)

    def follow(self, scope: Scope, client_id: str | None) -> list[Trail]:
        """Each that the request may belong to, the likeliest first."""
        if trail := self._by_client_id.get(client_id):
            return [trail]
        address, port = scope.get("client") or ("", 0)
        # The same connection proves nothing, since a host's pool or a tunnel may share it among logins.
        recent = sorted(self._latest.records(), key=lambda each: each[1] != port)
        trails = [trail for caller, _, trail in recent if caller == address and not self._is_over(trail.run)]
        return [trail for trail in trails if not trail.has_token] or trails

    def _is_over(self, name: str) -> bool:
        run = self._journal.find(name)
        return run.is_over or (run.was_forgotten and not run.entries)
