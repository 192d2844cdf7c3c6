"""What reached the model: as the scripted model recorded it, or by a real model's own account of the tour.

In that account a quoted marker is proof, and a missing one is only its word.
"""

from debug_server.host_checks.checks import recorded_input
from debug_server.host_checks.model_input import ModelInput
from debug_server.host_checks.observations import ModelReport
from debug_server.host_checks.registry import Assessment, broken, listing, of_model, passed, trait, unclear
from debug_server.names import DEBUG_TOOL, LOG_TOOL, REFRESH_TOOL
from debug_server.protocol.spec import apps_clause, core_clause

model = of_model("What reached the model")
# A leak is proved by one answer, whatever the model says later.
leak = of_model(model.name, every_answer=True)

DATA_PASSING = apps_clause("2-tool-result-via-uinotificationstool-result-notification")
VISIBILITY = apps_clause("visibility")
TOUR = "the tour, or the scripted model"

_NO_CONTROL = unclear("The model quoted no marker at all, so a missing marker proves nothing.")
_NO_LIST = unclear(f"The model's list of tools lacks {DEBUG_TOOL}, so it proves nothing.")


def _quoted(report: ModelReport, step: str, channel: str, yes: Assessment, no: Assessment) -> Assessment | None:
    if step not in report.steps:
        return None
    if report.steps[step].get(channel):
        return yes
    return no if any(any(channels.values()) for channels in report.steps.values()) else _NO_CONTROL


@model("model-text", "Gives the model a result's text", "should", DATA_PASSING, TOUR)
def text(report: ModelReport | ModelInput) -> Assessment | None:
    if isinstance(report, ModelInput):
        return recorded_input.text(report)
    return _quoted(
        report,
        "text",
        "text",
        passed("The model quoted the text's marker."),
        broken("The model did not quote the marker of a result that has only text."),
    )


@model(
    "model-text-beside-structured",
    "Gives it the text when there is structuredContent too",
    "should",
    DATA_PASSING,
    TOUR,
    caused_by=("model-text",),
)
def text_beside_structured(report: ModelReport | ModelInput) -> Assessment | None:
    if isinstance(report, ModelInput):
        return recorded_input.text_beside_structured(report)
    return _quoted(
        report,
        "all",
        "text",
        passed("The model quoted the text's marker."),
        broken("The model did not quote the text's marker in a result that also has structuredContent."),
    )


@model("model-structured", "Whether structuredContent reaches the model", "fact", DATA_PASSING, TOUR)
def structured(report: ModelReport | ModelInput) -> Assessment | None:
    if isinstance(report, ModelInput):
        return recorded_input.structured(report)
    return _quoted(
        report,
        "all",
        "structured",
        trait("It does: the model quoted its marker."),
        trait("The model did not quote its marker."),
    )


@leak("model-meta", "Hides _meta from the model", "should", DATA_PASSING, TOUR, revisions=("stricter",))
def meta(report: ModelReport | ModelInput) -> Assessment | None:
    if isinstance(report, ModelInput):
        return recorded_input.meta(report)
    if report.steps.get("error", {}).get("meta"):
        return broken("The model quoted the marker in the _meta of a tool error.")
    if "all" in report.steps and not any(report.steps["all"].values()):
        return unclear("The model quoted no marker of that result, so a missing marker proves nothing.")
    return _quoted(
        report,
        "all",
        "meta",
        broken("The model quoted the marker in _meta."),
        passed("The model quoted another marker of that result, but not the one in _meta."),
    )


@model("model-image", "Whether images reach the model", "fact", core_clause("server/tools#image-content"), TOUR)
def image(report: ModelReport | ModelInput) -> Assessment | None:
    if isinstance(report, ModelInput):
        return recorded_input.image(report)
    return _quoted(
        report,
        "image",
        "image",
        trait("They do: the model read the marker in the picture."),
        trait("The model did not quote the marker in the picture."),
    )


@model(
    "model-error-text",
    "Gives the model the text of a tool error",
    "should",
    core_clause("server/tools#error-handling"),
    TOUR,
    caused_by=("model-text",),
)
def error_text(report: ModelReport | ModelInput) -> Assessment | None:
    if isinstance(report, ModelInput):
        return recorded_input.error_text(report)
    return _quoted(
        report,
        "error",
        "text",
        passed("The model quoted the error's marker."),
        broken("The model did not quote the error's marker."),
    )


@leak("visibility-app-only", "Hides app-only tools from the model", "must", VISIBILITY, TOUR, revisions=("milder",))
def app_only(report: ModelReport | ModelInput) -> Assessment | None:
    if isinstance(report, ModelInput):
        return recorded_input.app_only(report)
    if report.tools is None:
        return None
    if leaked := [name for name in (REFRESH_TOOL, LOG_TOOL) if name in report.tools]:
        evidence = f"The model can call {listing(leaked)}."
        return (
            broken(evidence)
            if report.claims_apps
            else trait(f"{evidence} The host does not claim MCP Apps, so it may.")
        )
    return passed("The model named no app-only tool.") if DEBUG_TOOL in report.tools else _NO_LIST
