"""Which call a view's report is laid to, and reports that are malformed, hostile or forged."""

import json
import time
from pathlib import Path
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from debug_server.host_checks import journeys, judge
from debug_server.host_checks.observations import PATIENCE_SECONDS
from debug_server.journal.body import Body
from debug_server.journal.entries import Event
from debug_server.journal.store import Run
from debug_server.protocol.outline import checksum, outline
from debug_server.protocol.spec import INTERNAL_ERROR
from debug_server.variants import CATALOGUE
from tests.host_checks.model_faults import MARKER, tour_steps
from tests.host_checks.values import json_values
from tests.support.client import ERAS, Client, text_of
from tests.support.server import running_server
from tests.support.verdicts import Verdicts, journal_of

# A `view-report` event of a mount in the reference host.
RECORD = json.loads((Path(__file__).parent / "view-report.json").read_text())


def clues_of(mount, arguments=None, result=None, **more):
    markers = [f"{checksum(marker):x}" for marker in set(MARKER.findall(json.dumps(result)))]
    given_input = {} if arguments is None else {"input": outline(arguments)[0]}
    return {"mount": mount, "markers": markers, "hasResult": result is not None, **given_input, **more}


def look_up(client, *parts, **more):
    read = client.read(f"debug://sent/{quote(json.dumps(clues_of(*parts, **more)))}")
    return json.loads(read["contents"][0]["text"])


def calls_of(client):
    return [entry for entry in journal_of(client.url.removesuffix("/mcp")) if entry.get("name") == "debug-tool"]


def test_each_mount_finds_its_own_call_by_marker_or_by_arguments(client):
    results = [client.call(seed=seed) for seed in (1, 2, 3)]
    seqs = [entry["seq"] for entry in calls_of(client)]
    by_marker = look_up(client, "a", {"seed": "altered"}, {"content": results[0]["content"]})
    assert (by_marker["call"], by_marker["result"]) == (seqs[0], outline(results[0]))
    assert look_up(client, "b", {"seed": 2})["call"] == seqs[1]


def test_equal_calls_are_told_apart_by_id_or_shared_out(client):
    results = [client.call() for _ in range(3)]
    first, second, third = calls_of(client)
    assert look_up(client, "a", {}, results[0], tool="debug-tool", id=str(first["id"]))["call"] == first["seq"]
    found = [look_up(client, mount, {}, results[0])["call"] for mount in "bcb"]
    assert found == [third["seq"], second["seq"], third["seq"]]


def test_a_call_is_never_guessed(client, server, era):
    from_history = Client(f"{server.new_run()}/mcp", era).call(seed=9)
    client.call(seed=1)
    assert look_up(client, "a", {"seed": 1}, from_history)["call"] is None
    assert look_up(Client(client.url, era, name="another"), "b", {"seed": 1})["call"] is None
    client.call(seed=2)
    assert look_up(client, "c")["call"] is None
    stages = [journey["stages"]["handshake"] for journey in Verdicts(client.url.removesuffix("/mcp")).journeys]
    assert stages == ["not-observed"] * 2


def test_a_read_for_the_next_call_is_not_laid_to_a_view_that_has_run(client):
    for seed in (1, 2):
        client.read()
        look_up(client, f"m{seed}", {"seed": seed}, client.call(seed=seed))
    for journey in Verdicts(client.url.removesuffix("/mcp")).journeys:
        assert journey["evidence"]["view-read"] == journey["seq"] - 1


def test_a_view_with_no_clue_belongs_to_the_only_call_of_its_moment(client):
    client.call()
    look_up(client, "old", seconds=3600)
    look_up(client, "new")
    lookups = [each for each in journal_of(client.url.removesuffix("/mcp")) if each["kind"] == "event"]
    assert [each["payload"]["call"] for each in lookups] == [None, calls_of(client)[0]["seq"]]


def test_only_as_many_bytes_are_kept_as_the_journal_may_hold():
    with running_server(env={"DEBUG_SERVER_MAX_JOURNAL_BYTES": "500000"}) as server:
        client = Client(f"{server.new_run()}/mcp")
        older, newer = (client.call(resultSize=size) for size in (400_000, 900_000))
        assert look_up(client, "a", None, older)["call"] is None
        assert look_up(client, "b", None, newer)["result"] == outline(newer)


def test_a_view_cannot_say_what_the_server_sent(client):
    result = client.call()
    altered = outline(result | {"content": []})
    forged = {**RECORD["view"], "clues": clues_of("a", {}, result), "result": altered, "sent": altered, "call": 1}
    client.call("debug-log", type="view-report", payload=forged)
    assert Verdicts(client.url.removesuffix("/mcp"))["output-content"] == "warn"


@pytest.mark.parametrize(
    "payload", [None, [], {"clues": {}}, {**RECORD["view"], "result": [1]}, "x" * 200_000], ids=range(5)
)
def test_a_malformed_report_is_refused_with_its_cause(client, payload):
    result = client.call("debug-log", type="view-report", payload=payload)
    assert result["isError"] and "view-report" in text_of(result)
    assert client.reply("resources/read", {"uri": "debug://sent/%7B"})["error"]["code"] == -32602


@pytest.mark.slow
def test_a_report_is_taken_from_the_view_of_every_variant_and_counts_as_no_read(server):
    client = Client(f"{server.new_run()}/mcp")
    for variant in (variant for variant in CATALOGUE.values() if variant.has_own_view):
        payload = {**RECORD["view"], "clues": {"mount": "a", "variant": variant.id}}
        assert client.call("debug-log", type="view-report", payload=payload)["structuredContent"]["logged"], variant.id
    assert "Read number 1," in client.read(CATALOGUE["view-changing"].view_uri)["contents"][0]["text"]


