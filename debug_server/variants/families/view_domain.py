"""The view's `_meta.ui.domain`."""

from debug_server.spec import Json, apps_clause
from debug_server.variants.context import Context
from debug_server.variants.points import VIEW
from debug_server.variants.registry import UNUSUAL, Variant


@Variant(
    "view-bad-domain",
    "The view's domain is an https:// origin, where hosts expect a bare host name of their own format.",
    UNUSUAL,
    apps_clause("ui-resource-format"),
    expect="Ignores the domain or says that its format is wrong; never serves the view from that origin.",
).at(VIEW)
def bad_domain(read: Json, context: Context) -> None:
    read["contents"][0].setdefault("_meta", {}).setdefault("ui", {})["domain"] = "https://debug-server.example"
