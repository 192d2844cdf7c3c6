"""The further known-good calls that decide the model's checks for an agent, in place of the tour."""

from collections.abc import Sequence
from dataclasses import replace

from debug_server.protocol.spec import Json
from debug_server.report.model import Result
from debug_server.variants import Variant

_ALONE = {"includeStructuredContent": False}
_CALLS: dict[str, Json] = {
    "text": _ALONE,
    "image": _ALONE | {"contentType": "image"},
    "error": _ALONE | {"simulateError": True},
}
_GRAVEST_FIRST = ("error", "fail", "warn", "info", "pass", "not-applicable", "not-observed")


def model_controls(control: Variant, users_arguments: Json) -> list[Variant]:
    """The control itself has all the channels, unless the user's arguments have changed it."""
    calls: dict[str, Json] = _CALLS | ({"all": {}} if users_arguments else {})
    return [replace(control, id=f"{control.id}-{name}", arguments=arguments) for name, arguments in calls.items()]


def with_model_checks(checks: Sequence[Result], others: Sequence[Sequence[Result]]) -> list[Result]:
    """The control's checks, each of the model's with its gravest verdict on any of the calls."""

    def gravest(check: Result) -> Result:
        same = [check, *(each for results in others for each in results if each.id == check.id)]
        return min(same, key=lambda each: _GRAVEST_FIRST.index(each.verdict))

    return [gravest(check) if check.source == "model" else check for check in checks]
