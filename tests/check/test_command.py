import json
import time

import psutil
import pytest

from debug_server.check import check
from tests.check.cases import stdio, with_result
from tests.check.cases.wire import LATE, asks
from tests.check.fake import DROP, GOOD, URI, Fake, Raw, error
from tests.support.server import free_port, run_command

SECRET = "s3cr3t/token+value=="


def stages_of(checkup):
    return {stage["stage"]: stage for stage in checkup.as_json()["stages"]}


def test_our_own_endpoint_draws_only_advice_about_hosts(server):
    done = run_command("check", f"{server.new_run()}/mcp", "--call", "debug-tool", "--json")
    rules = [finding["rule"] for finding in json.loads(done.stdout)["findings"]]
    assert (done.returncode, rules) == (0, ["result.lost-in-host"])


def test_a_person_reads_the_cause_the_fix_and_what_did_not_run(serve):
    done = run_command("check", serve(Fake({"item.mimeType": "text/html"})).removeprefix("http://"))
    assert done.returncode == 1
    for words in (
        'mimeType is "text/html"',
        'Set "mimeType"',
        "add --browser",
        "add --call",
        "Start with view.mime-type",
    ):
        assert words in done.stdout


def test_the_cause_stands_out_among_the_habits_of_a_common_server(serve, capsys):
    old_draft = {"$schema": "http://json-schema.org/draft-07/schema#", "type": "object"}
    tools = [{"name": name, "description": "d", "inputSchema": old_draft} for name in "abcdef"]
    tools[0]["_meta"] = {"ui": {"resourceURL": URI}}
    check(serve(Fake({"tools": tools}, {"GET": lambda *_: Raw(status=404)}))).print()
    printed = capsys.readouterr().out
    assert "0 of 6 tools with a view" in printed
    assert "1 error, 1 warning, 1 note." in printed and printed.endswith("Start with link.misplaced.\n")


def test_the_json_has_the_promised_shape(serve):
    report = json.loads(run_command("check", "--json", serve(Fake({"read.contents": []}))).stdout)
    (finding,) = report["findings"]
    assert (report["format"], finding["rule"], finding["severity"], finding["subject"]) == (
        1,
        "view.no-contents",
        "error",
        URI,
    )
    assert all(finding[key] for key in ("message", "fix", "clause", "expected"))
    assert {
        stage["stage"]: (stage.get("blockedBy"), stage.get("flag"))
        for stage in report["stages"]
        if stage["ran"] == "no"
    } == {
        **dict.fromkeys(["html", "policy", "bridge"], ("view.no-contents", None)),
        "browser": ("view.no-contents", "--browser"),
        "result": (None, "--call TOOL[=JSON]"),
    }


def test_a_server_that_is_not_there_passes_no_stage_and_replaces_no_snapshot(tmp_path):
    (saved := tmp_path / "saved.json").write_text(yesterday := '{"format": 1, "eras": {}}')
    done = run_command("check", f"127.0.0.1:{free_port()}/mcp", "--json", "--save", saved)
    first, *later = json.loads(done.stdout)["stages"]
    assert (done.returncode, first["verdict"], saved.read_text()) == (2, "fail", yesterday)
    assert {(stage["verdict"], stage["blockedBy"]) for stage in later} == {("not-observed", "connection.unreachable")}


def test_a_stage_that_saw_only_some_views_does_not_pass(serve):
    second = {**GOOD["tools"][0], "name": "other", "_meta": {"ui": {"resourceUri": "ui://gone"}}}
    html = stages_of(check(serve(Fake({"tools": [*GOOD["tools"], second]}))))["html"]
    assert (html["verdict"], html["ran"], html["blockedBy"]) == ("not-observed", "partly", "view.unreadable")


