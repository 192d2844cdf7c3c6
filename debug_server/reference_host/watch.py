"""Notices that the author has changed the server's files."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from watchfiles import Change, DefaultFilter, awatch

from debug_server.protocol.spec import Json

# A running server writes these itself.
_DATA_FILES = r"\.(log|jsonl|pid|tmp|db|sqlite3?)(-wal|-shm|-journal)?$"
_IS_SOURCE = DefaultFilter(ignore_entity_patterns=[*DefaultFilter.ignore_entity_patterns, _DATA_FILES])
_CODE_SUFFIXES = (".py", ".js", ".mjs", ".cjs", ".ts", ".mts", ".jsx", ".tsx", ".html", ".css", ".rb", ".php", ".jar")
# A build writes several files, so a change counts once they have been quiet for this long.
_QUIET_MILLISECONDS = 300
_NAMED_FILES = 3


class FileWatcher:
    """Counts the changes under the paths of `--watch`. The page sees the count rise, and then connects again."""

    def __init__(self, paths: Sequence[Path], say: Callable[[str], None]) -> None:
        self._paths, self._say = paths, say
        self._changes = 0
        self._latest = self._failure = ""

    @property
    def status(self) -> Json:
        # The page ends the sentence with a full stop, after which "." would read as "..".
        paths = [str(path if path.name.strip(".") else path.resolve().name or path) for path in self._paths]
        return {"paths": paths, "changes": self._changes, "latest": self._latest, "failure": self._failure}

    async def run(self) -> None:
        await asyncio.gather(*(self._follow(path.resolve()) for path in self._paths))

    async def _follow(self, path: Path) -> None:
        """A build may delete the folder and make it again, which ends the system's watch on it."""
        while True:
            try:
                await self._follow_until_replaced(path)
            except FileNotFoundError:
                pass
            except (OSError, RuntimeError) as error:
                self._failure = f"Changes to {path} are no longer watched: {error}"
                return self._say(self._failure)
            await asyncio.sleep(_QUIET_MILLISECONDS / 1000)
            while not path.exists():
                await asyncio.sleep(_QUIET_MILLISECONDS / 1000)
            self._count([path.name])

    async def _follow_until_replaced(self, path: Path) -> None:
        # An editor saves a file by replacing it, so a file is watched through its folder.
        is_folder = path.is_dir()
        folder = path if is_folder else path.parent
        identity = folder.stat().st_ino

        def is_wanted(change: Change, name: str) -> bool:
            if Path(name) == folder:
                return change == Change.deleted
            # Only the part inside the folder counts, since the folder itself may be in node_modules.
            return _IS_SOURCE(change, name.removeprefix(str(folder))) if is_folder else Path(name) == path

        async for batch in awatch(
            folder,
            watch_filter=is_wanted,
            recursive=is_folder,
            step=_QUIET_MILLISECONDS,
            rust_timeout=1000,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        ):
            changed = {Path(name) for _, name in batch}
            if folder in changed or folder.stat().st_ino != identity:
                return
            if changed:
                self._count(sorted(str(each.relative_to(folder)) for each in changed))

    def _count(self, names: list[str]) -> None:
        more = len(names) - _NAMED_FILES
        self._latest = ", ".join(names[:_NAMED_FILES]) + (f" and {more} more" if more > 0 else "")
        self._changes += 1
        self._say(f"changed: {self._latest}")


def code_times(command: Sequence[str], cwd: Path) -> dict[Path, int]:
    """When each script that the command names was last changed, and each file of code beside it."""
    times = {}
    for folder in {(cwd / word).parent for word in command if word.lower().endswith(_CODE_SUFFIXES)}:
        with suppress(OSError, ValueError):
            for file in folder.iterdir():
                if file.suffix.lower() in _CODE_SUFFIXES and file.is_file():
                    times[file] = file.stat().st_mtime_ns
    return times
