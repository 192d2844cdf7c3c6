"""All that the server asks of the MCP SDK: what a valid request is, negotiation, and the methods that no backend has.

Results do not pass through the SDK, which would repair or refuse the broken ones.
"""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import anyio
import pydantic_core
from mcp.server.connection import Connection
from mcp.server.lowlevel import Server
from mcp.server.request_state import AESGCMRequestStateCodec, InvalidRequestState
from mcp.server.runner import ServerRunner
from mcp.shared.exceptions import MCPError, NoBackChannelError
from mcp.shared.inbound import (
    ERROR_CODE_HTTP_STATUS,
    InboundLadderRejection,
    classify_inbound_request,
    validate_mcp_param_headers,
)
from mcp.shared.transport_context import TransportContext
from mcp_types.methods import validate_client_request, validate_client_result
from pydantic import ValidationError

from debug_server.protocol.spec import (
    INVALID_PARAMS,
    INVALID_REQUEST,
    LEGACY_VERSION,
    LEGACY_VERSIONS,
    UNSUPPORTED_VERSION,
    VERSIONS,
    Json,
)
from debug_server.protocol.tasks import TASK_METHODS
from debug_server.server.call import SERVER_INFO
from debug_server.server.exchange import Exchange
from debug_server.variants.steps import RpcError

_SERVER: Server[Any] = Server(SERVER_INFO["name"], version=SERVER_INFO["version"])
_CODEC = AESGCMRequestStateCodec([secrets.token_bytes(32)])
_SMALL_BYTES = 8 * 1024
_SPEC_PREFIX = "io.modelcontextprotocol/"


def check_envelope(exchange: Exchange, named_by: str | None = None) -> None:
    """Refuses a modern request whose `_meta` or headers are incomplete, or disagree.

    `named_by` is the parameter that `Mcp-Name` repeats, for a method of an extension.
    """
    request = exchange.request
    headers = request.headers if exchange.endpoint.transport == "streamable-http" else None
    rejection = classify_inbound_request(request.message, headers=headers, name_param=named_by)
    if isinstance(rejection, InboundLadderRejection):
        if rejection.code == UNSUPPORTED_VERSION:
            raise unsupported_version(exchange.entry.version)
        raise RpcError(rejection.code, rejection.message, rejection.data, status=400)


def unsupported_version(requested: str) -> RpcError:
    if requested in LEGACY_VERSIONS:
        message = f"Unsupported protocol version in _meta. To speak {requested}, send initialize."
    else:
        message = f"Unsupported protocol version. This server speaks {', '.join(VERSIONS)}."
    return RpcError(UNSUPPORTED_VERSION, message, {"supported": list(VERSIONS), "requested": requested}, status=400)


def check_mirrored_headers(schema: Json, arguments: Json, headers: Mapping[str, str]) -> None:
    if rejection := validate_mcp_param_headers(schema, arguments, headers):
        raise RpcError(rejection.code, rejection.message, rejection.data, status=400)


def modern_status(code: int) -> int:
    """The HTTP status of an error in reply to a well-formed modern request."""
    return 200 if code in (INVALID_PARAMS, INVALID_REQUEST) else ERROR_CODE_HTTP_STATUS.get(code, 200)


def has_method(exchange: Exchange) -> bool:
    """Whether the request's revision has its method. If so, raises an error that names any bad params."""
    request, version = exchange.request, _known_version(exchange)
    try:
        if exchange.request_weight < _SMALL_BYTES and isinstance(request.params.get("arguments", {}), dict):
            _validate_once(request.method, version, _lasting_part(request.method, request.params))
        else:
            validate_client_request(request.method, version, request.params)
    except KeyError:
        # The SDK has no tasks, so their handlers check their own params.
        return request.method in TASK_METHODS[exchange.entry.era]
    except ValidationError as error:
        is_in_envelope = exchange.entry.era == "modern" and any("_meta" in each["loc"][:2] for each in error.errors())
        message = f"Invalid params for {request.method}. {_complaints(error)}"
        raise RpcError(INVALID_PARAMS, message, status=400 if is_in_envelope else None) from None
    return True


def _known_version(exchange: Exchange) -> str:
    """A variant may have offered one that does not exist."""
    return version if (version := exchange.entry.version) in VERSIONS else LEGACY_VERSION


def _lasting_part(method: str, params: Json) -> bytes:
    """What a client repeats in each call, without what is valid whatever its value: arguments, trace ids, a token."""
    if method != "tools/call":
        return pydantic_core.to_json(params)
    lasting = params | {"arguments": None}
    if isinstance(meta := params.get("_meta"), dict):
        lasting["_meta"] = {
            key: value
            for key, value in meta.items()
            if key.startswith(_SPEC_PREFIX) or (key == "progressToken" and type(value) not in (str, int))
        }
    return pydantic_core.to_json(lasting)


@lru_cache(maxsize=64)
def _validate_once(method: str, version: str, params: bytes) -> None:
    validate_client_request(method, version, pydantic_core.from_json(params))


def answer_defect(method: str, result: Any) -> str | None:
    """Why this is no result of the question."""
    try:
        # The SDK files these result types under the versions that send them as requests.
        validate_client_result(method, LEGACY_VERSION, result)
    except ValidationError as error:
        return _complaints(error)
    return None


def require_answer(key: str, method: str, result: Any) -> None:
    """For one entry of `inputResponses`."""
    if defect := answer_defect(method, result):
        raise RpcError(INVALID_PARAMS, f"inputResponses.{key} is not a result of {method}. {defect}")


def _complaints(error: ValidationError) -> str:
    return "; ".join(f"{'.'.join(map(str, problem['loc']))[:200]}: {problem['msg']}" for problem in error.errors()[:3])


def seal(state: bytes) -> str:
    return _CODEC.seal(state)


def unseal(token: str) -> bytes:
    try:
        return _CODEC.unseal(token)
    except InvalidRequestState:
        raise RpcError(INVALID_PARAMS, "This requestState was altered, or the server has restarted.") from None


async def answer(exchange: Exchange) -> Json:
    """The SDK's own answer: the negotiated `initialize`, a pong, or "method not found"."""
    request = exchange.request
    runner = ServerRunner(_SERVER, Connection.from_envelope(_known_version(exchange), None, None), None)
    try:
        return await runner.on_request(_Dispatch(request.message["id"]), request.method, request.params)
    except MCPError as error:
        raise RpcError(error.code, error.message, error.data) from None
    except ValidationError as error:
        raise RpcError(INVALID_PARAMS, f"Invalid params for {request.method}. {_complaints(error)}") from None


@dataclass
class _Dispatch:
    """The SDK's `DispatchContext`, for requests that it answers at once and with nothing but a reply."""

    request_id: str | int
    transport: TransportContext = TransportContext(kind="debug-server", can_send_request=False)  # noqa: RUF009
    can_send_request: bool = False
    message_metadata: None = None
    cancel_requested: anyio.Event = field(default_factory=anyio.Event)

    async def send_raw_request(self, method: str, params: object, opts: object = None) -> Json:
        raise NoBackChannelError(method)

    async def notify(self, method: str, params: object, opts: object = None) -> None:
        raise NoBackChannelError(method)

    async def progress(self, progress: float, total: float | None = None, message: str | None = None) -> None:
        raise NoBackChannelError("notifications/progress")
