import re
from dataclasses import dataclass, replace
from typing import Literal

from tests.corpus.apps import APPS
from tests.corpus.running import App

# The view shows nothing; the server or the tool does not work; or it works in part, or only in some hosts.
Harm = Literal["blank", "fails", "flawed"]


@dataclass(frozen=True)
class Breakage:
    harm: Harm
    # The rules that would each name this cause, with spaces between them.
    rules: str
    # A regular expression for the words that lead to the mistake, in the finding's message or fix.
    says: str
    app: App

    def misses(self, status, report):
        """How `check` fell short of naming the cause first."""
        first = next((finding for finding in report["findings"] if finding["severity"] != "note"), None)
        if first is None or first["rule"] not in self.rules.split():
            yield f"the first finding is {first and first['rule']}, not {self.rules}"
        elif not re.search(self.says, f"{first['subject']} {first['message']} {first['fix']}"):
            yield f"{first['rule']} does not say {self.says}"
        if self.harm != "flawed" and status != 1:
            yield f"the exit status is {status}"


def edited(name, *edit, also=(), **changes):
    """The app with one edit to its source: a file, a text in it, and what replaces that text."""
    return replace(APPS[name], edits=(edit, *also), **changes)


def edited_build(name, *edit, **changes):
    return replace(APPS[name], late_edits=(*APPS[name].late_edits, edit), **changes)
