import pytest
from playwright.sync_api import expect

from debug_server.report.baseline import compare, updated
from debug_server.report.grid import make_grid
from debug_server.report.html import render_grid_html, render_html
from tests.report.making import HOSTILE, filled_with, report_of


@pytest.fixture
def show(page, tmp_path):
    problems = []
    page.on("request", lambda request: request.is_navigation_request() or problems.append(request.url))
    page.on("console", lambda line: problems.append(line.text))
    page.on("pageerror", problems.append)

    def open_page(html):
        (tmp_path / "report.html").write_text(html, "utf-8")
        page.goto((tmp_path / "report.html").as_uri())

    yield open_page
    assert problems == []


def test_the_filter_and_the_comparison(page, show):
    report = report_of(alpha="pass intact", beta="fail hung", gamma="not-observed")
    baseline = updated(None, report_of(alpha="pass intact", beta="pass intact", gamma="not-observed", old="pass"))
    show(render_html(report, compare(baseline, report)))
    rows = page.locator("summary code:visible")
    expect(page.locator("#changes")).to_contain_text("1 regressed, 1 no longer observed")
    expect(page.get_by_text("again beta")).to_be_visible()
    page.get_by_role("button", name="pass").click()
    page.get_by_role("button", name="fail").click()
    expect(rows).to_have_text(["beta", "alpha"])
    page.get_by_role("button", name="unlike the baseline").click()
    expect(rows).to_have_text(["beta"])
    page.get_by_label("Filter").fill("HUNG beta")
    expect(rows).to_have_text(["beta"])
    page.get_by_label("Filter").fill("alpha")
    expect(page.get_by_role("status")).to_be_visible()


def test_the_grid_can_show_only_where_hosts_differ(page, show):
    show(render_grid_html(make_grid({"1": report_of("one", a="pass", b="pass"), "2": report_of(a="pass", b="fail")})))
    page.get_by_role("button", name="hosts differ").click()
    expect(page.get_by_role("rowheader")).to_have_text(["b"])
    page.locator("summary:visible").last.click()
    expect(page.get_by_text("again b").last).to_be_visible()


@pytest.mark.parametrize("width", [320, 1280])
def test_host_names_and_the_rows_id_stay_in_sight(page, show, width):
    results = {f"row{number}": "pass" for number in range(80)}
    page.set_viewport_size({"width": width, "height": 600})
    show(render_grid_html(make_grid({str(number): report_of(f"host{number}", **results) for number in range(6)})))
    page.evaluate("scrollTo(0, 1e5), document.querySelector('.list').scrollTo(1e5, 1e5)")
    for name in (page.get_by_role("columnheader").last, page.get_by_role("rowheader").last):
        expect(name).to_be_in_viewport(ratio=0.9)


def test_a_partial_run_says_so(page, show):
    show(render_html(report_of(a="pass").model_copy(update={"only": "error", "era": "legacy"})))
    expect(page.locator("header")).to_contain_text("legacy era")
    expect(page.locator("header .banner")).to_contain_text("partial run, with --only error")


@pytest.mark.parametrize("text", [HOSTILE, "javascript:window.ran=1", "https://" + "w" * 500], ids=range(3))
def test_text_stays_text_and_fits_a_phone(page, show, text):
    report = filled_with(text)
    changes = compare(updated(None, filled_with(text, "pass")), report)
    page.set_viewport_size({"width": 320, "height": 600})
    for html in (render_html(report, changes, text), render_grid_html(make_grid({"1": report, "2": report}))):
        show(html)
        expect(page.locator("main code")).to_contain_text(text[:23])
        assert page.locator("img, a[href^=javascript], script").count() == 1
        assert page.evaluate("document.documentElement.scrollWidth") <= 320


def test_it_follows_the_colour_scheme(page, show):
    show(render_html(report_of(a="pass")))
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).not_to_have_css("background-color", light)
