"""The rules that `--ignore` names."""

from collections.abc import Sequence
from fnmatch import filter as matching

import debug_server.check.rules  # noqa: F401
from debug_server.check.rule import RULES
from debug_server.text import nearest


class UnknownRule(ValueError):
    """A mistyped id would otherwise ignore nothing, and nobody would know why."""


def matching_rules(patterns: Sequence[str]) -> frozenset[str]:
    """Each is an id, a pattern such as `schema.*`, a prefix such as `schema`, or several of these with commas."""
    found: set[str] = set()
    for pattern in (patterns if isinstance(patterns, str) else ",".join(patterns)).replace(",", " ").lower().split():
        if not (ids := matching(RULES, pattern) or matching(RULES, f"{pattern}.*")):
            close = f"; did you mean {' or '.join(near)}?" if (near := nearest(pattern, RULES)) else ""
            raise UnknownRule(f"--ignore: there is no rule {pattern}{close}")
        found.update(ids)
    return frozenset(found)
