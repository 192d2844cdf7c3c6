"""`check` against every variant that the server can play."""

import asyncio
import re

import pytest

from debug_server.check import check_async
from debug_server.check.rule import RULES
from debug_server.variants import CATALOGUE
from tests.support.kinds import PLAIN

pytestmark = pytest.mark.slow

# Each rule, and the variants that must draw it. Those of the `browser` rules are mounted.
DRAWN_BY = {
    "connection.bom": "http-bom",
    "connection.content-type": "sse-not-sse http-wrong-type",
    "connection.cut": "sse-cut http-truncated",
    "connection.get": "http-get-200 http-get-404",
    "connection.http-status": "http-429 http-500 http-502-html http-fails-once",
    "connection.large-event": "size-sse-event",
    "connection.login": "http-401 http-403",
    "connection.no-cors": "http-no-cors",
    "connection.no-response": "sse-no-reply sse-unterminated http-empty http-202",
    "connection.not-json": "rpc-invalid-json",
    "connection.notification-status": "http-notification-200 http-notification-204",
    "connection.old-transport": "era-http-sse",
    "connection.redirect": "http-redirect-loop",
    "connection.redirected": "http-redirect",
    "connection.resume": "sse-resume-refused",
    "connection.session-lost": "http-session-expired",
    "connection.stream-open": "sse-stays-open",
    "connection.timeout": "http-hang flow-cancel flow-ignores-cancel",
    "rpc.batch": "era-batch-requests era-batch-response",
    "rpc.cache-hints": "era-no-cache-hints resource-cache-negative",
    "rpc.deep-nesting": "result-deep-nesting",
    "rpc.duplicate": "rpc-duplicate",
    "rpc.error-shape": "rpc-error-string",
    "rpc.error-code": "resource-not-found",
    "rpc.extra-key": "rpc-extra-field",
    "rpc.id": "rpc-wrong-id rpc-id-type rpc-no-id",
    "rpc.logging": "flow-logging-unasked",
    "rpc.not-a-message": "rpc-batch",
    "rpc.progress": "flow-progress-backwards flow-progress-wrong-token",
    "rpc.result-not-object": "rpc-null-result",
    "rpc.result-or-error": "rpc-result-and-error rpc-null-error",
    "rpc.result-type": "result-no-result-type result-unknown-result-type",
    "rpc.undeclared-request": "flow-input-undeclared",
    "rpc.version": "rpc-no-version",
    "discovery.bad-refusal": "era-discover-garbage",
    "discovery.legacy-only": "era-legacy-only",
    "discovery.modern-only": "era-modern-only",
    "discovery.old-version": "era-2024-11-05 era-2025-03-26",
    "discovery.unserved": "prompt-completion-unserved resource-subscribe-unserved",
    "discovery.version": "era-unknown-version",
    "listing.changed-by-call": "tool-list-changed",
    "listing.completion": "prompt-completion-too-many resource-completion-numbers",
    "listing.icon-source": "resource-icon-unsafe",
    "listing.last-modified": "resource-local-time",
    "listing.prompt-name": "prompt-name-spaces",
    "listing.prompt-shape": "prompt-role-system prompt-content-array",
    "listing.refused": "prompt-unserved resource-unserved resource-templates-unserved",
    "listing.resource-contents": "resource-blob-invalid",
    "listing.resource-uri": "resource-template-in-list",
    "listing.shape": "prompt-arguments-null prompt-icon-sizes-string resource-no-name",
    "listing.template": "resource-template-unclosed",
    "listing.cursor-loop": "tool-cursor-loop",
    "listing.duplicate-name": "tool-name-duplicate",
    "listing.many-tools": "size-listing",
    "listing.name": "tool-name-spaces tool-name-too-long",
    "listing.name-not-portable": "tool-name-dotted tool-name-long",
    "schema.array-items": "schema-array-no-items",
    "schema.boolean-property": "schema-boolean-property",
    "schema.header-param": "tool-header-param-invalid",
    "schema.invalid": "schema-unknown-type",
    "schema.missing": "schema-missing",
    "schema.ref-dangling": "schema-ref-dangling",
    "schema.ref-recursive": "schema-ref-recursive",
    "schema.root-combinator": "schema-root-one-of",
    "schema.root-type": "schema-root-untyped schema-output-array",
    "link.conflict": "view-links-differ",
    "link.data-tool": "tool-refresh-unlinked",
    "link.flat-key": "view-flat-link",
    "link.gated": "view-gated",
    "link.never-opened": "view-no-link tool-app-only",
    "link.nobody": "tool-visibility-empty",
    "link.openai-only": "view-openai-link",
    "link.scheme": "view-http-link",
    "link.view-cannot-call": "tool-model-only",
    "link.view-metadata": "view-csp-on-tool",
    "link.visibility": "tool-visibility-unknown",
    "view.blob": "view-blob-invalid",
    "view.changing": "view-changing",
    "view.display-modes": "view-modes-unknown",
    "view.large": "size-view-1m size-view-5m",
    "view.mime-type": "view-wrong-mime view-skybridge-mime view-no-mime view-spaced-mime",
    "view.no-body": "view-no-body view-empty",
    "view.no-contents": "view-no-contents",
    "view.several-contents": "view-multiple-contents",
    "view.slow": "view-slow-read",
    "view.text-and-blob": "view-text-and-blob",
    "view.unreadable": "view-missing view-read-error",
    "view.uri": "view-uri-mismatch",
    "html.bare-import": "view-bare-import",
    "html.base-href": "view-base-href",
    "html.closing-tag": "view-closing-tag",
    "html.no-doctype": "view-no-doctype",
    "html.not-html": "view-not-html",
    "html.relative-url": "view-relative-assets",
    "html.viewport-height": "bridge-full-height",
    "policy.conflict": "view-csp-conflict",
    "policy.listing-only": "view-csp-on-listing",
    "policy.not-an-origin": "view-csp-injection",
    "policy.shape": "view-csp-string",
    "policy.undeclared-origin": "view-csp-undeclared",
    "policy.unknown-key": "view-csp-snake-case",
    "policy.wide-open": "view-csp-wildcard",
    "policy.wrong-list": "view-csp-partial",
    "domain.format": "view-bad-domain",
    "domain.mismatch": "view-domain-mismatch",
    "browser.bad-message": "bridge-noise bridge-unknown-method bridge-early-request "
    "tool-app-only-unlisted bridge-size-string",
    "browser.eval": "view-eval",
    "browser.result-not-shown": "view-stuck",
    "browser.unreadable": "view-dark-text",
    "browser.handshake-twice": "bridge-double-handshake",
    "browser.no-handshake": "bridge-no-handshake bridge-no-initialized bridge-client-info "
    "bridge-no-capabilities bridge-core-initialize",
    "browser.no-size": "bridge-no-size",
    "browser.script-error": "view-script-error",
    "browser.teardown": "bridge-ignores-teardown",
    "browser.too-tall": "bridge-growing",
    "browser.waits-for-openai": "view-openai-only",
    "browser.zero-height": "bridge-zero-height",
    "result.annotations": "result-priority-out-of-range",
    "result.base64": "result-image-bad-base64 result-image-data-url",
    "result.big-integer": "result-big-integers",
    "result.block-shape": "result-text-object result-explicit-nulls result-image-no-mime",
    "result.block-type": "result-bare-strings result-unknown-block",
    "result.broken-text": "result-lone-surrogate",
    "result.empty-media": "result-image-empty",
    "result.form": "flow-elicitation-nested flow-form-nullable flow-form-enum-ref flow-form-string-list flow-form-uuid",
    "result.form-root-key": "flow-form-root-title",
    "result.image-bytes": "result-image-mislabelled",
    "result.image-size": "result-image-huge",
    "result.image-type": "result-image-svg",
    "result.late-link": "view-result-link",
    "result.many-tokens": "size-25k-tokens",
    "result.misspelt-key": "result-snake-case",
    "result.no-fallback": "result-structured-only result-meta-only result-empty result-empty-text error-empty",
    "result.output-mismatch": "schema-output-mismatch schema-output-error-mismatch",
    "result.output-missing": "schema-output-missing",
    "result.shape": "result-no-content result-content-null result-content-string error-flag-string",
    "result.structured-type": "result-structured-array result-structured-scalar result-structured-null",
    "result.too-large": "size-over-150k size-1m size-5m",
    "result.unfinished": "flow-input-empty",
    "result.unflagged-error": "error-unflagged",
}
RULE_OF = {variant: rule for rule, variants in DRAWN_BY.items() for variant in variants.split()}
MOUNTED = [variant for variant, rule in RULE_OF.items() if rule.startswith("browser.")]

