"""Holds a request's params against the SDK's model of its method and protocol version."""

from functools import lru_cache

import pydantic_core
from mcp_types.methods import validate_client_request
from pydantic import ValidationError

from debug_server.protocol.spec import INVALID_PARAMS, Json
from debug_server.server.call import Call, complaints
from debug_server.variants.steps import RpcError

_SMALL_BYTES = 8 * 1024
_SPEC_PREFIX = "io.modelcontextprotocol/"


def is_valid_in_this_era(call: Call) -> bool:
    """False for a method of the other era; an error that names the fields for bad params."""
    method, version, params = call.sdk.method, call.sdk.protocol_version, call.sdk.params
    try:
        if method == "tools/call" and _is_small_call(call):
            _validate_call(version, _lasting_part(call.params))
        else:
            validate_client_request(method, version, params)
    except KeyError:
        return False
    except ValidationError as error:
        raise RpcError(INVALID_PARAMS, f"Invalid params for {method}. {complaints(error)}") from None
    return True


def _is_small_call(call: Call) -> bool:
    return call.exchange.request_weight < _SMALL_BYTES and isinstance(call.params.get("arguments"), dict)


def _lasting_part(params: Json) -> bytes:
    """What a client repeats in each call, without what is valid whatever its value: arguments, trace ids, a token."""
    lasting = params | {"arguments": None}
    if isinstance(meta := params.get("_meta"), dict):
        lasting["_meta"] = {
            key: value
            for key, value in meta.items()
            if key.startswith(_SPEC_PREFIX) or (key == "progressToken" and type(value) not in (str, int))
        }
    return pydantic_core.to_json(lasting)


@lru_cache(maxsize=64)
def _validate_call(version: str, params: bytes) -> None:
    validate_client_request("tools/call", version, pydantic_core.from_json(params))
