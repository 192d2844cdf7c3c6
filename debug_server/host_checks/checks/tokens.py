"""Where a host sends its tokens, and what it does when one ends or never works."""

from collections import deque

from debug_server.host_checks.checks.signing_in import A_LOGIN, JUNE_2025, each_fair_login, each_login, must_since
from debug_server.host_checks.logins import Login
from debug_server.host_checks.registry import Assessment, broken, fact, of_client, passed, unclear
from debug_server.host_checks.seen import Seen
from debug_server.protocol import login_clauses as clauses

LOOP_TRIES = 10
LOOP_SECONDS = 60


@each_login(
    "login-token-in-header",
    "Sends the token only in the Authorization header",
    "must",
    clauses.TOKEN_REQUIREMENTS,
    A_LOGIN,
)
def token_in_header(login: Login) -> Assessment | None:
    finding, has_token = None, dict[str | None, bool]()
    for request, access in login.requests:
        if access.has_token_in_url:
            return broken(f"The URL of {request.method or request.verb} has a token.", request.seq)
        # A POST with no token may be how a host asks for a new challenge.
        if (
            access.token == "none"
            and request.verb != "POST"
            and request.connection
            and has_token.get(request.connection)
        ):
            return broken(f"In a session that has signed in, {request.verb} was sent with no token.", request.seq)
        has_token[request.connection] = access.token == "valid"
        if access.token == "valid":
            finding = passed("The token is in the Authorization header, and in no URL.", request.seq)
    if leak := next((step for step in login.steps if step.facts.has_token_in_url), None):
        return broken(f"The URL of the {leak.step} request has a token or another secret.", leak.seq, level="should")
    return finding


@of_client("Login")(
    "login-token-audience",
    "Sends a token only to the server that it is for",
    "must",
    clauses.TOKEN_HANDLING,
    "logins at two endpoints",
)
def token_audience(seen: Seen) -> Assessment | None:
    logins = [login for login in seen.logins if not login.is_mixed_up]
    for login in logins:
        if stray := next((request for request, access in login.requests if access.token == "other-audience"), None):
            sent = f"It sent {stray.endpoint} a token that was issued for another endpoint."
            return broken(sent, stray.seq, level=must_since(JUNE_2025, login))
    for login in logins:
        for step in login.taken("registration", "authorization", "token", "refresh"):
            if step.facts.has_bearer_token:
                return broken(f"Its {step.step} request has the MCP server's access token.", step.seq, level="should")
    count = sum(any(access.token == "valid" for _, access in login.requests) for login in logins)
    return passed("It signed in at more than one endpoint, and sent each only its own token.") if count > 1 else None


def _expiries(login: Login) -> list[int]:
    return [request.seq for request, access in login.challenges if access.token == "expired"]


@each_fair_login("login-refresh", "Refreshes an expired token", "fact", clauses.REFRESH_TOKENS, "auth-refresh")
def refresh(login: Login) -> Assessment | None:
    if done := [step for step in login.taken("refresh") if step.status == 200]:
        return passed("It got a new token with its refresh token.", done[-1].seq)
    if (expiries := _expiries(login)) and (again := login.taken("authorization", after=expiries[0])):
        return fact("When its token expired, it signed in again.", again[0].seq)
    return None


@each_fair_login(
    "login-refresh-kept", "Can refresh a second time", "should", clauses.rfc(6749, "6"), "auth-refresh-not-rotated"
)
def refresh_kept(login: Login) -> Assessment | None:
    first = next((step for step in login.taken("refresh") if step.status == 200), None)
    if first is None:
        return None
    # Only once the new token has worked, since calls that were on their way still had the old one.
    worked = next((each.seq for each, access in login.requests if each.seq > first.seq and access.token == "valid"), 0)
    ended = next((seq for seq in _expiries(login) if worked and seq > worked), None)
    if ended is None or not (following := login.taken("refresh", "authorization", after=ended)):
        return None
    if following[0].step == "authorization":
        return broken("It refreshed once, but signed in again when the next token expired.", following[0].seq)
    return passed("It refreshed a second time.", following[0].seq) if following[0].status == 200 else None


@each_login(
    "login-refresh-once", "Refreshes once for parallel calls", "should", clauses.TOKEN_THEFT, "auth-refresh-single-use"
)
def refresh_once(login: Login) -> Assessment | None:
    refreshes = login.taken("refresh")
    if reuse := next((step for step in refreshes if step.facts.is_reuse), None):
        return broken("It sent a refresh token that it had already exchanged.", reuse.seq)
    if not refreshes:
        return None
    grant = refreshes[0].facts.grant
    refused = [each for each, access in login.challenges if access.token == "expired" and access.grant == grant]
    if len(refused) > len(refreshes):
        return passed(
            f"{len(refused)} requests found the token expired, and no refresh token was sent twice.", refreshes[0].seq
        )
    return unclear("It refreshed, but no two calls found the token expired at the same time.")


@each_login("login-no-loop", "Does not repeat the login in a loop", "should", clauses.STEP_UP, A_LOGIN)
def no_loop(login: Login) -> Assessment | None:
    calls = deque(each.seq for each, access in login.requests if each.method == "tools/call" and not access.is_refused)
    # A registration that works is followed by the authorization, and a code by its exchange.
    tries = [
        step
        for step in login.taken("registration", "authorization", "token", "refresh")
        if not (step.status == 201 or step.facts.awaits_consent or step.facts.grant_type == "authorization_code")
    ]
    recent: deque[float] = deque(maxlen=LOOP_TRIES)
    for step in tries:
        while calls and calls[0] < step.seq:
            calls.popleft()
            recent.clear()
        recent.append(step.started)
        if len(recent) == LOOP_TRIES and step.started - recent[0] < LOOP_SECONDS:
            return broken(
                f"It tried for a token {LOOP_TRIES} times in a minute, with no call getting through.", step.seq
            )
    count = "once" if len(tries) == 1 else f"{len(tries)} times"
    return passed(f"It tried to sign in or refresh {count}, and did not loop.", tries[-1].seq) if tries else None
