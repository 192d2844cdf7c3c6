"""Logins, walked with no credentials, and then with --login."""

from dataclasses import replace

from tests.check.cases import Case
from tests.check.fake import DROP, Raw, as_json
from tests.check.protected import MISSING, PAGE, Protected, oauth_error

CALL = "tools/call"
PUBLIC = {"connector_url": "https://weather.example/mcp"}
NO_CORS = {"access-control-allow-origin": DROP}
TOOL_ERROR = {"isError": True, "content": [{"type": "text", "text": "Token expired"}]}


def walked(rule, says, verdict="", is_first=True, **steps):
    return Case(rule, says, on=Protected(**steps).on, verdict=verdict, is_first=is_first and bool(says))


def signed_in(rule, says, verdict="", **steps):
    return replace(walked(rule, says, verdict, False, **steps), options={"login": True, "era": "legacy"})


def challenge(value):
    return {"www-authenticate": value}


def without_cors(request, good, login):
    return Raw(status=401, headers={**good, **NO_CORS})


def as_root(request, good, login):
    return {**login._server(request), "issuer": login.origin}


def renamed(request, good, login):
    return {"x-amzn-remapped-www-authenticate": good["www-authenticate"]}


def forbidden(request, good, login):
    return Raw(status=403, headers=good)


def as_step(step, **options):
    return lambda request, good, login: as_json(getattr(login, f"_{step}")(request), **options)


def without_claude(request, good, login):
    return Raw(b"Blocked", 403) if "Claude" in request.headers["user-agent"] else good


def result(value):
    message = {"jsonrpc": "2.0", "result": {"resultType": "complete", **value}}
    return lambda request, good, login: as_json({**message, "id": request.message["id"]})


def asks_in_the_result(request, good, login):
    return result({**TOOL_ERROR, "_meta": {"mcp/www_authenticate": [good["www-authenticate"]]}})(request, good, login)


def exact_port(request, good, login):
    is_registered = request.form["redirect_uri"] in login.clients[request.form["client_id"]]["redirect_uris"]
    return good if is_registered else oauth_error("invalid_request")


def consent(policy):
    def page(request, good, login):
        is_browser = "urllib" in request.headers["user-agent"]
        return good if is_browser else Raw(b"<form>", type="text/html", headers={"content-security-policy": policy})

    return page


def on_grant(grant, reply):
    return lambda request, good, login: reply if request.form["grant_type"] == grant else good


def body_only(request, good, login):
    return oauth_error("invalid_client", 401) if "authorization" in request.headers else good


def no_refresh_token(request, good, login):
    return {"access_token": good["access_token"], "expires_in": 60} if isinstance(good, dict) else good


def redirects_with(query):
    return lambda request, good, login: Raw(
        status=302, headers={"location": f"{request.form['redirect_uri']}?state={request.form['state']}&{query}"}
    )


def loses_tokens(request, good, login):
    login.scopes.clear()
    return good


