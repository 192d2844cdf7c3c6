"""What a baseline keeps of one result."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from debug_server.report.model import Result, Verdict

# A change in how a check judges: it finds faults that it did not, or no longer counts some.
Revision = Literal["stricter", "milder"]

# The verdicts that rest on something seen, by how bad they are.
SEVERITY: dict[Verdict, int] = {"pass": 0, "info": 0, "warn": 1, "fail": 2}

_FROM_RESULT = ("release", "sent", "revisions", "seenIn", "causedBy")


class BaselineEntry(BaseModel):
    model_config = ConfigDict(extra="allow", alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True)

    verdict: Verdict
    outcome: dict[str, str] = {}
    # The release that judged it. Up to 0.3.0, files do not say.
    release: str = ""
    # Of a variant: the channels of its result, then `#` and its revision.
    sent: str = ""
    # Of a check: how its judging has changed so far, and the variant that decided it, if the control did not.
    revisions: list[str] = []
    seen_in: str = ""
    caused_by: list[str] = []

    @classmethod
    def of(cls, result: Result, release: str) -> "BaselineEntry":
        notes = {name: value for name, value in (result.model_extra or {}).items() if name in _FROM_RESULT}
        return cls.model_validate({"verdict": result.verdict, "outcome": result.outcome, "release": release} | notes)

    @property
    def severity(self) -> int:
        return SEVERITY.get(self.verdict, 0)

    def as_json(self, release: str) -> dict[str, Any]:
        """`release` is the one that its file names for all entries."""
        saved = self.model_dump(exclude={"outcome", "release", "caused_by"}, exclude_defaults=True)
        saved |= {"release": self.release} if self.release != release else {}
        return saved | ({"outcome": dict(sorted(self.outcome.items()))} if self.outcome else {})
