import os

from fastmcp import FastMCP
from prefab_ui.app import PrefabApp
from prefab_ui.components import Column, Heading, Text

server = FastMCP("stock")


@server.tool(app=True, annotations={"readOnlyHint": True})
def show_stock(shop: str = "Leith") -> PrefabApp:
    """Shows what a shop has in stock."""
    with Column(gap=2) as view:
        Heading(f"Stock in {shop}")
        Text("Rope, Lantern")
    return PrefabApp(view=view)


@server.tool(annotations={"readOnlyHint": True})
def count_stock(shop: str, product: str | None = None) -> int:
    """Counts the products of a shop, such as the Café."""
    return 1 if product else 2


@server.resource("stock://{shop}")
def stock_list(shop: str) -> str:
    """The products of a shop."""
    return f"{shop}: Rope, Lantern"


@server.prompt
def reorder(shop: str) -> str:
    """Asks what to order next."""
    return f"What should {shop} order?"


if "PORT" in os.environ:
    server.run("http", host="127.0.0.1", port=int(os.environ["PORT"]))
else:
    server.run()
