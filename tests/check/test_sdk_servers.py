"""The official SDKs' servers: on the old transport, with streams that resume, and set up wrongly and then fixed."""

import socket
import threading
from contextlib import asynccontextmanager, contextmanager

import pytest
import uvicorn
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.streamable_http import EventMessage, EventStore
from mcp.server.transport_security import TransportSecuritySettings
from pydantic import BaseModel
from starlette.applications import Starlette
from starlette.routing import Mount

from debug_server.check import check, diff
from tests.check.test_peers import listening, node
from tests.support.server import free_port, wait_for


class Home(BaseModel):
    city: str


class Memory(EventStore):
    def __init__(self, replays=True):
        self.events, self.replays = [], replays

    async def store_event(self, stream_id, message):
        self.events.append((stream_id, message))
        return str(len(self.events))

    async def replay_events_after(self, last_event_id, send_callback):
        stream = self.events[int(last_event_id) - 1][0]
        for number, (its_stream, message) in enumerate(self.events, 1):
            if self.replays and message and its_stream == stream and number > int(last_event_id):
                await send_callback(EventMessage(message, str(number)))
        return stream if self.replays else None


def weather():
    server = MCPServer("weather", version="1.0", log_level="CRITICAL")

    @server.tool(description="The weather.")
    async def forecast(context: Context) -> str:
        await context.close_sse_stream()
        return "Sunny"

    @server.tool(description="Asks first.")
    async def ask(context: Context) -> str:
        return (await context.elicit("Where?", Home)).action

    @server.prompt(description="A plan.")
    def plan(city: str) -> str:
        return f"Plan a walk in {city}."

    @server.resource("weather://{city}")
    def city(city: str) -> str:
        return city

    return server


@contextmanager
def serving(app, port=0):
    server = uvicorn.Server(uvicorn.Config(app, log_level="critical", log_config=None, timeout_graceful_shutdown=1))
    with socket.create_server(("127.0.0.1", port)) as listener:
        (thread := threading.Thread(target=server.run, args=[[listener]], daemon=True)).start()
        try:
            wait_for(lambda: server.started)
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join(30)


def checked(app, path="/mcp", tool="forecast", timeout=60):
    with serving(app) as origin:
        return check(origin + path, calls={tool: {}}, era="legacy", timeout=timeout)


def problems(checkup):
    return [finding.id for finding in checkup.errors + checkup.warnings if "causedBy" not in finding.outcome]


def stage(checkup, name):
    return next(each for each in checkup.stages if each.id == name)


def test_the_python_sdk_on_http_sse_under_a_prefix():
    checkup = checked(Starlette(routes=[Mount("/api", weather().sse_app())]), "/api/sse")
    assert problems(checkup) == ["connection.old-transport"]
    assert stage(checkup, "result").verdict == "pass"
    assert stage(checkup, "listing").evidence.startswith("2 tools, 1 prompt, 1 template")


def test_the_typescript_sdk_on_http_sse_can_be_checked_and_compared():
    with listening(node("server-everything", "sse"), free_port()) as url:
        first, second = (check(url.replace("/mcp", "/sse"), calls={"get-tiny-image": {}}, timeout=60) for _ in "ab")
    assert first.ok and set(problems(first)) == {"connection.old-transport", "connection.any-origin"}
    assert stage(first, "result").verdict == "pass"
    assert diff(first, second).differences == []


def test_a_stream_is_resumed_once_the_store_replays_it():
    broken = checked(weather().streamable_http_app(event_store=Memory(replays=False), retry_interval=20), timeout=3)
    assert problems(broken) == ["connection.resume"]
    fixed = checked(weather().streamable_http_app(event_store=Memory(), retry_interval=20))
    assert problems(fixed) == [] and stage(fixed, "result").verdict == "pass"


def test_a_form_is_seen_and_cancelled():
    checkup = checked(weather().streamable_http_app(), tool="ask")
    assert problems(checkup) == ["result.form-root-key"]
    assert "not filled in" in stage(checkup, "result").evidence


@pytest.mark.parametrize(("allowed", "found"), [("weather.example", ["connection.host-header"]), ("127.0.0.1:*", [])])
def test_a_host_name_is_refused_until_it_is_allowed(allowed, found):
    security = TransportSecuritySettings(allowed_hosts=[allowed])
    assert problems(checked(weather().streamable_http_app(transport_security=security))) == found


def test_a_mounted_app_fails_until_it_gets_its_lifespan():
    @asynccontextmanager
    async def lifespan(_):
        async with server.session_manager.run():
            yield

    routes = [Mount("/", (server := weather()).streamable_http_app())]
    (error,) = checked(Starlette(routes=routes)).errors
    assert "lifespan" in error.fix
    assert problems(checked(Starlette(routes=routes, lifespan=lifespan))) == []
