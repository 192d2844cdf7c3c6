"""Small views to run in a real browser. `ASSETS` stands for the URL of a server that `tests/check/views.py` scripts."""

from dataclasses import dataclass, field

BRIDGE = """
const post = (message) => parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
const call = (name, args = {}) => post({ id: "own", method: "tools/call", params: { name, arguments: args } });
const show = (data) => { out.textContent = `${data.sky} in ${data.city}`; };
const size = () => post({ method: "ui/notifications/size-changed", params: { height: HEIGHT } });
addEventListener("message", ({ data: { id, method, params, result } }) => {
  if (id === "hello") {
    THEME;
    post({ method: "ui/notifications/initialized" });
    new ResizeObserver(size).observe(document.documentElement);
  } else if (method === "ui/notifications/tool-result") {
    const data = params.structuredContent;
    DRAW;
  } else if (id === "own") result?.structuredContent && show(result.structuredContent);
  else if (method && id !== undefined) ANSWER;
});
const hello = { appInfo: { name: "weather", version: "1" }, appCapabilities: {}, protocolVersion: "2026-01-26" };
const connect = () => post({ id: "hello", method: "ui/initialize", params: hello });
START;
"""
USUAL = {
    "HEIGHT": "Math.ceil(document.documentElement.getBoundingClientRect().height)",
    "THEME": "document.documentElement.style.colorScheme = result.hostContext.theme",
    "DRAW": "show(data)",
    "ANSWER": "post({ id, result: {} })",
    "START": "connect()",
}


def code(**parts):
    script = BRIDGE
    for name, usual in USUAL.items():
        script = script.replace(name, parts.get(name.lower(), usual))
    return script


def view(markup="", css="", out="Loading", src="", **parts):
    script = (
        f'<script type="module" src="{src}"></script>' if src else f'<script type="module">{code(**parts)}</script>'
    )
    return f'<!doctype html><style>{css}</style><body><div id="out">{out}</div>{markup}{script}'


@dataclass
class Run:
    name: str
    html: str
    # Every finding about the view, in order, as "severity rule". An effect starts with "<".
    findings: list = field(default_factory=list)
    # Words that the first one's message or fix must hold.
    says: str = ""
    csp: dict = field(default_factory=dict)
    called: bool = True

    @property
    def rules(self):
        return {finding.split()[-1] for finding in self.findings}


OWN = {"resourceDomains": ["ASSETS/"], "connectDomains": ["ASSETS/"]}
BLANK, NO_HANDSHAKE = "< error browser.blank", "< error browser.no-handshake"
CANVAS = '<canvas id="chart" width="200" height="60"></canvas>'
LINK = '<a href="https://weather.test/week" target="_blank">The week</a>'
OPEN_LINK = """document.querySelector("a").onclick = (event) => {
  event.preventDefault();
  post({ id: 5, method: "ui/open-link", params: { url: event.target.href } });
}; connect()"""
LONG = "<p>Rain is on its way from the west.</p>" * 40
SPINNER = "#out { width: 9px; border: 9px solid; animation: a 1s infinite } @keyframes a { to { rotate: 1turn } }"
CURTAIN = '<div class="curtain" style="position: fixed; inset: 0; background: Canvas"></div>'
SDK_WARNING = '[ext-apps] "toolresult" handler registered after connect() completed the ui/initialize handshake.'

