import json
from pathlib import Path

import pytest
import typer

from debug_server.check import check, diff
from debug_server.cli.commands.diff import _sides
from tests.check.cases import stdio, with_result
from tests.check.fake import DROP, GOOD, Fake, error, page
from tests.support.server import free_port, run_command

FORMAT_1 = Path(__file__).with_name("snapshot-format-1.json")
ROWS = {"result.structuredContent.rows": [{"id": 1, "tags": ["a"]}, {"id": 2, "tags": []}]}


@pytest.fixture(scope="module")
def checked(serve):
    return lambda changes=None, on=None, **options: check(serve(Fake(changes, on)), calls={"forecast": {}}, **options)


def listed(comparison):
    return [(each.group, each.id, each.evidence) for each in comparison.differences]


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"greeting.serverInfo.version": "2"}, ("Capabilities", "serverInfo.version", '"1.0.0" → "2"')),
        ({"tool.description": "New."}, ("Descriptor", "description", '"The weather." → "New."')),
        (
            {"tool.annotations.readOnlyHint": DROP, "tool.annotations.idempotentHint": True},
            ("Descriptor", "annotations.readOnlyHint", "true → absent"),
        ),
        ({"schema.required": ["city"]}, ("Descriptor", "inputSchema.required", 'absent → ["city"]')),
        ({"tool._meta.ui.visibility": ["app"]}, ("Link", "_meta.ui.visibility", 'absent → ["app"]')),
        (
            {"item.mimeType": "text/html"},
            ("View read", "contents[0].mimeType", '"text/html;profile=mcp-app" → "text/html"'),
        ),
        ({"ui.prefersBorder": True}, ("Metadata", "contents[0]._meta", 'absent → {"ui": {"prefersBorder": true}}')),
        (
            {"result.structuredContent.degrees": "21"},
            ("Result shape", "structuredContent.degrees", "a number → a string"),
        ),
        ({"result.isError": True}, ("Result shape", "isError", "absent → true")),
        ({"result.content.0.type": "image"}, ("Result shape", "content[0].type", '"text" → "image"')),
    ],
)
def test_each_change_is_placed_in_the_contract(checked, changes, expected):
    assert listed(diff(checked(), checked(changes)))[0] == expected


def test_prompts_and_templates_are_compared(checked):
    offers = {"greeting.capabilities.prompts": {}, "templates": [{"uriTemplate": "w://{city}", "name": "city"}]}
    before = checked(offers)
    after = checked({**offers, "prompts.0.arguments.0.required": True, "templates": []})
    assert [(each.group, each.id) for each in diff(before, after).differences] == [
        ("Prompts", "arguments[0].required"),
        ("Templates", "removed"),
    ]
    failing = checked(offers, {"prompts/list": lambda request, _: error(request)})
    assert listed(diff(before, failing)) == [("Prompts", "prompts/list", "answers → fails")]


def test_an_older_snapshot_has_no_prompts_to_compare(checked):
    comparison = diff(FORMAT_1, checked({"templates": [{"uriTemplate": "w://{city}", "name": "city"}]}))
    assert "Templates" not in {each.group for each in comparison.differences}
    assert {"Prompts", "Templates"} <= {each.id for each in comparison.not_compared}


def test_new_html_a_new_tool_and_a_failing_read_all_show(checked):
    more = {"item.text": page("new"), "tools": [*GOOD["tools"], {"name": "other"}]}
    assert [path for _, path, _ in listed(diff(checked(), checked(more)))] == ["added", "contents[0].text"]
    failing = checked(on={"resources/read": lambda request, _: error(request)})
    assert diff(checked(), failing).differences[0].outcome["b"] == "failed (error -32603)"


def test_data_and_order_are_no_change_but_an_items_type_is(checked):
    before = checked({**ROWS, "schema.required": ["a", "b"]})
    other_data = {
        "result.structuredContent": {"rows": [{"id": 9, "tags": []}], "degrees": 3.5},
        "result.content.0.text": "Rain",
    }
    assert listed(diff(before, checked({**other_data, "schema.required": ["b", "a"]}))) == []
    retyped = {"result.structuredContent.rows": [{"id": 1, "tags": []}, {"id": "2"}], "schema.required": ["a", "b"]}
    assert listed(diff(before, checked(retyped))) == [
        ("Result shape", "structuredContent.rows[].id", "a number → a number or a string")
    ]


def test_a_change_deep_in_a_long_text_is_in_sight(checked):
    (change,) = diff(*(checked({"tool.description": "word " * 200 + end}) for end in ("cold", "warm"))).differences
    assert "cold" in change.outcome["a"] and "warm" in change.outcome["b"]


