"""Apps of the corpus with one mistake each."""

from dataclasses import dataclass, replace

from tests.corpus.apps import APPS, PROJECTS, STOCK, example
from tests.corpus.running import App


@dataclass(frozen=True)
class Breakage:
    app: App


_XMCP_VIEW = ("src/tools/show_stock.tsx", "", (PROJECTS / "xmcp" / "show_stock.tsx").read_text())

BREAKAGES = {
    "threejs": Breakage(example("threejs", "show_threejs_scene")),
    "xmcp-react": Breakage(replace(APPS["xmcp"], edits=(_XMCP_VIEW,), calls=STOCK, view=True, offline=True)),
}
