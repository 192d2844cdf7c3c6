"""A host is held to what the specs ask of it, and gets no pass for what a test cannot see."""

import re

import pytest

from debug_server.host_checks.driver_report import DriverReport, WatchedView
from debug_server.hosts.live import LiveServer
from debug_server.names import MODEL_ONLY_TOOL
from debug_server.variants import CATALOGUE
from tests.support.client import TOKEN
from tests.support.grading import held, running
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
        watched = running(name, sent) if view == "running" else view and WatchedView(view, name)
        driver = DriverReport(ending, "why", held(sent) if ending == "returned" else None, view=watched, recovered=True)
        with LiveServer(server.url, TOKEN) as live:
            return live.judge(run, name, driver).row.verdict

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


def test_a_shape_that_can_wreck_a_chat_does_not_pass_for_having_been_delivered(verdict):
    risky = [name for name, each in CATALOGUE.items() if re.search(r"wreck|every (later )?turn", each.summary)]
    assert len(risky) > 20 and {verdict(name) for name in risky} == {"info"}


def test_a_view_does_not_pass_for_running_where_the_fault_would_show_inside_it(verdict):
    assert verdict("view-both-links", view="running") == "pass"
    for name in ("view-blob", "bridge-double-handshake", "bridge-unknown-version", "bridge-early-request"):
        assert verdict(name, view="running") == "info", name
