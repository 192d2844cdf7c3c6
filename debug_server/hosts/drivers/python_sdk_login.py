"""The Python SDK's own login, with a user who approves at once."""

from urllib.error import HTTPError

import anyio.to_thread
import httpx2
from mcp.client.oauth import (
    AuthorizationFailedError,
    BrowserAuth,
    ClientCredentialsAuth,
    RegisteredClient,
    ServerSettings,
)

from debug_server.client.http import tls_context
from debug_server.hosts.logins import LoginDetails
from debug_server.hosts.unattended_browser import follow_redirects


def sdk_auth(url: str, login: LoginDetails) -> httpx2.Auth:
    client = None
    if login.client_id and login.issuer:
        if login.uses_client_credentials:
            return ClientCredentialsAuth(
                url, issuer=login.issuer, client_id=login.client_id, client_secret=login.client_secret, scopes=[]
            )
        client = RegisteredClient(issuer=login.issuer, client_id=login.client_id, client_secret=login.client_secret)
    return BrowserAuth(
        "python-sdk",
        client_metadata_url=login.client_document,
        server_settings={url: ServerSettings(client=client)},
        open_url=_browse,
        # By default it loads the certificates again for each request.
        http_client_factory=lambda: httpx2.AsyncClient(verify=tls_context()),
    )


async def _browse(url: str) -> None:
    try:
        await anyio.to_thread.run_sync(follow_redirects, url, abandon_on_cancel=True)
    except HTTPError as error:
        # The SDK would wait five minutes for the user to give up.
        raise AuthorizationFailedError(f"The sign-in ended on a page with the status {error.code}") from None
