"""What a rule is. Each registers itself, and is applied to every subject of its kind."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeVar, cast

from debug_server.check.collect.observed import Stage
from debug_server.protocol.spec import Json
from debug_server.protocol.values import misspelt, shown

Severity = Literal["error", "warning", "note"]
Subject = TypeVar("Subject")

SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")

_STAGE_OF_PREFIX = {"settings": "connection", "rpc": "connection", "schema": "listing", "domain": "policy"}


class Sighting(NamedTuple):
    """What was seen, when the rule can say more than usual about it."""

    message: str
    fix: str = ""
    # Less than the rule's own, where the harm is smaller or less sure.
    severity: Severity | None = None
    subject: str = ""
    # Where the era or the case has a clause of its own.
    clause: str = ""
    # In place of the rule's own, where the evidence points to other causes, or with (), to none.
    caused_by: tuple[str, ...] | None = None
    # In place of the rule's own.
    aside: bool | None = None


Findings = Iterable[str | Sighting]


@dataclass(frozen=True)
class Rule:
    id: str
    severity: Severity
    clause: str
    expected: str
    fix: str
    kind: type
    apply: Callable[[Any], Findings]
    # The part of the contract that `diff` sets beside ours: `server`, `tool`, `view` or `result`, then a path.
    field: str = ""
    # The rules, as ids or patterns such as `policy.*`, whose findings explain this one's. Their causes count too.
    caused_by: tuple[str, ...] = ()
    # Worth fixing, but not why a server or a view fails: it is listed late, and "Start with" names no such warning.
    aside: bool = False

    @property
    def stage(self) -> Stage:
        prefix = self.id.partition(".")[0]
        return cast(Stage, _STAGE_OF_PREFIX.get(prefix, prefix))


RULES: dict[str, Rule] = {}


def rule(
    kind: type[Subject],
    id: str,
    severity: Severity,
    clause: str,
    *,
    expected: str,
    fix: str,
    field: str = "",
    caused_by: tuple[str, ...] = (),
    aside: bool = False,
) -> Callable[[Callable[[Subject], Findings]], Callable[[Subject], Findings]]:
    """`id` is permanent. `clause` is a link into a spec, or names the host whose limit this is."""

    def register(apply: Callable[[Subject], Findings]) -> Callable[[Subject], Findings]:
        assert id not in RULES, id
        RULES[id] = Rule(id, severity, clause, expected, fix, kind, apply, field, caused_by, aside)
        return apply

    return register


def misspelled_keys(holder: Json, known: Iterable[str]) -> Findings:
    for key, meant in misspelt(holder, known):
        fix = f"Rename it to {meant}. With pydantic, dump the model with by_alias=True."
        yield Sighting(f"{shown(key)} looks like a misspelling of {shown(meant)}", fix)
