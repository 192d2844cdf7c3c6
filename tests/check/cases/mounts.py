"""Each is a rule, words that it must say or None, and how the mount differed from a good one."""

LOADED = {"handshake": "loaded"}
OUTSIDE = {"outside_requests": ["https://cdn.example.com/a.js"], "starved": True}

MOUNTS = [
    ("browser.no-handshake", "error: it never sent ui/initialize", LOADED),
    ("browser.no-handshake", "never ui/notifications/initialized", {"handshake": "initialize"}),
    ("browser.no-handshake", "note: it never sent ui/initialize, perhaps", {**LOADED, **OUTSIDE}),
    ("browser.waits-for-openai", "window.openai", {**LOADED, "waits_for_openai": True}),
    ("browser.waits-for-openai", None, LOADED),
    ("browser.script-error", 'error: "boom"', {**LOADED, "script_errors": ["boom"]}),
    ("browser.script-error", 'warning: "boom"', {"script_errors": ["boom"]}),
    ("browser.script-error", "note: ", {"script_errors": ["boom"], "withheld_calls": ["refresh"]}),
    ("browser.frozen", "stopped responding", {"frozen": True}),
    ("browser.csp-violation", "connectDomains", {"csp_violations": [("connect-src", "https://api.example.com/a")]}),
    ("browser.csp-violation", None, {"csp_violations": [("script-src", "eval")]}),
    ("browser.zero-height", "reported a height of 0", {"height": 0}),
    ("browser.zero-height", "no height", {"height": None, "content_height": 0}),
    ("browser.no-size", "never reported", {"height": None}),
    (
        "browser.too-tall",
        "maxHeight",
        {"faults": [("too-tall", "The view asks for more than the maxHeight of 4000 px.")]},
    ),
    ("browser.handshake-twice", "again", {"faults": [("handshake-twice", "The view sent ui/initialize again.")]}),
    ("browser.bad-message", "ui/x", {"faults": [("bad-message", 'The view\'s "ui/x" was refused.')]}),
    (
        "browser.teardown",
        "teardown",
        {"faults": [("teardown-unanswered", "The view did not answer ui/resource-teardown in 3 s.")]},
    ),
    ("browser.result-not-shown", "none of the result's values", {"text": "Loading"}),
    ("browser.outside-requests", "cdn.example.com", OUTSIDE),
    ("browser.withheld-calls", "refresh", {"withheld_calls": ["refresh"]}),
]
