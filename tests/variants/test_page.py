import runpy

from debug_server.variants import CATALOGUE
from tests.support.paths import ROOT


def test_the_catalogue_page_is_up_to_date():
    generator = runpy.run_path(ROOT / "docs" / "generate_variants.py")
    saved = generator["PAGE"].read_text("utf-8")
    assert saved == generator["page"](), "docs/variants.md is stale: run `python docs/generate_variants.py`"
    assert all(f"| `{name}` |" in saved for name in CATALOGUE)
