import pytest

from tests.corpus.breakages import BREAKAGES
from tests.corpus.running import checked


@pytest.mark.parametrize("name", BREAKAGES)
def test_the_cause_comes_first(name):
    status, report = checked(BREAKAGES[name].app)
    assert list(BREAKAGES[name].misses(status, report)) == [], report["findings"]
