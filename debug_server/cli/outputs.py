"""The options that `test` and `report` share: the files to write, the baseline, and the exit status."""

import json
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

from debug_server.cli.exits import FOUND_A_PROBLEM, could_not_run
from debug_server.protocol.redaction import redact

if TYPE_CHECKING:
    from rich.console import Console

    from debug_server.report.baseline import Baseline, Change, Selection
    from debug_server.report.model import Report


def file_option(flag: str, purpose: str) -> Any:
    return typer.Option(flag, metavar="FILE", help=purpose, show_default=False)


JsonFile = Annotated[Path | None, file_option("--json", "Save the report as JSON; - is standard output.")]
JunitFile = Annotated[Path | None, file_option("--junit", "Save it as JUnit XML.")]
HtmlFile = Annotated[Path | None, file_option("--html", "Save it as one HTML page.")]
BaselineFile = Annotated[Path | None, file_option("--baseline", "Compare with this; any difference exits 1.")]
UpdateBaseline = Annotated[bool, typer.Option("--update-baseline", help="Write the results to the --baseline file.")]

_STANDARD_OUTPUT = (Path("-"), Path("/dev/stdout"))


@dataclass(frozen=True)
class Outputs:
    # By flag, the files that were asked for.
    files: Mapping[str, Path]
    baseline: "Baseline | None"
    update: bool

    @property
    def console(self) -> "Console":
        """For people. It is standard error when a file goes to standard output."""
        from rich.console import Console

        return Console(stderr=any(path in _STANDARD_OUTPUT for path in self.files.values()), highlight=False)

    def write(self, flag: str, text: str) -> None:
        from debug_server.report.files import write_text

        if self.files[flag] in _STANDARD_OUTPUT:
            sys.stdout.buffer.write(text.encode(errors="backslashreplace"))
            sys.stdout.flush()
            return
        with refusing_bad_files():
            write_text(self.files[flag], text)

    def finish(self, report: "Report", *, only: str | None = None, unusable: str | None = None) -> NoReturn:
        """Prints the report and its comparison, writes the files, and exits.

        `only` is the pattern that narrowed the run. `unusable` says why the run must not count, as when it was
        interrupted: the reports are written, the baseline is left alone, and the status is 2.
        """
        from debug_server.host_checks import CHECKS
        from debug_server.report.baseline import compare, is_observed, print_changes
        from debug_server.report.focus import for_terminal
        from debug_server.report.terminal import print_report

        if not (unusable or any(is_observed(result.verdict) for result in report.results)):
            unusable = "nothing was observed"
        unusable = redact(unusable)
        selects = selection(only)
        report = narrowed_by(only, report)
        changes = compare(self.baseline, report, selects) if self.baseline and not unusable else None
        try:
            self._save(report, changes, unusable)
            if self.update and not unusable:
                self._update(report, selects)
        finally:
            # After the files, since a reader such as `head` may close the pipe.
            lines, footer = for_terminal(report, CHECKS, selects)
            print_report(lines, footer=footer, console=self.console)
            if changes is not None:
                print_changes(changes, report, str(self.files["--baseline"]), self.console)
        if unusable:
            could_not_run(unusable + (", so the baseline was not written" if self.update else ""))
        if self.update:
            self.console.print(f"The baseline {self.files['--baseline']} is up to date.", markup=False, soft_wrap=True)
        elif any(change.is_difference for change in changes or ()):
            self.console.print("To accept these results, run again with --update-baseline.", soft_wrap=True)
            raise typer.Exit(FOUND_A_PROBLEM)
        elif changes is None and any(result.verdict == "fail" for result in report.results):
            raise typer.Exit(FOUND_A_PROBLEM)
        if errors := [result.id for result in report.results if result.verdict == "error"]:
            could_not_run(f"{len(errors)} could not be judged, through no fault of the host: {', '.join(errors[:10])}")
        raise typer.Exit

    def _save(self, report: "Report", changes: "list[Change] | None", unusable: str | None) -> None:
        from debug_server.report.html import render_html
        from debug_server.report.junit import render_junit

        if "--json" in self.files:
            saved = report.model_dump(exclude={"changes", "unusable"})
            saved |= {} if changes is None else {"changes": [change.as_json() for change in changes]}
            saved |= {"unusable": unusable} if unusable else {}
            self.write("--json", json.dumps(saved, indent=2) + "\n")
        if "--junit" in self.files:
            self.write("--junit", render_junit(report, changes, unusable, is_accepted=self.update))
        if "--html" in self.files:
            self.write("--html", render_html(report, changes, unusable))

    def _update(self, report: "Report", selects: "Selection | None") -> None:
        from debug_server.report.baseline import updated

        # Read again: a run with another --only may have written its entries meanwhile.
        latest = _read_baseline(self.files["--baseline"], update=True)
        self.write("--baseline", json.dumps(updated(latest, report, selects).as_json(), indent=2) + "\n")


