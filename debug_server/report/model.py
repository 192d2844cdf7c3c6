"""The one model behind every report, of a host or of a server."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict

from debug_server.protocol.redaction import redact

Verdict = Literal["pass", "warn", "fail", "info", "not-applicable", "not-observed", "error"]
Source = Literal["wire", "view", "model", "driver", "person"]
# Text that may quote a host, a server or the user. It is redacted as it is set, so no rendering can leak it.
Redacted = Annotated[str, AfterValidator(redact)]

FORMAT = 1


class Result(BaseModel):
    """One check of a host, one variant that a host met, or one rule applied to a server."""

    # A saved file may hold fields that a later release added.
    model_config = ConfigDict(extra="allow", validate_assignment=True)

    id: str
    verdict: Verdict = "not-observed"
    source: Source = "wire"
    evidence: Redacted = ""
    title: str = ""
    group: str = ""
    subject: Redacted = ""
    expected: Redacted = ""
    fix: Redacted = ""
    clause: str = ""
    # What happened, in words that hold no time, port or sample data, so that a baseline can keep them.
    outcome: dict[str, str] = {}
    reproduce: Redacted = ""


class Report(BaseModel):
    model_config = ConfigDict(extra="allow")

    format: int = FORMAT
    host: Redacted
    results: list[Result]

    def by_group(self) -> dict[str, list[Result]]:
        groups: dict[str, list[Result]] = {}
        for result in self.results:
            groups.setdefault(result.group, []).append(result)
        return groups
