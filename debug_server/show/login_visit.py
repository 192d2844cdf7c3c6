"""What a host does to sign in. It goes on past what a careful host would refuse, and also tries what others send."""

import json
from base64 import b64encode
from contextlib import suppress
from urllib.parse import parse_qsl, urlencode, urlsplit

from debug_server.names import CLIENT_DOCUMENT, CLIENT_ID, CLIENT_SECRET, DEBUG_TOOL
from debug_server.protocol.headers import challenge_parameter, mirrored_headers
from debug_server.protocol.spec import (
    CLIENT_CAPABILITIES_KEY,
    JSON_TYPE,
    LEGACY_VERSION,
    MODERN_VERSION,
    VERSION_KEY,
    Era,
    Json,
)
from debug_server.protocol.sse import SSE_TYPE
from debug_server.settings import origin_of
from debug_server.show.in_process import InProcessServer, Trip

_CALLBACK = "http://127.0.0.1:8976/callback"
# The pair of RFC 7636, appendix B.
_VERIFIER = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk"
_CHALLENGE = "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM"
_SERVER_DOCUMENTS = ("oauth-authorization-server", "openid-configuration")
_DEFAULT_PATHS = {"authorization": "/authorize", "token": "/token", "registration": "/register"}


class LoginVisit:
    def __init__(self, server: InProcessServer, path: str, era: Era) -> None:
        # By title, in the order sent.
        self.trips: dict[str, Trip] = {}
        # The titles of the requests that a plain host would not send, on which no later one rests.
        self.asides: set[str] = set()
        self._server, self._url, self._era = server, server.address + path, era
        self._origin = origin_of(server.address)
        self._resource: Json = {}
        self._metadata: Json = {}
        self._client: Json = {}
        self._tokens: Json = {}
        self._scopes: list[str] = []

    async def run(self) -> None:
        listing = await self._ask("tools/list, with no token", "tools/list")
        call = await self._ask("tools/call, with no token", "tools/call")
        challenge = listing.header("www-authenticate") or call.header("www-authenticate")
        if not await self._discover(challenge, ""):
            return
        await self._register()
        self._scopes = challenge_parameter(challenge, "scope").split() or self._resource.get("scopes_supported", [])
        has_token = await self._sign_in("")
        await self._try_other_requests()
        for method in ("tools/list", "tools/call") if has_token else ():
            reply = await self._ask(f"{method}, with the token", method)
            if reply.status == 403:
                self._scopes += challenge_parameter(reply.header("www-authenticate"), "scope").split()
                await self._sign_in(", for more scopes")
                await self._ask(f"{method}, with the new token", method)
        if has_token:
            await self._discover(challenge, ", again")
            await self._refresh()

    async def _discover(self, challenge: str, again: str) -> bool:
        well_known, path = f"{self._origin}/.well-known", urlsplit(self._url).path
        named = challenge_parameter(challenge, "resource_metadata").strip("'")
        usual = [f"{well_known}/oauth-protected-resource{path}", f"{well_known}/oauth-protected-resource"]
        self._resource = await self._first_found(f"resource metadata{again}", [named, *usual] if named else usual)
        if again:
            return True
        if not named and _json(self.trips["resource metadata"]):
            self.asides.add(title := "resource metadata, at the root")
            await self._send(title, "GET", usual[1])
        # With no resource metadata, 2025-03-26 takes the origin as the issuer, and then has default endpoints.
        issuer = next(iter(self._resource.get("authorization_servers", ())), "") if self._resource else self._origin
        if not issuer:
            return False
        inserted = [f"{well_known}/{name}{urlsplit(issuer).path}" for name in _SERVER_DOCUMENTS]
        urls = [*inserted, f"{issuer}/.well-known/openid-configuration"]
        self._metadata = await self._first_found("server metadata", urls)
        if _json(self.trips["server metadata"]):
            self.asides.add(title := "server metadata, at the second URL")
            await self._send(title, "GET", urls[1])
        if not self._metadata and not self._resource:
            self._metadata = {f"{name}_endpoint": self._origin + path for name, path in _DEFAULT_PATHS.items()}
        return bool(self._metadata)

    async def _first_found(self, title: str, urls: list[str]) -> Json:
        for ordinal, url in zip(("", ", at the second URL", ", at the third URL"), dict.fromkeys(urls), strict=False):
            if document := _json(await self._send(title + ordinal, "GET", url)):
                return document
        return {}

    async def _register(self) -> None:
        if "registration_endpoint" not in self._metadata:
            self._client = {"client_id": CLIENT_ID, "client_secret": CLIENT_SECRET}
            return
        self._client = _json(await self._send_registration("registration"))

    async def _send_registration(self, title: str, without: str = "") -> Trip:
        usual = {"redirect_uris": [_CALLBACK], "token_endpoint_auth_method": "none", "application_type": "native"}
        body = json.dumps({name: value for name, value in usual.items() if name != without})
        return await self._send(title, "POST", self._metadata["registration_endpoint"], JSON_TYPE, body)

    async def _sign_in(self, why: str) -> bool:
        if not self._client:
            return False
        redirect = await self._authorize(f"authorization{why}")
        if not (code := dict(parse_qsl(urlsplit(redirect.header("location")).query)).get("code")):
            return False
        fields = {"grant_type": "authorization_code", "code": code, "code_verifier": _VERIFIER}
        self._tokens = _json(await self._ask_for_token(f"token{why}", fields | {"redirect_uri": _CALLBACK}))
        return "access_token" in self._tokens

    async def _authorize(self, title: str, **changes: str) -> Trip:
        fields = {
            "response_type": "code",
            "client_id": self._client["client_id"],
            "redirect_uri": _CALLBACK,
            "code_challenge": _CHALLENGE,
            "code_challenge_method": "S256",
            "state": "state-1",
            "resource": self._resource.get("resource", self._url),
        } | ({"scope": " ".join(dict.fromkeys(self._scopes))} if self._scopes else {})
        endpoint = self._metadata["authorization_endpoint"]
        return await self._send(
            title, "GET", f"{endpoint}{'&' if '?' in endpoint else '?'}{urlencode(fields | changes)}"
        )

    async def _ask_for_token(self, title: str, fields: dict[str, str], *, names_resource: bool = True) -> Trip:
        client, headers = self._client, {}
        fields |= {"client_id": client["client_id"]} | ({"resource": self._url} if names_resource else {})
        if client.get("token_endpoint_auth_method") == "client_secret_basic":
            headers["authorization"] = (
                "Basic " + b64encode(f"{client['client_id']}:{client['client_secret']}".encode()).decode()
            )
        elif "client_secret" in client:
            fields["client_secret"] = client["client_secret"]
        form = "application/x-www-form-urlencoded"
        return await self._send(title, "POST", self._metadata["token_endpoint"], form, urlencode(fields), headers)

    async def _try_other_requests(self) -> None:
        before = set(self.trips)
        if self._client:
            others = {
                "to localhost": {"client_id": CLIENT_ID, "redirect_uri": "http://localhost:8976/callback"},
                "with an empty scope": {"scope": ""},
                "with offline_access": {"scope": " ".join([*self._scopes, "offline_access"])},
                "with a slash after the origin as resource": {"resource": f"{self._origin}/"},
            }
            if self._metadata.get("client_id_metadata_document_supported"):
                others["with a client metadata document"] = {"client_id": CLIENT_DOCUMENT}
            for how, changes in others.items():
                await self._authorize(f"authorization, {how}", **changes)
        for name in ("token_endpoint_auth_method", "application_type") if "registration" in self.trips else ():
            await self._send_registration(f"registration, with no {name}", without=name)
        self.asides |= self.trips.keys() - before

    async def _refresh(self) -> None:
        if "refresh_token" not in self._tokens:
            return
        fields = {"grant_type": "refresh_token", "refresh_token": self._tokens["refresh_token"]}
        renewed = _json(await self._ask_for_token("refresh", dict(fields)))
        if "access_token" in renewed:
            await self._ask_for_token("refresh, with the same refresh token", dict(fields))
            self._tokens |= renewed
            fields["refresh_token"] = self._tokens["refresh_token"]
            await self._ask_for_token("refresh, with no resource", fields, names_resource=False)

    async def _ask(self, title: str, method: str) -> Trip:
        params: Json = {"name": DEBUG_TOOL} if method == "tools/call" else {}
        headers = {"accept": f"{JSON_TYPE}, {SSE_TYPE}", "mcp-protocol-version": LEGACY_VERSION}
        if self._era == "modern":
            headers |= {"mcp-protocol-version": MODERN_VERSION} | mirrored_headers(method, params, None)
            params["_meta"] = {VERSION_KEY: MODERN_VERSION, CLIENT_CAPABILITIES_KEY: {}}
        if self._tokens:
            headers["authorization"] = f"Bearer {self._tokens.get('access_token')}"
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        return await self._send(title, "POST", self._url, JSON_TYPE, body, headers)

    async def _send(
        self, title: str, verb: str, url: str, kind: str = "", body: str = "", headers: dict[str, str] | None = None
    ) -> Trip:
        sent = {"host": urlsplit(url).netloc} | ({"content-type": kind} if kind else {}) | (headers or {})
        trip = self.trips[title] = Trip(verb, url, sent, body.encode())
        await self._server.replay(trip)
        return trip


def _json(trip: Trip) -> Json:
    """Empty unless the request succeeded."""
    with suppress(ValueError):
        return dict(json.loads(trip.body)) if trip.status in (200, 201) else {}
    return {}