# Violations that draw only a warning: hosts forgive them, or a look from outside cannot prove them.
ONLY_WARNED = {
    "bridge-size-string",
    "flow-logging-unasked",
    "flow-progress-backwards",
    "flow-progress-wrong-token",
    "http-401",
    "http-403",
    "http-get-200",
    "http-get-404",
    "http-notification-200",
    "http-notification-204",
    "view-no-doctype",
    "view-modes-unknown",
    "prompt-completion-too-many",
    "prompt-unserved",
    "resource-completion-numbers",
    "resource-cache-negative",
    "resource-not-found",
    "resource-template-in-list",
    "resource-template-unclosed",
    "resource-unserved",
    "result-empty",
    "result-empty-text",
    "result-meta-only",
    "result-structured-only",
    "rpc-duplicate",
    "tool-app-only-unlisted",
    "tool-list-changed",
    "tool-visibility-unknown",
}
# Legal variants that are errors all the same: no host can get a whole list, a working view or a result from them.
CANNOT_WORK = re.compile(
    "tool-cursor-loop|era-unknown-version|sse-resume-refused|http-(429|500|fails-once|hang)"
    "|view-(csp-(undeclared|conflict|injection)|relative-assets|read-error|script-error|openai-only)"
    "|view-(eval|stuck|bare-import|closing-tag)"
    "|bridge-(no-handshake|no-initialized|core-initialize|zero-height)"
)


