"""One user's login to one server: signing in, refreshing, and signing in again for more scopes."""

import asyncio
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

import httpx2
from mcp.client.oauth import (
    AuthorizationRequiredError,
    Challenge,
    InMemoryOAuthStore,
    OAuthApp,
    OAuthError,
    ServerSettings,
    authorize_in_browser,
)

from debug_server.client.exchange import ClientExchange, excerpt
from debug_server.client.guarded import GuardedTransport
from debug_server.client.http import USER_AGENT
from debug_server.client.login import LoginError, LoginOptions
from debug_server.client.login.steps import WatchedSteps
from debug_server.client.target import Target, TargetError
from debug_server.processes import spared
from debug_server.protocol.redaction import Secrets, redact
from debug_server.text import printable

# How long a person has to sign in, as a multiple of the timeout for one reply.
BROWSER_TIMEOUTS = 30

_CLIENT_NAME = "debug-server"
# A registered client cannot have the SDK's default, whose path differs for each authorization server.
_PLAIN_REDIRECT_URI = "http://127.0.0.1:0/callback"
# A server that refuses every token must not open one browser tab after another.
_SIGN_IN_WINDOW_SECONDS = 120
_MOST_SIGN_INS_IN_WINDOW = 3


def with_login(target: Target, options: LoginOptions) -> Target:
    """The target, with a login that starts at `sign_in` or when the server first asks for one."""
    if not target.url:
        raise TargetError("--login needs a URL: a server on stdio takes its credentials from --env")
    if "authorization" in target.headers:
        raise TargetError("--login sets the Authorization header, so leave out the one that you gave")
    try:
        return replace(target, login=Login(target, options))
    except (ValueError, OAuthError, httpx2.InvalidURL) as error:
        raise TargetError(f"--login: {str(error).partition('. ')[0]}") from None


