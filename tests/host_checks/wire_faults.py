"""For each check on the wire that can fail, a script for a raw client. `faulty` switches on its one fault."""

import json
import re
import time

from tests.host_checks.task_faults import TASK_FAULTS
from tests.support.client import APPS, Client, http, messages_of
from tests.support.server import wait_for
from tests.support.verdicts import journal_of

WIRE_FAULTS = dict(TASK_FAULTS)
CAPABILITIES = "io.modelcontextprotocol/clientCapabilities"
ASKABLE = {"elicitation": {}, "roots": {}}


def script(check):
    return lambda function: WIRE_FAULTS.setdefault(check, function)


def post_without(client, message, header):
    headers = {name: value for name, value in client.headers_for(message).items() if name != header}
    return http.post(client.url, content=json.dumps(message), headers=headers)


def _missing_header(check, header, era):
    @script(check)
    def omit(run, faulty):
        client = Client(f"{run}/mcp", era)
        post_without(client, client.call_message(), header if faulty else None)


_missing_header("header-version", "mcp-protocol-version", "legacy")
_missing_header("header-method", "mcp-method", "modern")
_missing_header("header-name", "mcp-name", "modern")


@script("header-accept")
def accept(run, faulty):
    client = Client(f"{run}/mcp")
    client.post(client.call_message(), {"accept": "application/json"} if faulty else {})


@script("header-version-negotiated")
def negotiated_version(run, faulty):
    client = Client(f"{run}/variant/era-2025-06-18/mcp", "legacy", handshake=False)
    offered = client.result("initialize", client.initialize_params)["protocolVersion"]
    client.version = client.version if faulty else offered
    client.notify("notifications/initialized")


@script("header-params")
def param_headers(run, faulty):
    client = Client(f"{run}/variant/tool-header-param/mcp")
    client.post(client.call_message(locale="de_DE"), {} if faulty else {"mcp-param-locale": "de_DE"})


@script("session-id")
def session_id(run, faulty):
    client = Client(f"{run}/mcp", "legacy", handshake=False)
    client.result("initialize", client.initialize_params)
    client.session = None if faulty else client.session
    client.notify("notifications/initialized")
    client.call()


def _come_back(client, seconds):
    last_id = re.findall(r"^id: (.*)", client.post(client.call_message(variant="sse-resume")).text, re.MULTILINE)[-1]
    time.sleep(seconds)
    return lambda: http.get(client.url, headers=client.headers_for(None) | {"last-event-id": last_id})


@script("stream-resume")
def stream_resume(run, faulty):
    client = Client(f"{run}/mcp", "legacy")
    resume = _come_back(client, 2.6 if faulty else 0.5)
    client.call() if faulty else resume()


@script("stream-retry")
def stream_retry(run, faulty):
    _come_back(Client(f"{run}/mcp", "legacy"), 0 if faulty else 0.5)()


@script("batch-receive")
def batch_receive(run, faulty):
    client = Client(f"{run}/variant/era-batch-requests/mcp", "legacy", version="2025-03-26")
    pings, _ = messages_of(client.post(client.call_message()))
    if faulty:
        time.sleep(1.6)
        client.result("ping")
    else:
        answers = [{"jsonrpc": "2.0", "id": ping["id"], "result": {}} for ping in pings]
        http.post(client.url, json=answers, headers=client.headers_for(client.message("ping")))


@script("session-renewal")
def session_renewal(run, faulty):
    client = Client(f"{run}/variant/http-session-expired/mcp", "legacy")
    assert client.post(client.call_message()).status_code == 404
    if faulty:
        time.sleep(1.1)
        client.post(client.call_message())
    else:
        Client(client.url, "legacy").call()


@script("jsonrpc-envelope")
def envelope(run, faulty):
    client = Client(f"{run}/mcp")
    client.post(client.call_message() | {"jsonrpc": "1.0" if faulty else "2.0"})


@script("jsonrpc-request-ids")
def request_ids(run, faulty):
    client = Client(f"{run}/mcp", "legacy")
    client.post(client.call_message() | {"id": 1 if faulty else "1"})


@script("jsonrpc-meta-keys")
def meta_keys(run, faulty):
    client = Client(f"{run}/mcp")
    client.post(client.call_message(meta={"my host:trace" if faulty else "com.example/trace-id": 1}))


@script("initialize-first")
def initialize_first(run, faulty):
    Client(f"{run}/mcp", "legacy", handshake=not faulty).call()


@script("initialize-params")
def initialize_params(run, faulty):
    client = Client(f"{run}/mcp", "legacy", handshake=False)
    client.reply("initialize", client.initialize_params | ({"capabilities": None} if faulty else {}))


