"""Follows a page of the manual as its reader would, in a scratch folder.

| Code block | The reader |
|---|---|
| `sh` | Runs each line. It must exit with 0, or as `exit=1` says. A server keeps running. |
| `text` | Expects this from the last command. `...` stands for any text in a line, or alone for any lines. |
| `js file=NAME` | Saves the file. |
| `diff file=NAME` | Replaces the `-` text, which must be there once, with the `+` text. |
"""

import os
import re
import shlex
import shutil
import signal
from pathlib import Path

from markdown_it import MarkdownIt

from debug_server.hosts.unattended_browser import BROWSER
from tests.support.forked import Forked
from tests.support.paths import NODE, PEERS, ROOT
from tests.support.server import free_port, run_command, wait_for

# What the container would run is run here. tests/container has the container itself.
_CONTAINER = re.compile(r"^docker (exec debug-server|run .*?) (?=debug-server )|/repo/")
_KEEPS_RUNNING = re.compile(r"debug-server($| --| (proxy|replay|preview) )")


def shows(expected, output):
    lines = (
        r"(?:.*\n)*?" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + r" *\n"
        for line in expected.splitlines()
    )
    return re.fullmatch("".join(lines), output) is not None


def _steps(page):
    for block in MarkdownIt().parse(page.read_text("utf-8")):
        if block.type == "fence":
            language, *words = block.info.split()
            options = dict(word.split("=") for word in words)
            for text in block.content.splitlines() if language == "sh" else [block.content]:
                yield language, text, options


class Reader:
    def __init__(self, page, folder):
        self._steps = list(_steps(ROOT / page))
        self.folder = folder
        shutil.copytree(ROOT / "docs/example", folder / "docs/example")
        (folder / "node_modules").symlink_to(PEERS)
        self._log = folder / "server.log"
        self._ports = {"3001": str(free_port()), "3003": str(free_port())}
        self._server = None
        self.output = ""
        path = os.pathsep.join([str(Path(NODE).parent), os.environ["PATH"]])
        self._env = {**os.environ, "PORT": self._ports["3001"], "BROWSER": BROWSER, "PATH": path}
        # Wide enough for no line to wrap.
        self._env["COLUMNS"] = "1000"

    def follow(self, until=None):
        """Stops before the step that has the text `until`, for the test to do what the page asks of a person."""
        while self._steps and not (until and until in self._steps[0][1]):
            language, text, options = self._steps.pop(0)
            if language == "sh":
                self.run(text, int(options.get("exit", 0)))
            elif language == "text":
                output = _replaced(self.output, {ours: usual for usual, ours in self._ports.items()})
                assert shows(text, output), f"The page shows:\n{text}\nThe command printed:\n{output}"
            elif language == "diff":
                self._edit(self.folder / options["file"], text)
            elif "file" in options:
                (self.folder / options["file"]).write_text(text)
        assert self._steps or not until, f"No step has {until!r}"

    def local(self, text):
        """With the free ports that stand for the default ones."""
        return _replaced(text, self._ports)

    def stop_server(self):
        if self._server:
            self._server.send_signal(signal.SIGINT)
            self._server.wait(30)
            self._server = None
            assert "Traceback" not in self._log.read_text()

    def run(self, line, status=0):
        line, _, saved_as = _CONTAINER.sub("", line).partition(" > ")
        match shlex.split(self.local(line)):
            case ["debug-server", *words] if _KEEPS_RUNNING.match(line):
                self._start_server(words)
            case ["debug-server", *words]:
                done = run_command(*words, env=self._env, cwd=self.folder)
                assert done.returncode == status, f"{line}\n{done.stdout}{done.stderr}"
                self.output = done.stdout
                if saved_as:
                    (self.folder / saved_as).write_text(done.stdout, "utf-8")
            case ["cp", "-r", source, copy]:
                shutil.copytree(self.folder / source, self.folder / copy)
            case ["cd", folder]:
                self.folder /= folder
            case _:
                # tests/test_packaging.py installs the package.
                assert line.startswith("pipx install "), f"No test runs: {line}"

    def _start_server(self, words):
        self.stop_server()
        if words[:1] in (["proxy"], ["replay"]):
            words = [words[0], "--port", self._ports["3003"], *words[1:]]
        with self._log.open("wb") as log:
            self._server = Forked(words, env=self._env, cwd=self.folder, stdout=log, stderr=log)
        wait_for(lambda: "/mcp" in self._log.read_text() or self._server.poll() is not None, 120)
        self.output = self._log.read_text()
        assert self._server.poll() is None, self.output

    def _edit(self, file, diff):
        old, new = ("\n".join(line[1:] for line in diff.splitlines() if line[0] == sign) for sign in "-+")
        text = file.read_text("utf-8")
        assert text.count(old) == 1, old
        file.write_text(text.replace(old, new), "utf-8")


def _replaced(text, ports):
    return re.sub(r"(?<=:)\d{4,5}\b", lambda port: ports.get(port[0], port[0]), text)
