"""A run that one test has to itself: what the `debug_server` fixture gives."""

import re
import secrets

from debug_server.host_checks import CHECKS
from debug_server.hosts.live import LiveServer, NoSuchRun, ServerError
from debug_server.hosts.manual_report import run_report
from debug_server.protocol.spec import Json
from debug_server.report.evidence import why_unusable
from debug_server.report.model import Report, Result
from debug_server.text import nearest, printable
from debug_server.variants import CATALOGUE, Variant, find, gallery

_SHOWN_ENTRIES = 40


class OwnRun:
    def __init__(self, server: LiveServer, label: str) -> None:
        self.server = server
        self.run = f"{re.sub(r'[^A-Za-z0-9_-]+', '-', label)[:100].strip('-')}-{secrets.token_hex(6)}"
        # The known-good MCP endpoint.
        self.url = server.endpoint(self.run)

    def __repr__(self) -> str:
        return f"<debug-server at {self.url}>"

    def variant_url(self, variant: str | Variant) -> str:
        return self.server.endpoint(self.run, (find(variant) if isinstance(variant, str) else variant).path)

    def gallery_url(self, family: str) -> str:
        return self.server.endpoint(self.run, f"/gallery/{gallery(family)[0].family}/mcp")

    def journal(self, *, summary: bool = False) -> Json:
        """`{entries, dropped}`, oldest entry first."""
        return self.server.journal_so_far(self.run, summary=summary)

    def report(self, client: str | None = None) -> Report:
        """Each variant that was met, then every check, for one client: by default the last to call a tool.

        Raises `ServerError` if the run has lost entries, so that no assertion passes on what is left.
        """
        try:
            report = run_report(self.server, self.run, client)
        except NoSuchRun:
            return Report(host="no client yet", results=[_unseen(name) for name in CHECKS])
        if reason := why_unusable(report):
            raise ServerError(f"This run does not count: {reason}.")
        return report

    def result(self, name: str | Variant, client: str | None = None) -> Result:
        """The result of one check or variant. It is `not-observed` for a variant that was not met."""
        name = name.strip().lower() if isinstance(name, str) else name.id
        results = {result.id: result for result in self.report(client).results}
        if name not in results and name not in CATALOGUE:
            close = ", ".join(nearest(name, [*results, *CATALOGUE])) or "none"
            raise LookupError(f"No check or variant is named {name!r}. The closest names: {close}.")
        return results.get(name) or _unseen(name)

    def traffic(self) -> str:
        """The latest requests, one a line, to show beside a failed test."""
        try:
            entries = [entry for entry in self.journal(summary=True)["entries"] if entry["kind"] == "exchange"]
        except ServerError as error:
            return printable(str(error))
        keys = ("seq", "status", "era", "verb", "endpoint", "method", "name", "state", "problem")
        lines = [" ".join(str(entry[key]) for key in keys if entry[key]) for entry in entries[-_SHOWN_ENTRIES:]]
        return "\n".join([f"{len(entries)} requests reached {self.url}", *(printable(line, 300) for line in lines)])


def _unseen(name: str) -> Result:
    return Result(id=name, evidence="No request that could show it has reached this run.")
