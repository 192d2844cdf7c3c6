"""What the host's page asks of its own server. Whoever mounts these routes must let in only that page."""

import json
from collections.abc import Callable
from dataclasses import asdict

import anyio
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from debug_server.client.exchange import parse
from debug_server.protocol.redaction import mask_body
from debug_server.protocol.spec import Json
from debug_server.reference_host.page_reply import INERT

_SCHEMA_SECONDS = 5
VALIDATION_BYTES = 8 * 2**20
# An address holds less than this.
_ARGUMENT_BYTES = 2**15
_BODY_SECONDS = 10
_AT_ONCE = 2
_MOST_OPEN = 32


class PageApi:
    def __init__(self) -> None:
        self._workers = anyio.Semaphore(_AT_ONCE)
        self._open = 0

    async def validate(self, request: Request) -> Response:
        """Takes `{schema, value, formats}`, and gives `{mismatches}`."""
        return await self._answer(request, _validate, VALIDATION_BYTES)

    async def credentials(self, request: Request) -> Response:
        """Takes a tool's arguments, and gives the `{names}` of those that hold a credential."""
        return await self._answer(request, _credential_names, _ARGUMENT_BYTES)

    async def _answer(self, request: Request, work: Callable[[Json], Response], limit: int) -> Response:
        if self._open >= _MOST_OPEN:
            return _error(503, "debug-server is busy with other schemas")
        self._open += 1
        try:
            # Those that wait hold no body, so the limit also bounds the memory.
            async with self._workers:
                with anyio.fail_after(_BODY_SECONDS):
                    body = await read_body(request, limit)
                if body is None:
                    return _error(413, f"the data is over this host's limit of {limit:,} bytes")
                if await request.is_disconnected():
                    raise ClientDisconnect
                return await anyio.to_thread.run_sync(_reply_to, body, work)
        except (ClientDisconnect, TimeoutError):
            return _error(408, "the request was incomplete")
        finally:
            self._open -= 1


async def read_body(request: Request, limit: int) -> bytes | None:
    """The body, or None if it is over the limit."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            return None
    return bytes(body)


def json_response(value: Json, status: int = 200) -> Response:
    # The standard writer escapes a lone surrogate, which a server's text may hold.
    return Response(json.dumps(value), status, INERT, "application/json")


def _error(status: int, reason: str) -> Response:
    return json_response({"error": reason}, status)


def _reply_to(body: bytes, work: Callable[[Json], Response]) -> Response:
    try:
        given = parse(body)
    except ValueError as reason:
        return _error(400, f"the request is not JSON ({reason})")
    if not isinstance(given, dict):
        return _error(400, "the request is not a JSON object")
    try:
        return work(given)
    except RecursionError:
        return _error(422, "it is nested too deeply")


def _validate(given: Json) -> Response:
    # jsonschema takes 4 MB, which a server that shows no page does not need.
    from debug_server.schemas.structure import dialect_of
    from debug_server.schemas.validation import NotValidated, mismatches

    schema = given.get("schema")
    if not isinstance(schema, dict):
        return _error(422, "the schema is not an object")
    if dialect_of(schema) is None:
        return _error(422, "its $schema names a dialect that this host does not know")
    try:
        found = mismatches(schema, given.get("value"), formats=given.get("formats") is True, seconds=_SCHEMA_SECONDS)
    except NotValidated as reason:
        return _error(422, str(reason))
    return json_response({"mismatches": [{**asdict(each), "text": str(each)} for each in found]})


def _credential_names(arguments: Json) -> Response:
    members = {name: json.dumps({name: value}).encode() for name, value in arguments.items()}
    return json_response({"names": [name for name, member in members.items() if mask_body(member) != member]})
