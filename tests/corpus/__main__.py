"""`python -m tests.corpus NAME [check's options]` checks one app; with `--serve` it only starts the app."""

import shlex
import signal
import sys

from tests.corpus.apps import APPS
from tests.corpus.breakages import BREAKAGES
from tests.corpus.running import run_check, running

APPS = APPS | {name: breakage.app for name, breakage in BREAKAGES.items()}
name, *options = sys.argv[1:] or [""]
if name not in APPS:
    sys.exit(f"{__doc__}\nNAME is one of: {', '.join(APPS)}")
if options != ["--serve"]:
    sys.exit(run_check(APPS[name], *options).returncode)
signal.signal(signal.SIGTERM, signal.default_int_handler)
with running(APPS[name]) as started:
    variables = [f"{key}={value}" for key, value in started.environment.items() if key != "PATH"]
    print(f"cd {shlex.quote(str(started.folder))}")
    print(shlex.join(["env", *variables, "debug-server", "check", *started.arguments]), flush=True)
    signal.pause()
