from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from io import BytesIO

from PIL import Image

from debug_server.check import check
from debug_server.check.analysis.checkup import Picture
from debug_server.check.reports import as_html
from tests.check.fake import Fake


def test_the_page_shows_causes_as_text_and_holds_its_pictures(serve, page):
    Image.effect_noise((300, 200), 64).save(png := BytesIO(), "PNG")
    # In a thread, since Playwright's event loop has this one.
    with ThreadPoolExecutor() as pool:
        checkup = pool.submit(check, serve(Fake({"item.mimeType": "<b>text/html</b>"}))).result()
    page.set_content(as_html(replace(checkup, pictures=(Picture("ui://a", "dark", png.getvalue()),))))
    assert page.get_by_alt_text("ui://a in the dark theme").evaluate("image => image.naturalWidth") == 300
    assert "<b>text/html</b>" in page.locator("details").first.inner_text()
