"""Which run loses entries when the journal is full, and what is known of a run that was forgotten."""

import time
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from debug_server.journal.body import Body
from debug_server.journal.entries import Event
from debug_server.journal.forgotten import ForgottenRuns
from debug_server.journal.store import Journal
from debug_server.settings import Limits


def add(journal, run, count=1, size=0):
    for _ in range(count):
        payload = Body(size)
        payload.add(b"1" * size, may_hold_secrets=False)
        journal.add(Event(run=run, client="", endpoint="/mcp", type="note", payload=payload))


def losses(journal):
    return {name: run.dropped for name, run in journal.runs.items() if run.dropped}


@pytest.mark.parametrize("limits", [Limits(journal_entries=100), Limits(journal_bytes=100_000)])
@pytest.mark.parametrize("earlier", [1, 20, 80])
def test_a_busy_run_loses_its_own_entries_and_then_makes_room_for_a_new_one(limits, earlier):
    journal = Journal(limits)
    add(journal, "earlier", earlier)
    add(journal, "busy", 500)
    add(journal, "new", 8)
    assert list(losses(journal)) == ["busy"]


@settings(derandomize=True, max_examples=50)
@given(st.lists(st.tuples(st.sampled_from("abcdef"), st.integers(1, 60), st.integers(0, 3000)), max_size=15))
def test_a_few_busy_runs_never_cost_a_quiet_one_anything(bursts):
    journal = Journal(Limits(journal_entries=100, journal_bytes=200_000))
    add(journal, "quiet", 5)
    for burst in bursts:
        add(journal, *burst)
    assert "quiet" not in losses(journal)


def test_with_no_busy_run_the_one_used_longest_ago_makes_room():
    journal = Journal(Limits(journal_entries=100))
    for number in range(21):
        add(journal, f"run-{number}", 5)
    assert losses(journal) == {"run-0": 5}


def test_runs_that_have_long_been_idle_make_room_for_up_to_half_the_journal(monkeypatch):
    journal = Journal(Limits(journal_entries=100))
    for number in range(20):
        add(journal, f"old-{number}", 5)
    tomorrow = time.monotonic() + 86_400
    monkeypatch.setattr(time, "monotonic", lambda: tomorrow)
    add(journal, "new", 45)
    assert "new" not in losses(journal)
    add(journal, "new", 500)
    assert len(journal.runs["new"].entries) < 51


@pytest.mark.parametrize("limits", [Limits(journal_entries=100), Limits(runs=5)])
def test_the_runs_of_a_test_make_room_for_each_other_and_cost_a_run_by_hand_nothing(limits):
    journal = Journal(limits)
    add(journal, "small", 5)
    add(journal, "large", 60)
    for number in range(50):
        add(journal, name := f"test-{number}", 8)
        assert name not in losses(journal)
        journal.finish(name)
    assert [len(journal.find(name).entries) for name in ("small", "large")] == [5, 60]


def test_a_forgotten_run_frees_its_room_and_is_known_when_it_comes_back():
    journal = Journal(Limits(runs=2, journal_entries=12))
    add(journal, "first", 10)
    add(journal, "second")
    add(journal, "third", 10)
    assert (losses(journal), "first" in journal.runs) == ({}, False)
    assert (journal.find("first").dropped, journal.find("never used").dropped) == (10, 0)
    add(journal, "first")
    assert (journal.runs["first"].was_forgotten, losses(journal)) == (True, {"first": 10})


def test_forgotten_names_take_bounded_memory_and_none_is_missed():
    forgotten = ForgottenRuns()
    tracemalloc.start()
    for number in range(40_000):
        forgotten.add(f"{number:0128}", 7)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 8_000_000
    assert all(forgotten.lost_entries(f"{number:0128}") for number in range(0, 40_000, 7))
    assert not any(forgotten.lost_entries(f"new-{number}") for number in range(5000))
