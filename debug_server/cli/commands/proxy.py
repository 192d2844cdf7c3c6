"""`debug-server proxy`."""

import gc
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from debug_server.cli.exits import could_not_run
from debug_server.cli.login import signed_in, takes_login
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
from debug_server.cli.target import Cwd, Env, Headers, ServerName, Words, read_target, startable
from debug_server.client.login import LoginOptions


@takes_login
def command(
    words: Words = None,
    header: Headers = None,
    server: ServerName = None,
    env: Env = None,
    cwd: Cwd = None,
    port: Port = RELAY_PORT,
    record: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Saves the traffic, for `replay`, `check` and `diff`.")
    ] = None,
    variant: InForce = None,
    load: LoadFiles = None,
    stdio: Stdio = False,
    host: Host = "127.0.0.1",
    public_url: PublicUrl = None,
    allow_origin: AllowOrigin = None,
    url_file: UrlFile = None,
    login: LoginOptions | None = None,
) -> None:
    """Run between a host and your server: show the traffic, and optionally inject faults."""
    gc.disable()
    from debug_server.cli.relay_launch import launch_relay
    from debug_server.journal.terminal import say
    from debug_server.relay.server import connect
    from debug_server.relay.server_output import ServerOutput

    load_own(load)
    settings = relay_settings(host, port, variant, public_url, allow_origin)
    target = startable(read_target(words, header, server=server, env=env, cwd=cwd, serves_others=True))
    target = signed_in(target, login)
    if record is None:
        output = ServerOutput(target, say)
        launch_relay(connect(target, output), target, settings, stdio=stdio, url_file=url_file, output=output)
        return

    from debug_server.relay.recording.file import RecordingFile
    from debug_server.relay.recording.recorder import RecordedOutput, Recorder
    from debug_server.report.files import SavedFileError

    try:
        file = RecordingFile(record := record.expanduser(), say, [*(words or ()), *target.command])
    except SavedFileError as error:
        could_not_run(str(error))
    output = RecordedOutput(target, say)
    recorder = Recorder(connect(target, output), file, target)
    output.on_line = recorder.note_output
    launch_relay(
        recorder,
        target,
        replace(settings, record=record),
        stdio=stdio,
        url_file=url_file,
        output=output,
        on_bound=lambda: recorder.start(settings.variant and settings.variant.strip().lower()),
    )
