"""The three grants, on oauthlib. It checks each request, and asks `_Validator` what this server knows."""

import json
from typing import Any
from urllib.parse import urlencode

from oauthlib import oauth2
from oauthlib.common import Request

from debug_server.journal.logins import LoginFacts
from debug_server.mocks.oauth.site import Site
from debug_server.mocks.oauth.store import AccessToken, Client, Code, Grant, RefreshToken, new_secret
from debug_server.protocol.spec import Json
from debug_server.variants.login import OFFLINE_SCOPE, OAuthError

GRACE_SECONDS = 30

_GRANTS = {
    "authorization_code": oauth2.AuthorizationCodeGrant,
    "refresh_token": oauth2.RefreshTokenGrant,
    "client_credentials": oauth2.ClientCredentialsGrant,
}
# oauthlib makes an attribute of every parameter, so it gets only those that it should read.
_PARAMETERS = (
    *("response_type", "redirect_uri", "scope", "code_challenge", "code_challenge_method"),
    *("grant_type", "code", "code_verifier", "refresh_token"),
)


def issue_code(site: Site, client: Client, asked: Json, facts: LoginFacts) -> str:
    """For a client whose redirect URI has been checked."""
    if asked.get("response_type") != "code":
        raise OAuthError("unsupported_response_type", "response_type must be code.")
    if asked.get("code_challenge_method") != "S256" or not asked.get("code_challenge", "").isascii():
        raise OAuthError("invalid_request", "PKCE is required: send code_challenge, and code_challenge_method=S256.")
    request = _request(client, asked)
    try:
        oauth2.AuthorizationCodeGrant(_Validator(site, client, facts)).validate_authorization_request(request)
    except oauth2.OAuth2Error as error:
        raise OAuthError(error.error, error.description or "The request is not valid.") from None
    code, grant = new_secret(), site.store.new_grant(site.realm, client.client_id, request.scopes)
    site.store.codes.put(code, Code(grant, request.redirect_uri, request.code_challenge))
    facts.grant = grant.number
    return code


def issue_tokens(site: Site, client: Client, asked: Json, facts: LoginFacts) -> Json:
    """For a client that has been authenticated."""
    if (grant_type := _GRANTS.get(asked.get("grant_type", ""))) is None:
        raise OAuthError("unsupported_grant_type", f"grant_type must be one of {', '.join(_GRANTS)}.")
    validator = _Validator(site, client, facts)
    tokens = oauth2.BearerToken(validator, lambda request: new_secret(), site.setup.token_seconds)
    _, body, status = grant_type(validator).create_token_response(_request(client, asked), tokens)
    if status != 200:
        error = json.loads(body)
        why = validator.why or error.get("error_description") or "code_verifier does not match code_challenge."
        raise OAuthError(error["error"], why, status)
    return validator.tokens


def _request(client: Client, asked: Json) -> Request:
    known = {name: asked[name] for name in _PARAMETERS if asked.get(name)}
    request = Request("", "POST", urlencode(known | {"client_id": client.client_id}))
    request.client = client
    return request


