"""A host is held to what the specs ask of it, and gets no pass for what a test cannot see."""

import re

import pytest

from debug_server.hosts.driver import Reply
from debug_server.hosts.grading import grade
from debug_server.hosts.observation import Observation
from debug_server.hosts.outcome import outcome_of
from debug_server.hosts.view_sighting import ViewSighting
from debug_server.hosts.wire import Wire
from debug_server.names import MODEL_ONLY_TOOL
from debug_server.protocol.outline import outline
from debug_server.variants import CATALOGUE
from tests.support.client import http
from tests.support.tours import connected, meet


@pytest.fixture
def verdict(server):
    """The verdict on a host that makes the real requests, and then ends the call in this way."""

    def verdict(name, ending="returned", view=None, era="modern"):
        variant = CATALOGUE[name]
        with connected(server, variant.path, era, name) as host:
            host.knock()
            host.look_around(variant.tool)
            sent = meet(host, name, variant.tool, variant.arguments).result
            host.use(MODEL_ONLY_TOOL)
        run = re.search(r"/run/([^/]+)", host.url)[1]
        entries = http.get(f"{server.url}/api/runs/{run}/journal").json()["entries"]
        sighting = view and ViewSighting(view, name)
        if view == "running":
            sighting.got, sighting.result = "result", outline(sent)
        reply = Reply(sent if ending == "returned" else None)
        seen = Observation(Wire(entries, variant.tool, sent=sent), ending, "why", reply, sighting, recovered=True)
        return grade(variant, era, seen, outcome_of(seen, variant, sees_results=True)).verdict

    return verdict


@pytest.mark.parametrize(
    "name",
    ["error-several-blocks", "error-empty", "error-with-structured", "schema-output-on-error", "view-domain-claude"],
)
def test_a_host_may_show_no_view_for_an_error_or_for_another_hosts_domain(verdict, name):
    assert verdict(name, view="not-shown") == "info"


@pytest.mark.parametrize(
    ("name", "era"),
    [
        ("flow-sampling", "modern"),
        ("flow-roots", "modern"),
        ("flow-input-several", "modern"),
        ("schema-output-error-mismatch", "legacy"),
        ("http-get-404", "legacy"),
        ("rpc-extra-field", "legacy"),
    ],
)
def test_a_refusal_that_the_spec_allows_is_no_fault(verdict, name, era):
    assert verdict(name, "rejected", era=era) == "info"


def test_only_the_modern_spec_binds_a_host_to_an_empty_cursor(verdict):
    assert [verdict("tool-cursor-empty", "rejected", era=era) for era in ("legacy", "modern")] == ["warn", "fail"]


def test_a_shape_that_can_wreck_a_chat_does_not_pass_for_having_been_delivered(verdict):
    risky = [name for name, each in CATALOGUE.items() if re.search(r"wreck|every (later )?turn", each.summary)]
    assert len(risky) > 20 and {verdict(name) for name in risky} == {"info"}


def test_a_view_does_not_pass_for_running_where_the_fault_would_show_inside_it(verdict):
    assert verdict("view-both-links", view="running") == "pass"
    for name in ("view-blob", "bridge-double-handshake", "bridge-unknown-version", "bridge-early-request"):
        assert verdict(name, view="running") == "info", name
