"""Sends a flow's notifications, or says why one cannot be sent."""

from debug_server.protocol import jsonrpc
from debug_server.protocol.spec import LOG_LEVEL_KEY, LOG_LEVELS, Json
from debug_server.protocol.values import member, without_none
from debug_server.server.call import SERVER_INFO, Call
from debug_server.variants.steps import Log, Notification, Progress, Updated

NO_STREAM = "the reply is one JSON body, since the Accept header lacks text/event-stream"


async def notify(step: Notification, call: Call) -> str | None:
    """None if it was sent; otherwise the reason why not."""
    match step:
        case Progress():
            return await _report_progress(step, call)
        case Log():
            return await _log(step, call)
        case Updated() if not call.is_modern:
            if call.exchange.session is None or step.uri not in call.exchange.session.subscribed:
                return f"this session has not subscribed to {step.uri}"
    if call.service.announcer.announce(call.exchange.audience, step):
        return None
    stream = "subscriptions/listen stream that asks for it" if call.is_modern else "session with an open GET stream"
    return f"this client has no {stream}"


async def _report_progress(step: Progress, call: Call) -> str | None:
    token = member(call.params, "_meta").get("progressToken")
    if token is None:
        return "the request has no _meta.progressToken"
    fields = {"progressToken": step.token or token, "progress": step.done, "total": step.total, "message": step.message}
    return await _send("notifications/progress", without_none(fields), call)


async def _log(step: Log, call: Call) -> str | None:
    if not step.ignores_level:
        least = _least_log_level(call)
        if least is None:
            return f'the request has no _meta["{LOG_LEVEL_KEY}"]'
        if LOG_LEVELS.index(step.level) < LOG_LEVELS.index(least):
            return f"the client set the level {least}"
    return await _send(
        "notifications/message", {"level": step.level, "logger": SERVER_INFO["name"], "data": step.data}, call
    )


def _least_log_level(call: Call) -> str | None:
    if call.is_modern:
        return member(call.params, "_meta").get(LOG_LEVEL_KEY)
    # Until a legacy client sets a level, the choice is the server's.
    session = call.exchange.session
    return (session and session.log_level) or LOG_LEVELS[0]


async def _send(method: str, params: Json, call: Call) -> str | None:
    if call.exchange.channel is None:
        return NO_STREAM
    call.exchange.entry.note_sent(method)
    await call.exchange.channel.send(jsonrpc.call(method, params))
    return None
