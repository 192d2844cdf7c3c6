"""A credential is planted in each place where a user can put one, and no output of any command has it."""

import base64
import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from debug_server.cli import app
from tests.check.fake import Fake, error, serving_fakes
from tests.support.client import HEADERS, Client, http
from tests.support.paths import COMMAND, ROOT
from tests.support.proxy import running_proxy
from tests.support.server import run_command, running_server, wait_for

# Also the start or the end of one that was cut, and a Basic login.
LEAK = re.compile(r"plant|nted_|_flag\b|YWRhOlBsYW50", re.IGNORECASE)
CARELESS = [sys.executable, str(Path(__file__).with_name("careless.py"))]
JWT = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.Planted_jwt"
IN_WORDS = [
    *("--api-key", "Planted_flag", "--token=Planted_joined", "--env=API_KEY=Planted_variable"),
    *("postgresql://app:Planted_login@db", "--url", "https://x.example/?api_key=Planted_query"),
    *("--header", "Authorization:Bearer Planted_header", JWT),
]
IN_ENVIRONMENT = {"SERVICE_API_KEY": "Planted_inherited", "DATABASE_URL": "postgresql://app:Planted_dsn@db"}
IN_HEADERS = {
    "Authorization": "Bearer Planted_bearer",
    "X-Api-Key": "Planted_key",
    "X-Upstream": "Bearer Planted_upstream",
    "X-Forwarded-Uri": "/mcp?token=Planted_forwarded",
    "Cookie": "theme=dark; sid=Planted_cookie",
}
HEADER_FLAGS = [word for name, value in IN_HEADERS.items() for word in ("-H", f"{name}: {value}")]
IN_JSON = {"jwt": "Planted_a", "auth": "Planted_b", "accessTokens": ["Planted_c"], "refresh_tokens": {"a": "Planted_d"}}
CALL = ["--call", "echo=" + json.dumps({"token": "Planted_argument"} | IN_JSON)]


class Outputs:
    """All that was printed, served or saved."""

    def __init__(self, folder):
        self.folder, self.texts, self.commands, self.surprises = folder, {}, set(), {}

    def file(self, name):
        return self.folder / "out" / name

    def files(self, name, *flags):
        return [word for flag in flags for word in (f"--{flag}", self.file(f"{name}.{flag}"))]

    def run(self, name, status, *words):
        done = run_command(*words, env=IN_ENVIRONMENT)
        if done.returncode != status or "Traceback" in done.stderr:
            self.surprises[name] = (done.returncode, done.stderr[-500:])
        self.texts[name] = done.stdout + done.stderr
        self.commands.add(words[0])

    def all(self):
        saved = {path.name: path.read_text(errors="replace") for path in self.folder.glob("out/**/*") if path.is_file()}
        return self.texts | saved


def repeat_credentials(request, reply):
    said = " ".join(re.findall(r"Planted_\w+", str(request)))
    if request.method == "tools/list":
        reply["result"]["tools"][0]["description"] = said
    return error(request, message=said) if request.method in ("tools/call", "resources/read") else reply


def of_a_stdio_server(out):
    server, snapshot = ["--", *CARELESS, "server", *IN_WORDS], out.file("stdio.json")
    pictures = ["--browser", "--screenshots", out.file("pictures")]
    variables = ["--env", "MY_TOKEN=Planted_env", "--env=ANY_NAME=Planted_4f9a8b7c"]
    files = [*out.files("check", "junit", "html"), "--save", snapshot]
    out.run("check", 1, "check", "--notes", *variables, *CALL, *pictures, *files, *server)
    out.run("check a crash", 1, "check", "--", *CARELESS, "crash", *IN_WORDS)
    out.run("diff", 0, "diff", snapshot, *variables, *CALL, *server)
    out.run("diff --json", 1, "diff", "--json", snapshot)
    assert not list(out.folder.glob("out/pictures/*"))


