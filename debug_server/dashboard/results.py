"""`/api/runs/<name>/journal/<seq>/result`: a call's whole result, of which the journal keeps only the start."""

import orjson
from starlette.requests import Request
from starlette.responses import Response

from debug_server.dashboard.replies import Refusal, json_reply
from debug_server.protocol.redaction import mask_body
from debug_server.server.service import Service


async def whole_result(service: Service, request: Request) -> Response:
    """The result before any variant changed its delivery, with credentials masked; null if the call has none."""
    run, seq = request.path_params["run"], request.path_params["seq"]
    sent = service.sent.at(run, seq)
    if sent is None:
        raise Refusal(404, f"No result is kept for entry {seq}. Only the latest calls of debug-tool have one.")
    markers = orjson.dumps(sorted(sent.markers()))
    return json_reply(b'{"result":%b,"markers":%b}' % (mask_body(sent.result or b"null"), markers))
