"""Apps of the corpus with one mistake each. The cause is written from the edit, never from what `check` says."""

from tests.corpus.breakages import building, serving, starting, views

BREAKAGES = building.BREAKAGES | views.BREAKAGES | serving.BREAKAGES | starting.BREAKAGES
