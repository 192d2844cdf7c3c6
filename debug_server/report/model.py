"""The one model behind every report, of a host or of a server."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

Verdict = Literal["pass", "warn", "fail", "info", "not-applicable", "not-observed", "error"]
Source = Literal["wire", "view", "model", "driver", "person"]

FORMAT = 1


class Result(BaseModel):
    """One check of a host, one variant that a host met, or one rule applied to a server."""

    # A saved file may hold fields that a later release added.
    model_config = ConfigDict(extra="allow")

    id: str
    verdict: Verdict = "not-observed"
    source: Source = "wire"
    evidence: str = ""
    title: str = ""
    group: str = ""
    subject: str = ""
    expected: str = ""
    fix: str = ""
    clause: str = ""
    # What happened, in words that hold no time, port or sample data, so that a baseline can keep them.
    outcome: dict[str, str] = {}
    reproduce: str = ""


class Report(BaseModel):
    model_config = ConfigDict(extra="allow")

    format: int = FORMAT
    host: str
    results: list[Result]

    def by_group(self) -> dict[str, list[Result]]:
        groups: dict[str, list[Result]] = {}
        for result in self.results:
            groups.setdefault(result.group, []).append(result)
        return groups
