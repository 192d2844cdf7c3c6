"""How a host finds the authorization server, and what it asks of it."""

from dataclasses import replace
from urllib.parse import urlsplit

from debug_server.addresses import is_loopback
from debug_server.host_checks.logins import MIXED_UP, Login
from debug_server.host_checks.registry import (
    Assessment,
    Examine,
    Group,
    Level,
    broken,
    fact,
    inapplicable,
    listing,
    overdue,
    passed,
    quote,
    trait,
    unclear,
    worst,
)
from debug_server.journal.entries import LoginTraffic
from debug_server.protocol import login_clauses as clauses
from debug_server.protocol.spec import MODERN_VERSION
from debug_server.variants.login import OFFLINE_SCOPE

JUNE_2025, NOVEMBER_2025 = "2025-06-18", "2025-11-25"
A_LOGIN = "a login at /auth/mcp"


def _unless_mixed_up(examine: Examine[Login], login: Login) -> Assessment | None:
    return unclear(MIXED_UP) if login.is_mixed_up else examine(login)


each_login = Group("Login", "wire", lambda seen: ((login, 0) for login in seen.logins), _unless_mixed_up)
each_fair_login = replace(each_login, subjects=lambda seen: ((login, 0) for login in seen.logins if login.is_fair))
each_discovery = replace(each_fair_login, ask=lambda examine, each: unclear(MIXED_UP) if each.mixups else examine(each))

_PLACES = {
    "path": "the well-known URL with the endpoint's path",
    "root": "the well-known URL at the root",
    "named": "the URL that the challenge named",
    "oauth": "oauth-authorization-server",
    "openid": "openid-configuration",
    "appended": "openid-configuration after the issuer's path",
}


def must_since(first: str, login: Login) -> Level:
    return "must" if login.version >= first else "should"


def came_later(what: str, login: Login) -> Assessment:
    return inapplicable(f"Protocol {login.version} has no {what}.")


def _in_order(steps: list[LoginTraffic], order: tuple[str, ...], login: Login) -> Assessment | None:
    """By the first request for each place, since a host may remember what it found."""
    first = {str(step.facts.place): step for step in reversed(steps) if step.facts.place in order}
    for place, step in first.items():
        for earlier in order[: order.index(place)]:
            if earlier not in first:
                skipped = f"It asked at {_PLACES[place]}, and never at {_PLACES[earlier]}, which comes first."
                return broken(skipped, step.seq, level=must_since(NOVEMBER_2025, login))
            if first[earlier].seq > step.seq:
                # It may have asked for both at once.
                return broken(f"It asked at {_PLACES[place]} before {_PLACES[earlier]}.", step.seq, level="should")
    found = next((step for step in first.values() if step.status == 200), None)
    if found is None:
        return None
    return passed(f"It asked in the right order, and got to {_PLACES[str(found.facts.place)]}.", found.seq)


@each_discovery(
    "login-resource-discovery", "Finds the resource's metadata", "must", clauses.RESOURCE_DISCOVERY, A_LOGIN
)
def resource_discovery(login: Login) -> Assessment | None:
    if login.version < JUNE_2025:
        return came_later("resource metadata", login)
    challenge, access = login.challenges[0] if login.challenges else (None, None)
    steps = login.taken("resource-metadata")
    if not (challenge and access and access.names_metadata):
        return _in_order(steps, ("path", "root"), login)
    if used := next((step for step in steps if step.facts.place == access.names_metadata), None):
        return passed(f"It asked at {_PLACES['named']}.", used.seq)
    # A host that remembers the metadata goes straight to the issuer, and that has a path.
    lookups = login.taken("resource-metadata", "server-metadata", after=challenge.seq)
    guesses = [step for step in lookups if step.step == "resource-metadata" or not urlsplit(step.facts.issuer).path]
    if not guesses:
        return None
    ignored = f"It guessed where the metadata is, and never asked at {_PLACES['named']}."
    return broken(ignored, guesses[0].seq, level=must_since(NOVEMBER_2025, login))


@each_discovery(
    "login-issuer-discovery", "Looks for the server's metadata in order", "must", clauses.ISSUER_DISCOVERY, A_LOGIN
)
def issuer_discovery(login: Login) -> Assessment | None:
    named = {step.facts.issuer for step in login.taken("resource-metadata") if step.status == 200}
    steps = login.taken("server-metadata")
    return worst(
        _in_order([step for step in steps if step.facts.issuer == issuer], ("oauth", "openid", "appended"), login)
        for issuer in sorted(named or {step.facts.issuer for step in steps if step.status == 200})
    )


@each_login("login-client", "How it identifies itself", "fact", clauses.DYNAMIC_REGISTRATION, A_LOGIN)
def client_kind(login: Login) -> Assessment | None:
    ways = {"registered": "dynamic registration", "document": "a metadata document", "pre-registered": "a given client"}
    steps = [step for step in login.taken("token") if step.status == 200 and step.facts.client_kind in ways]
    if not steps:
        return None
    facts = steps[-1].facts
    return trait(f"It uses {ways[str(facts.client_kind)]}, with the method {facts.auth_method}.", steps[-1].seq)


@each_fair_login(
    "login-application-type", "Registers with an application_type", "must", clauses.APPLICATION_TYPE, "a registration"
)
def application_type(login: Login) -> Assessment | None:
    if login.version < MODERN_VERSION:
        return came_later("application_type", login)
    return worst(
        passed(f"Its application_type is {quote(step.facts.application_type)}.", step.seq)
        if step.facts.application_type
        else broken("It registered with no application_type.", step.seq)
        for step in login.taken("registration")
        if step.status == 201
    )


