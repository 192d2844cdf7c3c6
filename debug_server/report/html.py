"""Renders a report, or a grid of several, as one page that loads nothing."""

import base64
import hashlib
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from debug_server.documents import VIEWS
from debug_server.report.baseline import UPGRADE_NOTE, BaselineChange, tally_changes
from debug_server.report.evidence import why_unusable
from debug_server.report.focus import attention_first, era_of, note
from debug_server.report.grid import Grid
from debug_server.report.model import Report
from debug_server.report.terminal import NEEDS_ATTENTION, STYLES
from debug_server.text import printable

_MAX_TEXT = 10_000
_TONES = {
    **dict.fromkeys(["fail", "error", "regressed"], "bad"),
    **dict.fromkeys(["warn", "changed", "no longer observed"], "warn"),
    **dict.fromkeys(["pass", "fixed"], "good"),
    **dict.fromkeys(["info", "new", "upgrade"], "info"),
}


def render_html(report: Report, changes: Sequence[BaselineChange] | None = None, unusable: str | None = None) -> str:
    return render_page(
        "report.html.j2",
        title=report.host,
        era=era_of(report),
        only=note(report, "only"),
        groups=attention_first(report).by_group(),
        counts=Counter(result.verdict for result in report.results),
        changes=changes,
        changed={change.id: change for change in changes or ()},
        changes_tally=tally_changes(changes or ()),
        upgrade_note=UPGRADE_NOTE,
        unusable=unusable or why_unusable(report),
    )


def render_grid_html(grid: Grid) -> str:
    counts = Counter(verdict for rows in grid.groups.values() for row in rows for verdict in row.verdicts)
    return render_page("grid.html.j2", title=f"{len(grid.columns)} hosts side by side", grid=grid, counts=counts)


def render_page(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__ or ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value, _MAX_TEXT) if type(value) is str else value,
    )
    script = (VIEWS / "report/filter.js").read_text("utf-8")
    environment.globals |= {
        "styles": Markup(
            "".join((VIEWS / name).read_text("utf-8") for name in ("common/theme.css", "report/page.css"))
        ),
        "script": Markup(script),
        "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        "tones": _TONES,
        "verdicts": list(STYLES),
        "needs_attention": NEEDS_ATTENTION,
    }
    return environment