def test_servers_with_no_era_in_common_are_still_compared(checked):
    legacy = checked(on={"server/discover": lambda request, _: error(request)})
    modern = checked({"tool.description": "New."}, {"initialize": lambda request, _: error(request)})
    assert [path for _, path, _ in listed(diff(legacy, modern))] == ["the legacy era", "the modern era", "description"]


def test_a_working_server_does_not_differ_from_known_good(checked):
    comparison = diff(checked())
    assert (comparison.differences, comparison.not_compared) == ([], [])


def test_a_broken_one_is_set_beside_the_real_servers_value(checked):
    comparison = diff(checked({"item.mimeType": "text/html", "result.structuredContent": DROP}))
    assert [(each.id, each.expected.partition(". ")[0]) for each in comparison.differences] == [
        ("contents[0].mimeType", 'known-good has "text/html;profile=mcp-app"'),
        ("structuredContent", "known-good has an object"),
    ]


def test_the_users_settings_do_not_reach_known_good(server):
    done = run_command(
        "diff", f"{server.new_run()}/variant/view-wrong-mime/mcp", env={"DEBUG_SERVER_VARIANT": "view-wrong-mime"}
    )
    assert done.returncode == 1 and "contents[0].mimeType" in done.stdout


def test_yesterdays_snapshot_against_todays_server(serve, tmp_path):
    saved, same, changed = tmp_path / "saved.json", Fake(), serve(Fake({"tool.title": "Forecast"}))
    assert run_command("check", serve(Fake()), "--call", "forecast", "--save", saved).returncode == 0
    agreed = run_command("diff", saved, serve(same))
    assert (agreed.returncode, same.called("tools/call")) == (0, [])
    assert "called on one side only" in agreed.stdout
    differed = run_command("diff", saved, changed, "--json", "--call", "forecast")
    report = json.loads(differed.stdout)
    assert (differed.returncode, report["notCompared"]) == (1, [])
    assert [(each["path"], each["a"], each["b"]) for each in report["differences"]] == [
        ("title", "absent", '"Forecast"')
    ]
    assert run_command("diff", saved, "--", *stdio("good")).returncode == 1


def test_a_format_1_snapshot_opens_whole(checked):
    assert listed(diff(FORMAT_1, checked({"item.mimeType": "text/html"}))) == []
    assert [each.outcome["rule"] for each in diff(FORMAT_1).differences] == ["view.mime-type"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "one or two"),
        (["a", "b", "c"], "one or two"),
        (["yesterday.json"], "cannot read yesterday.json"),
        (["Makefile"], "not a snapshot"),
        ([FORMAT_1, "127.0.0.1:{port}/mcp"], "connection.unreachable"),
    ],
)
def test_what_cannot_be_compared_exits_with_2(words, cause):
    done = run_command("diff", *(str(word).replace("{port}", str(free_port())) for word in words))
    assert done.returncode == 2 and cause in done.stderr


def test_a_view_with_a_new_uri_is_compared_with_its_predecessor(server):
    before, after = (check(f"{server.new_run()}{path}/mcp") for path in ("", "/variant/view-wrong-mime"))
    paths = {path for _, path, _ in listed(diff(before, after))}
    assert "contents[0].mimeType" in paths and not paths & {"removed", "contents[0].uri"}


def test_a_tool_beyond_a_page_that_failed_is_not_called_removed(checked):
    def first_page_only(request, good):
        return error(request) if "cursor" in request.params else with_result(nextCursor="2")(request, good)

    tools = {"tools": [*GOOD["tools"], {"name": "other"}]}
    comparison = diff(checked(tools), checked(on={"tools/list": first_page_only}))
    assert listed(comparison) == [("Descriptor", "tools/list", "answers → fails")]


def test_one_servers_credential_does_not_go_to_another_host(capsys):
    def headers(*given, urls=("https://a.invalid/mcp", "https://b.invalid/mcp")):
        """Nothing is contacted."""
        return [dict(side.headers) for side in _sides([*urls], [*given], 1, [], None, None)]

    first, second = "Bearer diff1a2b3c", "Bearer diff4d5e6f"
    with pytest.raises(typer.Exit):
        headers(f"Authorization: {first}")
    assert "both a.invalid and b.invalid" in capsys.readouterr().err
    assert headers(f"Authorization: {first}", "authorization:") == [{"authorization": first}, {}]
    assert headers(f"Authorization: {first}", f"Authorization: {second}")[1] == {"authorization": second}
    assert headers("X-Team: blue") == [{"x-team": "blue"}] * 2
    assert headers(f"Authorization: {first}", urls=("localhost:1", "127.0.0.1:2")) == [{"authorization": first}] * 2
