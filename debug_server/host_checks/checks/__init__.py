"""The checks, in the order of a report."""

import importlib

from debug_server.host_checks.registry import CHECKS

__all__ = ["CHECKS"]

_ON_THE_WIRE = "transport stdin sessions streams envelope negotiation listings offers calls tasks answers"
_LOGIN = "signing_in login_refusals tokens"
_BEYOND_IT = "bridge lifecycle fidelity proxying context layout sandbox csp actions view_state model"
_OF_A_ROW = "row_call row_model row_view"

for _group in f"{_ON_THE_WIRE} {_LOGIN} {_BEYOND_IT} {_OF_A_ROW}".split():
    importlib.import_module(f"{__name__}.{_group}")
