"""Each link to an MCP spec leads to a heading that is published, in a revision of the era that it is given for."""

import importlib
import re

from debug_server.check.rule import RULES
from debug_server.host_checks import CHECKS
from debug_server.protocol.clauses import clause_in
from debug_server.protocol.spec import ERAS, MODERN_VERSION, apps_clause, core_clause
from debug_server.variants import CATALOGUE
from tests.clauses.refresh import anchors_in, read_headings
from tests.support.paths import PEERS

HEADINGS = read_headings()
OF_MCP = re.compile(r"https://(modelcontextprotocol\.io/specification|github\.com/modelcontextprotocol/[^/]+/blob)/")
TYPE_LINK = re.compile(r".*/spec\.types\.ts#:~:text=interface%20(\w+)")


def links():
    importlib.import_module("debug_server.check.rules")
    yield from ((each.id, each.clause_in(era)) for each in CATALOGUE.values() for era in each.legality)
    yield from ((each.id, each.clause_in(era)) for each in CHECKS.values() for era in ERAS)
    yield from ((each.id, each.clause) for each in RULES.values())


def is_published(link):
    page, _, anchor = link.partition("#")
    return page in HEADINGS and (not anchor or anchor in HEADINGS[page])


def test_each_link_leads_to_a_published_heading():
    to_prose = {(name, link) for name, link in links() if OF_MCP.match(link) and not TYPE_LINK.match(link)}
    assert len(to_prose) > 600
    assert sorted((name, link) for name, link in to_prose if not is_published(link)) == []


def test_each_link_to_a_type_names_one_of_the_published_package():
    types = (PEERS / "@modelcontextprotocol/ext-apps/dist/src/spec.types.d.ts").read_text()
    named = {found[1] for _, link in links() if (found := TYPE_LINK.match(link))}
    assert named and named <= set(re.findall(r"export interface (\w+)", types))


def test_a_variant_links_the_core_spec_of_each_era_that_it_occurs_in():
    def is_of_other_era(variant, era):
        cited = re.match(re.escape(core_clause("", "")[:-1]) + r"([^/]+)", variant.clause_in(era))
        # Where the server speaks only an old revision, a host of either era is held to that one.
        return cited and (cited[1] == MODERN_VERSION) != (era == "modern") and "2025-03-26" not in variant.summary

    assert [(each.id, era) for each in CATALOGUE.values() for era in each.legality if is_of_other_era(each, era)] == []


def test_a_heading_that_was_never_published_is_noticed():
    assert not is_published(apps_clause("tool-error-results"))
    assert not is_published(clause_in("legacy", core_clause("server/tools#stateful-tools")))
    text = "## `_meta`\n```\n# code\n```\n### Host → View\n## `_meta`"
    assert anchors_in(text, is_on_site=True) == {"meta", "host--view", "meta-1"}
