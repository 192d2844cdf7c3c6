from debug_server.protocol.csp import address_of, allows

ENTRIES = [
    *(
        "https://a.test",
        "http://a.test",
        "a.test",
        "HTTPS://A.TEST",
        "https://a.test/",
        "https://*.a.test",
        "*",
        "https:",
    ),
    *(
        "https://a.test:8443",
        "https://a.test:*",
        "https://a.test:443",
        "https://a.test/lib/",
        "https://a.test/lib",
        "wss://a.test",
    ),
]
URLS = [
    *("https://a.test/x", "https://b.a.test/x", "https://c.b.a.test/x", "https://ba.test/x", "https://a.test:8443/x"),
    *("https://a.test/lib", "https://a.test/lib/x", "//a.test/x"),
]
ALLOWED = "(urls) => Promise.all(urls.map((url) => fetch(url, { mode: 'no-cors' }).then(() => true, () => false)))"


def test_sources_match_as_they_do_in_chromium(page):
    policy = {}
    # Every request is answered here, so none leaves the browser.
    page.route("**/*", lambda route: route.fulfill(body="", content_type="text/html", headers=policy))
    for entry in ENTRIES:
        policy["content-security-policy"] = f"connect-src {entry}"
        page.goto("https://sandbox.test/")
        assert [allows(entry, address_of(url)) for url in URLS] == page.evaluate(ALLOWED, URLS), entry
