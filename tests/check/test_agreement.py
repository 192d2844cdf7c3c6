"""`check` and the reference host are held to the same cases, so that they cannot disagree."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

from hypothesis import example, given, settings
from hypothesis import strategies as st

from debug_server.check import check_async
from debug_server.check.rule import RULES
from debug_server.reference_host.sandbox import view_policy
from debug_server.variants import CATALOGUE
from tests.reference_host.host_driver import Host
from tests.support.kinds import one_of_each_kind
from tests.support.tours import connected

PARTS = ["https:", "wss:", "ftp:", "data:", "blob:", "//", "*", "*.", "a.test", ":8443", ":*", "/", "/a b", ";", "'"]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(PARTS), max_size=5).map("".join))
@example("blob:")
@example("https://*.a.test:8443/")
def test_check_reports_just_the_csp_entries_that_the_host_leaves_out(entry):
    csp = {"resourceDomains": [entry]}
    view = SimpleNamespace(ui={"csp": csp})
    reported = [said for rule in ("policy.not-an-origin", "policy.wide-open") for said in RULES[rule].apply(view)]
    assert len(reported) == len(view_policy(csp, "http://localhost").refused)


def test_check_reports_every_view_that_the_host_refuses(server, page):
    def as_served(variant):
        """Views that differ only in their HTML or their metadata are all the same to this test."""
        with connected(server, variant.path, "modern") as host:
            tool, _, read = host.look_around()
        contents = read and read.result.get("contents")
        items = [item | {"text": bool(item.get("text")), "_meta": None} for item in contents or []]
        return str([tool.get("_meta"), items or (read and read.reply.keys())]).replace(variant.view_uri, "")

    variants = one_of_each_kind((each for each in CATALOGUE.values() if each.family == "view"), as_served)
    refused = []
    # The host decides before it loads the sandbox, and running each view would take most of the time.
    page.route(lambda url: "signature=" in url, lambda route: route.abort())
    for variant in variants:
        page.goto(f"{server.url}/host?endpoint={variant.path}&tool={variant.tool}&call=1&unattended=1")
        Host(page).expect(call="result")
        page.wait_for_selector("html:not([data-view=reading])", state="attached")
        refused += [variant] * (page.locator("html").get_attribute("data-view") == "refused")
    assert len(refused) > 5

    async def check_all():
        return [await check_async(server.new_run() + variant.path, era="modern") for variant in refused]

    with ThreadPoolExecutor() as pool:
        # Playwright has this thread's event loop.
        checkups = pool.submit(asyncio.run, check_all()).result()
    silent = [each.id for each, checkup in zip(refused, checkups, strict=True) if not checkup.errors + checkup.warnings]
    assert silent == []
