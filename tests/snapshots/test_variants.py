"""What each variant changes, in each of its eras. After a change that you meant, run `make snapshots`."""

import asyncio
import json

import pytest

from debug_server.backends.debug import known_good, view
from debug_server.documents import CONFIG_SLOT
from debug_server.samples import people
from debug_server.server.call import SERVER_INFO
from debug_server.show import show
from debug_server.variants import CATALOGUE
from debug_server.variants.families.view_parts import ADDITIONS_GO_BEFORE
from tests.snapshots.summary import summary

# It has the places where variants edit the reference view, and is long enough for `show` to compare it by line.
VIEW = f"""<!doctype html>
<html lang="en">
<head>
<!--{"the styles " * 200}-->
</head>
<body>
{ADDITIONS_GO_BEFORE}></section>
{CONFIG_SLOT}
</body>
</html>
"""


def plain_view(name, config):
    """Keeps the settings that a variant gives the view, without those that every view gets."""
    shared = ("version", "server", "run", "tool", "variant", "probes")
    own = {key: value for key, value in config.items() if key not in shared and value is not None}
    return VIEW.replace("{}", json.dumps(own))


@pytest.fixture(scope="module", autouse=True)
def fixed_surroundings():
    """The reference view, the version and Faker's data can change while every variant stays what it is."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(view, "document", plain_view)
        patch.setattr(known_good, "__version__", "0")
        patch.setitem(SERVER_INFO, "version", "0")
        patch.setattr(people, "_person", lambda locale, seed: people.Person(f"Name {seed % 3}", "City", "Remark."))
        people.people.cache_clear()
        yield
    people.people.cache_clear()


@pytest.mark.parametrize("name", CATALOGUE)
def test_variant(name, snapshot):
    eras_of_text = {}
    for era, legality in CATALOGUE[name].legality.items():
        exchange = asyncio.run(show(CATALOGUE[name], era, "http://localhost:3001", full=True))
        eras_of_text.setdefault(summary(exchange), []).append(f"{era} ({legality})")
    assert any("\n  @ " in text for text in eras_of_text), "`show` finds no difference from known-good"
    texts = [f"== {', '.join(eras)}\n{text}" for text, eras in eras_of_text.items()]
    assert "\n".join(texts) == snapshot
