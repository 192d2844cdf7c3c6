"""Copies, edits, builds and starts one app of the corpus, and runs `check` on it."""

import hashlib
import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from tests.support.paths import COMMAND, LOOPBACK, NODE, ROOT, TESTS
from tests.support.server import free_port, wait_for

CORPUS = TESTS / "corpus"
PACKAGES = (CORPUS / "node_modules").resolve()
PYTHON = str(CORPUS / ".venv" / "bin" / "python")
# Beside node_modules, so that a copy finds its imports.
BUILDS = PACKAGES.parent / ".cache"

QUIET = {
    "DO_NOT_TRACK": "1",
    "FASTMCP_CHECK_FOR_UPDATES": "off",
    "MCP_USE_ANONYMIZED_TELEMETRY": "false",
    "NO_UPDATE_NOTIFIER": "1",
    "SKYBRIDGE_TELEMETRY_DISABLED": "1",
    "XMCP_TELEMETRY_DISABLED": "true",
    "NODE_OPTIONS": f"--require {json.dumps(LOOPBACK)}",
}


@dataclass(frozen=True)
class App:
    """In `start`, `env` and `calls`, `{port}` is a free port and `{home}` a scratch folder."""

    source: Path
    start: tuple[str, ...]
    calls: dict = field(default_factory=dict)
    http: bool = False
    view: bool = False
    build: tuple[str, ...] = ()
    # Run in the scratch folder before the app starts.
    prepare: tuple[str, ...] = ()
    env: dict = field(default_factory=dict)
    # Each is a file, a text that it holds, and what replaces that text. With no text, the file is made or extended.
    edits: tuple[tuple[str, str, str], ...] = ()
    # Edits to what the build wrote.
    late_edits: tuple[tuple[str, str, str], ...] = ()
    path: str = "/mcp"
    # Its view declares origins on the internet.
    offline: bool = False
    # The name and the text of a host's settings file, which then is the target.
    settings: tuple[str, str] | None = None
    # Variables that the shell has, and that `check` is not told about.
    shell: dict = field(default_factory=dict)
    timeout: int = 60


@dataclass(frozen=True)
class Running:
    folder: Path
    environment: dict
    # What `check` takes to name this app and its calls.
    arguments: list[str]


def environment(home):
    return {"PATH": f"{Path(NODE).parent}{os.pathsep}{os.environ['PATH']}", "HOME": str(home), **QUIET}


def built(app):
    """The folder to start the app in. A build is kept until the source, the edits or the packages change."""
    if app.source.is_relative_to(PACKAGES) and not app.edits:
        return app.source
    own_files = [] if app.source.is_relative_to(PACKAGES) else sorted(app.source.rglob("*"))
    inputs = [path.read_bytes() for path in [CORPUS / "package.json", *own_files] if path.is_file()]
    recipe = repr((inputs, app.source.name, app.edits, app.late_edits, app.build, app.env))
    folder = BUILDS / f"{app.source.name}-{hashlib.sha256(recipe.encode()).hexdigest()[:12]}"
    if (folder / ".built").exists():
        return folder
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(app.source, folder, ignore=shutil.ignore_patterns("node_modules"))
    if (app.source / "node_modules").exists():
        (folder / "node_modules").symlink_to(app.source / "node_modules")
    _edit(folder, app.edits)
    if app.build:
        with tempfile.TemporaryDirectory() as home:
            done = subprocess.run(
                app.build, cwd=folder, env=environment(home) | app.env, capture_output=True, text=True
            )
        assert done.returncode == 0, done.stdout + done.stderr
    _edit(folder, app.late_edits)
    (folder / ".built").touch()
    return folder


def _edit(folder, edits):
    for name, old, new in edits:
        path = next(folder.glob(name), folder / name)
        text = path.read_text() if path.exists() else ""
        assert old in text, f"{name} does not hold {old!r}"
        path.write_text(text.replace(old, new) if old else text + new)


@contextmanager
def running(app):
    folder, port = built(app), free_port()
    with tempfile.TemporaryDirectory() as home:

        def filled(text):
            return text.replace("{port}", str(port)).replace("{home}", home)

        ports = {"PORT": str(port), "SECOND_PORT": str(free_port())} if app.http else {}
        variables = environment(home) | ports | {name: filled(value) for name, value in app.env.items()}
        command = [filled(word) for word in app.start]
        options = [f"--call={name}={filled(json.dumps(arguments))}" for name, arguments in app.calls.items()]
        options += ["--browser"] * app.view + ["--offline"] * app.offline
        if app.prepare:
            subprocess.run(app.prepare, cwd=home, env=variables, check=True, capture_output=True)
        if app.http:
            with _listening(command, folder, variables, port, Path(home) / "server.log"):
                yield Running(folder, variables, [*options, f"http://127.0.0.1:{port}{app.path}"])
        else:
            # Named, so that they also reach a process that is given only a host's environment.
            options += [f"--env={name}" for name in (*QUIET, *app.env)]
            target = [_saved(Path(home), *app.settings)] if app.settings else ["--", *command]
            yield Running(folder, variables | app.shell, [*options, *target])


def _saved(home, name, text):
    (path := home / name).parent.mkdir(exist_ok=True)
    path.write_text(text)
    return str(path)


@contextmanager
def _listening(command, folder, variables, port, log):
    with log.open("w") as output:
        process = subprocess.Popen(
            command, cwd=folder, env=variables, stdout=output, stderr=output, start_new_session=True
        )

    def accepts():
        assert process.poll() is None, log.read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    try:
        wait_for(accepts, 120)
        yield
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def run_check(app, *options, **how):
    with running(app) as started:
        variables = started.environment | {"PYTHONPATH": str(ROOT)}
        command = [*COMMAND, "check", f"--timeout={app.timeout}", *options, *started.arguments]
        return subprocess.run(command, cwd=started.folder, env=variables, text=True, **how)


def checked(app):
    """The exit status of `check`, and its JSON."""
    done = run_check(app, "--json", capture_output=True)
    assert done.stdout, done.stderr
    report = json.loads(done.stdout)
    return done.returncode, report
