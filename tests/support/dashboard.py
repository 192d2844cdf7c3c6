"""Steps that the dashboard's browser tests share."""

from playwright.sync_api import expect

from tests.support.client import TOKEN


def open_dashboard(page, run, fragment):
    address, _, name = run.partition("/run/")
    page.goto(f"{address}/?token={TOKEN}#run={name}&{fragment}")
    expect(page.locator("#status")).to_have_text("live")


def go_to(page, tab):
    page.locator(f'[data-tab="{tab}"]').click()
    expect(page.locator(f"#{tab}")).to_be_visible()


def next_poll(page):
    """Returns once a poll that began after this call has been drawn."""
    for _ in range(2):
        with page.expect_request("**/api/server"):
            pass
