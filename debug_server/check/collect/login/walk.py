"""Follows a login as a host does, up to the point where it would register."""

import secrets
from collections.abc import Iterable
from contextlib import aclosing
from dataclasses import replace
from urllib.parse import urlsplit

from debug_server.check.collect.as_claude import CLAUDE_AGENT
from debug_server.check.collect.login.fetcher import Fetcher
from debug_server.check.collect.login.observed import (
    OPENID_METADATA,
    RESOURCE_METADATA,
    SERVER_METADATA,
    Fetched,
    LoginWalk,
    Lookup,
    origin,
    web_url,
)
from debug_server.check.collect.observed import Survey
from debug_server.check.collect.probes import LOCAL_ORIGIN, preflight
from debug_server.client.connection import ClientConnection
from debug_server.client.exchange import ClientExchange
from debug_server.client.target import Target
from debug_server.protocol.spec import VERSION_KEY, Era
from debug_server.protocol.values import dig, object_at, text_at


async def walk_login(survey: Survey, refusal: ClientExchange | None) -> LoginWalk:
    walk = LoginWalk(survey.target, survey.connector_url, refusal)
    async with aclosing(Fetcher(survey.target)) as fetcher:
        await _find_resource_metadata(walk, fetcher)
        await _find_server_metadata(walk, fetcher)
        for lookup in (walk.resource, walk.server):
            if lookup.found:
                lookup.cross_origin = await fetcher.fetch(lookup.found.url, {"origin": LOCAL_ORIGIN})
                lookup.as_claude = await fetcher.fetch(lookup.found.url, {"user-agent": CLAUDE_AGENT})
    # A call that got a result may have run, so it is not repeated.
    if refusal and refusal.status == 401 and walk.is_oauth and "id" in refusal.request:
        await _repeat_refused_request(walk, refusal)
    return walk


async def repeat(target: Target, request: ClientExchange, headers: dict[str, str]) -> ClientExchange:
    """The same request on a new connection, with more headers. The handshake before it gets none of them."""
    is_hello = request.method in ("initialize", "server/discover")
    if is_hello:
        target = replace(target, headers={**target.headers, **headers})
    async with aclosing(ClientConnection(target, _era_of(request))) as connection:
        hello = (await connection.open())[0]
        if is_hello or not connection.is_open:
            return hello
        if request.method == "tools/call":
            # The tool's schema says which arguments are repeated in headers.
            await connection.request("tools/list")
        message, own = connection.prepare(request.method, object_at(request.request, "params"))
        return await connection.send(message, {**own, **headers})


def _era_of(exchange: ClientExchange) -> Era:
    return "modern" if dig(exchange.request, "params", "_meta", VERSION_KEY) else "legacy"


async def _repeat_refused_request(walk: LoginWalk, refusal: ClientExchange) -> None:
    headers = {name: value for name, value in walk.target.headers.items() if name != "authorization"}
    target = replace(walk.target, headers=headers, login=None)
    async with aclosing(ClientConnection(target, _era_of(refusal))) as connection:
        assert connection.http
        walk.probes["preflight"] = await preflight(connection.http, ["authorization", "content-type"], target.timeout)
    walk.probes["cross-origin"] = await repeat(target, refusal, {"origin": LOCAL_ORIGIN})
    if walk.probes["cross-origin"].result is None:
        token = f"made-up-by-debug-server-{secrets.token_hex(8)}"
        walk.probes["made-up-token"] = await repeat(target, refusal, {"authorization": f"Bearer {token}"})


async def _find_resource_metadata(walk: LoginWalk, fetcher: Fetcher) -> None:
    url = urlsplit(walk.target.url)
    root, path = origin(url), "" if url.path == "/" else url.path
    if web_url(walk.named_url):
        await _look(walk.named, fetcher, [walk.named_url])
    well_known = [root + RESOURCE_METADATA + path, root + RESOURCE_METADATA]
    if walk.named.found and walk.named_url == well_known[0]:
        walk.well_known = walk.named
        return
    # With a working URL in the challenge, only the first matters: some hosts ask for it all the same.
    await _look(walk.well_known, fetcher, well_known[: 1 if walk.named.found else 2])
    if not walk.resource_document and path:
        own = [(base, rest) for base in _mounts(walk) for rest in ("", path, (root + path).removeprefix(base))]
        walk.well_known.misplaced = await _first(fetcher, [base + RESOURCE_METADATA + rest for base, rest in own])


async def _find_server_metadata(walk: LoginWalk, fetcher: Fetcher) -> None:
    own = origin(urlsplit(walk.target.url))
    if not walk.resource_document:
        if not walk.named_url:
            # In 2025-03-26, the server's own origin is the authorization server.
            walk.issuer = own
            await _look(walk.server, fetcher, [own + SERVER_METADATA])
        return
    walk.issuer = text_at(walk.resource_document, "authorization_servers", 0)
    if not (issuer := web_url(walk.issuer)):
        return
    root, path = origin(issuer), issuer.path.rstrip("/")
    urls = [root + SERVER_METADATA + path, root + OPENID_METADATA + path, root + path + OPENID_METADATA]
    await _look(walk.server, fetcher, urls)
    if not walk.server.found and walk.server.tried[0].exchange.status:
        bases = [root + path, root, *(_mounts(walk) if root == own else [])]
        elsewhere = [*(base + SERVER_METADATA for base in bases), root + OPENID_METADATA]
        walk.server.misplaced = await _first(fetcher, [url for url in elsewhere if url not in urls])


def _mounts(walk: LoginWalk) -> list[str]:
    """Where an app's own routes end up when it is mounted under the endpoint's path, or under its parent."""
    url = urlsplit(walk.target.url)
    path = url.path.rstrip("/")
    return [origin(url) + each for each in (path, path.rpartition("/")[0]) if each]


async def _look(lookup: Lookup, fetcher: Fetcher, urls: Iterable[str]) -> None:
    for url in dict.fromkeys(urls):
        lookup.tried.append(fetched := await fetcher.fetch(url))
        if fetched.exchange.failure == "redirect" and fetched.exchange.redirects:
            fetched = await fetcher.fetch(fetched.exchange.redirects[-1])
        if fetched.is_metadata:
            lookup.found, lookup.moved_from = fetched, "" if fetched.url == url else url
            return
        if not lookup.tried[-1].exchange.status:
            # The other URLs have the same origin.
            return


async def _first(fetcher: Fetcher, urls: Iterable[str]) -> Fetched | None:
    lookup = Lookup("")
    await _look(lookup, fetcher, urls)
    return lookup.found
