"""What holds for every variant in the registry."""

import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from debug_server.protocol.spec import SILENT
from debug_server.variants import CATALOGUE
from tests.support.client import ERAS, text_of
from tests.support.kinds import PLAIN, SAMPLE, in_each_era, one_of_each_kind
from tests.support.paths import ROOT
from tests.support.server import running_server
from tests.support.tours import SLOW, by_parameter, by_url, connected, in_gallery, known_good, make_uses, meet
from tests.support.visit import on_stdio
from tests.support.wire_faults import faults

# Public surface: scripts and saved baselines name these, so none may go.
PROMISED = {
    "result": """channels-differ channels-mirror structured-only meta-only empty empty-text many-blocks image-jpeg
        image-webp image-svg image-huge image-with-structured embedded-pdf embedded-text-blob embedded-ui
        link-after-text audience-user priority-fraction big-integers unicode line-separators markup
        deep-nesting unknown-fields structured-array structured-scalar structured-null no-content
        content-null content-string bare-strings unknown-block explicit-nulls snake-case image-bad-base64
        image-data-url image-mislabelled image-empty no-result-type""",
    "error": """several-blocks empty with-structured unflagged invalid-params internal with-data
        missing-capability""",
    "size": """10k 64k 25k-tokens under-150k over-150k 1m 5m view-1m view-5m listing sse-event""",
    "schema": """output-match output-missing output-mismatch output-on-error ref ref-recursive ref-dangling
        root-one-of root-untyped array-no-items boolean-property type-array draft-07 missing""",
    "tool": """model-only app-only visibility-empty visibility-unknown app-only-unlisted refresh-unlinked
        name-dotted name-long name-spaces name-duplicate paginated cursor-loop list-changed header-param
        header-param-invalid""",
    "view": """wrong-mime skybridge-mime no-mime multiple-contents no-contents no-body uri-mismatch missing
        slow-read unlisted blob blob-invalid bad-domain domain-mismatch domain-claude no-link flat-link
        both-links result-link openai-link http-link csp-declared csp-undeclared csp-on-tool
        csp-on-listing csp-conflict csp-wildcard csp-injection permissions border no-border changing gated
        not-html script-error relative-assets openai-only""",
    "bridge": """no-handshake no-initialized slow-handshake client-info double-handshake late-handlers zero-height
        no-size full-height growing noise unknown-method ignores-teardown app-tools""",
    "rpc": """wrong-id id-type no-version result-and-error null-result duplicate invalid-json batch""",
    "sse": """plain crlf multiline comments priming no-event-name split-utf8 trickle no-reply cut not-sse
        stays-open""",
    "http": """401 429 500 502-html wrong-type empty truncated hang gzip fails-once redirect notification-200
        notification-204 get-200 get-404 no-cors session-expired""",
    "era": """modern-only legacy-only 2025-03-26 unknown-version discover-garbage no-cache-hints""",
    "flow": """progress progress-backwards logging cancel ignores-cancel elicitation sampling roots input-loop""",
}

# Violations that no schema can find in what a server sends: they break the spec's prose, or HTTP, SSE or JSON-RPC,
# or lie in the messages of a view.
_BEYOND_ANY_SCHEMA = """
    result-structured-only result-meta-only result-empty result-empty-text
    result-unknown-result-type schema-ref-dangling tool-header-param-invalid tool-list-changed
    tool-app-only-unlisted view-not-html view-empty view-no-doctype view-http-link view-wrong-mime
    view-skybridge-mime view-no-mime view-no-contents view-missing bridge-client-info bridge-no-capabilities
    bridge-size-string rpc-wrong-id rpc-id-type rpc-result-and-error rpc-null-error rpc-duplicate sse-no-reply
    sse-cut sse-unterminated sse-not-sse http-redirect-loop http-notification-200 http-notification-204 http-get-200
    http-get-404 http-502-html http-wrong-type http-202 flow-input-undeclared flow-input-empty
    flow-progress-backwards flow-progress-wrong-token flow-logging-unasked flow-ignores-cancel
    http-401 http-403 prompt-unserved resource-unserved resource-not-found
    resource-template-in-list resource-template-unclosed
"""
BEYOND_ANY_SCHEMA = set(_BEYOND_ANY_SCHEMA.split())
# These differ from known-good in timing alone, or only for another kind of client.
SAME_BYTES = {"view-slow-read", "view-gated"}
ONLY_IN_PROSE = {("prompt-completion-too-many", "legacy")}
NEEDS_STDIO = {("flow-ignores-cancel", "modern")}