def _authorizations(login: Login) -> list[LoginTraffic]:
    """Without those that were refused before they were read."""
    return [step for step in login.taken("authorization") if step.facts.redirect_uri or step.facts.grant]


@each_login("login-pkce", "Uses PKCE with S256", "must", clauses.CODE_PROTECTION, A_LOGIN)
def pkce(login: Login) -> Assessment | None:
    def assess(step: LoginTraffic) -> Assessment:
        if (method := step.facts.pkce_method) is None:
            return broken("The authorization request has no code_challenge.", step.seq)
        if method != "S256":
            return broken(
                f"code_challenge_method is {quote(method)}.", step.seq, level=must_since(NOVEMBER_2025, login)
            )
        return passed("The authorization request has a code_challenge, made with S256.", step.seq)

    return worst(map(assess, _authorizations(login)))


@each_login("login-state", "Sends a state", "should", clauses.OPEN_REDIRECTION, A_LOGIN)
def state(login: Login) -> Assessment | None:
    missing = broken if login.version >= JUNE_2025 else fact
    return worst(
        passed("The authorization request has a state.", step.seq)
        if step.facts.has_state
        else missing("The authorization request has no state.", step.seq)
        for step in _authorizations(login)
    )


@each_login("login-redirect-uri", "Redirects to loopback or https", "must", clauses.COMMUNICATION, A_LOGIN)
def redirect_uri(login: Login) -> Assessment | None:
    def assess(step: LoginTraffic) -> Assessment:
        uri = (step.facts.redirect_uri or "").lower()
        if uri.startswith("https:") or (uri.startswith("http:") and _is_loopback_url(uri)):
            return passed("The redirect URI is on loopback or has https.", step.seq)
        return broken(f"The redirect URI {quote(step.facts.redirect_uri)} is neither on loopback nor https.", step.seq)

    return worst(assess(step) for step in _authorizations(login) if step.facts.redirect_uri)


def _is_loopback_url(url: str) -> bool:
    try:
        return is_loopback(urlsplit(url).hostname or "")
    except ValueError:
        return False


@each_fair_login("login-resource", "Names the server in resource", "must", clauses.RESOURCE_PARAMETER, A_LOGIN)
def resource(login: Login) -> Assessment | None:
    if login.version < JUNE_2025:
        return came_later("resource parameter", login)

    def assess(step: LoginTraffic) -> Assessment:
        if step.facts.is_resource_right:
            return passed("Each authorization and token request names this server in resource.", step.seq)
        return broken(f"In the {step.step} request, resource is {quote(step.facts.resource)}.", step.seq)

    exchanges = [step for step in login.taken("token", "refresh") if step.facts.grant_type]
    return worst(map(assess, _authorizations(login) + exchanges))


def _scopes(scope: str | None) -> set[str]:
    return set((scope or "").split()) - {OFFLINE_SCOPE}


@each_fair_login("login-scope", "Asks for the scopes that were named", "should", clauses.SCOPE_SELECTION, A_LOGIN)
def scope(login: Login) -> Assessment | None:
    if login.version < NOVEMBER_2025:
        return came_later("rule for choosing scopes", login)
    if not (steps := _authorizations(login)):
        return None
    first = steps[0]
    named = [access.scope for request, access in login.challenges if request.seq < first.seq]
    documents = [step for step in login.taken("resource-metadata") if step.status == 200 and step.seq < first.seq]
    if named and named[-1]:
        source, wanted = "the challenge", _scopes(named[-1])
    elif documents:
        source, wanted = "scopes_supported", set(documents[-1].facts.scopes_supported or ())
    else:
        return None
    asked = _scopes(first.facts.scope)
    if wanted - asked:
        return broken(f"It left out {listing(sorted(wanted - asked))}, which {source} named.", first.seq)
    if not wanted and (asked or first.facts.scope == ""):
        return broken(f"No scope was named, but it sent the scope {quote(first.facts.scope)}.", first.seq)
    if asked - wanted:
        return fact(f"It asked for {listing(sorted(asked - wanted))}, besides what {source} named.", first.seq)
    return passed(f"It asked for what {source} named." if wanted else "It asked for no scope.", first.seq)


@each_fair_login(
    "login-step-up", "Signs in again for an additional scope", "should", clauses.STEP_UP, "a call of debug-write"
)
def step_up(login: Login) -> Assessment | None:
    if login.version < NOVEMBER_2025:
        return came_later("step-up", login)
    steps = _authorizations(login)
    refusal, access = next((each for each in login.challenges if each[1].token == "lacks-scope"), (None, None))
    # A client that acts for no user may give up.
    if refusal is None or access is None or not steps:
        return None
    again = next((step for step in steps if step.seq > refusal.seq), None)
    if again is None:
        return overdue("After 403 insufficient_scope, it did not ask for authorization again.")._replace(
            seq=refusal.seq
        )
    asked = _scopes(again.facts.scope)
    if missing := _scopes(access.scope) - asked:
        return broken(f"It signed in again without {listing(sorted(missing))}, which the 403 named.", again.seq)
    before = [step for step in steps if step.seq < refusal.seq]
    if before and (lost := _scopes(before[-1].facts.scope) - asked):
        dropped = broken if login.version >= MODERN_VERSION else fact
        return dropped(f"It signed in again without {listing(sorted(lost))}, which it had before.", again.seq)
    return passed("It signed in again, with the old scopes and the new.", again.seq)
