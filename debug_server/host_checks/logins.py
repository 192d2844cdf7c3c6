"""Finds which client took each step of a login, and reads one client's login at one endpoint for the checks."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from debug_server.host_checks.requests import variants_of
from debug_server.journal.entries import Entry, LoginTraffic, Traffic, header_fields
from debug_server.journal.logins import Access, Mixup, Step
from debug_server.journal.store import Run

MIXED_UP = (
    "A request to the origin's root names no run, and one could have been from this login or from another that was "
    "under way. Sign in again alone, on a new run."
)


@dataclass
class Login:
    """All that one client did at an endpoint that has a login, in order."""

    requests: list[tuple[Traffic, Access]] = field(default_factory=list)
    steps: list[LoginTraffic] = field(default_factory=list)

    def taken(self, *kinds: Step, after: int = 0) -> list[LoginTraffic]:
        return [step for step in self.steps if step.step in kinds and step.seq > after]

    @cached_property
    def challenges(self) -> list[tuple[Traffic, Access]]:
        return [(request, access) for request, access in self.requests if access.is_refused]

    @cached_property
    def version(self) -> str:
        """The revision that it spoke last. A host may try a newer one first."""
        named = [each for each, _ in self.requests if each.era == "modern" or each.method == "initialize"]
        return (named[-1] if named else self.requests[-1][0]).version

    @property
    def is_fair(self) -> bool:
        """False if the server broke a rule here, so that a host may well take an odd way."""
        variants = variants_of(self.requests[-1][0])
        return all("violation" not in each.legality.values() for each in variants)

    @cached_property
    def mixups(self) -> set[Mixup]:
        """With any, a step of its discovery may be missing."""
        marks = [*(access.mixup for _, access in self.requests), *(step.facts.mixup for step in self.steps)]
        return {mark for mark in marks if mark}

    @property
    def is_mixed_up(self) -> bool:
        """Whether it may hold another login's steps, or may have stopped because the root did not answer it."""
        return "guessed" in self.mixups or bool(self.mixups and not self.taken("authorization", "token"))


def logins_of(run: Run, own: Sequence[Entry]) -> list[Login]:
    """Of the client that made these entries."""
    logins: dict[str, Login] = defaultdict(Login)
    for entry in own:
        if isinstance(entry, Traffic) and entry.access:
            logins[entry.endpoint].requests.append((entry, entry.access))
    requests = {request for login in logins.values() for request, _ in login.requests}
    for step, request in _request_of_each_step(run).items() if logins else ():
        if request in requests:
            logins[step.endpoint].steps.append(step)
    for login in logins.values():
        login.steps.sort(key=lambda step: step.seq)
    return list(logins.values())


def _request_of_each_step(run: Run) -> Mapping[LoginTraffic, Traffic]:
    """A step names no MCP client. It belongs with the request that used its grant; else with the challenge that is
    still open; else, since some hosts sign in before they connect, with the next request."""
    found: dict[LoginTraffic, Traffic] = {}
    users: dict[int | None, Traffic] = {}
    challenges: dict[str, Traffic] = {}
    waiting: dict[str, list[LoginTraffic]] = defaultdict(list)
    for entry in run.entries:
        if isinstance(entry, LoginTraffic):
            if challenge := users.get(entry.facts.grant) or challenges.get(entry.endpoint):
                found[entry] = challenge
            else:
                waiting[entry.endpoint].append(entry)
        elif isinstance(entry, Traffic) and entry.access:
            found |= dict.fromkeys(waiting.pop(entry.endpoint, ()), entry)
            if entry.access.grant:
                users.setdefault(entry.access.grant, entry)
            if entry.access.is_refused and entry.client == header_fields(entry.request_headers).get("user-agent"):
                # A host may ask for the challenge again, in a request that has no clientInfo.
                challenges.setdefault(entry.endpoint, entry)
            elif entry.access.is_refused:
                challenges[entry.endpoint] = entry
            elif entry.access.grant and challenges.get(entry.endpoint, entry).client == entry.client:
                challenges.pop(entry.endpoint, None)
    return {step: users.get(step.facts.grant, request) for step, request in found.items()}
