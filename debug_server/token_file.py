"""The journal's tokens, kept in a folder that only this user can open.

`secret` lasts, so that a browser stays signed in. Each running server also leaves a note with a token that lasts as
long as it does, which this user's commands read.
"""

import hmac
import os
import secrets
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import platformdirs
import psutil

from debug_server.addresses import ip_address, is_loopback

_NAME = "debug-server"
# A container may have no home, and a read-only one can write to /dev/shm alone.
_SHARED_FOLDERS = ("/tmp", "/dev/shm")


def lasting_token(port: int) -> str:
    """The same at each start, where a folder can be written.

    It differs by port: a browser shows what it keeps for a port to whatever is served there next, such as a view.
    """
    for folder in _own_folders(create=True):
        with suppress(OSError):
            return hmac.new(_secret(folder / "secret"), str(port).encode(), "sha256").hexdigest()[:32]
    return secrets.token_hex(16)


@contextmanager
def announced(port: int) -> Iterator[str]:
    """A token for this user's commands, which `find_own_server` gives them while this process listens on the port."""
    token, note = secrets.token_hex(16), None
    for folder in _own_folders(create=True):
        with suppress(OSError):
            _remove_stale_notes(folder)
            note = _write(folder, token.encode()).replace(folder / f"server-{port}-{os.getpid()}")
            break
    try:
        yield token
    finally:
        if note:
            note.unlink(missing_ok=True)


@dataclass(frozen=True)
class OwnServer:
    """A server of this user. Send `token` to `url` alone: `localhost` may also lead to someone else's listener."""

    url: str
    token: str
    process: psutil.Process

    def is_running(self) -> bool:
        with suppress(psutil.Error):
            return self.process.is_running() and self.process.status() != psutil.STATUS_ZOMBIE
        return False


def find_own_server(host: str, port: int) -> OwnServer | None:
    """The server that this user runs at that address. The system is asked who listens there, never the listener."""
    for folder in _own_folders(create=False):
        for note in folder.glob(f"server-{port}-*"):
            with suppress(OSError, ValueError, psutil.Error):
                process = psutil.Process(_pid_of(note))
                # psutil gives them in any order, and a server has both loopback addresses. IPv4 comes first.
                for each in sorted(process.net_connections("tcp"), key=lambda each: each.family):
                    is_listener = each.status == psutil.CONN_LISTEN and each.laddr.port == port
                    if is_listener and (address := _reached_at(host, each.laddr.ip)):
                        authority = f"[{address}]" if ":" in address else address
                        return OwnServer(f"http://{authority}:{port}", note.read_text(), process)
    return None


def _reached_at(host: str, bound: str) -> str | None:
    """The IP address at which a caller of `host` reaches a listener on `bound`, if it surely does."""
    address = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(bound, bound)
    means_loopback = host == "0.0.0.0" or (ip_address(host) is None and is_loopback(host))
    return address if host in (address, bound) or (means_loopback and address in ("127.0.0.1", "::1")) else None


def _own_folders(*, create: bool) -> Iterator[Path]:
    """Best first."""
    folders = []
    # Raised when there is no home.
    with suppress(RuntimeError):
        folders.append(platformdirs.user_state_path(_NAME, appauthor=False))
    if os.name == "posix":
        folders += (Path(shared, f"{_NAME}-{os.getuid()}") for shared in _SHARED_FOLDERS)
    for folder in folders:
        try:
            if create:
                folder.mkdir(0o700, parents=True, exist_ok=True)
            facts = folder.lstat()
            if os.name == "posix" and (facts.st_uid != os.getuid() or facts.st_mode & (stat.S_IRWXG | stat.S_IRWXO)):
                continue
        except OSError:
            continue
        yield folder


def _secret(file: Path) -> bytes:
    if not file.exists():
        draft = _write(file.parent, secrets.token_hex(32).encode())
        try:
            # Unlike a rename, a link lets the first of two servers that start together win.
            with suppress(FileExistsError):
                file.hardlink_to(draft)
        finally:
            draft.unlink()
    if len(file.read_bytes()) < 32:
        _write(file.parent, secrets.token_hex(32).encode()).replace(file)
    return file.read_bytes()


def _write(folder: Path, content: bytes) -> Path:
    with tempfile.NamedTemporaryFile(dir=folder, delete=False) as draft:
        draft.write(content)
    return Path(draft.name)


def _remove_stale_notes(folder: Path) -> None:
    for note in folder.glob("server-*-*"):
        with suppress(ValueError):
            if not psutil.pid_exists(_pid_of(note)):
                note.unlink(missing_ok=True)


def _pid_of(note: Path) -> int:
    return int(note.name.rpartition("-")[2])