class _Validator(oauth2.RequestValidator):  # type: ignore[misc]
    def __init__(self, site: Site, client: Client, facts: LoginFacts) -> None:
        self._site, self._store, self._client, self._facts = site, site.store, client, facts
        self._grant: Grant | None = None
        self._code: Code | None = None
        self._refresh: RefreshToken | None = None
        # oauthlib's refusals do not name their cause.
        self.why = ""
        self.tokens: Json = {}

    def _yes(self, *arguments: Any) -> bool:
        return True

    authenticate_client = validate_client_id = validate_redirect_uri = validate_response_type = _yes
    is_pkce_required = _yes

    def _refuse(self, why: str) -> bool:
        self.why = why
        return False

    def validate_grant_type(self, client_id: str, grant_type: str, *rest: Any) -> bool:
        if grant_type != "client_credentials" or (self._client.secret and grant_type in self._client.grant_types):
            return True
        return self._refuse("client_credentials needs a client that has a secret and registered this grant type.")

    def get_default_redirect_uri(self, *arguments: Any) -> str | None:
        # OAuth 2.1 took redirect_uri out of the token request.
        return self._code.redirect_uri if self._code else None

    def get_default_scopes(self, *arguments: Any) -> list[str]:
        return list(self._site.setup.default_scopes)

    def validate_scopes(self, client_id: str, scopes: list[str], client: Client, request: Request) -> bool:
        """RFC 6749, section 3.3: a server may leave out scopes, and its reply says which it gave."""
        grantable = self._site.setup.grantable_scopes
        is_offline = [OFFLINE_SCOPE] if OFFLINE_SCOPE in scopes and OFFLINE_SCOPE in grantable else []
        given = [scope for scope in grantable if scope in scopes and scope != OFFLINE_SCOPE]
        request.scopes = (given or self.get_default_scopes()) + is_offline
        return True

    def _is_own(self, grant: Grant, what: str) -> bool:
        if (grant.realm, grant.client_id) != (self._site.realm, self._client.client_id):
            return self._refuse(f"The {what} is from another client or issuer.")
        self._grant, self._facts.grant = grant, grant.number
        return not grant.is_revoked or self._refuse("The grant is no longer valid. Sign in again.")

    def validate_code(self, client_id: str, code: str, client: Client, request: Request) -> bool:
        if (found := self._store.codes.get(code)) is None:
            return self._refuse("The code is unknown or has expired.")
        if not self._is_own(found.grant, "code"):
            return False
        self._code, request.scopes = found, found.grant.scopes
        if found.is_used:
            # OAuth 2.1, section 4.1.3.
            found.grant.is_revoked = True
            return self._refuse("The code was used before, so its tokens are revoked.")
        return True

    def get_code_challenge(self, *arguments: Any) -> str | None:
        return self._code.challenge if self._code else None

    def get_code_challenge_method(self, *arguments: Any) -> str:
        return "S256"

    def confirm_redirect_uri(self, client_id: str, code: str, redirect_uri: str, *rest: Any) -> bool:
        return redirect_uri == self.get_default_redirect_uri()

    def invalidate_authorization_code(self, *arguments: Any) -> None:
        assert self._code
        self._code.is_used = True

    def validate_refresh_token(self, refresh_token: str, *rest: Any) -> bool:
        if (found := self._store.refresh_tokens.get(refresh_token)) is None:
            return self._refuse("The refresh token is unknown or has expired.")
        if not self._is_own(found.grant, "refresh token"):
            return False
        self._refresh, rotation = found, self._site.setup.rotation
        if found.replaced_at is None:
            return True
        self._facts.is_reuse = True
        if rotation == "grace" and self._store.clock() < found.replaced_at + GRACE_SECONDS:
            return True
        found.grant.is_revoked = rotation == "revoke-grant"
        return self._refuse("The refresh token was used before.")

    def get_original_scopes(self, *arguments: Any) -> list[str]:
        assert self._grant
        return self._grant.scopes

    def is_within_original_scope(self, *arguments: Any) -> bool:
        return self._refuse("A refresh cannot add scopes. Sign in again.")

    def save_token(self, token: Json, request: Request) -> None:
        store, setup, scopes = self._store, self._site.setup, request.scopes
        grant = self._grant or store.new_grant(self._site.realm, self._client.client_id, scopes)
        self._facts.grant, self.tokens = grant.number, dict(token)
        store.access_tokens.put(token["access_token"], AccessToken(grant, scopes, store.clock() + token["expires_in"]))
        may_refresh = {"always": True, "offline": OFFLINE_SCOPE in grant.scopes, "never": False}[setup.refresh_tokens]
        if not may_refresh or (self._refresh and setup.rotation == "none"):
            self.tokens.pop("refresh_token", None)
        elif "refresh_token" in token:
            store.refresh_tokens.put(token["refresh_token"], RefreshToken(grant))
            if self._refresh and self._refresh.replaced_at is None:
                self._refresh.replaced_at = store.clock()
