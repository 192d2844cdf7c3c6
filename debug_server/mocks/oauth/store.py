"""Clients, codes and tokens. Each table is bounded, and each record expires."""

import itertools
import secrets
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from debug_server.protocol.redaction.names import OWN_KEY_PREFIX

Record = TypeVar("Record")
Clock = Callable[[], float]

DAY = 24 * 3600
CODE_SECONDS = 300
# After this long, a variant makes a host's token expire once more.
EXPIRY_SECONDS = 300

# A run, the path of an endpoint, and a tenant: one authorization server.
Realm = tuple[str, str, str]


class Table(Generic[Record]):
    """When it is full, the record that was put longest ago goes."""

    def __init__(self, most: int, seconds: float, clock: Clock) -> None:
        self._most, self._seconds, self._clock = most, seconds, clock
        self._records: OrderedDict[Hashable, tuple[float, Record]] = OrderedDict()

    def get(self, key: Hashable) -> Record | None:
        ends, record = self._records.get(key, (0, None))
        return record if self._clock() < ends else None

    def put(self, key: Hashable, record: Record) -> None:
        now = self._clock()
        self._records[key] = now + self._seconds, record
        self._records.move_to_end(key)
        while len(self._records) > self._most or next(iter(self._records.values()))[0] <= now:
            self._records.popitem(last=False)

    def records(self) -> list[Record]:
        """Newest first."""
        now = self._clock()
        return [record for ends, record in reversed(self._records.values()) if now < ends]

    def remove(self, key: Hashable) -> None:
        self._records.pop(key, None)


@dataclass(slots=True)
class Client:
    client_id: str
    kind: Literal["registered", "pre-registered", "document"]
    name: str
    # None for any that is safe.
    redirect_uris: tuple[str, ...] | None
    secret: str | None = None
    grant_types: tuple[str, ...] = ("authorization_code", "refresh_token")
    # None if every authorization server knows it.
    realm: Realm | None = None


@dataclass(slots=True)
class Grant:
    number: int
    realm: Realm
    client_id: str
    scopes: list[str]
    is_revoked: bool = False


@dataclass(slots=True)
class Code:
    grant: Grant
    redirect_uri: str
    challenge: str
    is_used: bool = False


@dataclass(slots=True)
class AccessToken:
    grant: Grant
    scopes: list[str]
    ends: float


@dataclass(slots=True)
class RefreshToken:
    grant: Grant
    replaced_at: float | None = None


class Store:
    def __init__(self, most: int, clock: Clock = time.monotonic) -> None:
        self.clock = clock
        self.clients: Table[Client] = Table(most, 7 * DAY, clock)
        self.codes: Table[Code] = Table(most, CODE_SECONDS, clock)
        # Kept past their end, to tell an expired one from a made-up one.
        self.access_tokens: Table[AccessToken] = Table(most, DAY, clock)
        self.refresh_tokens: Table[RefreshToken] = Table(most, DAY, clock)
        # How often a variant has ended a caller's token, and how often an endpoint's issuer has moved.
        self.expiries: Table[int] = Table(most, EXPIRY_SECONDS, clock)
        self.moves: Table[int] = Table(most, DAY, clock)
        self._numbers = itertools.count(1)

    def new_grant(self, realm: Realm, client_id: str, scopes: list[str]) -> Grant:
        return Grant(next(self._numbers), realm, client_id, scopes)


def new_secret() -> str:
    """By its prefix, redaction finds it wherever a host puts it."""
    return OWN_KEY_PREFIX + secrets.token_hex(24)
