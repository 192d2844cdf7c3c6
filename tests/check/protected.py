"""A login in front of the fake server, with an authorization server of its own, that a test can break in one way."""

import base64
import uuid
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.check.fake import DROP, Raw, as_json

PAGE = Raw(b"<!doctype html><p>Welcome", type="text/html")
MISSING = Raw(status=404)


class Protected:
    """Use `.on` as a Fake's. Each keyword is a step: a dict is merged into its document, and a function or a reply
    replaces its reply. In a text, {base} is the server's URL without /mcp, and {origin} is its origin."""

    def __init__(self, only=None, lifetime=3600, **steps):
        self.only, self.lifetime, self.steps = only, lifetime, steps
        self.name, self.on = "", {"*": self.answer}
        self.clients, self.scopes, self.issued, self.asked = {}, {}, [], []

    def answer(self, request, good):
        url = urlsplit(request.path)
        self.name = next((part for part in url.path.split("/") if len(part) == 32), self.name)
        self.origin = f"http://{request.headers['host']}"
        self.base = f"{self.origin}/{self.name}"
        request.form = dict(parse_qsl(url.query or request.body.decode()))
        step = self._step(request, url.path.replace(self.name, "NAME"))
        self.asked.append(step)
        change = self.steps.get(step)
        reply = good if step == "mcp" else getattr(self, f"_{step}", lambda _: MISSING)(request)
        if isinstance(change, dict):
            merged = {**reply, **change}
            reply = {key: self.filled(value) for key, value in merged.items() if value is not DROP}
        elif change:
            reply = change(request, reply, self) if callable(change) else change
        return Raw(status=401, headers=reply) if step in ("challenge", "refused") and isinstance(reply, dict) else reply

    def filled(self, value):
        if isinstance(value, list):
            return [self.filled(each) for each in value]
        return value.format(base=self.base, origin=self.origin, name=self.name) if isinstance(value, str) else value

    def _step(self, request, path):
        if path != "/NAME/mcp":
            return {
                "/.well-known/oauth-protected-resource/NAME/mcp": "resource",
                "/.well-known/oauth-authorization-server/NAME": "server",
                "/.well-known/oauth-authorization-server": "root",
                "/NAME/.well-known/openid-configuration": "openid",
                "/NAME/mcp/.well-known/oauth-protected-resource": "mounted",
            }.get(path, path.removeprefix("/NAME/"))
        if request.verb == "OPTIONS":
            return "preflight"
        token = request.headers.get("authorization", "").removeprefix("Bearer ")
        if token in self.scopes or (self.only and request.method != self.only):
            return "mcp"
        return "refused" if token else "challenge"

    def _preflight(self, request):
        return Raw(status=204)

    def _challenge(self, request):
        metadata = f"{self.origin}/.well-known/oauth-protected-resource/{self.name}/mcp"
        return {"www-authenticate": f'Bearer resource_metadata="{metadata}"'}

    _refused = _challenge

    def _resource(self, request):
        return {"resource": f"{self.base}/mcp", "authorization_servers": [self.base]}

    def _server(self, request):
        return {
            "issuer": self.base,
            "authorization_endpoint": f"{self.base}/authorize",
            "token_endpoint": f"{self.base}/token",
            "registration_endpoint": f"{self.base}/register",
            "revocation_endpoint": f"{self.base}/revoke",
            "response_types_supported": ["code"],
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": ["none", "client_secret_basic", "client_secret_post"],
        }

    def _register(self, request):
        client = {**request.message, "client_id": uuid.uuid4().hex[:12]}
        if client["token_endpoint_auth_method"] != "none":
            client["client_secret"] = self._secret()
        self.clients[client["client_id"]] = client
        return client

    def _authorize(self, request):
        self.scope = request.form.get("scope", "")
        back = urlencode({"code": self._secret(), "state": request.form["state"]})
        return Raw(status=302, headers={"location": f"{request.form['redirect_uri']}?{back}"})

    def _token(self, request):
        name, secret = request.form.get("client_id"), request.form.get("client_secret")
        if basic := request.headers.get("authorization"):
            name, secret = base64.b64decode(basic.split()[1]).decode().split(":")
        if name not in self.clients or self.clients[name].get("client_secret") != secret:
            return oauth_error("invalid_client", 401)
        if request.form.get("code", request.form.get("refresh_token")) not in self.issued:
            return oauth_error("invalid_grant")
        self.issued.append(request.form.get("code_verifier") or self._secret())
        self.scopes[token := self._secret()] = self.scope
        return {"access_token": token, "refresh_token": self._secret(), "expires_in": self.lifetime}

    def _revoke(self, request):
        self.scopes.clear()
        return Raw()

    def _secret(self):
        self.issued.append(uuid.uuid4().hex[:20])
        return self.issued[-1]


def oauth_error(code, status=400, **more):
    return as_json({"error": code, **more}, status=status)
