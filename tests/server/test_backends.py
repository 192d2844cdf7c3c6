"""A backend gets the transports, the journal, the dashboard and the delivery faults from the pipeline."""

import asyncio

import httpx2

from debug_server.dashboard.routes import page_routes
from debug_server.server.app import App
from debug_server.server.call import Backend
from debug_server.server.service import Service
from debug_server.settings import Settings
from debug_server.variants import CATALOGUE
from debug_server.variants.points import DELIVERY
from tests.support.client import Client


async def list_tools(call):
    return call.cacheable({"tools": [{"name": "shout", "inputSchema": {"type": "object"}}]})


async def call_tool(call):
    return call.complete({"content": [{"type": "text", "text": call.params["arguments"]["text"].upper()}]})


TOY = Backend({"tools/list": list_tools, "tools/call": call_tool}, lambda call: {"capabilities": {"tools": {}}})


def ask(steps):
    service = Service(Settings(token="secret"))
    service.pause = lambda seconds: asyncio.sleep(0)
    transport = httpx2.ASGITransport(App(service, {"": TOY}, page_routes(service)), raise_app_exceptions=False)

    async def run():
        async with httpx2.AsyncClient(transport=transport, base_url="http://localhost") as http:
            return await steps(http)

    return asyncio.run(run())


async def shout(http, path, era="modern"):
    client = Client(path, era, handshake=False)
    message = client.call_message("shout", text="hello")
    return await http.post(path, json=message, headers=client.headers_for(message))


def test_it_is_served_and_shows_in_the_dashboard(era):
    async def steps(http):
        owner = {"authorization": "Bearer secret"}
        return [
            await shout(http, "/run/toy/mcp", era),
            await http.get("/api/runs/toy/journal", headers=owner),
            await http.get("/api/runs/toy/report", headers=owner),
        ]

    reply, journal, report = ask(steps)
    assert reply.json()["result"]["content"][0]["text"] == "HELLO"
    assert [entry["response"]["body"] for entry in journal.json()["entries"]] == [reply.text]
    assert "pass" in {result["verdict"] for result in report.json()["results"]}


def test_every_delivery_fault_acts_on_its_reply():
    names = [name for name, each in CATALOGUE.items() if DELIVERY in each.changes and each.scope == "call"]
    names = [name for name in names if not CATALOGUE[name].needs_stdio]

    async def seen(http, path):
        try:
            response = await shout(http, path, "legacy")
        except AssertionError:
            # How this transport says that a response was left unfinished.
            return "cut", {}, b""
        return response.status_code, dict(response.headers), response.content

    async def steps(http):
        return await seen(http, "/mcp"), {name: await seen(http, f"/variant/{name}/mcp") for name in names}

    plain, faulty = ask(steps)
    assert [name for name in names if faulty[name] == plain] == []
    assert {name for name in names if faulty[name][0] == "cut"} == {"sse-cut", "http-truncated"}
    assert [name for name in names if b"isError" in faulty[name][2] or b"itself failed" in faulty[name][2]] == []
    assert faulty["http-429"][0] == 429 and faulty["rpc-batch"][2] == b"[%b]" % plain[2]


def test_a_backend_that_crashes_is_an_internal_error():
    async def steps(http):
        client = Client("/mcp")
        message = client.call_message("shout")
        return await http.post("/mcp", json=message, headers=client.headers_for(message))

    assert ask(steps).json()["error"]["code"] == -32603
