"""Grades a variant in process, from hand-made traffic and what a driver might report."""

import itertools
from collections import deque

import orjson

from debug_server.host_checks.driver_report import DriverReport, HeldResult, WatchedView
from debug_server.host_checks.outcome import texts_of
from debug_server.host_checks.rows import CONTROL
from debug_server.host_checks.variant_run import SentResult, VariantRun
from debug_server.host_checks.variant_verdicts import judge_variant
from debug_server.journal.body import Body
from debug_server.journal.entries import ModelTraffic, Traffic
from debug_server.journal.store import Run
from debug_server.mocks.model.comparison import result_input
from debug_server.mocks.model.conversation import ToolOutput
from debug_server.protocol.outline import outline
from debug_server.protocol.spec import LEGACY_VERSION, MODERN_VERSION
from debug_server.server.sent import MARKER
from debug_server.variants import CATALOGUE

SENT = {"content": [{"type": "text", "text": "Hello [TEXT-123ABC]"}], "_meta": {"own": "META-123ABC"}}

_PLACE = {"run": "", "client": "host", "endpoint": "/mcp", "verb": "POST", "target": "/mcp", "request_headers": b""}
_seqs = itertools.count(1)


def _body(value=None):
    body = Body(1_000_000)
    body.add(b"" if value is None else orjson.dumps(value))
    return body


def exchange(method, name="", era="legacy", params=None, **facts):
    message = None if params is None else {"jsonrpc": "2.0", "method": method, "params": params}
    version = MODERN_VERSION if era == "modern" else LEGACY_VERSION
    request = {"method": method, "name": name, "era": era, "version": version, "request_id": 7, "connection": "c"}
    reply = {"seq": next(_seqs), "status": 200, "state": "done", "seconds": 0}
    return Traffic(**_PLACE | request | reply | facts, request=_body(message), response=_body())


def model_request(model_input):
    return ModelTraffic(
        **_PLACE, seq=next(_seqs), request=_body(), response=_body(), model_input=_body(model_input.model_dump())
    )


def held(result):
    return HeldResult(outline(result), texts_of(result))


def running(name=None, result=SENT, **more):
    return WatchedView("running", name, **{"got": "result", "result": outline(result), **more})


def verdicts(name, entries, driver: DriverReport, sent=SENT):
    """`sent` is None for a result that the server has lost."""
    markers = MARKER.findall(str(sent))
    kept = SentResult(sent, markers, lambda texts: result_input(ToolOutput("", "", texts), sent, markers))
    observed = VariantRun(CATALOGUE.get(name, CONTROL), entries, driver, lambda seq: sent and kept)
    return judge_variant(Run("", entries=deque(entries)), observed)