def _places(value, path=()):
    yield path
    members = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, member in members:
        if key != "variables":
            yield from _places(member, (*path, key))


def judged(record, room=1 << 20):
    body = Body(room)
    body.add(json.dumps(record).encode())
    run = Run("fuzz")
    run.entries.append(Event(run="fuzz", client="c", endpoint="/mcp", type="view-report", payload=body))
    assert journeys(run) == []
    return {result.id: result for result in judge(run).results}


def test_the_sample_report_is_judged_and_a_truncated_one_is_not():
    assert judged(RECORD)["csp-eval"].verdict == "pass"
    assert {result.verdict for result in judged(RECORD, room=2000).values()} == {"not-observed"}


def _changed(original, path, value):
    holder = copy = json.loads(json.dumps(original))
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = value
    return copy


@settings(max_examples=600)
@given(st.sampled_from(list(_places(RECORD))[1:]), json_values)
def test_no_value_anywhere_in_a_report_breaks_a_check(path, value):
    results = judged(_changed(RECORD, path, value)).values()
    assert [result for result in results if result.verdict == "error" or not result.evidence.isprintable()] == []


def _survives(client, message):
    """The server's own output is searched for a traceback when it stops."""
    response = client.post(message)
    assert response.status_code < 500 and response.json().get("error", {}).get("code") != INTERNAL_ERROR, response.text
    assert Verdicts(client.url.removesuffix("/mcp")).having("error") == {}


@settings(max_examples=120)
@given(st.sampled_from(ERAS), st.sampled_from(list(_places(RECORD["view"]))[1:]), json_values)
def test_no_report_on_a_real_call_breaks_the_server(server, era, path, value):
    client = Client(f"{server.new_run()}/mcp", era)
    report = _changed(RECORD["view"] | {"clues": clues_of("a", {}, client.call())}, path, value)
    look = {"uri": f"debug://sent/{quote(json.dumps(report['clues']))}"}
    _survives(client, client.message("resources/read", look))
    _survives(client, client.call_message("debug-log", type="view-report", payload=report))


@given(
    st.sampled_from(ERAS),
    st.dictionaries(st.sampled_from(["markers", "tools", "other"]), json_values),
    st.fixed_dictionaries({"mount": st.just("a") | json_values, "sample": json_values}) | json_values,
)
def test_no_answer_to_the_tour_and_no_trial_call_breaks_the_server(server, era, answers, trial):
    client = Client(f"{server.new_run()}/mcp", era)
    client.call(**tour_steps(client)[0])
    client.post(client.call_message("debug-log", type="view-probe", payload=trial))
    client.call("debug-log", type="view-report", payload=RECORD["view"] | {"clues": {"mount": "a"}})
    _survives(client, client.call_message("debug-report", **answers))


def _report(client, mount, arguments=None, result=None, variant=None, **view):
    clues = clues_of(mount, arguments, result, variant=variant)
    client.call("debug-log", type="view-report", payload=RECORD["view"] | {"clues": clues, "result": None} | view)
    return Verdicts(client.url.partition("/variant/")[0].removesuffix("/mcp"))


def test_a_view_that_waits_for_its_call_is_not_held_against_an_earlier_one(client):
    result = client.call()
    _report(client, "first", {}, result)
    time.sleep(PATIENCE_SECONDS + 0.2)
    waiting = {"heard": [{"method": "ui/notifications/tool-input"}], "waited": 6}
    assert _report(client, "second", {}, **waiting)["output-sent"] == "pass"
    assert _report(client, "first", {}, **waiting)["output-sent"] == "fail"


@pytest.mark.parametrize(("variant", "verdict"), [("view-csp-snake-case", "not-observed"), ("view-border", "fail")])
def test_a_host_may_honour_a_csp_that_is_declared_wrongly(client, variant, verdict):
    assert _report(client, "a", variant=variant, loads={"connect-src": "allowed"})["csp-connect-src"] == verdict


def test_a_host_cannot_guard_a_tool_that_a_variant_kept_from_its_listing(server):
    client = Client(f"{server.new_run()}/variant/tool-paginated/mcp")
    client.call("debug-model-only", mount="a")
    assert _report(client, "a")["visibility-model-only"] == "not-observed"


def test_a_native_host_needs_no_origin_for_its_frame(client):
    frame = RECORD["view"]["frame"] | {"origin": "null", "depth": 1}
    greeting = _changed(RECORD["view"]["greeting"], ("hostContext", "platform"), "mobile")
    assert _report(client, "a", frame=frame, greeting=greeting)["sandbox-same-origin"] == "info"
    assert _report(client, "a", frame=frame)["sandbox-same-origin"] == "fail"


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (("hostCapabilities", "openLinks"), None),
        (("hostContext", "userAgent"), 7),
        (("hostContext", "availableDisplayModes"), "inline"),
        (("hostContext", "containerDimensions"), {"maxHeight": None}),
        (("hostContext", "styles"), None),
        (("hostContext", "toolInfo", "id"), None),
    ],
    ids=str,
)
def test_a_value_that_keeps_a_view_on_the_sdk_from_connecting_fails(path, value):
    results = judged(_changed(RECORD, ("view", "greeting", *path), value))
    assert [result.id for result in results.values() if result.verdict in ("fail", "warn")] == ["init-types"]
    assert path[1] in results["init-types"].evidence
