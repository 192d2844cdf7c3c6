import gc
import json
from pathlib import Path
from typing import Annotated, Any

import typer

from debug_server.cli.exits import could_not_run
from debug_server.cli.own_variants import LoadFiles, load_own
from debug_server.names import NO_VARIANT
from debug_server.protocol.spec import Json
from debug_server.settings import DEFAULT_PORT, Limits, SettingError, Settings, allowed_origins, public_address


def _option(name: str, metavar: str | None, purpose: str, *aliases: str, **more: Any) -> Any:
    variables = [f"DEBUG_SERVER_{name.upper().replace('-', '_')}", *aliases]
    return typer.Option(f"--{name}", metavar=metavar, help=purpose, envvar=variables, show_envvar=False, **more)


def command(
    host: Annotated[str, _option("host", "ADDRESS", "The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, _option("port", "PORT", "0 picks a free port.", "PORT", min=0, max=65535)] = DEFAULT_PORT,
    sandbox_port: Annotated[
        int | None,
        _option("sandbox-port", "PORT", "For the reference host's sandbox; the next port if free.", min=0, max=65535),
    ] = None,
    public_url: Annotated[str | None, _option("public-url", "URL", "The address of a tunnel or proxy.")] = None,
    allow_origin: Annotated[
        list[str] | None, _option("allow-origin", "ORIGIN", "A web origin that may call the server. Repeat for more.")
    ] = None,
    token: Annotated[
        str | None,
        _option("token", "TEXT", "The token for the dashboard and its API; by default one is created and saved."),
    ] = None,
    log_file: Annotated[
        Path | None, _option("log-file", "FILE", "Appends the journal as JSON Lines.", "DEBUG_LOG_FILE")
    ] = None,
    stdio: Annotated[bool, _option("stdio", None, "Serves on standard input and output, not HTTP.")] = False,
    variant: Annotated[str | None, _option("variant", "ID", "Makes this variant active on /mcp.")] = None,
    load: LoadFiles = None,
    view: Annotated[Path | None, _option("view", "FILE", "Your own HTML, instead of the reference view.")] = None,
    view_meta: Annotated[str | None, _option("view-meta", "JSON", "The view's _meta.ui.")] = None,
    no_probes: Annotated[
        bool, _option("no-probes", None, "The view makes no calls, reads or loads by itself.")
    ] = False,
    url_file: Annotated[Path | None, typer.Option("--url-file", hidden=True)] = None,
) -> None:
    """Run the server.

    Each option can also be set as DEBUG_SERVER_<NAME>, such as DEBUG_SERVER_PUBLIC_URL.
    """
    # Collecting while the SDK loads finds no garbage, and takes a quarter of the start-up. `launch` turns it back on.
    gc.disable()
    from debug_server.cli.launch import launch
    from debug_server.report.files import Output, SavedFileError, check_outputs

    load_own(load)
    try:
        settings = Settings(
            host=host.strip().strip("[]") or "127.0.0.1",
            port=port,
            sandbox_port=sandbox_port,
            public_url=public_address(public_url) if public_url else None,
            allowed_origins=allowed_origins(allow_origin or ()),
            token=(token or "").strip() or None,
            log_file=log_file.expanduser() if log_file else None,
            variant=variant if variant and variant.strip().lower() != NO_VARIANT else None,
            view=view.expanduser() if view else None,
            view_meta=_view_meta(view_meta) if view_meta else None,
            probes=not no_probes,
            limits=Limits.from_environment(),
        )
        if settings.log_file:
            check_outputs([Output("--log-file", settings.log_file, "log")], [settings.view or "", *(load or ())])
        launch(settings, stdio=stdio, url_file=url_file)
    except (SettingError, SavedFileError) as error:
        could_not_run(str(error))


def _view_meta(typed: str) -> Json:
    try:
        meta = json.loads(typed.encode())
        # Python reads NaN and lone surrogates, which no reply could carry as they were typed.
        json.dumps(meta, allow_nan=False, ensure_ascii=False).encode()
    except ValueError as error:
        raise SettingError(f"--view-meta is not JSON: {error}") from None
    if not isinstance(meta, dict):
        raise SettingError('--view-meta must be a JSON object, such as {"prefersBorder": true}')
    return meta
