"""`debug-server replay`."""

from pathlib import Path
from typing import Annotated

import typer

from debug_server.cli.exits import could_not_run
from debug_server.cli.own_variants import LoadFiles, load_own
from debug_server.cli.relay_options import (
    RELAY_PORT,
    AllowOrigin,
    Host,
    InForce,
    Port,
    PublicUrl,
    Stdio,
    UrlFile,
    relay_settings,
)


def command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A recording from `proxy --record`.")],
    port: Port = RELAY_PORT,
    variant: InForce = None,
    load: LoadFiles = None,
    stdio: Stdio = False,
    host: Host = "127.0.0.1",
    public_url: PublicUrl = None,
    allow_origin: AllowOrigin = None,
    url_file: UrlFile = None,
) -> None:
    """Serve a recording as if it were the server."""
    from debug_server.cli.relay_launch import launch_relay
    from debug_server.client.target import Target
    from debug_server.journal.terminal import say
    from debug_server.protocol.values import counted
    from debug_server.relay.recording.reader import RecordingReader
    from debug_server.relay.recording.replay import Replay
    from debug_server.relay.server_output import ServerOutput
    from debug_server.report.files import SavedFileError
    from debug_server.variants import CATALOGUE

    load_own(load)
    try:
        reader = RecordingReader(path := file.expanduser())
    except SavedFileError as error:
        could_not_run(str(error))
    if not reader.size:
        could_not_run(f"{path} has no request: no host used the proxy while it recorded")
    if variant is None and (variant := reader.opening.variant) and variant not in CATALOGUE:
        could_not_run(f"{path} was recorded with --variant {variant}. Add the --load that has it, or --variant none")
    say(f"{path} has {counted(reader.size, 'request')} to {reader.opening.target}")
    if reader.cut_line:
        say(f"Its last line, {reader.cut_line}, is incomplete, and is left out.")
    target = reader.describe_server(Target(recording=path))
    output = ServerOutput(target, lambda line: None)
    output.noise = reader.noise
    for line in reader.output:
        output.add(line.source, line.text)
    settings = relay_settings(host, port, variant, public_url, allow_origin)
    launch_relay(Replay(reader, say), target, settings, stdio=stdio, url_file=url_file, output=output)