def of_a_settings_file(out):
    settings, arguments = out.folder / "mcp.json", out.folder / "arguments.json"
    arguments.write_text(json.dumps({"password": "Planted_in_a_file"}))
    with serving_fakes() as serve:
        url = serve(Fake({"tool.name": "echo"}, {"*": repeat_credentials})) + "?api_key=Planted_entry"
        local = {"command": CARELESS[0], "args": [CARELESS[1], "server", *IN_WORDS], "env": {"DB_PASS": "Planted_set"}}
        remote = {"type": "http", "url": url, "headers": IN_HEADERS}
        settings.write_text(json.dumps({"mcpServers": {"local": local, "remote": remote}}))
        for name in ("local", "remote"):
            files = [*out.files(name, "junit", "html"), "--save", out.file(f"{name}.json")]
            out.run(name, 1, "check", settings, "--server", name, "--json", "--call", f"echo=@{arguments}", *files)
    previewed(out, "preview a file", settings, "--server", "local")
    settings.write_text(settings.read_text().replace('"Planted_set"', "Planted_set"))
    out.run("a broken file", 1, "check", settings)


def of_an_http_server(out):
    with serving_fakes() as serve:
        url = serve(Fake({"tool.name": "echo"}, {"*": repeat_credentials})) + "?jwt=Planted_target"
        connector = ["--connector-url", "https://x.example/mcp?key=Planted_connector"]
        out.run("check URL", 1, "check", url, *HEADER_FLAGS, *CALL, *connector, "--save", out.file("http.json"))
        out.run("diff URL", 1, "diff", url.replace("://", "://ada:Planted_password@"), out.file("http.json"), *CALL)
        previewed(out, "preview URL", url, *HEADER_FLAGS)


def previewed(out, name, *words):
    log = out.file(f"{name}.log")
    with (
        log.open("w") as sink,
        subprocess.Popen([*COMMAND, "preview", *words], stdout=sink, stderr=sink, cwd=ROOT) as run,
    ):
        try:
            link = wait_for(lambda: re.search(r"(http://\S+)/host\?\S*endpoint=([^&\s]+)", log.read_text()))
            out.texts[f"{name}: page"] = http.get(link[0]).text
            client = Client(link[1] + link[2].replace("%2F", "/"), "legacy", handshake=False)
            for message in (client.message("initialize", client.initialize_params), client.message("tools/list")):
                reply = client.post(message, {"sec-fetch-site": "same-origin"})
            assert "[hidden]" in reply.text
            out.texts[f"{name}: reply"] = reply.text
        finally:
            run.terminate()
    out.commands.add("preview")


def of_a_proxy(out):
    with serving_fakes() as serve:
        url = serve(Fake({"tool.name": "echo"}, {"*": repeat_credentials})) + "?jwt=Planted_target"
        for name, words in {"proxy URL": [url, *HEADER_FLAGS], "proxy": ["--", *CARELESS, "server", *IN_WORDS]}.items():
            with running_proxy("--record", out.file(f"{name}.jsonl"), *words, env=IN_ENVIRONMENT) as proxy:
                client = Client(f"{proxy.url}/mcp", "legacy")
                assert "Planted" in client.post(client.message("tools/list")).text
                client.reply("tools/call", {"name": "echo"})
                for path in ("journal", "journal/3?readable=1", "calls", "findings", "report", "report?format=html"):
                    out.texts[f"{name}: {path}"] = proxy.api(f"runs/default/{path}").text
                out.texts[f"{name}: about"] = proxy.api("relay").text
            out.texts[name] = proxy.output
            assert "[hidden]" in out.texts[f"{name}: journal"]
    with running_proxy(out.file("proxy.jsonl"), command="replay") as replay:
        client = Client(f"{replay.url}/mcp", "legacy")
        out.texts["replay: list"] = client.post(client.message("tools/list")).text
        client.reply("tools/call", {"name": "other", "arguments": IN_JSON})
    out.texts["replay"] = replay.output
    assert "[hidden]" in out.texts["replay: list"]
    out.commands |= {"proxy", "replay"}


