"""The options of a command that stands in a server's place."""

from pathlib import Path
from typing import Annotated

import typer

from debug_server.cli.exits import could_not_run
from debug_server.names import NO_VARIANT
from debug_server.settings import Limits, SettingError, Settings, allowed_origins, public_address

# `serve` has the two before it.
RELAY_PORT = 3003

Port = Annotated[int, typer.Option(min=0, max=65535, metavar="PORT", help="0 picks a free port.")]
Host = Annotated[str, typer.Option(metavar="ADDRESS", help="The address to listen on.")]
InForce = Annotated[str | None, typer.Option("--variant", metavar="ID", help="Makes this variant active on /mcp.")]
Stdio = Annotated[
    bool, typer.Option("--stdio", help="Serves the host on standard input and output. The port has the dashboard.")
]
PublicUrl = Annotated[
    str | None, typer.Option(metavar="URL", help="The address of a tunnel. Every caller then needs the key.")
]
AllowOrigin = Annotated[
    list[str] | None, typer.Option(metavar="ORIGIN", help="A web origin that may call with the key. Repeatable.")
]
UrlFile = Annotated[Path | None, typer.Option("--url-file", hidden=True)]


def relay_settings(
    host: str, port: int, variant: str | None, public_url: str | None, allow_origin: list[str] | None
) -> Settings:
    try:
        return Settings(
            host=host.strip().strip("[]") or "127.0.0.1",
            port=port,
            public_url=public_address(public_url) if public_url else None,
            allowed_origins=allowed_origins(allow_origin or ()),
            variant=variant if variant and variant.strip().lower() != NO_VARIANT else None,
            limits=Limits.from_environment(),
        )
    except SettingError as error:
        could_not_run(str(error))
