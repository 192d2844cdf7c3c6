"""The checks, one module for each group, in the order of a report."""

import importlib

from debug_server.verdicts.registry import CHECKS

__all__ = ["CHECKS"]

for _group in ("transport", "negotiation"):
    importlib.import_module(f"{__name__}.{_group}")
