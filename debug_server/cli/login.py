"""`--login` and its options, for every command that talks to the user's server."""

import asyncio
import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer

from debug_server.cli.exits import could_not_run
from debug_server.client.login import LoginError, LoginOptions
from debug_server.client.target import Target, TargetError, full_url


def _login_options(
    login: Annotated[bool, typer.Option("--login", help="Sign in to the server with your browser first.")] = False,
    client_id: Annotated[
        str | None, typer.Option(metavar="ID", help="As --login, with a client that is already registered.")
    ] = None,
    client_secret: Annotated[
        str | None, typer.Option(metavar="TEXT", envvar="DEBUG_SERVER_CLIENT_SECRET", help="That client's secret.")
    ] = None,
    issuer: Annotated[
        str | None,
        typer.Option(metavar="URL", help="For --login: the authorization server, if it is private or gets a secret."),
    ] = None,
    redirect_uri: Annotated[
        str | None, typer.Option(metavar="URL", help="For --login: the loopback redirect URL, with a port.")
    ] = None,
    scope: Annotated[
        str | None, typer.Option(metavar="'A B'", help="For --login: the scopes, instead of the suggested ones.")
    ] = None,
) -> LoginOptions | None:
    if not (login or client_id):
        if issuer or redirect_uri or scope:
            could_not_run("--issuer, --redirect-uri and --scope need --login")
        return None
    try:
        issuer, redirect_uri = (full_url(url) if url else None for url in (issuer, redirect_uri))
    except TargetError:
        could_not_run("--issuer and --redirect-uri each take an http or https URL")
    client_id = client_id.strip() if client_id else None
    return LoginOptions(
        client_id, client_secret.strip() if client_id and client_secret else None, issuer, redirect_uri, scope
    )


def takes_login(command: Callable[..., None]) -> Callable[..., None]:
    """Shows the command's parameter `login: LoginOptions | None` as the options above."""
    options = inspect.signature(_login_options).parameters

    @wraps(command)
    def run(**arguments: Any) -> None:
        login = _login_options(**{name: arguments.pop(name) for name in options})
        command(**arguments, login=login)

    own = inspect.signature(command).parameters
    shown = [each for name in own for each in (options.values() if name == "login" else [own[name]])]
    run.__signature__ = inspect.Signature(shown)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in shown}
    return run


def signed_in(target: Target, options: LoginOptions | None) -> Target:
    """Signs in now if the server refuses a handshake or a listing, and otherwise when it first asks."""
    if not options:
        return target
    from debug_server.client.connection import first_refusal
    from debug_server.client.login.session import with_login

    try:
        target = with_login(target, options)
        refusal = asyncio.run(first_refusal(target))
        if target.login and refusal and refusal.status == 401:
            asyncio.run(target.login.sign_in(refusal))
    except TargetError as error:
        could_not_run(str(error))
    except LoginError as error:
        could_not_run(f"the login failed at the {error.step}: {error}. `debug-server check --login` says how to fix it")
    return target
