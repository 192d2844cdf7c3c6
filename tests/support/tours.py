"""The three ways to a variant over HTTP. Each returns the host, with all that it heard."""

from contextlib import closing, contextmanager

from debug_server.variants import CATALOGUE
from tests.support.client import APPS, VIEW_URI
from tests.support.visit import EVERY_CAPABILITY, HttpHost

# The host is meant to cancel this one.
LEFT_EARLY = {"flow-cancel"}
SLOW = {*LEFT_EARLY, "flow-ignores-cancel", "http-hang", "sse-stays-open", "sse-trickle"}


def capabilities_for(*names):
    return APPS if "flow-input-undeclared" in names else EVERY_CAPABILITY


@contextmanager
def connected(server, path, era, *names):
    host = HttpHost(server.new_run() + path, era, capabilities_for(*names))
    with closing(host.connection):
        host.greet()
        yield host


def meet(host, name, tool, arguments):
    host.number_from(1_000 * (list(CATALOGUE).index(name) + 1))
    host.called = host.use(tool, arguments, leaves_early=name in LEFT_EARLY)
    return host.called


def make_uses(host, uses):
    """The requests among them, with no stream for news. tests/variants/test_offers.py listens."""
    for use in uses:
        if use.method == "subscriptions/listen":
            for uri in use.params["notifications"].get("resourceSubscriptions", ()) if host.era == "legacy" else ():
                host.ask("resources/subscribe", {"uri": uri})
        elif not use.is_notification:
            host.ask(use.method, use.params)


def by_url(server, name, era):
    variant = CATALOGUE[name]
    with connected(server, variant.path, era, name) as host:
        host.knock()
        host.seen = host.look_around(variant.tool)
        make_uses(host, variant.uses)
        meet(host, name, variant.tool, variant.arguments)
    return host


def in_gallery(server, name, era):
    with connected(server, f"/gallery/{CATALOGUE[name].family}/mcp", era, name) as host:
        host.seen = host.look_around(name)
        meet(host, name, name, CATALOGUE[name].arguments)
    return host


def known_good(host):
    return host.use().result, host.ask("tools/list").result, host.ask("resources/read", {"uri": VIEW_URI}).result


def by_parameter(server, name, era):
    with connected(server, "/mcp", era, name) as host:
        host.before = known_good(host)
        meet(host, name, "debug-tool", {"variant": name})
        host.after = known_good(host)
    return host