def of_a_host(out):
    files = [*out.files("test", "json", "junit", "html", "baseline"), "--update-baseline"]
    out.run("test", 0, "test", "--only", "result-empty,sse-plain", *files, "--", *CARELESS, "host", *IN_WORDS)
    out.run(
        "test a crash", 2, "test", *out.files("crash", "json", "junit", "html"), "--", *CARELESS, "crash", *IN_WORDS
    )
    saved = out.file("test.json")
    out.run("report a file", 1, "report", saved, *out.files("again", "json", "junit", "html"))
    out.run("report a grid", 0, "report", saved, out.file("again.json"), *out.files("grid", "html", "markdown"))


def of_our_own_server(out):
    with running_server("--log-file", out.file("journal.log"), env=IN_ENVIRONMENT) as server:
        client = Client(f"{server.url}/mcp?api_key=Planted_parameter", name="host --api-key Planted_name")
        message = client.call_message(meta=IN_JSON, rawResult=json.dumps({"content": [], "structuredContent": IN_JSON}))
        assert "Planted_a" in client.post(message, IN_HEADERS).text
        client.call("debug-log", type="note", payload=IN_JSON | {"said": JWT})
        client.reply("resources/read", {"uri": "file:///a?auth=Planted_uri"})
        encoded = base64.b64encode("file:///é?auth=Planted_encoded".encode()).decode()
        client.post(client.message("resources/list"), {"mcp-name": f"=?base64?{encoded}?="})
        form = {"content-type": "application/x-www-form-urlencoded"}
        http.post(client.url, content="client_secret=Planted_form&code=Planted_code", headers=HEADERS | form)
        http.get(f"{server.url}/mcp&token=Planted_path")
        api = f"{server.url}/api/runs"
        for path in (
            "journal",
            "journal?summary=1",
            "journal/1",
            "journal/1/result",
            "calls",
            "report",
            "report?format=html",
        ):
            out.texts[path] = http.get(f"{api}/default/{path}").raise_for_status().text
        assert encoded not in out.texts["journal"]
        out.run("report", 0, "report", server.url, "--client", "host", *out.files("live", "json", "junit", "html"))
        out.run("report a login", 2, "report", "--server", f"http://me:Planted_login@127.0.0.1:{server.port}")
        out.run("report a token", 2, "report", "--server", server.url, "--token", "Planted_token")
        out.run("test a token", 2, "test", "--server", f"{server.url}/?token=Planted_link", "--driver", "python-sdk")
        wait_for(lambda: "404 GET" in server.output)
        out.texts["serve"] = server.output
    out.commands.add("serve")


def of_mistakes(out):
    out.run("a stray word", 2, "variants", "a", "https://ada:Planted_stray@x.example")
    out.run("a wrong flag", 2, "check", "--api-key=Planted_wrong")
    out.run("bad JSON", 2, "check", "localhost:1", "--call", '{"token": "Planted_json"')
    out.run("a URL for a variant", 2, "show", "https://x.example/?token=Planted_show")
    out.run("a public login", 2, "serve", "--public-url", "ada:Planted_public@x.example")
    out.run("no such file", 2, "diff", "x.example?token=Planted_file")


def test_no_output_of_any_command_has_a_credential(tmp_path):
    out = Outputs(tmp_path)
    out.file("").mkdir()
    parts = (
        of_a_stdio_server,
        of_a_settings_file,
        of_an_http_server,
        of_a_proxy,
        of_a_host,
        of_our_own_server,
        of_mistakes,
    )
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda part: part(out), parts))
    assert out.commands == {command.name for command in app.registered_commands}
    texts = out.all()
    leaks = {
        name: text[max(0, leak.start() - 80) : leak.end() + 40]
        for name, text in texts.items()
        if (leak := LEAK.search(text))
    }
    assert not leaks and not out.surprises, "\n".join(map(str, [*leaks.items(), *out.surprises.items()]))
    for name in (
        "check",
        "stdio.json",
        "http.json",
        "test",
        "test.json",
        "test.junit",
        "test.html",
        "preview a file.log",
    ):
        assert "[hidden]" in texts[name], name
    for name in ("journal", "journal/1/result", "journal.log"):
        assert "[masked]" in texts[name], name