HEALTHY = [
    Run("plain", view()),
    Run("redraws", view(draw="show(data); setTimeout(() => out.replaceChildren(), 900); setTimeout(show, 2000, data)")),
    Run(
        "canvas",
        view(
            CANVAS,
            out="",
            draw="chart.getContext('2d').fillStyle = 'teal'; chart.getContext('2d').fillRect(0, 0, data.degrees, 50)",
        ),
    ),
    Run("boxes", view(out="", draw="out.style.cssText = `background: teal; height: 30px; width: ${data.degrees}px`")),
    Run("late", view(out="", draw="setTimeout(show, 2000, data)")),
    Run("late-and-silent", view(out="Weather", draw="setTimeout(show, 1500, data)")),
    Run("own-call", view(draw="call('peek')")),
    Run("named-call", view(draw="call('change', { to: 2 })")),
    Run("eval-probe", view(start="try { new Function(''); } catch {} connect()")),
    Run("own-background", view(css="html { background: #fff; color: #111 }", theme="")),
    Run("inner-scroll", view(f'<div style="height: 80px; overflow: auto">{LONG}</div>')),
    Run("shadow", view(out="", draw="out.attachShadow({ mode: 'open' }).append(data.sky)")),
    Run("closed-shadow", view(out="", draw="out.attachShadow({ mode: 'closed' }).append(data.sky)")),
    Run("late-in-japanese", view(out="読み込み中…", draw="setTimeout(() => out.replaceChildren('晴れ'), 1000)")),
    Run("fade-in", view(css="#out { animation: in 30s } @keyframes in { from { opacity: 0 } }")),
    # Each of these is a broken view below, with its fix applied.
    Run("own-assets", view(src="ASSETS/app.js"), csp=OWN),
    Run("host-colours", view(css="body { color: light-dark(#111, #eee) }")),
    Run("escaped-tag", view(start='const tag = "<script><\\/script>"; connect()')),
    Run("open-link", view(LINK, start=OPEN_LINK)),
    Run("declared-fetch", view(draw="fetch('ASSETS/data').then((got) => got.json()).then(show)"), csp=OWN),
]

