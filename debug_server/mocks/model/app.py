"""Serves the scripted model under `<an endpoint's path>/model`, and records each request in the endpoint's run."""

import json
import re
from base64 import urlsafe_b64decode, urlsafe_b64encode
from contextlib import suppress

import anyio.to_thread
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from debug_server.journal.body import Body
from debug_server.journal.entries import ModelTraffic, State, Traffic
from debug_server.mocks.model.anthropic import ANTHROPIC
from debug_server.mocks.model.conversation import Api, BadRequest, ModelAnswer, string
from debug_server.mocks.model.gemini import GEMINI
from debug_server.mocks.model.observer import observe
from debug_server.mocks.model.openai_chat import OPENAI_CHAT
from debug_server.mocks.model.openai_responses import OPENAI_RESPONSES
from debug_server.mocks.model.script import Script
from debug_server.names import DEBUG_TOOL
from debug_server.protocol.redaction import mask_body, mask_headers, mask_query
from debug_server.protocol.spec import JSON_TYPE, Json
from debug_server.protocol.sse import SSE_TYPE
from debug_server.server.endpoint import Endpoint
from debug_server.server.guard import cors_headers, preflight, request_headers
from debug_server.server.service import Service
from debug_server.server.transport.uploads import Upload, Uploads
from debug_server.variants.families.view_state import STATE_MARKER
from debug_server.variants.framing import event

_ARGUMENTS = re.compile(r"/arguments/([\w=-]*)(.*)")
_VERSION = re.compile(r"^(/v1\w*)+")
_GEMINI = re.compile(r"/models/([^:]*):(generateContent|streamGenerateContent|countTokens)")
_APIS = {"/chat/completions": OPENAI_CHAT, "/responses": OPENAI_RESPONSES, "/messages": ANTHROPIC}
_PATHS = (
    "The scripted model takes POST at /v1/chat/completions, /v1/responses, /v1/messages, and "
    "/v1beta/models/NAME:generateContent or :streamGenerateContent."
)
_CHARACTERS_A_TOKEN = 4
_TARGET_LENGTH = 2_000


def arguments_path(arguments: Json) -> str:
    """What follows `/model` in the URL of a model that is to call the tool with these arguments."""
    encoded = urlsafe_b64encode(json.dumps(arguments).encode()).decode().rstrip("=")
    return f"/arguments/{encoded}" if arguments else ""


