"""What reached the model."""

import json

import pytest

from debug_server.backends.debug.arguments import DEFAULTS
from debug_server.host_checks import CHECKS
from debug_server.samples.blocks import image_block
from debug_server.samples.pictures import png
from debug_server.variants.context import Context
from tests.host_checks.model_faults import MARKER, MODEL_FAULTS, take_tour, tour_steps
from tests.support.client import Client, text_of
from tests.support.schemas import schema_errors
from tests.support.verdicts import Verdicts

OF_THE_MODEL = [check.id for check in CHECKS.values() if check.source == "model"]


def verdicts_on(client):
    return Verdicts(client.url.removesuffix("/mcp"))


def test_a_host_that_gives_the_model_the_text_passes(client):
    answer = take_tour(client)
    verdicts = verdicts_on(client)
    assert verdicts.problems == {}
    assert {verdicts[check] for check in OF_THE_MODEL} == {"pass", "info"}
    assert "did not quote" in verdicts.evidence("model-structured")
    assert "- pass: model-meta." in answer and "take the tour" not in answer


@pytest.mark.parametrize("check", MODEL_FAULTS)
def test_a_host_with_one_fault(client, check):
    answer = take_tour(client, **MODEL_FAULTS[check])
    assert list(verdicts_on(client).problems) == [check]
    assert not MARKER.search(answer) and "debug-log" not in answer and "debug-refresh" not in answer


def test_the_marker_in_the_picture_is_the_one_that_counts(client):
    step = next(step for step in tour_steps(client) if step.get("contentType") == "image")
    context = Context(*[None] * 8)
    context.arguments = {
        name: value for name, value in (DEFAULTS | step).items() if name not in ("rawResult", "largeInput")
    }
    assert client.call(**step)["content"] == [image_block(png(context.marker("image"), 1))]
    client.call("debug-report", markers=context.marker("image").lower())
    assert "They do" in verdicts_on(client).evidence("model-image")


def test_the_prompt_is_valid_and_gives_nothing_away(client):
    listed, prompt = client.result("prompts/list"), client.result("prompts/get", {"name": "debug-tour"})
    assert schema_errors(client.version, "ListPromptsResult", listed) == []
    assert schema_errors(client.version, "GetPromptResult", prompt) == []
    visible = json.dumps([prompt, client.tools()["debug-report"], client.call("debug-report")])
    assert not MARKER.search(visible) and "debug-log" not in visible and "debug-refresh" not in visible
    seeds = [step["seed"] for round_number in "12" for step in tour_steps(client, round=round_number)]
    assert len(set(seeds)) == len(seeds) == 8


def test_markers_from_an_earlier_round_do_not_count(client):
    earlier = " ".join(json.dumps(client.call(**step)) for step in tour_steps(client))
    for step in tour_steps(client, round="2"):
        client.call(**step)
    client.call("debug-report", markers=earlier, tools="none")
    assert {verdicts_on(client)[check] for check in OF_THE_MODEL} == {"not-observed"}


def test_asking_for_the_verdicts_again_keeps_the_answers(client):
    take_tour(client)
    assert "- pass: model-text." in text_of(client.call("debug-report"))


def test_a_step_that_was_skipped_or_changed_is_not_judged(client):
    first, second, *_ = tour_steps(client)
    seen = text_of(client.call(**first)) + json.dumps(client.call(**second, includeMeta=False))
    answer = text_of(client.call("debug-report", markers=seen))
    assert [check for check in OF_THE_MODEL if verdicts_on(client)[check] != "not-observed"] == ["model-text"]
    assert "1 of the tour's 4 calls" in answer


def test_bad_input_names_its_cause(client, server):
    assert "must be a string" in text_of(client.call("debug-report", markers=7))
    assert (
        "round must be"
        in client.reply("prompts/get", {"name": "debug-tour", "arguments": {"round": "x"}})["error"]["message"]
    )
    assert "debug-tour" in client.reply("prompts/get", {"name": "tour"})["error"]["message"]
    assert "Only the server" in text_of(client.call("debug-log", type="model-report", payload={}))
    assert Client(f"{server.new_run()}/gallery/result/mcp").result("prompts/list")["prompts"] == []
