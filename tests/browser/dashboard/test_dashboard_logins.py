"""A login in the Calls tab."""

from playwright.sync_api import expect

from tests.logins.host import Host
from tests.support.dashboard import open_dashboard


def states(card):
    return card.locator(".stages li").evaluate_all("all => all.map((each) => each.dataset.state).join(' ')")


def test_a_login_is_shown_step_by_step_as_it_goes_on(page, server):
    run = server.new_run()
    host = Host(f"{run}/auth/mcp", exchange={"code_verifier": "<b>wrong</b>" * 5})
    host.send(host.call_message())
    open_dashboard(page, run, "tab=calls")
    card = page.locator("[data-login]")
    expect(card).to_contain_text("nothing after the challenge")
    host.discover()
    host.exchange_code(host.authorize())
    expect(card).to_contain_text("refused at the token")
    assert states(card) == "done done done done done refused not-observed"
    host.token_fields.clear()
    host.sign_in()
    host.use()
    expect(card).to_have_attribute("data-login", "done")
    card.locator('[data-stage="token"] a').click()
    expect(page.locator("#entry h2")).to_have_text("login token")
