"""Fetches a client ID metadata document. Anyone can name the URL, so it must not lead into a private network.

That holds for callers on this machine too, since one who comes through a plain TCP tunnel looks the same.
"""

import asyncio

import httpx2
import orjson

from debug_server.client.guarded import AddressRefused, GuardedTransport
from debug_server.mocks.oauth.clients import redirect_uris
from debug_server.mocks.oauth.store import Client
from debug_server.names import CLIENT_DOCUMENT
from debug_server.variants.login import OAuthError

MOST_BYTES = 16 * 1024
SECONDS = 5
MOST_AT_ONCE = 4

_INSTEAD = f"For a host on this machine, use {CLIENT_DOCUMENT} as client_id"


class ClientDocuments:
    def __init__(self) -> None:
        self._fetching = 0

    async def fetch(self, client_id: str) -> Client:
        if self._fetching >= MOST_AT_ONCE:
            raise OAuthError("temporarily_unavailable", f"{MOST_AT_ONCE} documents are being fetched, the limit.", 503)
        self._fetching += 1
        try:
            async with asyncio.timeout(SECONDS):
                return _client(client_id, await _download(httpx2.URL(client_id)))
        except TimeoutError:
            raise _refused(f"did not arrive in {SECONDS} s") from None
        except AddressRefused:
            raise _refused(f"is on this machine or at a private address, so it was not fetched. {_INSTEAD}") from None
        except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
            raise _refused(f"could not be fetched ({str(error) or type(error).__name__})") from None
        finally:
            self._fetching -= 1


async def _download(url: httpx2.URL) -> bytes:
    if url.userinfo or url.fragment or url.path == "/" or url.scheme != "https":
        raise _refused(f"must have an https URL with a path, and with no login or fragment. {_INSTEAD}")
    headers = {"accept": "application/json", "accept-encoding": "identity"}
    async with (
        httpx2.AsyncClient(transport=GuardedTransport(), trust_env=False) as http,
        http.stream("GET", url, headers=headers) as response,
    ):
        if response.status_code != 200:
            raise _refused(f"got status {response.status_code}. It must get 200, with no redirect")
        body = b""
        async for chunk in response.aiter_raw():
            if len(body := body + chunk) > MOST_BYTES:
                raise _refused(f"is over {MOST_BYTES:,} bytes, the limit")
        return body


def _client(client_id: str, body: bytes) -> Client:
    try:
        document = orjson.loads(body.removeprefix(b"\xef\xbb\xbf"))
    except orjson.JSONDecodeError:
        raise _refused("is not JSON") from None
    if not isinstance(document, dict) or document.get("client_id") != client_id:
        raise _refused("must have its own URL as client_id")
    if not isinstance(document.get("client_name"), str) or not document.get("redirect_uris"):
        raise _refused("must have client_name and redirect_uris")
    return Client(client_id, "document", document["client_name"], redirect_uris(document))


def _refused(problem: str) -> OAuthError:
    return OAuthError("invalid_client", f"The client's metadata document {problem}.")
