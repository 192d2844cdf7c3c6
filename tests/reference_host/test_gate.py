"""Where a view may connect. Only servers that these tests start on loopback are ever sent anything."""

import asyncio
import socket
from dataclasses import replace

import pytest

from debug_server.client.target import Target
from debug_server.protocol.csp import may_connect
from debug_server.reference_host.headless import session as sessions
from debug_server.reference_host.headless.gate import OFFLINE, PRIVATE, UNDECLARED, Gate, Refused, is_public
from tests.reference_host.scripted import HELLO, PUPPET, URI, scripted_server, view_contents

REMOTE = Gate(own=(("127.0.0.1", 1),), is_declared=lambda host, port: True)


def decision(gate, host, port=80):
    """Decides, and connects to nothing."""
    try:
        return asyncio.run(gate.addresses(host, port))
    except Refused as why:
        return str(why)


@pytest.mark.parametrize(
    "address",
    """127.0.0.1 127.9.9.9 0.0.0.0 10.0.0.1 172.16.0.1 192.168.1.1 169.254.169.254 100.64.0.1 224.0.0.1 255.255.255.255
    :: ::1 fe80::1%lo fd00::1 fec0::1 ff02::1 ::ffff:10.0.0.1 ::127.0.0.1 64:ff9b::a00:1 2002:7f00:1::""".split(),  # noqa: SIM905
)
def test_an_address_that_is_not_public(address):
    assert not is_public(address)


def test_public_addresses_are_but_not_if_this_machine_has_one(monkeypatch):
    assert all(map(is_public, ["93.184.215.14", "2606:4700::1111", "64:ff9b::5db8:d70e"]))
    own = type("Address", (), {"address": "93.184.215.14"})
    monkeypatch.setattr("psutil.net_if_addrs", lambda: {"eth0": [own]})
    assert not is_public("93.184.215.14")


def test_a_name_is_judged_by_all_that_it_resolves_to(monkeypatch):
    names = {"cdn.test": ["93.184.215.14"], "both.test": ["93.184.215.14", "10.0.0.1"], "localhost": ["127.0.0.1"]}
    found = lambda name, port, *_: [(0, 0, 0, "", (each, port)) for each in names.get(name, [name])]  # noqa: E731
    monkeypatch.setattr(socket, "getaddrinfo", found)
    assert decision(REMOTE, "cdn.test") == ["93.184.215.14"]
    assert {decision(REMOTE, host) for host in ("both.test", "app.localhost", "127.0.0.1")} == {PRIVATE}
    assert decision(replace(REMOTE, public_only=False), "app.localhost") == ["127.0.0.1"]
    assert decision(replace(REMOTE, offline=True), "cdn.test") == OFFLINE
    assert decision(replace(REMOTE, is_declared=lambda host, port: False), "cdn.test") == UNDECLARED
    # A server that the user named by its private address keeps its own port. One with a name could point it anywhere.
    on_the_lan = replace(REMOTE, server=("10.0.0.1", 80))
    assert (decision(on_the_lan, "10.0.0.1"), decision(on_the_lan, "10.0.0.1", 22)) == (["10.0.0.1"], PRIVATE)
    assert decision(replace(REMOTE, server=("both.test", 80)), "both.test") == PRIVATE


def test_what_a_policy_may_want():
    csp = {"resourceDomains": ["https://*.cdn.test/lib/", "data:", "*"], "connectDomains": ["ws://localhost:5173"]}
    asked = [("a.cdn.test", 443), ("localhost", 5173), ("localhost", 22), ("other.test", 443)]
    assert [may_connect(csp, *each) for each in asked] == [True, True, False, False]


def test_a_bridge_to_a_remote_server_counts_as_remote():
    commands = [["mcp-remote", "https://app.test/mcp"], ["bridge", "--url=http://localhost:3000/mcp"], ["node", "a.js"]]
    assert [sessions.is_remote(Target(command=tuple(words))) for words in commands] == [True, False, False]
    assert sessions.is_remote(Target(url="https://app.test/mcp"))


@pytest.mark.parametrize("is_remote", [True, False], ids=["remote", "local"])
def test_only_a_local_servers_view_reaches_this_machine(is_remote, monkeypatch):
    with scripted_server() as server, scripted_server() as victim, scripted_server() as public:
        port = int(victim.origin.rpartition(":")[2])
        hosts = [f"{name}:{port}" for name in ("127.0.0.1", "localhost", "app.localhost")]
        allowed = [f"{scheme}://{host}" for scheme in ("http", "ws") for host in hosts] + [public.origin]
        csp = dict.fromkeys(["connectDomains", "resourceDomains", "frameDomains"], allowed)
        # This one stands for a site on the internet. It redirects, and has a page with no CSP that starts a worker.
        worker = f"fetch('{victim.origin}/worker', {{mode: 'no-cors'}}).catch(() => 0).then(() => postMessage(1))"
        framed = f"""<script>new Worker(URL.createObjectURL(new Blob(["{worker}"]))).onmessage =
            () => parent.postMessage("worked", "*")</script>"""

        def answer(request):
            if request.path == "/frame":
                return request.raw(framed, kind="text/html")
            request.send_response(302)
            request.send_header("location", f"{victim.origin}/redirected")
            request.send_header("content-length", "0")
            return request.end_headers()

        paths = []
        public.scripts["GET"] = answer
        victim.scripts["GET"] = lambda request: (paths.append(request.path), request.raw(""))
        script = f"""
          const ended = (thing) => new Promise((end) => {{ thing.onload = thing.onerror = thing.onclose = end; }});
          await Promise.allSettled([
            ...{hosts}.map((host, n) => fetch(`http://${{host}}/fetch${{n}}`, {{mode: "no-cors"}})),
            fetch("{public.origin}/away", {{mode: "no-cors"}}),
            ended(new WebSocket("ws://{hosts[0]}/socket")),
            ended(Object.assign(new Image(), {{src: "{victim.origin}/image"}})),
            new Promise((end) => {{
              addEventListener("message", ({{data}}) => data === "worked" && end());
              document.body.append(Object.assign(document.createElement("iframe"), {{src: "{public.origin}/frame"}}));
            }}),
          ]);
          document.body.append("Done");
          await ask("ui/initialize", {HELLO}); post({{method: "ui/notifications/initialized"}});"""
        html = f'{PUPPET}<script type="module">{script}</script>'
        server.scripts["resources/read"] = view_contents(html, _meta={"ui": {"csp": csp}})
        usual = sessions.BrowserSession._gate

        def gate(session):
            made = usual(session)
            return replace(made, own=(*made.own, ("127.0.0.1", int(public.origin.rpartition(":")[2]))))

        monkeypatch.setattr(sessions.BrowserSession, "_gate", gate)
        monkeypatch.setattr(sessions, "is_remote", lambda target: is_remote)

        async def run():
            async with sessions.session(Target.at(server.url)) as session:
                return await session.run(sessions.Showing(URI, html, csp))

        mount = asyncio.run(run())
    assert "Done" in mount.text
    every = {"/fetch0", "/fetch1", "/fetch2", "/redirected", "/socket", "/image", "/worker"}
    assert set(paths) == (set() if is_remote else every)
    assert {blocked.why for blocked in mount.blocked} == ({PRIVATE} if is_remote else set())
