"""For each check of a login, a host with the one fault that breaks it: the variant, and what the host does."""

from contextlib import suppress

from tests.logins.host import RESOURCE_DOCUMENT, Host, Stopped, origin_and_path
from tests.support.client import http


def use(host):
    with suppress(Stopped):
        host.tools()
        host.use()


def changed(**attributes):
    """A function stands for the method of that name."""

    def play(host):
        for name, value in attributes.items():
            setattr(host, name, value.__get__(host) if callable(value) else value)
        use(host)

    return play


def without(validation):
    return changed(validates=set(Host.validates) - {validation})


def token_in_url(host):
    host.use()
    http.post(
        f"{host.url}?access_token={host.tokens['access_token']}",
        json=(call := host.call_message()),
        headers=host.headers_for(call),
    )


def token_elsewhere(host):
    host.use()
    host.url = host.url.replace("/auth/mcp", "/variant/auth-login/mcp")
    host.send(host.call_message())


def forget_refresh_token(host):
    has_refreshed = Host.refresh(host)
    if has_refreshed:
        del host.tokens["refresh_token"]
    return has_refreshed


def refresh_for_each_call(host):
    host.tools()
    old = host.tokens
    for _ in [host.send(host.call_message()) for _ in range(2)]:
        host.tokens = old
        host.refresh()


def register_once(host):
    return next(iter(host.clients.values()), None) or Host.register(host)


LOGIN_FAULTS = {
    "login-resource-discovery": (
        "auth-metadata-named",
        changed(resource_urls=lambda host: [RESOURCE_DOCUMENT.join(origin_and_path(host.url))]),
    ),
    "login-issuer-discovery": (None, changed(server_urls=lambda host: Host.server_urls(host)[::-1])),
    "login-application-type": (None, changed(registration={"application_type": None})),
    "login-pkce": (None, changed(authorization={"code_challenge": None})),
    "login-state": (None, changed(authorization={"state": None})),
    "login-redirect-uri": (None, changed(authorization={"redirect_uri": "editor://callback"})),
    "login-resource": (None, changed(token_fields={"resource": None})),
    "login-scope": (
        "auth-scope-in-challenge",
        changed(choose_scopes=lambda host: Host.choose_scopes(host) if host.tokens else ["debug:read"]),
    ),
    "login-step-up": ("auth-step-up-new-scope", changed(choose_scopes=lambda host: host.challenge["scope"].split())),
    "login-wrong-resource": ("auth-resource-wrong", without("resource")),
    "login-wrong-issuer": ("auth-issuer-wrong", without("issuer")),
    "login-pkce-support": ("auth-pkce-unlisted", without("pkce")),
    "login-wrong-iss": ("auth-iss-normalized", without("iss")),
    "login-wrong-state": ("auth-state-wrong", without("state")),
    "login-client-binding": ("auth-issuer-moves", changed(register=register_once)),
    "login-token-in-header": (None, token_in_url),
    "login-token-audience": (None, token_elsewhere),
    "login-refresh-kept": ("auth-refresh-not-rotated", changed(refresh=forget_refresh_token)),
    "login-refresh-once": ("auth-refresh-single-use", refresh_for_each_call),
    "login-no-loop": ("auth-token-never-works", changed(most_logins=10)),
}
