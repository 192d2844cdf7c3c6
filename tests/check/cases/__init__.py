"""For each rule, servers that must draw it and near neighbours that must not."""

import sys
from dataclasses import dataclass, field

from debug_server.check import check
from tests.check.fake import Fake
from tests.support.paths import TESTS


@dataclass
class Case:
    rule: str
    # Words that the finding's message or fix must hold; None if the rule must stay quiet.
    says: str | None
    changes: dict = field(default_factory=dict)
    on: dict = field(default_factory=dict)
    verdict: str = ""
    # Makes the target from the fake's URL.
    at: object = None
    options: dict = field(default_factory=dict)
    # The finding must come first, and any other error must be its effect.
    is_first: bool = False

    def findings(self, serve):
        url = serve(Fake(self.changes, self.on))
        checkup = check(self.at(url) if self.at else url, **{"calls": {"forecast": {}}, **self.options})
        if self.is_first:
            assert checkup.findings[0].id == self.rule
            assert {each.outcome.get("causedBy", each.id) for each in checkup.errors} <= {self.rule}
        return [finding for finding in checkup.findings if finding.id == self.rule]


def stdio(*words):
    return [sys.executable, "-S", str(TESTS / "check" / "stdio_fake.py"), *map(str, words)]


def with_result(**fields):
    def change(_, good):
        is_result = isinstance(good, dict) and "result" in good
        return {**good, "result": {**good["result"], **fields}} if is_result else good

    return change
