"""The view's `_meta.ui.domain`."""

from debug_server.protocol.spec import Json, claude_domain
from debug_server.variants.context import Context
from debug_server.variants.families.view_parts import RESOURCE_FORMAT, item, ui_meta
from debug_server.variants.points import VIEW
from debug_server.variants.registry import UNUSUAL, VALID, Variant
from debug_server.variants.requirements import Requirement


@Variant(
    "view-bad-domain",
    "The view's domain is an https:// origin, as ChatGPT expects. Claude expects a host name of its own format.",
    UNUSUAL,
    RESOURCE_FORMAT,
    expect="Ignores the domain or says that its format is wrong; never serves the view from that origin.",
    requirement=Requirement.UNSEEN | Requirement.MAY_DECLINE,
).at(VIEW)
def bad_domain(read: Json, context: Context) -> None:
    ui_meta(item(read))["domain"] = "https://debug-server.example"


@Variant(
    "view-domain-mismatch",
    "The view's domain has Claude's format, but is the hash of the URL in use with a slash added.",
    UNUSUAL,
    RESOURCE_FORMAT,
    expect="Ignores the domain or says that it does not match; never serves the view from another server's origin.",
    needs_http=True,
    requirement=Requirement.UNSEEN | Requirement.MAY_DECLINE,
).at(VIEW)
def domain_mismatch(read: Json, context: Context) -> None:
    ui_meta(item(read))["domain"] = claude_domain(context.with_query(f"{context.url}/"))


@Variant(
    "view-domain-claude",
    "The view's domain is the one that Claude expects: a hash of the URL in use. Behind a tunnel, set --public-url.",
    VALID,
    RESOURCE_FORMAT,
    expect="Claude mounts the view on that domain. Another host uses an origin of its own, or declines and says why.",
    needs_http=True,
    # Each host has its own rules for a domain.
    requirement=Requirement.MAY_DECLINE,
).at(VIEW)
def domain_claude(read: Json, context: Context) -> None:
    ui_meta(item(read))["domain"] = claude_domain(context.with_query(context.url))