class Login:
    def __init__(self, target: Target, options: LoginOptions) -> None:
        self.options = options
        self.steps = WatchedSteps(target, options)
        # Of the last sign-in, if it failed.
        self.failure: LoginError | None = None
        self.may_open_browser = True
        # Whether the server has taken a token of the last sign-in.
        self.was_accepted = False
        self._target = target
        self._signing_in: asyncio.Task[None] | None = None
        self._asked_at: dict[tuple[str, ...], list[float]] = {}
        self._deadlines: set[asyncio.Timeout] = set()
        redirect_uri = options.redirect_uri or (_PLAIN_REDIRECT_URI if options.client_id else None)
        settings = ServerSettings(
            issuer=options.issuer,
            scopes=None if options.scope is None else options.scope.split(),
            redirect_uri=redirect_uri,
            allow_fixed_redirect_uri=bool(redirect_uri),
            token_timeout=target.timeout,
        )
        app = OAuthApp(
            _CLIENT_NAME,
            store=InMemoryOAuthStore(),
            server_settings={target.url: settings},
            steps=self.steps,
            http_client_factory=lambda: httpx2.AsyncClient(
                transport=GuardedTransport.named_by(target, options.issuer), headers={"user-agent": USER_AGENT}
            ),
        )
        self._auth = app.auth(target.url, user_id="local")

    @property
    def secrets(self) -> Secrets:
        return self.steps.secrets

    async def authorization(self) -> str:
        """The header's value, refreshed if it is about to expire. It is empty before the first sign-in."""
        if not self.steps.tokens:
            return ""
        # If the refresh fails, the old token goes out, and the server's refusal starts a new sign-in.
        with suppress(OAuthError):
            await self._auth.get_access_token()
        return f"Bearer {self.steps.tokens.access_token}"

    async def renew(self, sent: str, reply: httpx2.Response) -> bool:
        """Whether the reply refuses the token that was sent, and there is now another one to try."""
        if not (challenge := Challenge.from_response(reply, self._target.url)):
            self.was_accepted |= bool(sent) and reply.is_success
            return False
        try:
            await self._auth.get_access_token(rejected_token=sent.removeprefix("Bearer "), challenge=challenge)
        except AuthorizationRequiredError as error:
            if reply.request.method == "POST":
                await self._sign_in_again(challenge, error)
        except OAuthError as error:
            self._say(f"The login could not be refreshed: {self._described(error)}")
        return await self.authorization() != sent

    async def sign_in(self, refusal: ClientExchange | None = None) -> None:
        """`refusal` is the server's 401, if one was seen. Raises LoginError."""
        reply = httpx2.Response(401, headers=_challenge_header(refusal))
        await self._sign_in(Challenge.from_response(reply, self._target.url) if refusal else None)
        if self.failure:
            raise self.failure

    async def refresh(self) -> None:
        """Raises LoginError."""
        try:
            await self._auth.refresh()
        except OAuthError as error:
            raise self._described(error) from None

    async def sign_out(self) -> bool:
        """Whether the authorization server revoked the tokens."""
        return await self._auth.delete_tokens()

    @contextmanager
    def pausing(self, deadline: asyncio.Timeout) -> Iterator[None]:
        """The time that a person takes to sign in does not count against this deadline."""
        self._deadlines.add(deadline)
        try:
            yield
        finally:
            self._deadlines.discard(deadline)

    def _may_sign_in(self, challenge: Challenge) -> bool:
        """Soon again only if the last token worked for a while, as when the server has since restarted."""
        start, purpose = time.monotonic() - _SIGN_IN_WINDOW_SECONDS, _purpose(challenge)
        recent = sum(when > start for when in self._asked_at.get(purpose, ()))
        most = _MOST_SIGN_INS_IN_WINDOW if self.was_accepted and not purpose else 1
        return self.may_open_browser and recent < most

    async def _sign_in_again(self, challenge: Challenge, why: OAuthError) -> None:
        if not self._signing_in or self._signing_in.done():
            if not self._may_sign_in(challenge):
                return
            if why.error_code == "invalid_client":
                self._say("The authorization server has forgotten this client. It may keep its clients only in memory.")
            self._signing_in = asyncio.create_task(self._sign_in(challenge))
        now = asyncio.get_running_loop().time
        left = {each: when - now() for each in self._deadlines if (when := each.when()) and not each.expired()}
        for deadline in left:
            deadline.reschedule(None)
        try:
            # The person may go on signing in after the request that asked for it has been given up.
            await asyncio.shield(self._signing_in)
        finally:
            for deadline in self._deadlines & left.keys():
                if not deadline.expired():
                    deadline.reschedule(now() + left[deadline])
        if self.failure:
            self._say(f"The login failed at the {self.failure.step}: {self.failure}")

    async def _sign_in(self, challenge: Challenge | None) -> None:
        self.failure, self.was_accepted = None, False
        try:
            seconds = BROWSER_TIMEOUTS * self._target.timeout
            await authorize_in_browser(self._auth, challenge, open_url=self._open_browser, timeout=seconds)
        except OAuthError as error:
            self.failure = self._described(error)
        except LoginError as error:
            self.failure = error
        self._asked_at.setdefault(_purpose(challenge), []).append(time.monotonic())

    async def _open_browser(self, start_url: str) -> None:
        """`start_url` is on this machine and redirects, so no program is started with text from the server."""
        url = self.steps.pending.url if self.steps.pending else start_url
        is_whole = redact(self._redact(url)) == url
        self._say("Sign in with your browser. If it does not open, go to:")
        self._say(f"  {url if is_whole else start_url}")
        # In a process of its own, a browser can neither block us nor write into our output.
        with spared():
            subprocess.Popen(
                [sys.executable, "-I", "-m", "webbrowser", start_url],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )

    def _described(self, error: OAuthError) -> LoginError:
        if isinstance(error.__cause__, LoginError):
            return error.__cause__
        # What follows the first sentence is advice for a program that uses the SDK.
        said = str(error).partition(". ")[0]
        cause = error.__cause__
        while isinstance(cause, OAuthError):
            cause = cause.__cause__
        detail = error.description or (error.response.text if error.response else "") or str(cause or "")
        said += f" ({excerpt(self._redact(detail).encode(errors='replace'))})" if detail else ""
        return LoginError(self.steps.step, self._redact(said), error.reason, error.error_code)

    def _redact(self, text: str) -> str:
        return str((self._target.secrets | self.secrets).redact(text))

    def _say(self, text: str) -> None:
        print(printable(text), file=sys.stderr, flush=True)


def _challenge_header(refusal: ClientExchange | None) -> dict[bytes, bytes]:
    return {b"www-authenticate": refusal.headers.get("www-authenticate", "").encode()} if refusal else {}


def _purpose(challenge: Challenge | None) -> tuple[str, ...]:
    return challenge.scopes if challenge and challenge.insufficient_scope else ()
