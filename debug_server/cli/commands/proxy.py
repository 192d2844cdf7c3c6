"""`debug-server proxy`."""

import gc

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


def command(
    words: Words = None,
    header: Headers = None,
    server: ServerName = None,
    env: Env = None,
    cwd: Cwd = None,
    port: Port = RELAY_PORT,
    variant: InForce = None,
    stdio: Stdio = False,
    host: Host = "127.0.0.1",
    public_url: PublicUrl = None,
    allow_origin: AllowOrigin = None,
    url_file: UrlFile = None,
) -> None:
    """Stand between a host and your server, show what passes, and add faults on request."""
    gc.disable()
    from debug_server.cli.relay_launch import launch_relay
    from debug_server.journal.terminal import say
    from debug_server.relay.server import connect
    from debug_server.relay.server_output import ServerOutput

    settings = relay_settings(host, port, variant, public_url, allow_origin)
    target = startable(read_target(words, header, server=server, env=env, cwd=cwd, serves_others=True))
    output = ServerOutput(target, say)
    launch_relay(connect(target, output), target, settings, stdio=stdio, url_file=url_file, output=output)