BROKEN = [
    Run(
        "throws",
        view(out="", draw="data.days.map(show)"),
        ["error browser.script-error", BLANK],
        "(line 13:15); near `data.days.map(show);`",
    ),
    Run("white", view(css="html { background: #fff; color: #fff }"), ["error browser.blank"], "contrast of 1.0"),
    Run(
        "hidden",
        view(css="#out { opacity: 0; border: 1px solid }"),
        ["error browser.blank"],
        'opacity: 0 on <div id="out">',
    ),
    Run(
        "empty-card",
        view(css="#out { height: 60px; border: 1px solid gray }", out="", draw=""),
        ["error browser.blank"],
    ),
    Run("empty-canvas", view(CANVAS, out="", draw=""), ["error browser.blank"], "cannot be seen"),
    Run("flat", view(css="#out { position: fixed }", height="0"), ["error browser.zero-height", BLANK]),
    Run(
        "caught-eval",
        view(out="", draw="try { show(eval('data')) } catch (error) { console.error(error) }"),
        ["error browser.eval", "< warning browser.console-error", BLANK],
        "CSP-safe build",
    ),
    Run(
        "shown-error",
        view(draw="try { data.days.map(show) } catch (error) { out.textContent = error }"),
        ["error browser.shows-error"],
        "TypeError",
    ),
    Run("stuck", view(draw=""), ["error browser.result-not-shown"], 'still says "Loading"'),
    Run("stuck-in-german", view(out="Wird geladen…", draw=""), ["error browser.result-not-shown"], "Wird geladen"),
    Run("spinner", view(css=SPINNER, out="", draw=""), ["error browser.result-not-shown"], "only a spinner"),
    Run("empty-state", view(out="No results", draw=""), ["note browser.result-not-shown"], "lists are empty"),
    Run("fleeting", view(draw="show(data); setTimeout(() => out.remove(), 900)"), ["error browser.blank"], "a moment"),
    Run(
        "late-error",
        view(draw="show(data); setTimeout(() => null.x, 900)"),
        ["warning browser.script-error"],
    ),
    Run("covered", view(CURTAIN), ["error browser.blank"], '<div class="curtain"> covers its text'),
    Run(
        "late-handler",
        view(out="Weather", draw=f"console.warn('{SDK_WARNING}')"),
        ["error browser.result-not-shown", "< warning browser.console-warning"],
        "onAppCreated",
    ),
    Run("wrong-field", view(draw="show({ sky: data.sky })"), ["warning browser.raw-value"], "Sunny in undefined"),
    Run(
        "dark-text",
        view(css="body { color: #111 }", theme=""),
        ["warning browser.unreadable"],
        "in the dark theme, 100%",
    ),
    Run(
        "cut-off",
        view(f"<div>{LONG}</div>", "html { overflow: hidden }", height="100"),
        ["warning browser.cut-off"],
        "below the frame",
    ),
    Run(
        "too-wide",
        view(css="html { overflow: hidden } #out { width: 1600px; text-align: right }"),
        ["error browser.cut-off", BLANK],
        "Drop the fixed width",
    ),
    Run(
        "closing-tag",
        view(start='const tag = "<script></script>"; connect()'),
        ["error html.closing-tag", "< error browser.script-error", NO_HANDSHAKE],
        "on line 19",
    ),
    Run("dead-assets", view(src="ASSETS/gone.js"), ["error browser.load-failed", NO_HANDSHAKE], "HTTP 404", OWN),
    Run("no-cors", view(src="ASSETS/no-cors.js"), ["error browser.load-failed", NO_HANDSHAKE], "Allow-Origin: *", OWN),
    Run("fallback", view(src="ASSETS/page.js"), ["error browser.load-failed", NO_HANDSHAKE], '"text/html"', OWN),
    Run(
        "relative",
        view(src="./app.js"),
        ["error html.relative-url", "< error browser.load-failed", NO_HANDSHAKE],
        "need CORS",
    ),
    Run(
        "undeclared-fetch",
        view(draw="fetch(['ASSETS', 'data'].join('/')).then((got) => got.json()).then(show)"),
        ["error browser.csp-violation", "< error browser.script-error", "< error browser.result-not-shown"],
        "connectDomains",
    ),
    Run(
        "image-is-no-cause",
        view('<img src="ASSETS/gone.png">', draw="data.days.map(show)"),
        ["error browser.script-error", "< error browser.result-not-shown", "warning browser.load-failed"],
        csp=OWN,
    ),
    Run(
        "failed-call",
        view(draw="call('peek', { fail: true })"),
        ["error browser.call-failed", "< error browser.result-not-shown"],
        "No such station",
    ),
    Run(
        "css-picture",
        view(css="#out { background: url(sun.png) } .unused { background: url(moon.png) }"),
        ["warning browser.load-failed", "note html.relative-url"],
        '"/sun.png"',
    ),
    Run(
        "withheld",
        view(out="", draw="call('erase')"),
        ["note browser.withheld-calls", "< note browser.blank"],
        "Add `--call erase`",
    ),
    Run("nothing-to-draw", view(out=""), ["note browser.blank"], "Add --call", called=False),
    Run(
        "forbidden",
        view(LINK, start="confirm('Sure?'); localStorage.length; console.error('Odd'); connect()"),
        [*["warning browser.forbidden"] * 2, "note browser.console-error", "note browser.storage"],
        "<dialog>",
    ),
    Run("reloads", view(draw="location.reload()"), ["error browser.navigation", "< warning browser.teardown", BLANK]),
    Run("twice", view(start="connect(); connect()"), ["warning browser.handshake-twice"]),
    Run(
        "careless",
        view(height="'9px'", answer=""),
        ["warning browser.bad-message", "warning browser.no-size", "warning browser.teardown"],
    ),
    Run("grows", view(css="body { min-height: calc(100vh + 40px) }"), ["note browser.too-tall"]),
    Run(
        "openai",
        view(start="if (window.openai) connect()"),
        ["error browser.waits-for-openai", NO_HANDSHAKE],
        called=False,
    ),
    Run("spins", view(draw="for (;;)"), ["error browser.frozen"]),
]
# The rule that only --offline and a remote server draw; tests/check/test_browser.py has both.
BLOCKED = "browser.outside-requests"
