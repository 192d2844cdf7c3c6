"""`/api/runs/<name>/variants`: how a host did with each variant."""

import json
from functools import cache, partial

from pydantic import TypeAdapter
from starlette.requests import Request
from starlette.responses import Response

from debug_server.backends.debug.judging import in_thread
from debug_server.dashboard.replies import Refusal, json_reply
from debug_server.dashboard.runs import Runs
from debug_server.host_checks.driver_report import DriverReport
from debug_server.host_checks.manual_rows import Visit
from debug_server.host_checks.rows import CONTROL
from debug_server.host_checks.variant_run import SentResult, VariantRun
from debug_server.host_checks.variant_verdicts import judge_variant
from debug_server.journal.store import Run
from debug_server.mocks.model.comparison import result_input
from debug_server.mocks.model.conversation import ToolOutput
from debug_server.protocol.redaction import mask_body
from debug_server.server.sent import Sent
from debug_server.server.service import Service
from debug_server.variants import CATALOGUE

# A driver's report holds the text of the result, as the host had it and as it gave it to its model.
_MOST_BYTES = 256 * 1024 * 1024


class VariantRows:
    def __init__(self, service: Service, runs: Runs) -> None:
        self._service, self._runs = service, runs

    async def of_client(self, request: Request) -> Response:
        """Of a run by hand."""
        run, client = self._runs.named_in(request), request.query_params.get("client", "")
        read = partial(_read_result, self._service.sent.of_run(run.name))

        def judged(run: Run) -> Response:
            return _json(
                {"results": [row.model_dump() for row in Visit(run, client, read).rows()], "dropped": run.dropped}
            )

        return await in_thread(self._service, run, judged)

    async def of_driven_run(self, request: Request) -> Response:
        """Of a run that `test` drove with one variant. The body is what its driver saw. A final one ends the run."""
        name = request.path_params["variant"]
        if (variant := CONTROL if name == CONTROL.id else CATALOGUE.get(name)) is None:
            raise Refusal(404, f"This server has no variant named {name[:100]!r}.")
        run, body = self._service.journal.find(request.path_params["run"]), await _body(request)
        read = partial(_read_result, self._service.sent.of_run(run.name))

        def judged(run: Run) -> tuple[Response, bool]:
            try:
                driver = _driver_reports().validate_python(json.loads(body))
            except (ValueError, RecursionError):
                raise Refusal(400, "The body is not a driver's report of this release.") from None
            return _json(
                judge_variant(run, VariantRun(variant, run.entries, driver, read)).model_dump()
            ), driver.is_final

        response, is_final = await in_thread(self._service, run, judged)
        if is_final:
            self._service.journal.finish(run.name)
            self._service.sent.finish(run.name)
        return response


@cache
def _driver_reports() -> TypeAdapter[DriverReport]:
    return TypeAdapter(DriverReport)


async def _body(request: Request) -> bytearray:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > _MOST_BYTES:
            raise Refusal(413, f"A driver's report may have at most {_MOST_BYTES:,} bytes.")
    return body


def _read_result(kept: dict[int, Sent], seq: int) -> SentResult | None:
    if (sent := kept.get(seq)) is None:
        return None
    # Unlike orjson, this keeps big integers and lone surrogates.
    result, markers = json.loads(mask_body(sent.result or b"null")), sorted(sent.markers())
    return SentResult(result, markers, lambda texts: result_input(ToolOutput("", "", [*texts]), result, markers))


def _json(value: object) -> Response:
    # What a host said may hold lone surrogates, which orjson refuses.
    return json_reply(json.dumps(value).encode())
