"""Reads request bodies, within the limits on one body and on all that are held at once."""

import asyncio
from dataclasses import dataclass

from starlette.types import Receive

from debug_server.protocol.spec import INTERNAL_ERROR, INVALID_REQUEST
from debug_server.server.budget import Budget, parsed_size
from debug_server.settings import Limits, limit_variable
from debug_server.variants.framing import rpc_refusal
from debug_server.variants.steps import Delivery

# A body up to this size, once parsed, is never refused for the sake of others.
_SMALL_BYTES = 16 * 1024

# The name of a limit, and the answer to a request that passes it.
_Refusal = tuple[str, Delivery]


@dataclass(slots=True)
class Upload:
    # As far as it was read.
    body: bytes = b""
    is_whole: bool = False
    # Why the rest was not read. If the body is not whole and this is None, the caller has left.
    refusal: _Refusal | None = None
    # About what it takes in memory once parsed, and how much of that counts against the budget.
    weight: int = 0
    held_bytes: int = 0


class Uploads:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._budget = Budget(limits, "large_request_bytes", "request")

    async def read(self, headers: dict[str, str], receive: Receive, has_arrived: bool = False) -> Upload:
        """A body that `has_arrived` in full, as most have, needs no timer."""
        # The parser has made sure of digits, but lets any number of zeros lead.
        if int(headers.get("content-length", "").lstrip("0") or 0) > self._limits.request_bytes:
            return Upload(refusal=self._too_large())
        upload, chunks, size = Upload(), [], 0
        while not (upload.refusal or upload.is_whole):
            try:
                message = await (receive() if has_arrived else asyncio.wait_for(receive(), self._limits.stall_seconds))
            except TimeoutError:
                upload.refusal = self._stalled()
                break
            if message["type"] != "http.request":
                break
            chunks.append(message.get("body", b""))
            size += len(chunks[-1])
            upload.weight += parsed_size(chunks[-1])
            upload.refusal = self._too_large() if size > self._limits.request_bytes else self._hold(upload)
            upload.is_whole = not message.get("more_body")
        upload.body = b"".join(chunks)
        return upload

    def release(self, upload: Upload) -> None:
        self._budget.give_back(upload.held_bytes)

    def _hold(self, upload: Upload) -> _Refusal | None:
        if upload.weight > _SMALL_BYTES:
            # Any one body may have the whole budget.
            weight = min(upload.weight, self._limits.large_request_bytes)
            if not self._budget.take(weight - upload.held_bytes):
                return self._budget.limit, rpc_refusal(503, INTERNAL_ERROR, self._budget.refusal)
            upload.held_bytes = weight
        return None

    def _too_large(self) -> _Refusal:
        most = self._limits.request_bytes
        message = f"The request body is over {most:,} bytes, the limit ({limit_variable('request_bytes')})."
        return "request_bytes", rpc_refusal(413, INVALID_REQUEST, message)

    def _stalled(self) -> _Refusal:
        seconds = self._limits.stall_seconds
        message = f"No more of the request body arrived for {seconds} s, the limit ({limit_variable('stall_seconds')})."
        return "stall_seconds", rpc_refusal(408, INVALID_REQUEST, message, headers={"connection": "close"})
