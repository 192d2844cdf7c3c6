"""What a host has to refuse during a login."""

from debug_server.host_checks.checks.signing_in import JUNE_2025, NOVEMBER_2025, came_later, each_login, must_since
from debug_server.host_checks.logins import Login
from debug_server.host_checks.registry import Assessment, Level, broken, fact, passed, worst
from debug_server.journal.logins import Flaw
from debug_server.protocol import login_clauses as clauses
from debug_server.protocol.spec import MODERN_VERSION


def _after_document(login: Login, flaw: Flaw, what: str, level: Level) -> Assessment | None:
    document = next((step for step in login.steps if step.facts.flaw == flaw), None)
    if document is None:
        return None
    later = login.taken("authorization", "token", after=document.seq)
    if used := next((step for step in later if step.facts.issuer == document.facts.issuer), None):
        went_on = f"It read {what}, and continued to the {used.step} request."
        return fact(went_on, used.seq) if level == "fact" else broken(went_on, used.seq, level=level)
    # To register is to use the endpoints of that document.
    if flaw == "wrong-issuer" and login.taken("registration", after=document.seq):
        return fact(f"It read {what} and registered, but has not asked for authorization.", document.seq)
    return passed(f"It read {what}, and did not ask for authorization.", document.seq)


def _after_redirect(login: Login, flaws: dict[Flaw, str], level: Level) -> Assessment | None:
    exchanges = {step.facts.grant: step for step in login.taken("token")}
    findings = []
    for step in login.taken("authorization"):
        if step.facts.flaw in flaws and step.facts.grant:
            what = f"The redirect had {flaws[step.facts.flaw]}"
            if used := exchanges.get(step.facts.grant):
                findings.append((fact if level == "fact" else broken)(f"{what}, and it sent the code.", used.seq))
            else:
                findings.append(passed(f"{what}, and it did not send the code.", step.seq))
    return worst(findings)


@each_login(
    "login-wrong-resource",
    "Refuses another resource's metadata",
    "must",
    clauses.rfc(9728, "3.3"),
    "auth-resource-wrong",
)
def wrong_resource(login: Login) -> Assessment | None:
    if login.version < JUNE_2025:
        return came_later("resource metadata", login)
    return _after_document(login, "wrong-resource", "metadata of another resource", must_since(MODERN_VERSION, login))


@each_login(
    "login-wrong-issuer", "Refuses another issuer's metadata", "must", clauses.ISSUER_DISCOVERY, "auth-issuer-wrong"
)
def wrong_issuer(login: Login) -> Assessment | None:
    return _after_document(login, "wrong-issuer", "metadata with another issuer", must_since(MODERN_VERSION, login))


@each_login(
    "login-pkce-support", "Refuses a server that lists no PKCE", "must", clauses.CODE_PROTECTION, "auth-pkce-unlisted"
)
def pkce_support(login: Login) -> Assessment | None:
    level: Level = "must" if login.version >= NOVEMBER_2025 else "fact"
    return _after_document(login, "no-pkce", "metadata with no code_challenge_methods_supported", level)


@each_login("login-wrong-iss", "Checks the redirect's iss", "must", clauses.RESPONSE_VALIDATION, "auth-iss-wrong")
def wrong_iss(login: Login) -> Assessment | None:
    flaws: dict[Flaw, str] = {
        "wrong-iss": "an iss that is not the issuer",
        "no-iss": "no iss, though the metadata announced it",
    }
    return _after_redirect(login, flaws, "must" if login.version >= MODERN_VERSION else "fact")


@each_login("login-wrong-state", "Checks the redirect's state", "should", clauses.OPEN_REDIRECTION, "auth-state-wrong")
def wrong_state(login: Login) -> Assessment | None:
    return _after_redirect(login, {"wrong-state": "another state"}, "should" if login.version >= JUNE_2025 else "fact")


@each_login(
    "login-client-binding", "Uses a client ID only with its own issuer", "must", clauses.BINDING, "auth-issuer-moves"
)
def client_binding(login: Login) -> Assessment | None:
    if shown := next((step for step in login.steps if step.facts.client_kind == "other-issuer"), None):
        reused = f"Its {shown.step} request has a client_id that another issuer gave it."
        return broken(reused, shown.seq, level=must_since(MODERN_VERSION, login))
    registrations = [step for step in login.taken("registration") if step.status == 201]
    if len({step.facts.issuer for step in registrations}) > 1:
        return passed("It registered again with the new issuer.", registrations[-1].seq)
    return None
