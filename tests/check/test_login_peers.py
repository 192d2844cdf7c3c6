"""`check` on servers whose login is made of an official SDK's own helpers."""

import time
import uuid
from contextlib import contextmanager

import pytest
from mcp.server.auth.provider import AccessToken, AuthorizationCode, RefreshToken, construct_redirect_uri
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions
from mcp.server.mcpserver import MCPServer
from mcp.shared.auth import OAuthToken

from debug_server.check import check
from debug_server.hosts.unattended_browser import BROWSER
from tests.check.test_peers import listening
from tests.check.test_sdk_servers import serving
from tests.support.paths import LOOPBACK, NODE, PEERS, TESTS
from tests.support.server import free_port


class Provider:
    """Approves everyone at once."""

    def __init__(self):
        self.kept = {}

    async def get_client(self, client_id):
        return self.kept.get(client_id)

    async def register_client(self, client):
        self.kept[client.client_id] = client

    async def authorize(self, client, params):
        code = uuid.uuid4().hex
        fields = {**dict(params), "scopes": params.scopes or [], "expires_at": time.time() + 300}
        self.kept[code] = AuthorizationCode(code=code, client_id=client.client_id, **fields)
        return construct_redirect_uri(str(params.redirect_uri), code=code, state=params.state)

    async def load_authorization_code(self, client, code):
        return self.kept.get(code)

    load_refresh_token = load_authorization_code

    async def load_access_token(self, token):
        return self.kept.get(token)

    async def exchange_authorization_code(self, client, grant, scopes=None):
        access, refresh = uuid.uuid4().hex, uuid.uuid4().hex
        fields = {"client_id": client.client_id, "scopes": grant.scopes, "resource": grant.resource}
        self.kept |= {access: AccessToken(token=access, **fields), refresh: RefreshToken(token=refresh, **fields)}
        return OAuthToken(access_token=access, refresh_token=refresh, expires_in=3600)

    exchange_refresh_token = exchange_authorization_code


@contextmanager
def python_sdk(path="/mcp"):
    origin = f"http://127.0.0.1:{(port := free_port())}"
    registration = ClientRegistrationOptions(enabled=True, valid_scopes=["read"], default_scopes=["read"])
    auth = AuthSettings(
        issuer_url=origin,
        resource_server_url=origin + path,
        validate_token_resource=True,
        required_scopes=["read"],
        client_registration_options=registration,
    )
    server = MCPServer("guarded", version="1.0", log_level="CRITICAL", auth=auth, auth_server_provider=Provider())
    server.tool("greet", description="Greets.")(lambda name: f"Hello, {name}")
    with serving(server.sse_app() if path == "/sse" else server.streamable_http_app(), port):
        yield origin + path


def python_sdk_on_sse():
    return python_sdk("/sse")


@contextmanager
def typescript(script):
    port, login_port = free_port(), free_port()
    command = ["env", f"MCP_PORT={port}", f"MCP_AUTH_PORT={login_port}", NODE, "-r", LOOPBACK, str(script), "--oauth"]
    with listening(command, port):
        yield f"http://localhost:{port}/mcp"


def typescript_1():
    return typescript(PEERS / "@modelcontextprotocol/sdk/dist/esm/examples/server/simpleStreamableHttp.js")


def typescript_2():
    return typescript(TESTS / "check" / "protected_sdk2.js")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("peer", "warnings"),
    # The example of 1.x throws a plain Error for an unknown token, so it does answer one with 500.
    [(python_sdk, []), (python_sdk_on_sse, []), (typescript_1, ["login.bad-token"]), (typescript_2, [])],
)
def test_a_login_from_an_sdk_has_no_error(peer, warnings, monkeypatch):
    monkeypatch.setenv("BROWSER", BROWSER)
    with peer() as url:
        walked = check(url, timeout=60)
        entered = check(url, login=True, calls={"greet": {"name": "Ada"}}, timeout=60)
    assert walked.could_not_look and [each.id for each in walked.errors + walked.warnings] == warnings
    assert entered.ok and [each.id for each in entered.warnings if each.id.startswith("login.")] == warnings
    assert entered.stages[-1].verdict == "pass"
