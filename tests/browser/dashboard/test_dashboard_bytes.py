"""Traffic and Calls show what went on the wire."""

import subprocess

from playwright.sync_api import expect

from tests.support.client import Client, http
from tests.support.dashboard import open_dashboard


def test_invisible_characters_gzip_and_events(page, run):
    client = Client(f"{run}/mcp")
    for variant in ("sse-crlf", "sse-bom", "http-gzip"):
        client.post(client.call_message(variant=variant))
    http.post(client.url, content=b"\xef\xbb\xbf[1]\xff", headers={"content-type": "application/json"})
    open_dashboard(page, run, "tab=traffic")
    request, reply = (page.locator("#entry figure").nth(index) for index in range(2))

    def choose(words):
        page.locator("#entries a", has_text=words).click()
        expect(page.locator("#entry .facts")).to_contain_text(words)

    choose("sse-crlf")
    expect(reply.locator("mark").first).to_have_text("«CR»")
    expect(reply.locator("mark").first).to_be_visible()
    expect(reply.locator("details[open]", has_text="1. reply").first).to_contain_text("structuredContent")
    choose("sse-bom")
    expect(reply.locator("mark")).to_have_text("«U+FEFF»")
    choose("http-gzip")
    expect(reply).to_contain_text("bytes of gzip, decoded")
    expect(reply.locator(".json")).to_contain_text("structuredContent")
    page.locator("#entries a").first.click()
    expect(request.locator('[data-key="text"] pre')).to_have_text("«U+FEFF»[1]«byte FF»")


def test_a_result_shows_after_more_progress_than_the_journal_keeps(page, run):
    client = Client(f"{run}/mcp")
    client.post(client.call_message(meta={"progressToken": "p" * 9000}, delayMs=2500))
    open_dashboard(page, run, "tab=traffic")
    page.locator("#entries a").click()
    reply = page.locator("#entry figure").last
    expect(reply).to_contain_text("1. notifications/progress")
    expect(reply).to_contain_text("Only the start and the last reply are kept")
    expect(reply.locator('[data-key="last"][open] .json')).to_contain_text("structuredContent")


def test_calls_shows_an_http_error_and_does_not_blame_the_host(page, run):
    for status in (500, 429, 401):
        client = Client(f"{run}/variant/http-{status}/mcp")
        client.post(client.call_message())
    open_dashboard(page, run, "tab=calls")
    expect(page.locator("#journeys .badge.bad")).to_have_text(["401", "429", "500"])
    expect(page.locator("#journeys")).not_to_contain_text("has not read the view")


def test_the_curl_line_records_under_the_chosen_run(page, run):
    open_dashboard(page, run, "variant=sse-crlf")
    command = page.locator("#variant pre.code").inner_text()
    assert f"{run}/variant/sse-crlf/mcp" in command
    expect(page.locator("#variant figure").first).to_contain_text(f"POST /run/{run.rpartition('/')[2]}/variant/")
    subprocess.run(["sh", "-c", command], check=True, capture_output=True)
    page.locator('[data-tab="traffic"]').click()
    expect(page.locator("#entries a")).to_contain_text(["sse-crlf"])
    page.evaluate("""location.hash = "variant=sse-crlf&run=a';(b)$c" """)
    expect(page.locator("#variant pre.code")).to_contain_text("/run/a%27%3B%28b%29%24c/variant/")