CASES = in_each_era(PLAIN)
CASES_OF_ROUTE = {
    by_url: CASES,
    by_parameter: in_each_era(SAMPLE),
    in_gallery: in_each_era(variant for variant in SAMPLE if variant.in_gallery),
}
# Each starts a process.
BY_FLAG = one_of_each_kind(
    (each for each in PLAIN if each.scope == "endpoint" and not each.can_pin and not each.needs_http),
    kind=lambda variant: frozenset(variant.changes),
)


def each(cases):
    return pytest.mark.parametrize(("name", "era"), list(cases))


@pytest.fixture(scope="module")
def server():
    with running_server(env={"DEBUG_SERVER_MAX_WAIT_SECONDS": "5"}) as running:
        yield running


@pytest.fixture(scope="module")
def visits(server, known_good_essence):
    """The host after a visit. All visits of a kind start together, since many of them mostly wait.

    Known-good is read first, before any variant could have left a trace.
    """
    started = {}
    with ThreadPoolExecutor(6) as pool:

        def visit(how, name, era):
            if (how, name, era) not in started:
                for case in sorted(CASES_OF_ROUTE[how], key=lambda case: case[0] not in SLOW):
                    started[how, *case] = pool.submit(how, server, *case)
            return started[how, name, era].result()

        yield visit
        pool.shutdown(cancel_futures=True)


def outcome(heard):
    return heard.status, heard.headers.get("content-type"), heard.reply


def test_every_promised_id_exists():
    promised = {f"{family}-{name}" for family, names in PROMISED.items() for name in names.split()}
    assert promised - CATALOGUE.keys() == set()
    assert (BEYOND_ANY_SCHEMA | SAME_BYTES | SLOW) - CATALOGUE.keys() == set()


def test_each_variant_is_described():
    for variant in CATALOGUE.values():
        assert re.fullmatch(r"[a-z]+(-[a-z0-9]+)+", variant.id)
        assert variant.summary.endswith(".") and variant.expect.endswith("."), variant.id
        assert variant.legality and set(variant.legality) <= set(ERAS), variant.id
        assert re.fullmatch(r"https://\S+(#\S+|/stdio)", variant.clause) or variant.clause == SILENT, variant.id
        assert variant.clause != SILENT or "violation" not in variant.legality.values(), variant.id
    assert len({variant.summary for variant in CATALOGUE.values()}) == len(CATALOGUE)


def test_importing_the_catalogue_loads_nothing_heavy():
    script = "import sys, debug_server.variants; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True, cwd=ROOT)
    assert not {"pydantic", "PIL", "faker", "mcp", "jsonschema"} & set(loaded.stdout.split())


@each(CASES)
def test_legality_agrees_with_the_official_schemas(visits, name, era):
    found = faults(visits(by_url, name, era))
    if CATALOGUE[name].legality[era] != "violation" or name in BEYOND_ANY_SCHEMA or (name, era) in ONLY_IN_PROSE:
        assert found == []
    else:
        assert found, "no schema objects to this violation"


def test_only_violations_are_said_to_be_beyond_any_schema():
    assert [name for name in BEYOND_ANY_SCHEMA if "violation" not in CATALOGUE[name].legality.values()] == []


def essence(host, name):
    """All that a visit heard, less what merely names the variant, the run or the session."""
    _, entry, _ = host.seen
    parts = [entry and {key: entry.get(key) for key in ("mimeType", "_meta")}]
    for heard in host.heard:
        headers = {
            key: key in ("date", "content-length", "mcp-session-id") or heard.headers[key] for key in heard.headers
        }
        if heard.method != "resources/list" or name.startswith("resource-"):
            parts.append([heard.status, sorted(headers.items()), heard.body.decode("latin-1")])
    text = (
        str(parts).replace(f"variants/{name}.html", "mcp-app.html").replace(f'"variant":"{name}"', '"variant":"none"')
    )
    text = re.sub(r'(variant\\+": ?)\{\\+"id.*?\\+"\}(?=, ?\\+"tryTool)', r"\1null", text)
    return re.sub(r'\b[A-Z]+-[0-9A-F]{6}\b|test-[0-9a-f]{12}|(?<="id":)\d{1,6}\b', "", text)


def visit_known_good(server, era, uses=()):
    with connected(server, "/mcp", era) as host:
        host.knock()
        host.seen = host.look_around()
        make_uses(host, uses)
        host.use()
    assert faults(host) == []
    return host


