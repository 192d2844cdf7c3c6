"""A user's own variants. A Python file that is given to `--load` imports these names."""

from debug_server.own_variants.loading import load, loaded_files
from debug_server.own_variants.mistakes import LoadError
from debug_server.variants.context import Context, CorrectReply
from debug_server.variants.points import DELIVERY, DISCOVERY, HEADERS, LISTING, REQUEST, RESULT, TOOL, VIEW
from debug_server.variants.registry import UNSTATED, UNUSUAL, VALID, VIOLATION, Variant
from debug_server.variants.steps import Cut, Delivery, RpcError, Wait

__all__ = [
    "DELIVERY",
    "DISCOVERY",
    "HEADERS",
    "LISTING",
    "REQUEST",
    "RESULT",
    "TOOL",
    "UNSTATED",
    "UNUSUAL",
    "VALID",
    "VIEW",
    "VIOLATION",
    "Context",
    "CorrectReply",
    "Cut",
    "Delivery",
    "LoadError",
    "RpcError",
    "Variant",
    "Wait",
    "load",
    "loaded_files",
]