def prepare_outputs(
    json_file: Path | None,
    junit: Path | None,
    html: Path | None,
    baseline: Path | None,
    update_baseline: bool,
    more: Mapping[str, Path | None] | None = None,
    inputs: Iterable[str] = (),
) -> Outputs:
    """Call this before the run, so that a bad path or baseline costs no time. Exits 2 on one."""
    given = {"--json": json_file, "--junit": junit, "--html": html, **(more or {}), "--baseline": baseline}
    files = {flag: Path(os.path.expanduser(path)) for flag, path in given.items() if path}  # noqa: PTH111
    if update_baseline and baseline is None:
        could_not_run("--update-baseline needs --baseline FILE")
    flags_by_file: dict[str, str] = {}
    read = {os.path.realpath(name) for name in inputs}
    for flag, path in files.items():
        if path.name.startswith("--") or (flag == "--baseline" and path in _STANDARD_OUTPUT and not update_baseline):
            could_not_run(f"{flag} needs the name of a file, not {path}")
        file = "-" if path in _STANDARD_OUTPUT else os.path.realpath(path)
        if flags_by_file.setdefault(file, flag) != flag and file != os.devnull:
            could_not_run(f"{flags_by_file[file]} and {flag} both name {path}")
        if file == "-" or (flag == "--baseline" and not update_baseline):
            continue
        if obstacle := "it is being read" if file in read else _obstacle(path.absolute()):
            could_not_run(f"{flag}: cannot write {path}: {obstacle}")
    known = _read_baseline(files["--baseline"], update=update_baseline) if baseline else None
    return Outputs(files, known, update_baseline)


@contextmanager
def refusing_bad_files() -> Iterator[None]:
    from debug_server.report.files import SavedFileError

    try:
        yield
    except SavedFileError as error:
        could_not_run(str(error))


def _obstacle(path: Path) -> str | None:
    """What would stop `write_text`, which makes missing folders and replaces a plain file."""
    try:
        if path.is_dir():
            return "it is a folder"
        if path.exists() and not path.is_file():
            return None
        folder = next(parent for parent in path.parents if parent.exists())
    except OSError as error:
        return error.strerror
    if not folder.is_dir():
        return f"{folder} is not a folder"
    return None if os.access(folder, os.W_OK | os.X_OK) else f"{folder} is read-only"


def _read_baseline(path: Path, *, update: bool) -> "Baseline | None":
    from debug_server.report.baseline import Baseline, entries_of
    from debug_server.report.saved import read_saved

    if path in _STANDARD_OUTPUT or not os.path.exists(path) or (path.is_file() and not path.stat().st_size):  # noqa: PTH110
        if update:
            return None
        could_not_run(f"there is no baseline in {path}. To write the first one, add --update-baseline.")
    with refusing_bad_files():
        saved = read_saved(path, "a baseline")
    if not isinstance(saved, Baseline):
        if update:
            could_not_run(f"{path} is a report, which --update-baseline would overwrite. Name another file.")
        if unusable := (saved.model_extra or {}).get("unusable"):
            could_not_run(f"{path} cannot be a baseline, since its run does not count: {unusable}")
        saved = Baseline(entries=entries_of(saved))
    if not (saved.entries or update):
        could_not_run(f"the baseline {path} has no entries. To fill it, add --update-baseline.")
    return saved


def narrowed_by(only: str | None, report: "Report") -> "Report":
    """The report with a note of its selection, so that no rendering of it looks whole."""
    return report.model_copy(update={"only": only}) if only else report


def selection(only: str | None) -> "Selection | None":
    from debug_server.host_checks import CHECKS
    from debug_server.variants import selects

    if not (only and only.strip(", ")):
        return None
    # A check is selected only by its whole id: the pattern `meta` asks for variants, not for output-meta.
    terms = {term.strip() for term in only.lower().split(",")}
    for_variants = ",".join(terms - CHECKS.keys() - {""})
    return lambda name: name in terms if name in CHECKS or not for_variants else selects(for_variants, name)