@pytest.fixture(scope="module")
def known_good_essence(server):
    return {era: essence(visit_known_good(server, era), "none") for era in ERAS}


@each(CASES)
def test_by_its_url_a_variant_is_honoured_and_differs_from_known_good(server, visits, known_good_essence, name, era):
    host = visits(by_url, name, era)
    assert bool(host.called.refusal) == ((name, era) in NEEDS_STDIO), host.called.refusal
    # This era is the one that its variant leaves alone.
    is_spared = (name, era) == ("era-legacy-only", "legacy")
    uses = CATALOGUE[name].uses
    good = essence(visit_known_good(server, era, uses), name) if uses else known_good_essence[era]
    is_same = essence(host, name) == good
    assert is_same == (name in SAME_BYTES or is_spared)


def test_no_variant_leaves_a_trace_in_known_good(server, visits, known_good_essence):
    for case in CASES:
        visits(by_url, *case)
    assert {era: essence(visit_known_good(server, era), "none") for era in ERAS} == known_good_essence


@each(CASES_OF_ROUTE[in_gallery])
def test_in_its_gallery_a_variant_is_what_it_is_by_its_url(visits, name, era):
    beside, alone = visits(in_gallery, name, era), visits(by_url, name, era)
    assert outcome(beside.called) == outcome(alone.called)
    assert beside.descriptor["name"] == name
    for key in ("_meta", "outputSchema"):
        assert beside.descriptor.get(key) == alone.descriptor.get(key)
    (_, entry, read), (_, entry_alone, read_alone) = beside.seen, alone.seen
    assert entry == entry_alone
    assert (read and [item.keys() for item in read.result.get("contents", [])]) == (
        read_alone and [item.keys() for item in read_alone.result.get("contents", [])]
    )


@each(CASES_OF_ROUTE[by_parameter])
def test_by_parameter_a_variant_acts_or_says_how_to_meet_it_and_then_all_is_known_good(visits, name, era):
    variant, host = CATALOGUE[name], visits(by_parameter, name, era)
    if variant.scope == "call":
        assert outcome(host.called) == outcome(visits(by_url, name, era).called)
    else:
        assert variant.path in text_of(host.called.result)
        assert bool(host.called.refusal) != variant.can_pin
    assert host.after == host.before and "[TEXT-" in text_of(host.after[0])


@each([(name, era) for name in CATALOGUE for era in ERAS if era not in CATALOGUE[name].legality])
def test_in_the_wrong_era_a_variant_is_refused(server, name, era):
    with connected(server, "/mcp", era) as host:
        refusal = host.use("debug-tool", {"variant": name}).refusal
    assert (CATALOGUE[name].path if CATALOGUE[name].invites_fallback else "can occur only in the") in refusal


def test_on_stdio_each_variant_acts_or_says_why_not(visits, era):
    with on_stdio(era) as host:
        before = known_good(host)
        for variant in (CATALOGUE[name] for name, its_era in CASES if its_era == era):
            # The tests of the flows play these on stdio: they need a host that cancels, or one that declares less.
            if variant.id in ("flow-cancel", "flow-ignores-cancel", "flow-input-undeclared"):
                continue
            heard = meet(host, variant.id, "debug-tool", {"variant": variant.id, "pin": variant.can_pin})
            if variant.needs_http:
                assert "needs HTTP" in heard.refusal, variant.id
            elif variant.can_pin:
                assert host.look_around()[0].get("_meta") == visits(by_url, variant.id, era).descriptor.get("_meta")
                host.use("debug-tool", {"pin": True})
            elif variant.scope == "endpoint":
                assert f"--variant {variant.id}" in heard.refusal
            elif variant.family == "flow":
                assert heard.refusal is None and heard.result, variant.id
            else:
                assert heard.reply == visits(by_url, variant.id, era).called.reply, variant.id
            host.drain()
            assert host.use().result == before[0], variant.id
        assert known_good(host) == before


@each((variant.id, list(variant.legality)[-1]) for variant in BY_FLAG)
def test_on_stdio_a_variant_of_the_whole_endpoint_is_served_by_its_flag(visits, name, era):
    variant, over_http = CATALOGUE[name], visits(by_url, name, era)
    with on_stdio(era, "--variant", name) as host:
        host.look_around(variant.tool)
        meet(host, name, variant.tool, variant.arguments)
    assert host.descriptor == over_http.descriptor
    assert host.heard[0].reply == over_http.heard[0].reply
    assert host.called.reply == over_http.called.reply
