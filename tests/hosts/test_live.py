import pytest

from debug_server.hosts.live import LiveServer, NoSuchRun, ServerError
from tests.support.client import Client
from tests.support.server import running_server


@pytest.mark.parametrize(
    ("typed", "url", "run", "token"),
    [
        ("3001", "http://localhost:3001", None, ""),
        (" LocalHost:3001/ ", "http://localhost:3001", None, ""),
        ("http://127.0.0.1:3001/mcp/", "http://127.0.0.1:3001", None, ""),
        ("http://localhost:3001/?token=a%2Bb", "http://localhost:3001", None, "a+b"),
        ("http://localhost:3001/?token=t#run=claude", "http://localhost:3001", "claude", "t"),
        ("tunnel.example/run/claude/gallery/result/mcp", "https://tunnel.example", "claude", ""),
        ("https://tunnel.example/under/variant/sse-cut/mcp", "https://tunnel.example/under", None, ""),
        ("[::1]:3001/api/runs/ci/report", "http://[::1]:3001", "ci", ""),
    ],
)
def test_addresses_as_people_give_them(typed, url, run, token):
    with LiveServer(typed) as live:
        assert (live.url, live.named_run, live.token) == (url, run, token)


@pytest.mark.parametrize("typed", ["", "ftp://localhost", "http://", "localhost:port", "a b"])
def test_what_is_no_address_is_refused(typed):
    with pytest.raises(ServerError, match="the server"):
        LiveServer(typed)


def test_it_reads_a_run(server):
    base = server.new_run()
    Client(f"{base}/mcp", "modern").call("debug-tool")
    with LiveServer(base) as live:
        assert live.named_run in [run["name"] for run in live.runs()]
        assert live.journal(live.named_run)["entries"][-1]["name"] == "debug-tool"
        assert "pass" in {result.verdict for result in live.report(live.named_run).results}
        with pytest.raises(NoSuchRun, match="never-used"):
            live.report("never-used")


def test_the_token_opens_a_server_that_asks_for_it():
    with running_server("--public-url", "https://tunnel.example", "--token", "s3+crét") as guarded:
        link = next(word for word in guarded.output.split() if word.startswith(f"{guarded.url}/?token="))
        assert LiveServer(link).runs() == LiveServer(guarded.url, "s3+crét").runs() != []
        assert LiveServer(guarded.url).runs() != []
        with pytest.raises(ServerError, match="not this server's token") as refused:
            LiveServer(link, "wrong-secret").runs()
        assert "wrong-secret" not in str(refused.value)
    with pytest.raises(ServerError, match="cannot reach"):
        LiveServer(guarded.url).runs()