def checking(server, variant, **options):
    # A call that never ends is cut short; any other gets all the time that a busy machine needs.
    timeout = 4 if RULE_OF.get(variant.id) == "connection.timeout" else 60
    url = server.new_run() + variant.path
    return check_async(url, calls={variant.tool: variant.arguments}, timeout=timeout, **options)


def run_together(server, ids, at_once, **options):
    """Much of the time is spent waiting on variants that are slow on purpose."""

    async def run_all():
        turns = asyncio.Semaphore(at_once)

        async def run(variant):
            async with turns:
                return variant.id, await checking(server, variant, **options)

        return dict(await asyncio.gather(*(run(CATALOGUE[each]) for each in ids)))

    return asyncio.run(run_all())


@pytest.fixture(scope="module")
def checkups(server):
    return run_together(server, [each.id for each in PLAIN if each.id not in MOUNTED], at_once=3)


def assert_judged_rightly(variant, checkup):
    if variant.id in RULE_OF:
        assert RULE_OF[variant.id] in {finding.id for finding in checkup.findings}
    legalities = set(variant.legality.values())
    if "violation" in legalities:
        assert variant.id in RULE_OF, "name the rule that this violation must draw"
        assert checkup.warnings if variant.id in ONLY_WARNED else checkup.errors
    elif not CANNOT_WORK.fullmatch(variant.id):
        assert checkup.errors == []


@pytest.mark.parametrize("variant", [each for each in PLAIN if each.id not in MOUNTED], ids=lambda variant: variant.id)
def test_a_variant_on_the_wire(variant, checkups):
    assert_judged_rightly(variant, checkups[variant.id])


@pytest.mark.parametrize("batch", [MOUNTED[start::4] for start in range(4)], ids=" ".join)
def test_variants_in_a_browser(batch, server, tmp_path):
    for variant, checkup in run_together(server, batch, at_once=3, browser=True, screenshots=tmp_path).items():
        assert_judged_rightly(CATALOGUE[variant], checkup)


def test_a_shape_that_one_era_allows_is_no_error_in_that_era(server):
    split = [each for each in PLAIN if {"valid", "violation"} == set(each.legality.values())]
    assert split
    for variant in split:
        era = next(era for era, legality in variant.legality.items() if legality == "valid")
        assert asyncio.run(checking(server, variant, era=era)).errors == [], variant.id


def test_the_table_names_only_what_exists():
    assert set(DRAWN_BY) <= set(RULES)
    assert set(RULE_OF) | ONLY_WARNED <= set(CATALOGUE)
