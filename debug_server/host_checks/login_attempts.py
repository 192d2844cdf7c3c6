"""How far each attempt to sign in got, and why it went no further."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from debug_server.host_checks.logins import Login, logins_of
from debug_server.host_checks.seen import entries_by_client
from debug_server.journal.entries import LoginTraffic, Traffic
from debug_server.journal.logins import Flaw
from debug_server.journal.store import Run
from debug_server.protocol.spec import Json

STEPS: tuple[str, ...] = (
    "challenge",
    "resource-metadata",
    "server-metadata",
    "registration",
    "authorization",
    "token",
    "request",
)

# A host that loops makes any number of requests.
_MOST_LISTED = 40
# By the last step that worked.
_WHAT_IS_MISSING = {
    "challenge": "The host has not asked for any metadata. It may not support logins, or may be waiting for its user.",
    "resource-metadata": "The host has not got the authorization server's metadata.",
    "server-metadata": "The host has not registered or opened the sign-in page. It may want a client ID from its user.",
    "registration": "The host has a client, and has not opened the sign-in page.",
    "authorization": "The host has not exchanged the code. The redirect may not have reached it.",
    "token": "The host got a token, and has not used it. It may not have accepted the reply.",
    "refresh": "The host got a new token, and has not used it. It may not have accepted the reply.",
}
_FLAWS: dict[Flaw, str] = {
    "wrong-resource": "names another resource",
    "wrong-issuer": "names another issuer",
    "no-pkce": "does not offer PKCE with S256",
    "wrong-iss": "has another server's iss",
    "no-iss": "has no iss, though the metadata announced it",
    "wrong-state": "has the wrong state",
}
_REFUSALS = {
    "none": "no token",
    "expired": "the token has expired",
    "unknown": "the token is unknown",
    "other-audience": "the token is for another endpoint",
    "lacks-scope": "the token lacks a scope",
}


@dataclass
class _Taken:
    step: str
    entry: Traffic | LoginTraffic
    problem: str = ""
    # For a challenge, why there was one.
    note: str = ""

    def describe(self) -> Json:
        entry = self.entry
        what = (entry.method if isinstance(entry, Traffic) else "") or f"{entry.verb} {entry.target.partition('?')[0]}"
        about = {"seq": entry.seq, "step": self.step, "request": what, "status": entry.status}
        return about | {"problem": self.problem, "note": self.note}


@dataclass
class Attempt:
    """From a challenge to the first request with the token that it led to."""

    client: str
    taken: list[_Taken] = field(default_factory=list)

    @property
    def seq(self) -> int:
        return self.taken[0].entry.seq

    @property
    def has_steps(self) -> bool:
        return any(isinstance(each.entry, LoginTraffic) for each in self.taken)

    def has_issued(self, grant: int | None) -> bool:
        issuing = (each.entry for each in self.taken if each.step in ("token", "refresh") and not each.problem)
        return grant is not None and any(
            isinstance(each, LoginTraffic) and each.facts.grant == grant for each in issuing
        )

    def describe(self) -> Json:
        first, last = self.taken[0].entry, self.taken[-1]
        is_done = last.step == "request" and not last.problem
        return {
            "seq": self.seq,
            "started": first.started,
            "client": self.client,
            "endpoint": first.endpoint,
            "variant": ",".join(first.variants) or None,
            "isDone": is_done,
            "why": "" if is_done else self._why(),
            "steps": list(self._steps()),
            "requests": [each.describe() for each in self.taken[-_MOST_LISTED:]],
            "requestCount": len(self.taken),
        }

    def _steps(self) -> Iterator[Json]:
        kinds = {each.step for each in self.taken}
        names = STEPS
        if "refresh" in kinds:
            has_signed_in_again = not kinds.isdisjoint({"registration", "authorization", "token"})
            names = ("challenge", "refresh", *(STEPS[1:] if has_signed_in_again else ["request"]))
        furthest = max((index for index, name in enumerate(names) if name in kinds), default=0)
        for index, name in enumerate(names):
            own = [each for each in self.taken if each.step == name]
            # A host may ask for a document at several URLs, but of other steps the last one counts.
            worked = [each for each in own if not each.problem and name.endswith("metadata")]
            if own:
                shown = own[0] if name == "challenge" else (worked or own)[-1]
                yield {"step": name, "state": "refused" if shown.problem else "done", "seq": shown.entry.seq}
            else:
                yield {"step": name, "state": "skipped" if index < furthest else "not-observed", "seq": None}

    def _why(self) -> str:
        steps = [each for each in self.taken if each.step not in ("challenge", "other")]
        if not steps:
            return _WHAT_IS_MISSING["challenge"]
        last = steps[-1]
        facts = last.entry.facts if isinstance(last.entry, LoginTraffic) else None
        if facts and facts.flaw:
            return f"The reply to #{last.entry.seq} {_FLAWS[facts.flaw]}, so a host should stop here."
        if last.problem:
            return f"#{last.entry.seq} was refused: {last.problem.rstrip('.')}."
        if facts and facts.awaits_consent:
            return "The consent page was shown, and nobody has answered it."
        return _WHAT_IS_MISSING[last.step]


def login_attempts(run: Run) -> list[Attempt]:
    """Oldest first."""
    logins = ((client, login) for client, own in entries_by_client(run).items() for login in logins_of(run, own))
    return sorted((each for client, login in logins for each in _attempts(client, login)), key=lambda each: each.seq)


def _attempts(client: str, login: Login) -> Iterator[Attempt]:
    attempt = Attempt(client)
    entries: list[Traffic | LoginTraffic] = [*(request for request, _ in login.requests), *login.steps]
    for entry in sorted(entries, key=lambda each: each.seq):
        if isinstance(entry, LoginTraffic):
            if entry.verb != "OPTIONS":
                attempt.taken.append(_Taken(entry.step, entry, entry.problem))
        elif access := entry.access:
            refusal = _REFUSALS.get(access.token, "") if access.is_refused else ""
            if attempt.has_issued(access.grant):
                # A token that the server ends at once, or that needs a further scope, has still arrived.
                attempt.taken.append(_Taken("request", entry, note=refusal))
                yield attempt
                attempt = Attempt(client)
            if refusal and (entry.verb == "POST" or not access.grant):
                attempt.taken.append(_Taken("challenge", entry, note=refusal))
            elif access.token == "valid" and not attempt.has_steps:
                # Those were requests that had set out with the old token.
                attempt.taken = [each for each in attempt.taken if each.note == _REFUSALS["lacks-scope"]]
    if attempt.taken:
        yield attempt
