"""A small host that signs in, and can be given one fault. It shares no code with the product."""

import base64
import hashlib
import json
import re
import secrets
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.support.client import Client, http

CALLBACK = "http://127.0.0.1:7777/callback"
RESOURCE_DOCUMENT = "/.well-known/oauth-protected-resource"


class Stopped(Exception):
    """The host gave up its login."""


def origin_and_path(url):
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}", parts.path


def query_of(response):
    return dict(parse_qsl(urlsplit(response.headers["location"]).query))


def without_none(parameters):
    return {name: value for name, value in parameters.items() if value is not None}


class Host(Client):
    """Each step is a method. The three dictionaries change what it sends; None leaves a parameter out."""

    most_logins = 2
    validates = ("resource", "issuer", "pkce", "iss", "state")

    def __init__(self, url, era="modern", *, registration=None, authorization=None, exchange=None, **options):
        self.registration, self.authorization, self.token_fields = (
            registration or {},
            authorization or {},
            exchange or {},
        )
        self.tokens, self.clients, self.scopes, self.challenge = {}, {}, [], {}
        super().__init__(url, era, handshake=False, **options)

    def use(self, tool="debug-tool"):
        if self.era == "legacy" and not self.session:
            self.result("initialize", self.initialize_params)
            self.notify("notifications/initialized")
        return self.call(tool)

    def send(self, message, headers=None):
        bearer = {"authorization": f"Bearer {self.tokens['access_token']}"} if self.tokens else {}
        response = super().post(message, bearer | (headers or {}))
        if response.status_code in (401, 403):
            self.challenge = dict(re.findall(r'(\w+) ?= ?"([^"]*)"', response.headers.get("www-authenticate", "")))
        return response

    def post(self, message, headers=None):
        for _ in range(self.most_logins):
            if (response := self.send(message, headers)).status_code not in (401, 403):
                return response
            self.discover()
            if response.status_code == 403 or not self.refresh():
                self.sign_in()
        if (response := self.send(message, headers)).status_code in (401, 403):
            raise Stopped("still refused")
        return response

    def require(self, what, holds):
        if what in self.validates and not holds:
            raise Stopped(what)

    def first_document(self, urls):
        replies = (reply for reply in map(http.get, urls) if "json" in reply.headers["content-type"])
        return next((reply.json() for reply in replies if reply.status_code == 200), None)

    def resource_urls(self):
        origin, path = origin_and_path(self.url)
        named = self.challenge.get("resource_metadata")
        return [named] if named else [origin + RESOURCE_DOCUMENT + path, origin + RESOURCE_DOCUMENT]

    def server_urls(self):
        origin, path = origin_and_path(self.issuer)
        inserted = [
            f"{origin}/.well-known/{name}{path}" for name in ("oauth-authorization-server", "openid-configuration")
        ]
        return [*inserted, f"{self.issuer}/.well-known/openid-configuration"]

    def discover(self):
        origin = origin_and_path(self.url)[0]
        is_old = self.version == "2025-03-26"
        self.resource = {"authorization_servers": [origin]} if is_old else self.first_document(self.resource_urls())
        if not (self.resource or {}).get("authorization_servers"):
            raise Stopped("no resource metadata")
        self.require("resource", self.resource.get("resource", origin) in (self.url, origin))
        self.issuer = self.resource["authorization_servers"][0]
        self.server = self.first_document(self.server_urls())
        if self.server is None and is_old:
            paths = {"authorization": "authorize", "token": "token", "registration": "register"}
            self.server = {f"{name}_endpoint": f"{origin}/{path}" for name, path in paths.items()} | {"issuer": origin}
        elif self.server is None:
            raise Stopped("no server metadata")
        self.require("issuer", self.server["issuer"] == self.issuer)
        self.require("pkce", is_old or "code_challenge_methods_supported" in self.server)

    @property
    def client(self):
        if self.issuer not in self.clients:
            self.clients[self.issuer] = self.register()
        return self.clients[self.issuer]

    def register(self):
        if "registration_endpoint" not in self.server:
            return {"client_id": "debug-client", "client_secret": "debug-secret"}
        usual = {"redirect_uris": [CALLBACK], "token_endpoint_auth_method": "none", "application_type": "native"}
        reply = http.post(self.server["registration_endpoint"], json=without_none(usual | self.registration))
        if reply.status_code != 201:
            raise Stopped(f"registration got {reply.status_code}")
        return reply.json()

    def choose_scopes(self):
        named = self.challenge.get("scope", "").split() or self.resource.get("scopes_supported", [])
        return list(dict.fromkeys(self.scopes + named))

    def authorization_url(self):
        self.verifier, self.scopes = secrets.token_urlsafe(40), self.choose_scopes()
        usual = {
            "response_type": "code",
            "client_id": self.client["client_id"],
            "redirect_uri": CALLBACK,
            "code_challenge": base64.urlsafe_b64encode(hashlib.sha256(self.verifier.encode()).digest()).rstrip(b"="),
            "code_challenge_method": "S256",
            "state": "the-state",
            "scope": " ".join(self.scopes) or None,
            "resource": self.resource.get("resource"),
        }
        endpoint = self.server["authorization_endpoint"]
        return endpoint + ("&" if "?" in endpoint else "?") + urlencode(without_none(usual | self.authorization))

    def authorize(self):
        reply = http.get(self.authorization_url())
        if reply.status_code != 302:
            raise Stopped(f"authorization got {reply.status_code}")
        answer = query_of(reply)
        may_lack_iss = not self.server.get("authorization_response_iss_parameter_supported")
        self.require("iss", answer["iss"] == self.server["issuer"] if "iss" in answer else may_lack_iss)
        self.require("state", answer.get("state") == self.authorization.get("state", "the-state"))
        if "error" in answer:
            raise Stopped(answer["error"])
        return answer["code"]

    def ask_for_token(self, **fields):
        client, credentials = self.client, None
        if client.get("token_endpoint_auth_method") == "client_secret_basic":
            credentials = client["client_id"], client["client_secret"]
        else:
            fields = {"client_id": client["client_id"], "client_secret": client.get("client_secret")} | fields
        fields = without_none({"resource": self.resource.get("resource")} | fields | self.token_fields)
        return http.post(self.server["token_endpoint"], data=fields, auth=credentials)

    def exchange_code(self, code, **changes):
        fields = {"grant_type": "authorization_code", "code": code, "code_verifier": self.verifier}
        return self.ask_for_token(
            **fields | {"redirect_uri": self.authorization.get("redirect_uri", CALLBACK)} | changes
        )

    def sign_in(self):
        reply = self.exchange_code(self.authorize())
        if not reply.text.startswith("{") or "access_token" not in reply.json():
            raise Stopped("no token")
        self.tokens, self.token_issuer = reply.json(), self.issuer

    def refresh(self):
        if "refresh_token" not in self.tokens or self.token_issuer != self.issuer:
            return False
        reply = self.ask_for_token(grant_type="refresh_token", refresh_token=self.tokens["refresh_token"])
        if reply.status_code == 200:
            self.tokens = self.tokens | reply.json()
        elif reply.json()["error"] == "invalid_client":
            self.clients.clear()
        return reply.status_code == 200


def api(url, part):
    """Of the run that the URL is in."""
    origin, path = origin_and_path(url)
    return http.get(f"{origin}/api/runs/{path.split('/')[2]}/{part}")


def end_run(url):
    """As `test` does when its driver has finished with a host that gave up."""
    origin, path = origin_and_path(url)
    variant = re.search(r"/variant/([a-z0-9-]+)/mcp", path)
    route = f"{origin}/api/runs/{path.split('/')[2]}/variants/{variant[1] if variant else 'known-good'}"
    return http.post(route, json={"ending": "rejected"}).raise_for_status().json()


def steps(url):
    return [entry for entry in api(url, "journal").json()["entries"] if entry["kind"] == "login"]


def verdicts(url, client=None):
    report = api(url, "report" + (f"?{urlencode({'client': client})}" if client else ""))
    return {
        each["id"]: each["verdict"] for each in json.loads(report.text)["results"] if each["id"].startswith("login-")
    }
