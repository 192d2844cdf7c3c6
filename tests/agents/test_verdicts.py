"""The verdict on an agent, from what its model got and how the agent ended."""

import json

import pytest

from debug_server.host_checks.driver_report import DriverReport
from debug_server.host_checks.model_input import ModelInput, OfferedTool
from debug_server.mocks.model.comparison import result_input
from debug_server.mocks.model.conversation import ToolOutput
from tests.support.grading import exchange, model_request, verdicts

TEXT = "A text that is long enough to be cut in two [TEXT-111111], and then goes on for a while."
SENT = {"content": [{"type": "text", "text": TEXT}], "_meta": {"marker": "META-222222"}}
ERROR = SENT | {"isError": True}


def verdict(text, *, variant="size-10k", sent=SENT, flag=False, ending="returned", goes_on=True, apps=False):
    result = None if text is None else result_input(ToolOutput("", "", [text], flag), sent, ["META-222222"])
    tools = [
        OfferedTool(name="debug-tool", offered_as="a", is_for_model=variant != "tool-app-only"),
        OfferedTool(name="debug-model-only", offered_as="b", is_for_model=True),
    ]
    got = ModelInput(api="any", tools=tools, result=result, next_call_worked=goes_on or None, advertises_apps=apps)
    entries = [exchange("tools/list"), exchange("tools/call", "debug-tool"), exchange("tools/call", "debug-model-only")]
    return verdicts(variant, [*entries, model_request(got)], DriverReport(ending, is_agent=True), sent).row.verdict


@pytest.mark.parametrize(
    ("expected", "text", "more"),
    [
        ("pass", TEXT, {}),
        ("pass", TEXT, {"ending": "hung"}),
        ("info", TEXT[:40] + " [truncated]", {}),
        ("warn", TEXT[:40], {}),
        ("warn", "", {}),
        ("warn", json.dumps(SENT), {}),
        ("warn", TEXT, {"flag": True}),
        ("warn", TEXT, {"ending": "hung", "goes_on": False}),
        ("warn", "Error: no", {"variant": "result-image-webp"}),
        ("pass", TEXT, {"variant": "error-several-blocks", "sent": ERROR, "flag": True}),
        ("warn", TEXT, {"variant": "error-several-blocks", "sent": ERROR}),
        ("info", TEXT, {"variant": "error-several-blocks", "sent": ERROR, "flag": None}),
        ("not-observed", None, {"goes_on": False}),
        ("not-observed", TEXT, {"variant": "view-blob"}),
        ("fail", None, {"ending": "rejected", "goes_on": False}),
        ("info", TEXT, {"variant": "tool-app-only"}),
        ("fail", TEXT, {"variant": "tool-app-only", "apps": True}),
    ],
    ids=range(17),
)
def test_the_verdict(expected, text, more):
    assert verdict(text, **more) == expected
