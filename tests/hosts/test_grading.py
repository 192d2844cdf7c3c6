"""What must hold of any grade, whatever the variant and whatever the host did."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from debug_server.host_checks.driver_report import DriverReport, WatchedView
from debug_server.host_checks.model_input import ModelInput
from debug_server.host_checks.outcome import texts_of
from debug_server.hosts.drivers.command import last_line
from debug_server.hosts.runner.checks_across_runs import checks_across
from debug_server.journal.entries import TaskNote
from debug_server.mocks.model.comparison import result_input
from debug_server.mocks.model.conversation import ToolOutput
from debug_server.variants import CATALOGUE
from debug_server.variants.requirements import BATCHED_PINGS
from tests.support.grading import SENT, exchange, held, model_request, running, verdicts

ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from([*SENT, "isError", "text"]), inner),
    max_leaves=8,
)
VIEWS = st.none() | st.builds(
    WatchedView,
    stage=st.sampled_from(["not-shown", "shown", "running"]),
    got=st.sampled_from(["nothing", "cancelled"]),
)


LISTING = exchange("tools/list")
HELLO = exchange("initialize", advertises_apps=True)
CALL = exchange("tools/call", "debug-tool")
MODERN_CALL = exchange("tools/call", "debug-tool", "modern")
LONG = "".join(f"Line {number} of a long text. " for number in range(3000))


def judged(name, *traffic, ending="returned", sent=SENT, got=None, **seen):
    """For a host that lists the tools, sends `traffic`, and makes a next call that works."""
    entries = [LISTING, *traffic, exchange("tools/call", "debug-model-only")]
    result = held(got or sent) if ending == "returned" and "model_text" not in seen else None
    return verdicts(name, entries, DriverReport(ending, "why", result, recovered=True, **seen), sent)


def graded(*words, **more):
    return judged(*words, **more).row.verdict


def check_on(name, *traffic):
    checks = verdicts("known-good", traffic, DriverReport()).checks
    return next(check.verdict for check in checks.results if check.id == name)


def of_texts(*texts):
    return {"content": [{"type": "text", "text": text} for text in texts]}


def test_declining_a_view_takes_reading_it():
    read = exchange("resources/read", CATALOGUE["view-wrong-mime"].view_uri)
    assert graded("view-wrong-mime", HELLO, CALL, read, view=WatchedView()) == "pass"
    assert graded("view-wrong-mime", HELLO, CALL, view=WatchedView()) == "not-observed"


def test_only_a_host_that_claims_views_owes_one():
    assert graded("sse-plain", HELLO, CALL, view=WatchedView()) == "warn"
    assert graded("sse-plain", CALL, view=WatchedView()) == "pass"
    assert graded("view-blob", CALL, view=WatchedView()) == "not-observed"


@pytest.mark.parametrize(("calls", "verdict"), [(1, "pass"), (2, "fail")])
def test_a_call_that_reached_the_server_was_not_refused(calls, verdict):
    view = running("tool-model-only", own_call="refused")
    assert graded("tool-model-only", *[CALL] * calls, view=view) == verdict


@pytest.mark.parametrize(
    ("request_id", "got", "verdict"),
    [(7, "cancelled", "pass"), (8, "cancelled", "warn"), (7, "result", "warn"), (7, "nothing", "fail")],
)
def test_a_cancellation_names_the_call_and_keeps_its_result_from_the_view(request_id, got, verdict):
    call = exchange("tools/call", "debug-tool", state="cancelled" if request_id == 7 else "done")
    notice = exchange("notifications/cancelled", params={"requestId": request_id}, cancels=request_id, request_id=None)
    assert graded("flow-cancel", call, notice, ending="cancelled", view=running(got=got)) == verdict


@pytest.mark.parametrize(("ending", "verdict"), [("cancelled", "pass"), ("hung", "not-observed")])
def test_a_stream_that_closed_because_we_ended_the_host_is_no_cancellation(ending, verdict):
    assert graded("flow-cancel", exchange("tools/call", "debug-tool", "modern", state="left"), ending=ending) == verdict


@pytest.mark.parametrize(("waited", "verdict"), [(0.5, "pass"), (0.1, "fail")])
def test_a_stream_is_resumed_no_sooner_than_the_server_said(waited, verdict):
    call = exchange("tools/call", "debug-tool", started=100, retry_ms=500)
    assert graded("sse-resume", call, exchange("", resumes=call.seq, started=100 + waited)) == verdict


@pytest.mark.parametrize(("answered", "verdict"), [(2, "pass"), (1, "fail")])
def test_each_request_of_a_batch_needs_its_answer(answered, verdict):
    call = exchange("tools/call", "debug-tool", variants=("era-batch-requests",))
    answers = [exchange("", request_id=ping) for ping in BATCHED_PINGS[:answered]]
    assert graded("era-batch-requests", HELLO, call, *answers) == verdict


@pytest.mark.parametrize(("status", "carriage"), [(202, {"transport": "sse"}), (None, {"batch": 1})])
def test_a_next_call_works_though_its_reply_travelled_elsewhere(status, carriage):
    again = exchange("tools/call", "debug-model-only", status=status, **carriage)
    row = verdicts("error-internal", [CALL, again], DriverReport("rejected", recovered=True)).row
    assert row.outcome["next-call"] == "works"


def test_a_result_that_the_server_has_lost_is_our_failure():
    assert graded("sse-plain", CALL, sent=None) == "error"


@pytest.mark.parametrize(
    ("name", "facts", "verdict"),
    [
        ("sse-crlf", {}, "fail"),
        ("sse-priming", {}, "fail"),
        ("sse-priming", {"version": "2025-06-18"}, "info"),
        ("result-many-blocks", {}, "warn"),
        ("size-64k", {}, "info"),
        ("http-gzip", {}, "info"),
        ("flow-elicitation", {"sent_methods": ("elicitation/create",)}, "info"),
    ],
)
def test_a_refusal_fails_only_against_a_must_of_the_revision_spoken(name, facts, verdict):
    assert graded(name, exchange("tools/call", "debug-tool", **facts), ending="rejected") == verdict


def test_a_refusal_of_the_users_own_arguments_is_no_broken_must():
    assert graded("sse-crlf", CALL, ending="rejected", has_user_arguments=True) == "warn"


@pytest.mark.parametrize(
    ("era", "cursor", "verdict"), [("modern", "", "fail"), ("legacy", "", "warn"), ("modern", "2", "warn")]
)
def test_only_the_modern_spec_binds_a_host_to_an_empty_cursor(era, cursor, verdict):
    page = exchange("tools/list", era=era, next_cursor=cursor)
    assert verdicts("tool-cursor-empty", [page], DriverReport("rejected", "no such tool")).row.verdict == verdict


@pytest.mark.parametrize(("transport", "verdict"), [("streamable-http", "fail"), ("stdio", "info")])
def test_calling_a_tool_with_an_invalid_header_name_fails_on_http(transport, verdict):
    call = exchange("tools/call", "debug-tool", "modern", transport=transport)
    assert graded("tool-header-param-invalid", call) == verdict


@pytest.mark.parametrize(("sent_at", "verdict"), [(100.5, "pass"), (105, "info"), (112, "fail")])
def test_a_call_that_was_answered_is_not_cancelled(sent_at, verdict):
    call = exchange("tools/call", "debug-tool", started=100, seconds=1)
    assert check_on("cancel-reference", call, cancelling(7, started=sent_at)) == verdict


@pytest.mark.parametrize(("version", "verdict"), [("2025-03-26", "not-applicable"), ("2025-06-18", "fail")])
def test_meta_keys_have_rules_only_since_2025_06_18(version, verdict):
    call = exchange("tools/call", "debug-tool", params={"_meta": {"a b": 1}}, version=version)
    assert check_on("jsonrpc-meta-keys", call) == verdict


def test_a_row_links_the_clause_of_the_era_spoken():
    assert "2025-11-25/server/tools" in judged("result-many-blocks", CALL).row.clause
    assert "2026-07-28/server/tools" in judged("result-many-blocks", MODERN_CALL).row.clause


@pytest.mark.parametrize(
    ("got", "verdict"), [(("image/png", "UE5H"), "info"), (("image/png", "V0VC"), "warn"), (("image/webp", ""), "warn")]
)
def test_a_converted_picture_is_no_loss(got, verdict):
    sent, got = (
        {"content": [{"type": "image", "mimeType": kind, "data": data}]} for kind, data in (("image/webp", "V0VC"), got)
    )
    assert graded("result-image-webp", CALL, sent=sent, got=got) == verdict
    assert graded("result-image-webp", CALL, sent=sent, view=running(result=got)) == verdict


@pytest.mark.parametrize(
    ("text", "verdict", "words"),
    [
        (LONG[:691], "warn", "text cut to the first 690 characters (silent)"),
        (LONG[:65_536] + " [truncated]", "info", "text cut to the first 66,000 characters (announced)"),
    ],
    ids=["silent", "announced"],
)
def test_a_cut_is_told_by_where_it_fell_and_whether_it_was_announced(text, verdict, words):
    in_result = judged("size-64k", CALL, sent=of_texts(LONG), got=of_texts(text)).row
    for_model = judged("size-64k", CALL, sent=of_texts(LONG), model_text=text).row
    assert (in_result.verdict, in_result.outcome["cut"]) == (verdict, words)
    assert (for_model.verdict, for_model.outcome["model-content"]) == (verdict, words)


def test_a_cut_on_the_way_to_the_view_is_measured():
    row = judged("size-64k", CALL, sent=of_texts(LONG), view=running(result=of_texts(LONG[:691]))).row
    assert (row.verdict, row.outcome["view-cut"]) == ("warn", "to 690 characters")


def test_the_text_that_a_host_says_it_gives_its_model_is_judged_as_the_scripted_model_would():
    blocks = [f"This is block number {number} of fifty." for number in range(50)]
    many = {"sent": of_texts(*blocks)}
    assert graded("result-many-blocks", CALL, **many, model_text="\n".join(blocks)) == "pass"
    assert graded("result-many-blocks", CALL, **many, model_text="\n".join(reversed(blocks))) == "warn"
    assert graded("result-many-blocks", CALL, **many, model_text="Done.") == "warn"
    refused = judged("result-many-blocks", CALL, **many, model_text="Error: invalid result").row
    assert refused.outcome["call"] == "rejected" and "Delivered" not in refused.evidence
    blob = "JVBERi0xLjQK" * 20
    pdf = {"content": [{"type": "resource", "resource": {"uri": "a:b", "mimeType": "application/pdf", "blob": blob}}]}
    assert graded("result-embedded-pdf", CALL, sent=pdf, model_text=json.dumps(pdf)) == "warn"
    assert graded("result-embedded-pdf", CALL, sent=pdf, model_text="") == "not-observed"


def test_a_result_with_only_structured_content_must_not_vanish():
    only = {"sent": {"content": [], "structuredContent": {"marker": "DATA-123ABC"}}}
    assert graded("result-structured-only", CALL, **only) == "pass"
    assert graded("result-structured-only", CALL, **only, model_text='{"marker": "DATA-123ABC"}') == "pass"
    assert graded("result-structured-only", CALL, **only, model_text="") == "warn"
    assert graded("result-structured-only", CALL, **only, ending="rejected") == "info"


@pytest.mark.parametrize(
    ("fault", "verdict", "cause"),
    [
        ({"got": of_texts("Hello [TEXT-123ABC]")}, "warn", "known-good"),
        ({"view": running(was_rushed=True)}, "fail", "message-not-early"),
        ({"model_text": json.dumps(SENT)}, "warn", "model-meta"),
    ],
)
def test_a_fault_with_every_call_is_reported_once(fault, verdict, cause):
    control = judged("known-good", CALL, **fault)
    assert control.row.verdict == graded("sse-plain", CALL, **fault) == verdict
    row = judged("sse-plain", CALL, **fault, known_faults=control.row_faults + control.check_faults).row
    assert (row.verdict, row.causedBy) == ("info", [cause])


def test_a_variant_still_reports_the_fault_that_is_its_subject_or_another_one():
    known = judged("known-good", CALL, got=of_texts("Hello [TEXT-123ABC]")).row_faults
    assert graded("result-meta-only", CALL, got=of_texts("Hello [TEXT-123ABC]"), known_faults=known) == "warn"
    assert graded("sse-plain", CALL, got=SENT | of_texts("Bye"), known_faults=known) == "warn"


@pytest.mark.parametrize(("known", "verdict"), [([], "fail"), (["csp-enforced"], "info")])
def test_a_load_that_the_view_did_not_declare(known, verdict):
    view = running("view-csp-undeclared", expected_loads={"fetch": "blocked"}, loads={"fetch": "loaded"})
    assert graded("view-csp-undeclared", CALL, view=view, known_faults=known) == verdict


def test_a_check_is_judged_wherever_it_was_observed():
    call = exchange("tools/call", "debug-tool", started=100, retry_ms=500)
    runs = {
        "known-good": judged("known-good", CALL).checks,
        "sse-resume": judged("sse-resume", call, exchange("", resumes=call.seq, started=100.1)).checks,
        "sse-plain": judged("sse-plain", CALL).checks,
    }
    checks = {check.id: check for check in checks_across(runs, lambda name: f"only {name}")}
    assert [checks[name].verdict for name in ("stream-retry", "stream-resume")] == ["fail", "pass"]
    assert (checks["stream-retry"].seenIn, checks["stream-retry"].reproduce) == ("sse-resume", "only sse-resume")
    assert (checks["transport-kind"].reproduce, checks["list-pagination"].verdict) == (
        "only known-good",
        "not-observed",
    )


@settings(max_examples=150)
@given(
    variant=st.sampled_from(list(CATALOGUE.values())),
    requests=st.integers(0, 2),
    ending=st.sampled_from(["returned", "rejected", "hung", "crashed", "driver-error"]),
    result=st.none() | st.just(SENT) | ANY_JSON,
    text=st.none() | st.text(),
    view=VIEWS,
    recovered=st.none() | st.booleans(),
)
def test_only_what_was_seen_to_go_right_passes(variant, requests, ending, result, text, view, recovered):
    era = next(iter(variant.legality))
    traffic = [exchange("tools/list", "", era), exchange("tools/call", variant.tool, era)][:requests]
    driver = DriverReport(
        ending, "why", None if result is None else held(result), model_text=text, view=view, recovered=recovered
    )
    row = verdicts(variant.id, traffic, driver).row
    assert row.evidence and (row.verdict != "error" or ending == "driver-error")
    assert next(iter(row.outcome), "call") == "call"
    if row.verdict == "pass":
        # The wire holds no next call, so nothing but a delivery can pass.
        assert (ending, requests) == ("returned", 2)
        assert recovered is not False
        assert row.outcome["call"] == "intact"


@given(st.binary(), st.dictionaries(st.text(), st.text()), st.sampled_from(["utf-8", "utf-8-sig"]), st.text(" \r\n"))
def test_the_last_line_is_read_whatever_comes_before_it(noise, said, encoding, end):
    assert last_line(noise + b"\n" + (json.dumps(said, ensure_ascii=False) + end).encode(encoding)) == said


def problems(name, *traffic, **seen):
    checks = judged(name, *traffic, **seen).checks.results
    return {
        each.id: each.verdict
        for each in checks
        if each.verdict in ("fail", "warn") and each.group in ("Tasks", "Calls")
    }


def of_task(method, era, **facts):
    return exchange(method, "debug-tool" * (method == "tools/call"), era, task=TaskNote("t", "working"), **facts)


def cancelling(request_id, **facts):
    params = {"requestId": request_id}
    return exchange("notifications/cancelled", params=params, request_id=None, cancels=request_id, **facts)


@pytest.mark.parametrize(("era", "verdict"), [("modern", "fail"), ("legacy", "warn")])
def test_a_task_that_is_never_followed(era, verdict):
    assert problems("task-required", of_task("tools/call", era), ending="rejected") == {"poll-starts": verdict}
    assert problems("task-wrong-fields", of_task("tools/call", era), ending="rejected") == {}


def test_each_wrong_way_to_cancel_a_task_is_one_fault():
    call, poll = of_task("tools/call", "modern", started=0), of_task("tasks/get", "modern", request_id=8)
    assert problems("task-cancel", call, poll, ending="cancelled") == {"cancel-task": "warn"}
    assert problems("task-cancel", call, poll, cancelling(7), ending="cancelled") == {"cancel-task": "fail"}
    # The id was free again, and now names a poll.
    again = [of_task("tasks/get", "modern", state="cancelled"), cancelling(7), of_task("tasks/cancel", "modern")]
    assert problems("task-cancel", call, poll, *again, ending="cancelled") == {}


def test_a_result_that_the_model_has_did_not_cross_a_cancellation():
    call = exchange("tools/call", "debug-tool")
    result = result_input(ToolOutput("", "", texts_of(SENT)), SENT, [])
    given = model_request(ModelInput(api="openai-chat", call=call.seq, result=result))
    assert check_on("cancel-reference", call, given, cancelling(7)) == "fail"
    assert check_on("cancel-reference", call, cancelling(7)) == "info"


@pytest.mark.parametrize(("renews", "verdict"), [(True, "pass"), (False, "fail")])
def test_a_session_that_is_used_again_at_once_and_never_renewed(renews, verdict):
    gone = [exchange(each, status=404, request_headers=b"mcp-session-id: c") for each in ("tools/call", "tools/list")]
    checks = judged(
        "http-session-expired", *gone, *([exchange("initialize")] if renews else []), ending="rejected"
    ).checks
    assert next(each.verdict for each in checks.results if each.id == "session-renewal") == verdict


def test_a_host_may_end_a_call_at_any_form():
    call = exchange("tools/call", "debug-tool", "modern", outcome="input-required")
    assert {graded(name, call, ending="rejected") for name in CATALOGUE if name.startswith("flow-form-")} == {"info"}
