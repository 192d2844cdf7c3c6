import itertools
import shutil
from contextlib import contextmanager

from anyio.from_thread import start_blocking_portal

from debug_server.reference_host.watch import FileWatcher
from tests.support.server import run_command, wait_for


@contextmanager
def watching(path):
    """Gives a function that makes a change until it is noticed, since nothing tells when the watch has begun."""
    watcher, tries = FileWatcher([path], lambda line: None), itertools.count()

    def noticed(change):
        before = watcher.status["changes"]
        wait_for(lambda: watcher.status["changes"] > before or (next(tries) % 40 == 0 and change() and False))
        return watcher.status["latest"]

    with start_blocking_portal() as portal:
        running = portal.start_task_soon(watcher.run)
        yield noticed
        running.cancel()


def test_a_file_is_followed_when_an_editor_replaces_it(tmp_path):
    (file := tmp_path / "view.html").write_text("a")

    def save():
        (tmp_path / "draft").write_text("b")
        (tmp_path / "draft").replace(file)

    with watching(file) as noticed:
        assert [noticed(save), noticed(save)] == ["view.html"] * 2


def test_a_folder_is_followed_through_a_clean_build_and_a_servers_own_data_is_not(tmp_path):
    (folder := tmp_path / "node_modules" / "dist").mkdir(parents=True)

    def write(*names):
        return lambda: [(folder / name).write_text("a") for name in names]

    with watching(folder) as noticed:
        assert noticed(write("server.log", "data.sqlite-wal", "a.js")) == "a.js"
        noticed(lambda: shutil.rmtree(folder) or folder.mkdir())
        wait_for(lambda: "b.js" in noticed(write("b.js")))


def test_a_path_that_does_not_exist_is_named():
    done = run_command("preview", "--watch", "no-such-folder")
    assert (done.returncode, "no-such-folder" in done.stderr) == (2, True)
