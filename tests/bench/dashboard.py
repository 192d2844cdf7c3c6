"""The dashboard and its API, with a journal that is a tenth full and one that is full."""

from playwright.sync_api import sync_playwright

from debug_server.chromium import QUIET_FLAGS, chromium_path
from tests.bench.load import CONNECTIONS, rate, varied_arguments
from tests.bench.servers import OURS, started
from tests.bench.timing import print_table, seconds_for
from tests.support.client import TOKEN, Client, http

SIZES = (1_000, 10_000)


def dashboard_times():
    columns = [_times(entries) for entries in SIZES]
    rows = [[name, *(f"{column[name] * 1000:,.0f} ms" for column in columns)] for name in columns[0]]
    print_table(["Dashboard", *(f"{entries:,} entries" for entries in SIZES)], rows)


def _call(client, chance):
    return client.call_message(**varied_arguments(chance))


def _times(entries):
    with started(OURS) as server:
        rate([Client(server.url) for _ in range(CONNECTIONS)], _call, b"content", seconds=60, most=entries)
        address = server.url.removesuffix("/mcp")

        def get(path):
            return seconds_for(lambda: http.get(f"{address}/api/runs/default/{path}").raise_for_status())

        revision = http.get(f"{address}/api/runs").json()[0]["revision"]
        times = {
            "A poll for new traffic": get(f"journal?summary=1&since={revision}"),
            "The whole journal": get("journal"),
            "The report": get("report?last=100"),
        }
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=chromium_path(), args=QUIET_FLAGS).new_page()

            def open_traffic():
                page.goto(f"{address}/?token={TOKEN}#run=default&tab=traffic")
                page.wait_for_selector("#entries a")

            return times | {"Opening Traffic in Chromium": seconds_for(open_traffic)}