@script("initialized-sent")
def initialized_sent(run, faulty):
    client = Client(f"{run}/mcp", "legacy", handshake=not faulty)
    if faulty:
        client.result("initialize", client.initialize_params)
    client.call()


@script("request-meta")
def request_meta(run, faulty):
    client = Client(f"{run}/mcp")
    message = client.call_message()
    if faulty:
        del message["params"]["_meta"][CAPABILITIES]
    client.post(message)


@script("client-info")
def client_info(run, faulty):
    client = Client(f"{run}/mcp")
    message = client.call_message()
    if faulty:
        del message["params"]["_meta"]["io.modelcontextprotocol/clientInfo"]
    client.post(message)


@script("client-extensions")
def extension_names(run, faulty):
    Client(f"{run}/mcp", capabilities={"extensions": {"widgets" if faulty else "com.example/widgets": {}}}).call()


@script("apps-mime-types")
def mime_types(run, faulty):
    Client(f"{run}/mcp", capabilities={"extensions": {"io.modelcontextprotocol/ui": {}}} if faulty else APPS).call()


@script("list-pagination")
def pagination(run, faulty):
    client = Client(f"{run}/variant/tool-cursor-empty/mcp", "legacy")
    cursor = client.result("tools/list")["nextCursor"]
    if not faulty:
        client.result("tools/list", {"cursor": cursor})
    client.call()


@script("list-cursor-opaque")
def cursor_opaque(run, faulty):
    client = Client(f"{run}/variant/tool-paginated/mcp")
    cursor = client.result("tools/list")["nextCursor"]
    client.reply("tools/list", {"cursor": cursor.replace("+", " ") if faulty else cursor})


@script("call-progress-token")
def progress_token(run, faulty):
    client = Client(f"{run}/mcp")
    client.post(client.call_message(meta={"progressToken": 0.5 if faulty else "one"}))


def _abandon_call(client, run):
    message = client.call_message(delayMs=30_000)
    with client.send_on_socket(message):
        wait_for(lambda: journal_of(run)[-1]["method"] == "tools/call")
    wait_for(lambda: journal_of(run)[-1]["state"] == "left")
    return message["id"]


@script("cancel-signal")
def cancel_signal(run, faulty):
    client = Client(f"{run}/mcp", "legacy")
    request_id = _abandon_call(client, run)
    time.sleep(1.1) if faulty else client.notify("notifications/cancelled", {"requestId": request_id})
    client.tools()


@script("cancel-reference")
def cancel_reference(run, faulty):
    client = Client(f"{run}/mcp", "legacy")
    # To the host this call is still open, since the reply had another id.
    client.post(client.call_message(variant="rpc-wrong-id"))
    client.notify("notifications/cancelled", {"requestId": 1 if faulty else 2})


def retry_of(client, asked, answer=None, **arguments):
    """The call again, with an answer to each question and with the state, if there was one."""
    answers = dict.fromkeys(asked.get("inputRequests", {}), answer or {"action": "decline"})
    message = client.call_message(**arguments)
    message["params"] |= {"inputResponses": answers} | {key: asked[key] for key in asked.keys() & {"requestState"}}
    return message


def _bad_retry(check, spoil):
    @script(check)
    def retry(run, faulty):
        client = Client(f"{run}/variant/flow-input-loop/mcp", capabilities=ASKABLE)
        message = retry_of(client, client.call())
        if faulty:
            spoil(message)
        client.post(message)


_bad_retry("call-request-state", lambda retry: retry["params"].pop("requestState"))
_bad_retry("call-retry-inputs", lambda retry: retry["params"].pop("inputResponses"))
_bad_retry("call-retry-id", lambda retry: retry.update(id=1))


@script("call-roots")
def roots(run, faulty):
    client = Client(f"{run}/variant/flow-roots/mcp", capabilities=ASKABLE)
    client.post(retry_of(client, client.call(), {"roots": [{"uri": "/home/me" if faulty else "file:///home/me"}]}))


@script("capabilities-respected")
def capabilities_respected(run, faulty):
    Client(f"{run}/mcp", "legacy").result("prompts/list")
    client = Client(f"{run}/variant/prompt-undeclared/mcp", "legacy")
    client.post(client.message("prompts/list" if faulty else "tools/list"))


@script("offers-arguments")
def prompt_arguments(run, faulty):
    client = Client(f"{run}/mcp")
    given = {"colour": "red"} if faulty else {"subject": "a boat"}
    client.post(client.message("prompts/get", {"name": "debug-sample", "arguments": given}))
