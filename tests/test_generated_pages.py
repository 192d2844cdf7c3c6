import runpy

from debug_server.check.rule import RULES
from debug_server.host_checks import CHECKS
from debug_server.variants import CATALOGUE
from tests.support.paths import ROOT


def test_each_generated_page_is_current_and_whole():
    ids = {"variants.md": CATALOGUE, "server-rules.md": RULES, "host-checks.md": CHECKS}
    for path, page in runpy.run_path(ROOT / "docs" / "generate.py")["pages"]().items():
        assert path.read_text("utf-8") == page, f"{path.name} is stale: run `make docs`"
        assert all(f"`{name}`" in page for name in ids.pop(path.name))
    assert not ids
