"""The checks, one module for each group, in the order of a report."""

import importlib

from debug_server.verdicts.registry import CHECKS

__all__ = ["CHECKS"]

_GROUPS = (
    "transport negotiation listings calls bridge lifecycle fidelity proxying context layout sandbox csp actions model"
)

for _group in _GROUPS.split():
    importlib.import_module(f"{__name__}.{_group}")