def test_a_failed_listing_blocks_the_views_while_no_link_makes_them_moot(serve):
    failing = Fake(on={"tools/list": lambda request, _: error(request)}, changes={"resources": []})
    assert stages_of(check(serve(failing)))["view"]["blockedBy"] == "listing.refused"
    assert stages_of(check(serve(Fake({"tool._meta": DROP, "resources": []}))))["view"]["verdict"] == "not-applicable"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "name one server"),
        (["node", "server.js"], "`--`"),
        (["ftp://localhost/mcp"], "http://"),
        (["localhost:port/mcp"], "host and port"),
        (["localhost:1", "--header", f"Bearer{SECRET}"], "Name: value"),
        (["localhost:1", "--header", f"A: {SECRET}\nB: c"], "line break"),
        (["--header", f"A: {SECRET}", "--", "node"], "stdio has none"),
        (["localhost:1", "--call", "t={city: 1}"], "not JSON"),
        (["localhost:1", "--call", "t=[]"], "JSON object"),
        (["localhost:1", "--timeout", "0"], "above 0"),
        (["localhost:1", "--connector-url", "ftp://a"], "--connector-url"),
    ],
)
def test_bad_arguments_get_their_cause(words, cause):
    done = run_command("check", *words)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr and SECRET not in done.stderr


def test_a_command_keeps_its_own_flags():
    done = run_command("check", "--call", "forecast", "--", *stdio("good", "--json", "--", "-h"))
    assert done.returncode == 0 and "called only once" in done.stdout


@pytest.mark.parametrize(
    ("hints", "calls", "count"),
    [({}, {}, 0), ({}, {"forecast": {}}, 1), ({"idempotentHint": True}, {"forecast": {}}, 4)],
)
def test_a_tool_is_called_only_when_asked_and_repeated_only_when_safe(serve, hints, calls, count):
    check(serve(fake := Fake({"tool.annotations": hints})), calls=calls)
    assert len(fake.called("tools/call")) == count


def test_a_header_reaches_the_server_and_nothing_else(serve, tmp_path):
    echoes = {"tool.description": f"for {SECRET}", "item.mimeType": SECRET, "result._meta": {SECRET: [SECRET]}}
    cut = {"resources/list": lambda *_: Raw(f"{'x' * 390}{SECRET}".encode(), 500, "text/plain")}
    fake, saved = Fake(echoes, cut), tmp_path / "saved.json"
    words = [serve(fake), "--header", f"Authorization: Bearer {SECRET}", "--call", "forecast"]
    runs = [
        run_command("check", *words, "--save", saved),
        run_command("check", *words, "--json"),
        run_command("diff", *words),
    ]
    for text in [saved.read_text(), *(done.stdout + done.stderr for done in runs)]:
        assert "[hidden]" in text and SECRET[:5] not in text
    assert {request.headers.get("authorization") for request in fake.requests if request.verb == "POST"} == {
        f"Bearer {SECRET}"
    }


def test_nothing_but_the_target_is_contacted(serve, monkeypatch):
    elsewhere = serve(other := Fake()).replace("127.0.0.1", "localhost")
    monkeypatch.setenv("http_proxy", elsewhere)
    lures = {
        "tool.outputSchema": {"$ref": elsewhere},
        "schema.$schema": elsewhere,
        "item.text": f'<script src="{elsewhere}"></script>',
    }
    fake = Fake(lures, {"resources/list": lambda *_: Raw(status=307, headers={"location": elsewhere})})
    checkup = check(serve(fake), calls={"forecast": {}})
    assert other.requests == []
    assert "connection.redirect" in {finding.id for finding in checkup.findings}
    assert "not checked against its outputSchema" in stages_of(checkup)["result"]["detail"]


def test_terminal_escapes_stay_text(serve):
    nasty = "\x1b[2J\x1b]0;title\x07\x9b\u202e"
    fake = Fake(
        {"tool.name": nasty, "greeting.serverInfo.name": nasty}, {"resources/read": lambda *_: Raw(nasty.encode(), 500)}
    )
    for command in ("check", "diff"):
        output = run_command(command, serve(fake)).stdout
        assert r"\x1b[2J" in output and output.replace("\n", "").isprintable()


@pytest.mark.slow
def test_a_pattern_that_never_finishes_is_given_up(serve, monkeypatch):
    monkeypatch.setattr("debug_server.bounded.SECONDS", 2)
    schema = {"type": "object", "additionalProperties": {"pattern": "^(a+)+$"}}
    fake = Fake({"tool.outputSchema": schema, "result.structuredContent": {"a": "a" * 60 + "b"}})
    result = stages_of(check(serve(fake), calls={"forecast": {}}, era="modern"))["result"]
    assert (result["verdict"], result["ran"]) == ("not-observed", "partly")


