"""What the sandbox reports of a view, with no help from the browser's own tools."""

import pytest

from tests.reference_host.scripted import view_contents

pytest_plugins = ["tests.reference_host.host_fixtures"]

DOCUMENT = """<!doctype html>\r
<script type="application/json" id="data">{"a": 1}</script><script>const early = 1;</script>
<a id="link" href="https://example.test/a" target="_blank">a</a>
<a id="handled" href="https://example.test/b" target="_blank" onclick="event.preventDefault()">b</a>
<img src="ORIGIN/missing.png"><script>function fail() { null.x; } fail();</script>
<script type="module">
  console.warn("%c%s of", "color: red", "two", { get never() { throw 1; }, n: [1] });
  try { eval("early"); } catch (error) { console.error(error); }
  try { new Function(""); } catch {}
  Promise.reject(new RangeError("late"));
  Promise.resolve().then(() => undefined.y).catch((error) => `Uncaught error in notification handler: ${error}`);
  window.answers = [confirm("Sure?"), open("https://example.test/c"), localStorage.length, String(alert)];
  navigator.clipboard.writeText("a").catch(() => {});
  handled.click(); link.click();
  await fetch("https://example.test/d").catch(() => {});
  Promise.resolve().then(() => JSON.parse("")).then(null, (e) => `Uncaught error in notification handler: ${e}`);
  setTimeout(() => { try { top.document; } catch (error) { reportError(error); } });
  new Worker(URL.createObjectURL(new Blob([""])));
</script>"""


def incidents(host, *awaited):
    seen = "kinds => kinds.every((what) => window.referenceHost?.incidents.some((each) => each.what === what))"
    host.page.wait_for_function(seen, arg=list(awaited), polling=50)
    return host.state["incidents"]


def test_each_kind_is_reported_at_its_line_in_the_authors_document(host, scripted):
    ui = {"csp": {"resourceDomains": [scripted.origin]}}
    scripted.scripts["resources/read"] = view_contents(DOCUMENT.replace("ORIGIN", scripted.origin), _meta={"ui": ui})
    seen = incidents(host.call("show"), "worker-src", "img", "popup", "rejection", "connect-src")
    assert {(each["kind"], each["what"], each["line"], each["level"]) for each in seen} >= {
        ("load", "img", 0, "warning"),
        ("error", "uncaught", 5, "error"),
        ("console", "warn", 7, "warning"),
        ("csp", "script-src", 8, "warning"),
        ("console", "error", 8, "error"),
        ("csp", "script-src", 9, "info"),
        ("error", "rejection", 10, "error"),
        ("error", "handler", 11, "error"),
        ("sandbox", "confirm", 12, "warning"),
        ("sandbox", "popup", 12, "warning"),
        ("sandbox", "storage", 12, "info"),
        ("sandbox", "clipboard-write", 13, "warning"),
        ("load", "fetch", 15, "warning"),
        ("error", "handler", 16, "error"),
        ("csp", "worker-src", 18, "warning"),
    }
    host.shows("notices", "cross-origin frame")
    by_sort = {each["what"]: each for each in reversed(seen)}
    thrown = by_sort["uncaught"]
    assert DOCUMENT.replace("ORIGIN", scripted.origin).split("\n")[4][thrown["column"] - 1 :].startswith("x; }")
    assert "null.x" in thrown["excerpt"]
    assert [frame.rpartition(":")[0] for frame in thrown["stack"].split("\n")] == ["at fail (view:5", "at view:5"]
    assert by_sort["warn"]["message"] == "two of {never: undefined, n: [1]}"
    assert {each["url"][-1] for each in seen if each["what"] == "popup"} == {"a", "c"}
    assert host.view.evaluate("[answers, data.text]") == [[False, None, 0, "function () { [native code] }"], '{"a": 1}']


@pytest.mark.parametrize(("code", "what"), [("location.reload()", "reload"), ("location.href = '/next'", "navigation")])
def test_leaving_the_document_is_reported(host, scripted, code, what):
    scripted.scripts["resources/read"] = view_contents(f"<!doctype html><script>setTimeout(() => {code})</script>")
    assert [each["what"] for each in incidents(host.call("show"), what)] == [what]


def test_a_flood_of_warnings_leaves_room_for_an_error(host, scripted):
    flood = "<script>for (let n = 0; n < 5000; n++) console.warn(n); throw 1</script>"
    scripted.scripts["resources/read"] = view_contents(flood)
    assert len(incidents(host.call("show"), "uncaught")) == 21
    assert host.view.evaluate("document.compatMode") == "BackCompat"
