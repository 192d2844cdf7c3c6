from tests.check.cases import Case, stdio
from tests.check.cases.wire import always, refuses, session
from tests.check.fake import GOOD, URI, Raw, as_json, error

DISCOVER, UNKNOWN = "server/discover", "debug-server/no-such-method"


def answers(result):
    return lambda request, _: {"jsonrpc": "2.0", "id": request.message["id"], "result": result}


def instead_of(code, reply):
    """In place of the good server's refusal with that code."""
    return lambda request, good: (
        reply(request, good) if isinstance(good, Raw) and str(code).encode() in good.body else good
    )


def after_delete(reply):
    ended = set()

    def delete(request, good):
        ended.add(request.headers["mcp-session-id"])
        return good

    def initialize(request, good):
        ended.clear()
        return session("s")["initialize"](request, good)

    return {"initialize": initialize, "DELETE": delete, "ping": lambda _, good: reply if ended else good}


def for_other_uris(reply):
    return {"resources/read": lambda request, good: good if request.params["uri"] == URI else reply(request, good)}


CASES = [
    Case(
        "rpc.request-id",
        "the id 0",
        on={"ping": lambda request, good: good if request.message["id"] else Raw(status=202)},
    ),
    Case("connection.ping", "-32601", on={"ping": refuses()}),
    Case("connection.ping", None, on={"ping": always(Raw(status=429))}),
    Case("connection.ended-session", "400 Bad Request", on=after_delete(Raw(status=400))),
    Case("connection.ended-session", None, on=after_delete(Raw(status=404))),
    Case("connection.ended-session", None, on={**after_delete(Raw(status=400)), "DELETE": always(Raw(status=405))}),
    Case("connection.header-mismatch", "200 OK", on={DISCOVER: instead_of(-32020, answers({}))}),
    Case("rpc.unknown-method", "200 OK, error -32601", on={UNKNOWN: refuses()}),
    Case("rpc.unknown-method", None, on={UNKNOWN: refuses(-32602)}, options={"era": "legacy"}),
    Case("rpc.unknown-method", "202 Accepted", on={UNKNOWN: always(Raw(status=202))}, options={"era": "legacy"}),
    Case("rpc.unknown-method", "its stderr ends", at=lambda _: stdio("frail")),
    Case("connection.cut", None, at=lambda _: stdio("frail")),
    Case("rpc.unknown-version", "ping in version", on={"ping": instead_of(-32022, answers({}))}),
    Case("rpc.unknown-version", "-32600", on={DISCOVER: instead_of(-32022, refuses(-32600))}),
    Case(
        "rpc.unknown-version",
        "no data.supported",
        on={DISCOVER: instead_of(-32022, lambda request, _: as_json(error(request, -32022), status=400))},
    ),
    Case("rpc.request-meta", "without clientCapabilities", on={DISCOVER: instead_of(-32602, answers({}))}),
    Case("rpc.unknown-resource", "-32002", on=for_other_uris(refuses(-32002))),
    Case("rpc.unknown-resource", '"contents": []', on=for_other_uris(answers({"contents": []}))),
    Case("rpc.unknown-resource", None, on=for_other_uris(answers(GOOD["read"]))),
]
