"""The SDK's steps of a login, watched so that each secret is known before anything can repeat it."""

from collections.abc import Awaitable, Callable, Sequence
from urllib.parse import parse_qs, urlsplit

from mcp.client.oauth import (
    Discovery,
    OAuthError,
    OAuthSteps,
    PendingAuthorization,
    RegisteredClient,
    StepContext,
    Tokens,
)

from debug_server.client.login import LoginOptions, Step
from debug_server.client.target import Target
from debug_server.protocol.redaction import Secrets


class WatchedSteps(OAuthSteps):
    def __init__(self, target: Target, options: LoginOptions) -> None:
        self.step: Step = "discovery"
        self.secrets = Secrets()
        self.pending: PendingAuthorization | None = None
        self.tokens: Tokens | None = None
        # Gets the authorization URL before the browser does, and may raise LoginError.
        self.before_browser: Callable[[str], Awaitable[None]] | None = None
        self._target, self._options = target, options
        self.hide(options.client_secret)

    async def discover(self, ctx: StepContext, /) -> Discovery:
        self.step = "discovery"
        return await super().discover(ctx)

    async def get_client(self, ctx: StepContext, discovery: Discovery, scopes: Sequence[str], /) -> RegisteredClient:
        self.step = "registration"
        options, issuer = self._options, discovery.authorization_server.issuer
        if not options.client_id:
            client = await super().get_client(ctx, discovery, scopes)
            self.hide(client.client_secret)
            return client
        if options.client_secret and not (options.issuer or self._target.is_local):
            said = f"the client secret would go to {issuer}; if your client is registered there, give it as --issuer"
            raise OAuthError(said, reason="issuer_unconfirmed")
        return RegisteredClient(issuer=issuer, client_id=options.client_id, client_secret=options.client_secret)

    async def start_authorization(
        self,
        ctx: StepContext,
        discovery: Discovery,
        client: RegisteredClient,
        scopes: Sequence[str],
        /,
        **params: str | None,
    ) -> PendingAuthorization:
        self.step = "authorization"
        self.pending = await super().start_authorization(ctx, discovery, client, scopes, **params)
        self.hide(self.pending.code_verifier)
        if self.before_browser:
            await self.before_browser(self.pending.url)
        return self.pending

    async def finish_authorization(
        self, ctx: StepContext, pending: PendingAuthorization, callback_url: str, /, **params: str | None
    ) -> Tokens:
        if codes := parse_qs(urlsplit(callback_url).query).get("code"):
            self.hide(*codes)
        try:
            return self._keep(await super().finish_authorization(ctx, pending, callback_url, **params))
        except OAuthError as error:
            if codes and not error.reason.startswith(("iss_", "redirect_uri_", "invalid_callback")):
                self.step = "token request"
            raise

    async def refresh(self, ctx: StepContext, tokens: Tokens, /, **params: str | None) -> Tokens:
        self.step = "refresh"
        return self._keep(await super().refresh(ctx, tokens, **params))

    def _keep(self, tokens: Tokens) -> Tokens:
        self.hide(tokens.access_token, tokens.refresh_token, tokens.extra.get("id_token"))
        self.tokens = tokens
        return tokens

    def hide(self, *values: object) -> None:
        for value in values:
            if isinstance(value, str):
                self.secrets |= Secrets(settings={"token": value})