CASES = [
    walked("connection.login", "was not checked", "info"),
    walked("connection.login", "was not checked", "info", False, only=CALL),
    walked(
        "connection.login-discovery", "no host can sign in", "warn", False, challenge=Raw(status=401), resource=MISSING
    ),
    walked("login.status", "403 Forbidden", "fail", challenge=forbidden),
    walked("login.status", "_meta", "warn", only=CALL, challenge=asks_in_the_result),
    walked("login.no-challenge", "no WWW-Authenticate", "warn", challenge=Raw(status=401)),
    walked("login.no-challenge", "no WWW-Authenticate", "warn", only=CALL, challenge=Raw(status=401)),
    walked("login.no-challenge", None, challenge=renamed),
    walked("login.renamed-challenge", "x-amzn-remapped", "warn", challenge=renamed),
    walked("login.challenge", "no resource_metadata", "warn", challenge=challenge('Bearer realm="api"')),
    walked("login.challenge", "single quotes", challenge=challenge("Bearer resource_metadata='{base}/x'")),
    walked(
        "login.challenge", "absolute", "fail", challenge=challenge('Bearer resource_metadata="/x"'), resource=MISSING
    ),
    walked(
        "login.offline-access", "scopes_supported", "info", False, resource={"scopes_supported": ["offline_access"]}
    ),
    walked("login.bad-token", "500", "warn", refused=Raw(status=500)),
    walked("login.bad-token", "Token expired", "warn", only=CALL, refused=result(TOOL_ERROR)),
    walked("login.any-token", "any token", "fail", refused=result({})),
    walked("login.metadata-protected", "401", "fail", resource=Raw(status=401)),
    walked("login.metadata-protected", "403", "fail", server=Raw(status=403)),
    walked("login.metadata-misplaced", "a web page", "fail", resource=PAGE, mounted=as_step("resource")),
    walked("login.resource-metadata", "no metadata", "fail", resource=as_json({"ok": True})),
    walked("login.resource-metadata", "MiB", "fail", resource=Raw(b" " * 2**21)),
    walked("login.resource-metadata", "it answers", "fail", challenge=challenge('Bearer resource_metadata="{base}/x"')),
    walked("login.metadata-misplaced", "in `authorization_servers`, not", "fail", server=MISSING, root=as_root),
    walked(
        "login.old-discovery",
        "2025-03-26",
        "warn",
        False,
        challenge=challenge("Bearer"),
        resource=MISSING,
        root=as_root,
    ),
    walked("login.server-metadata", "openid-configuration got", "fail", server=MISSING),
    walked("login.server-metadata", None, server=MISSING, openid=as_step("server")),
    walked("login.metadata-reply", "text/plain", "warn", server=as_step("server", type="text/plain")),
    walked("login.metadata-reply", "a web page", "warn", server=PAGE, openid=as_step("server")),
    walked("login.inner-address", "app:8080", "fail", resource={"resource": "http://app:8080/{name}/mcp"}),
    walked("login.inner-address", "issuer is", "fail", server={"issuer": "http://127.0.0.1:8080/{name}"}),
    walked("login.resource", "other.example", "fail", resource={"resource": "https://other.example/{name}/mcp"}),
    walked("login.resource", "/mc", "fail", resource={"resource": "{base}/mc"}),
    walked("login.resource", "some hosts", "warn", resource={"resource": "{base}/mcp/"}),
    walked("login.resource", "just the origin", "info", False, resource={"resource": "{origin}"}),
    replace(walked("login.resource", "hosts are given", "warn"), options=PUBLIC),
    replace(walked("login.resource", None, resource={"resource": PUBLIC["connector_url"]}), options=PUBLIC),
    walked("login.no-issuer", "absent", "fail", resource={"authorization_servers": DROP}),
    walked("login.no-issuer", "http://[", "fail", resource={"authorization_servers": ["http://["]}),
    walked("login.issuer", "other.example", "fail", server={"issuer": "https://other.example"}),
    walked("login.issuer", "absent", "fail", server={"issuer": DROP}),
    walked("login.endpoints", '"/token"', "fail", server={"token_endpoint": "/token"}),
    walked("login.endpoints", "http://other", "fail", server={"token_endpoint": "http://other.example/token"}),
    walked("login.pkce", "plain", "fail", server={"code_challenge_methods_supported": ["plain"]}),
    walked("login.no-registration", "--client-id", "info", False, server={"registration_endpoint": DROP}),
    walked("login.cors", "the 401 has no", "warn", challenge=without_cors),
    walked(
        "login.cors",
        "no CORS headers",
        "info",
        False,
        challenge=without_cors,
        preflight=Raw(status=401, headers=NO_CORS),
    ),
    walked("login.cors", "which is public", "warn", server=as_step("server", headers=NO_CORS)),
    walked("login.agent-blocked", "403", "warn", server=without_claude),
    walked("connection.agent-blocked", "403", "warn", challenge=without_claude),
]

SIGNED_IN = [
    signed_in("login.failed", "--client-id", "warn", server={"registration_endpoint": DROP}),
    signed_in("login.failed", "at the registration", "fail", register=oauth_error("invalid_redirect_uri")),
    signed_in("login.failed", "at the authorization", "fail", authorize=oauth_error("invalid_scope")),
    signed_in("login.failed", "Allow the access", "warn", authorize=redirects_with("error=access_denied")),
    signed_in("login.failed", "at the token request", "fail", authorize=redirects_with("code=wrong")),
    signed_in("connection.login", "with the token from the sign-in", "fail", token=loses_tokens),
    signed_in("login.expired-token", "Token expired", "warn", only=CALL, refused=result(TOOL_ERROR)),
    signed_in("login.loopback-port", "another port", "info", authorize=exact_port),
    signed_in("login.refresh", "not in memory", "warn", token=on_grant("refresh_token", oauth_error("invalid_client"))),
    signed_in("login.basic-auth", "invalid_client", "warn", token=body_only),
    signed_in("login.no-refresh-token", "after 60 s", "info", token=no_refresh_token),
    signed_in("login.form-action", "'self'", "warn", authorize=consent("form-action 'self'")),
    signed_in("login.form-action", None, authorize=consent("form-action 'self' http://127.0.0.1:*")),
]