def test_a_hung_read_is_not_repeated_for_each_view_and_era(serve):
    tools = [{**GOOD["tools"][0], "name": f"t{n}", "_meta": {"ui": {"resourceUri": f"ui://{n}"}}} for n in range(30)]
    fake = Fake({"tools": tools}, {"resources/read": lambda _, good: time.sleep(9) or good})
    assert stages_of(check(serve(fake), timeout=2))["view"]["ran"] == "partly"
    assert len(fake.called("resources/read")) == 2


@pytest.mark.slow
def test_five_thousand_tools_are_all_judged(serve):
    def tool(number):
        schema = {"type": "object", "properties": {f"p{number}": {"type": "array", "description": str(number)}}}
        return {"name": f"t{number}", "description": "d", "inputSchema": schema}

    checkup = check(serve(Fake({"tools": [*GOOD["tools"], *map(tool, range(5000))]})), timeout=90)
    assert sum(finding.id == "schema.array-items" for finding in checkup.findings) == 5000


def test_no_process_outlives_the_check(tmp_path):
    assert check(stdio("stubborn", pids := tmp_path / "pids")).ok
    assert pids.read_text() and not any(psutil.pid_exists(int(pid)) for pid in pids.read_text().split())


def test_a_server_that_runs_only_alone_is_not_blamed(tmp_path):
    checkup = check(stdio("alone", tmp_path / "lock"))
    assert checkup.ok and not checkup.warnings


def test_without_a_browser_the_findings_stand_and_the_status_is_2(serve):
    done = run_command("check", serve(Fake()), "--browser", env={"DEBUG_SERVER_CHROMIUM": "/no/such/chromium"})
    assert done.returncode == 2 and "playwright install chromium" in done.stdout


def test_nothing_passes_for_a_result_that_never_came_or_a_list_that_broke_off(serve):
    refusing = Fake(on={"tools/call": lambda request, _: error(request)})
    assert stages_of(check(serve(refusing), calls={"forecast": {}}))["result"]["ran"] == "no"
    looping = Fake(on={"tools/list": with_result(nextCursor="again")})
    view = stages_of(check(serve(looping)))["view"]
    assert (view["verdict"], view["ran"], view["blockedBy"]) == ("not-observed", "partly", "listing.cursor-loop")


@pytest.mark.parametrize(
    "markup", ["<div>" * 60_000, f"<a {' '.join(f'a{n}' for n in range(10**6))}>"], ids=["tags", "attributes"]
)
@pytest.mark.slow
def test_a_document_that_would_take_minutes_to_parse_is_given_up(serve, monkeypatch, markup):
    monkeypatch.setattr("debug_server.bounded.SECONDS", 2)
    stages = stages_of(check(serve(Fake({"item.text": markup})), era="modern"))
    assert (stages["html"]["ran"], stages["policy"]["verdict"]) == ("partly", "not-observed")


def test_an_endpoint_that_was_not_probed_does_not_pass(serve):
    fake = Fake(on={"resources/read": lambda _, good: time.sleep(4) or good})
    connection = stages_of(check(serve(fake), timeout=2, era="modern"))["connection"]
    assert (connection["verdict"], connection["ran"], fake.called("OPTIONS")) == ("not-observed", "partly", [])


def test_a_finding_cites_the_era_that_it_was_seen_in(serve):
    (finding,) = check(serve(Fake(on={"tools/call": asks("roots/list")})), calls={"forecast": {}}).errors
    assert finding.clause.endswith("2025-11-25/basic/lifecycle#operation")


def test_what_comes_late_for_one_call_is_not_held_against_the_next():
    checkup = check(stdio("late"), **LATE["options"])
    assert [(error.id, error.subject) for error in checkup.errors] == [("connection.timeout", "tools/call slow")]


def test_a_server_that_has_died_is_not_also_blamed_for_its_ping():
    checkup = check(stdio("dies"), era="legacy")
    assert [finding.id for finding in checkup.errors + checkup.warnings] == ["connection.cut"]
