"""A bound on the bytes that all exchanges hold at one time."""

from debug_server.settings import Limits, limit_variable

_BYTES_PER_VALUE = 64


def parsed_size(text: bytes) -> int:
    """About what JSON takes in memory. A body of many small values takes some twenty times its length."""
    return len(text) + _BYTES_PER_VALUE * (text.count(b",") + text.count(b"[") + text.count(b"{"))


class Budget:
    def __init__(self, limits: Limits, limit: str, what: str) -> None:
        self.limit = limit
        self._left: int = getattr(limits, limit)
        self.refusal = (
            f"This {what} and the other large ones in progress would exceed {self._left:,} bytes, "
            f"the limit ({limit_variable(limit)}). Try again when they have ended."
        )

    def take(self, size: int) -> bool:
        if size > self._left:
            return False
        self._left -= size
        return True

    def give_back(self, size: int) -> None:
        self._left += size
