"""`--login`: signs in before the survey, and afterwards tries what only a signed-in client can."""

import asyncio
import base64
import json
import secrets
import time
from contextlib import aclosing
from dataclasses import replace
from functools import partial
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from debug_server.check.collect.login.fetcher import Fetcher
from debug_server.check.collect.login.observed import SignIn
from debug_server.check.collect.login.walk import repeat, walk_login
from debug_server.check.collect.observed import Survey
from debug_server.client.connection import first_refusal
from debug_server.client.login import LoginError
from debug_server.client.login.session import Login
from debug_server.client.target import Target
from debug_server.protocol.spec import JSON_TYPE
from debug_server.protocol.values import dig, text_at

_FORM = {"content-type": "application/x-www-form-urlencoded"}
_AS_A_BROWSER = {"accept": "text/html,*/*"}


async def sign_in(survey: Survey, login: Login, seen: SignIn) -> None:
    login.steps.before_browser = partial(_try_authorization_url, survey.target, login, seen)
    hello = await first_refusal(survey.target)
    if hello and hello.status != 401:
        # The survey says what is wrong.
        return
    walk = await walk_login(survey, hello)
    if not hello and not walk.is_oauth:
        # It may still ask on a call.
        return
    survey.login_walk = walk
    try:
        await login.sign_in(hello)
    except LoginError:
        login.may_open_browser = False


async def use_up_login(survey: Survey, login: Login, seen: SignIn) -> None:
    """Refreshes the token, and then ends it. It comes last, since either may fail."""
    tokens = login.steps.tokens
    login.may_open_browser = False
    seen.failure, seen.is_done = login.failure, tokens is not None
    if login.steps.pending and not login.options.client_id:
        await _try_client_secret(survey.target, login, seen)
    if not tokens:
        return
    seen.lifetime = tokens.expires_at and tokens.expires_at - tokens.issued_at
    seen.refresh = "no token"
    if tokens.refresh_token:
        try:
            await login.refresh()
            seen.refresh = "worked"
        except LoginError as error:
            seen.refresh = error
    await _try_dead_token(survey, login, seen)


async def _try_authorization_url(target: Target, login: Login, seen: SignIn, url: str) -> None:
    """An authorization server shows some errors on a page of its own, and the browser then never comes back."""
    parts = urlsplit(url)
    query = dict(parse_qsl(parts.query, keep_blank_values=True))
    if seen.page or "redirect_uri" not in query:
        return
    seen.redirect_uri = query["redirect_uri"]
    callback = urlsplit(seen.redirect_uri)
    moved = callback._replace(netloc=f"{callback.netloc.rpartition(':')[0]}:{(callback.port or 0) ^ 1}")

    def asking(redirect_uri: str) -> str:
        own = {"redirect_uri": redirect_uri, "state": secrets.token_urlsafe()}
        return parts._replace(query=urlencode(query | own)).geturl()

    async with aclosing(Fetcher(target)) as fetcher:
        seen.page = page = await fetcher.fetch(asking(seen.redirect_uri), _AS_A_BROWSER)
        if page.exchange.status in (400, 401) and (code := text_at(page.json, "error")):
            said = f"the authorization endpoint answers {page.exchange.summary}"
            raise LoginError("authorization", target.redact(said), code=code)
        if not login.options.redirect_uri:
            seen.other_port = await fetcher.fetch(asking(moved.geturl()), _AS_A_BROWSER)


async def _try_client_secret(target: Target, login: Login, seen: SignIn) -> None:
    """Registers a client with a secret. A made-up code then shows whether the server got as far as reading the code."""
    assert login.steps.pending
    server, redirect_uri = login.steps.pending.discovery.authorization_server, login.steps.pending.redirect_uri
    if "client_secret_basic" not in server.token_endpoint_auth_methods_supported or not server.registration_endpoint:
        return
    request = {
        "client_name": "debug-server",
        "redirect_uris": [redirect_uri],
        "application_type": "native",
        "grant_types": ["authorization_code", "refresh_token"],
        "token_endpoint_auth_method": "client_secret_basic",
    }
    async with aclosing(Fetcher(target)) as fetcher:
        client = (await fetcher.fetch(server.registration_endpoint, {"content-type": JSON_TYPE}, _json(request))).json
        name, secret = text_at(client, "client_id"), text_at(client, "client_secret")
        if not secret or dig(client, "token_endpoint_auth_method") in ("none", "client_secret_post"):
            return
        basic = base64.b64encode(f"{_escaped(name)}:{_escaped(secret)}".encode()).decode()
        login.steps.hide(secret, basic)
        grant = {"grant_type": "authorization_code", "code": "made-up", "code_verifier": "made-up-" * 6}
        form = urlencode({**grant, "redirect_uri": redirect_uri, "resource": login.steps.pending.discovery.resource})
        header = {**_FORM, "authorization": f"Basic {basic}"}
        seen.secret_in_header = await fetcher.fetch(server.token_endpoint, header, form.encode())
        form += f"&client_id={_escaped(name)}&client_secret={_escaped(secret)}"
        seen.secret_in_body = await fetcher.fetch(server.token_endpoint, _FORM, form.encode())


async def _try_dead_token(survey: Survey, login: Login, seen: SignIn) -> None:
    tokens, target = login.steps.tokens, survey.target
    assert tokens
    calls = [call for visit in survey.visits for call in visit.calls if call.tool.is_repeatable and call.is_finished]
    worked = next((call.rounds[0] for call in calls if dig(call.exchange.result, "isError") is not True), None)
    worked = worked or next((visit.hello for visit in survey.open_visits), None)
    # Clocks and whole seconds may differ a little.
    left = tokens.expires_at + 1 - time.time() if tokens.expires_at else None
    expires_soon = left is not None and left < target.timeout
    if worked and left and expires_soon:
        await asyncio.sleep(left)
    if (await login.sign_out() or expires_soon) and worked:
        dead = replace(target, headers={**target.headers, "authorization": f"Bearer {tokens.access_token}"}, login=None)
        seen.with_dead_token = await repeat(dead, worked, {})


def _json(value: object) -> bytes:
    return json.dumps(value).encode()


def _escaped(text: str) -> str:
    return quote(text, safe="", errors="replace")
