"""The options that `test` and `report` share: the files to write, the baseline, and the exit status."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

from debug_server.cli.exits import FOUND_A_PROBLEM, could_not_run
from debug_server.protocol.redaction import redact
from debug_server.text import printable

if TYPE_CHECKING:
    from rich.console import Console

    from debug_server.report.baseline import Baseline, BaselineChange, Selection
    from debug_server.report.baseline_file import Update
    from debug_server.report.file_kinds import Kind
    from debug_server.report.files import Output
    from debug_server.report.model import Report


def file_option(flag: str, purpose: str) -> Any:
    return typer.Option(flag, metavar="FILE", help=purpose, show_default=False)


JsonFile = Annotated[Path | None, file_option("--json", "Save the report as JSON; - is standard output.")]
JunitFile = Annotated[Path | None, file_option("--junit", "Save it as JUnit XML.")]
HtmlFile = Annotated[Path | None, file_option("--html", "Save it as one HTML page.")]
BaselineFile = Annotated[Path | None, file_option("--baseline", "Compare with this; a change in the host exits 1.")]
UpdateBaseline = Annotated[bool, typer.Option("--update-baseline", help="Write the results to the --baseline file.")]
AllowDrop = Annotated[bool, typer.Option("--allow-drop", help="Let the update drop entries that were not observed.")]
AllowOtherClient = Annotated[
    bool, typer.Option("--allow-other-client", help="Let the update come from a different client than the baseline's.")
]

_KINDS: "dict[str, Kind]" = {"--json": "report", "--junit": "junit", "--html": "html", "--markdown": "markdown"}


@dataclass(frozen=True)
class BaselineOptions:
    path: Path | None
    update: bool
    allow_drop: bool
    allow_other_client: bool


@dataclass(frozen=True)
class Outputs:
    # By flag, the reports that were asked for.
    files: "Mapping[str, Output]"
    baseline_path: Path | None
    baseline: "Baseline | None"
    update: "Update | None"

    @property
    def console(self) -> "Console":
        """For people. It is standard error when a file goes to standard output."""
        from rich.console import Console

        from debug_server.report.files import STANDARD_OUTPUT

        paths = [self.baseline_path, *(output.path for output in self.files.values())]
        return Console(stderr=any(path in STANDARD_OUTPUT for path in paths), highlight=False)

    def write(self, flag: str, text: str, *, is_empty: bool = False) -> None:
        with refusing_bad_files():
            if not self.files[flag].write(text, is_empty=is_empty):
                tell(f"{self.files[flag].path} still contains an earlier run's results, since this run has none")

    def finish(self, report: "Report", *, only: str | None = None, unusable: str | None = None) -> NoReturn:
        """Prints the report and its comparison, writes the files, and exits.

        `only` is the pattern that narrowed the run. `unusable` says why the run must not count, as when it was
        interrupted: the reports are written, the baseline is left alone, and the status is 2.
        """
        from debug_server.host_checks import CHECKS
        from debug_server.report.baseline import compare, is_observed, print_changes
        from debug_server.report.baseline_file import other_client
        from debug_server.report.evidence import why_unusable
        from debug_server.report.focus import for_terminal
        from debug_server.report.terminal import print_report

        is_empty = not any(is_observed(result.verdict) for result in report.results)
        unusable = redact(why_unusable(report) or unusable or ("nothing was observed" if is_empty else None))
        selects = selection(only)
        report = narrowed_by(only, report.model_copy(update={"unusable": unusable} if unusable else {}))
        changes = compare(self.baseline, report, selects) if self.baseline and not unusable else None
        refusal = None if unusable else self._update(report, selects)
        try:
            self._save(report, changes, unusable, refusal, is_empty=is_empty)
        finally:
            # After the files, since a reader such as `head` may close the pipe.
            lines, footer = for_terminal(report, CHECKS, selects)
            print_report(lines, footer=footer, console=self.console)
            if changes is not None:
                print_changes(changes, report, str(self.baseline_path), self.console)
        if unusable:
            could_not_run(unusable + (", so the baseline was not written" if self.update else ""))
        if refusal:
            could_not_run(refusal)
        if not self.update and self.baseline and (mismatch := other_client(self.baseline, report)):
            tell(mismatch)
        self._exit(report, changes)

    def _exit(self, report: "Report", changes: "list[BaselineChange] | None") -> NoReturn:
        if self.update:
            self.console.print(f"The baseline {self.baseline_path} is up to date.", markup=False, soft_wrap=True)
        elif any(change.is_difference for change in changes or ()):
            drops = " --allow-drop" if any(change.loses_evidence for change in changes or ()) else ""
            self.console.print(f"To accept these results, run again with --update-baseline{drops}.", soft_wrap=True)
            raise typer.Exit(FOUND_A_PROBLEM)
        elif any(change.kind == "upgrade" for change in changes or ()):
            self.console.print("To store this release's results, run again with --update-baseline.", soft_wrap=True)
        elif changes is None and any(result.verdict == "fail" for result in report.results):
            raise typer.Exit(FOUND_A_PROBLEM)
        if errors := [result.id for result in report.results if result.verdict == "error"]:
            could_not_run(
                f"{len(errors)} could not be graded, because the test itself failed: {', '.join(errors[:10])}"
            )
        raise typer.Exit

    def _save(
        self,
        report: "Report",
        changes: "list[BaselineChange] | None",
        unusable: str | None,
        refusal: str | None,
        *,
        is_empty: bool,
    ) -> None:
        from debug_server.report.grid import make_grid, render_markdown
        from debug_server.report.html import render_html
        from debug_server.report.junit import render_junit

        compared = {} if changes is None else {"changes": [change.as_json() for change in changes]}
        renderers: dict[str, Callable[[], str]] = {
            "--json": lambda: json.dumps(report.model_dump(exclude={"changes"}) | compared, indent=2) + "\n",
            "--junit": lambda: render_junit(report, changes, unusable or refusal, is_accepted=bool(self.update)),
            "--html": lambda: render_html(report, changes, unusable),
            "--markdown": lambda: render_markdown(make_grid({"": report})),
        }
        for flag in self.files:
            self.write(flag, renderers[flag](), is_empty=is_empty)

    def _update(self, report: "Report", selects: "Selection | None") -> str | None:
        """Updates the baseline if that was asked for. Returns why it could not."""
        from debug_server.report.baseline_file import update_baseline
        from debug_server.report.files import SavedFileError

        try:
            if self.update and self.baseline_path:
                update_baseline(self.baseline_path, report, selects, self.update)
        except SavedFileError as error:
            return str(error)
        return None


def prepare_outputs(paths: Mapping[str, Path | None], baseline: BaselineOptions, inputs: Iterable[str]) -> Outputs:
    """Call this before the run, so that a bad path or baseline costs no time. Exits 2 on one. `paths` are by flag."""
    from debug_server.report.baseline_file import Update, baseline_to_compare, baseline_to_update
    from debug_server.report.files import Output, check_outputs

    if baseline.update and baseline.path is None:
        could_not_run("--update-baseline needs --baseline FILE")
    if (baseline.allow_drop or baseline.allow_other_client) and not baseline.update:
        could_not_run("--allow-drop and --allow-other-client need --update-baseline")
    files = {flag: Output(flag, _expanded(path), _KINDS[flag]) for flag, path in paths.items() if path}
    path = baseline.path and _expanded(baseline.path)
    with refusing_bad_files():
        if path and baseline.update:
            known = baseline_to_update(path)
            check_outputs([*files.values(), Output("--baseline", path, "baseline")], inputs)
            return Outputs(files, path, known, Update(baseline.allow_drop, baseline.allow_other_client))
        check_outputs(files.values(), [*inputs, path or ""])
        return Outputs(files, path, baseline_to_compare(path) if path else None, None)


@contextmanager
def refusing_bad_files() -> Iterator[None]:
    from debug_server.report.files import SavedFileError

    try:
        yield
    except SavedFileError as error:
        could_not_run(str(error))


def tell(text: str) -> None:
    typer.echo(f"debug-server: {printable(text, 1000)}", err=True)


def _expanded(path: Path) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path.expanduser raises for an unknown user)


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
