"""A call that was batched, resumed or made over HTTP+SSE says so, and reads as answered."""

from playwright.sync_api import expect

from tests.server.test_http_sse import connected
from tests.server.test_resuming import ids_in, resume
from tests.support.client import Client, http
from tests.support.dashboard import go_to, open_dashboard


def test_each_call_says_how_it_travelled(page, run):
    old = Client(f"{run}/mcp", "legacy", version="2025-03-26")
    http.post(old.url, json=[old.call_message(), old.message("ping")], headers=old.headers_for(None))
    legacy = Client(f"{run}/mcp", "legacy")
    resume(legacy, ids_in(legacy.post(legacy.call_message(variant="sse-resume")))[-1])
    with connected(f"{run}/sse") as client:
        client.call()

    open_dashboard(page, run, "tab=calls")
    cards, entry = page.locator("#journeys article"), page.locator("#entry")
    expect(cards).to_contain_text(["HTTP+SSE", "resumed by #", "in batch #"])
    expect(cards.filter(has_text="did not succeed")).to_have_count(0)
    cards.get_by_role("link", name="resumed by").click()
    expect(entry).to_contain_text("second connection")
    entry.get_by_role("link", name="resumes").click()
    expect(entry).to_contain_text("reconnect in 500 ms")
    for card, words in ((0, "The 202 had no body"), (2, "inside the batch")):
        go_to(page, "calls")
        cards.nth(card).locator("h3 a").click()
        expect(entry).to_contain_text(words)