class ScriptedModel:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._uploads = Uploads(service.limits)

    async def __call__(self, endpoint: Endpoint, path: str, scope: Scope, receive: Receive, send: Send) -> None:
        headers = request_headers(scope)
        upload = await self._uploads.read(headers, receive)
        entry = self._begin(endpoint, scope, upload)
        state: State = "stopped"
        try:
            if upload.refusal:
                entry.limit, refusal = upload.refusal
                response = _error(refusal.status, json.loads(refusal.body)["error"]["message"])
            elif not upload.is_whole:
                state = "left"
                return
            elif scope["method"] == "OPTIONS":
                response = Response(status_code=204, headers=preflight(headers).headers)
            else:
                try:
                    response = await self._respond(endpoint, path, Request(scope), upload.body, entry)
                except BadRequest as error:
                    response = _error(400, str(error))
                except RecursionError:
                    response = _error(400, "The request is nested too deeply.")
            response.headers.update(cors_headers(headers))
            entry.status, entry.response_headers = response.status_code, mask_headers(response.raw_headers)
            entry.response.add(response.body)
            state = "done"
        finally:
            self._service.journal.close(entry, state)
            self._uploads.release(upload)
        await response(scope, receive, send)

    def _begin(self, endpoint: Endpoint, scope: Scope, upload: Upload) -> ModelTraffic:
        limits, query = self._service.limits, scope["query_string"]
        # The arguments may hold a secret, which no mask would find in base64.
        path = re.sub(r"(?<=/model/arguments/)[^/]*", "…", scope["path"])[:_TARGET_LENGTH]
        entry = ModelTraffic(
            run=endpoint.run,
            client="",
            endpoint=endpoint.path,
            variants=(endpoint.variant.id,) if endpoint.variant else (),
            verb=scope["method"],
            target=mask_body(path.encode()).decode() + ("?" + mask_query(query).decode("latin-1") if query else ""),
            request_headers=mask_headers(scope["headers"]),
            request=Body(limits.excerpt_bytes),
            response=Body(limits.excerpt_bytes),
            model_input=Body(limits.event_bytes),
        )
        entry.request.add(upload.body)
        entry.request.lacks_end = not upload.is_whole
        self._service.journal.add(entry)
        return entry

    async def _respond(
        self, endpoint: Endpoint, path: str, request: Request, raw: bytes, entry: ModelTraffic
    ) -> Response:
        variant, arguments = endpoint.variant, {}
        if given := _ARGUMENTS.fullmatch(path):
            arguments, path = _read_arguments(given[1]), given[2]
        path = _VERSION.sub("", path).rstrip("/")
        gemini = _GEMINI.fullmatch(path)
        if request.method != "POST":
            return _description(path)
        if path == "/messages/count_tokens" or (gemini and gemini[2] == "countTokens"):
            # Hosts decide by this whether to cut a result.
            return _json({"totalTokens" if gemini else "input_tokens": len(raw) // _CHARACTERS_A_TOKEN})
        if (api := GEMINI if gemini else _APIS.get(path)) is None:
            return _error(404, _PATHS)
        entry.api, body = api.name, _read_object(raw, request.headers.get("content-encoding"))
        entry.has_view_state = STATE_MARKER.encode() in raw
        tool, usual = (variant.tool, variant.arguments) if variant else (DEBUG_TOOL, {})
        script = Script(tool, usual | arguments, api.read(body))
        answer = await self._observed(api, script, endpoint, entry)
        what = "stops" if isinstance(answer, str) else f"calls {answer.tool.name[:200]}"
        entry.answer = mask_body(what.encode(errors="replace")).decode(errors="replace")
        model = (gemini[1] if gemini else string(body, "model"))[:200]
        if gemini and gemini[2] == "streamGenerateContent" and request.query_params.get("alt") != "sse":
            return _json([api.reply(answer, model)])
        is_streamed = gemini[2] == "streamGenerateContent" if gemini else body.get("stream") is True
        return _stream(api, answer, model) if is_streamed else _json(api.reply(answer, model))

    async def _observed(self, api: Api, script: Script, endpoint: Endpoint, entry: ModelTraffic) -> ModelAnswer:
        entries = self._service.journal.find(endpoint.run).entries
        traffic = [each for each in entries if isinstance(each, Traffic) and each.endpoint == endpoint.path]
        call = next(
            (each for each in reversed(traffic) if (each.method, each.name) == ("tools/call", script.tool)), None
        )
        sent = self._service.sent.at(endpoint.run, str(call.seq)) if call else None

        def work() -> tuple[ModelAnswer, bytes]:
            seen = observe(api.name, script, endpoint.variant, traffic, sent)
            return script.answer(), seen.model_dump_json().encode()

        # Searching a result of megabytes must not hold up other requests.
        answer, seen = await anyio.to_thread.run_sync(work)
        entry.model_input.add(seen)
        return answer


def _read_arguments(encoded: str) -> Json:
    with suppress(ValueError):
        if isinstance(arguments := json.loads(urlsafe_b64decode(encoded + "==")), dict):
            return arguments
    raise BadRequest("What follows /arguments/ must be a JSON object in base64url.")


def _read_object(raw: bytes, encoding: str | None) -> Json:
    if encoding not in (None, "identity"):
        raise BadRequest("The scripted model reads no compressed request.")
    with suppress(ValueError):
        if isinstance(body := json.loads(raw), dict):
            return body
    raise BadRequest("The body must be a JSON object.")


def _description(path: str) -> Response:
    """Some hosts ask for the models, or test the address, before they start."""
    if path == "/models":
        model = {"id": "scripted", "object": "model", "created": 0, "owned_by": "debug-server"}
        return _json({"object": "list", "data": [model]})
    return _error(404, _PATHS) if path else _json({"about": _PATHS})


def _stream(api: Api, answer: ModelAnswer, model: str) -> Response:
    events = (
        event((data if isinstance(data, str) else json.dumps(data)).encode(), name=name.encode() if name else None)
        for name, data in api.stream(answer, model)
    )
    return Response(b"".join(events), media_type=SSE_TYPE)


def _json(value: object, status: int = 200) -> Response:
    return Response(json.dumps(value), status, media_type=JSON_TYPE)


def _error(status: int, message: str) -> Response:
    """All three vendors' libraries find the message in this shape."""
    return _json({"type": "error", "error": {"type": "invalid_request_error", "message": message}}, status)
