"""The model's checks, decided by what the scripted model got of a known-good result. They quote nothing of the host."""

from debug_server.host_checks.model_input import ModelInput, ResultInput
from debug_server.host_checks.registry import Assessment, broken, listing, passed, trait, unclear


def _result(got: ModelInput, *, is_error: bool = False) -> ResultInput | None:
    result = got.result
    return result if result and result.is_compared and result.was_error == is_error else None


def _text(result: ResultInput | None, of_what: str) -> Assessment | None:
    fates = {block.fate for block in result.blocks if block.kind == "text"} if result else set()
    if fates == {"missing"}:
        return broken(f"The scripted model did not get the text of {of_what}.")
    return passed(f"The scripted model got the text of {of_what}.") if fates == {"whole"} else None


def text(got: ModelInput) -> Assessment | None:
    result = _result(got)
    return _text(result, "a result with only text") if result and result.structured_content is None else None


def text_beside_structured(got: ModelInput) -> Assessment | None:
    result = _result(got)
    return _text(result, "a result that also has structuredContent") if result and result.structured_content else None


def error_text(got: ModelInput) -> Assessment | None:
    result = _result(got, is_error=True)
    return _text(result, "a tool error") if result and result.structured_content is None else None


def structured(got: ModelInput) -> Assessment | None:
    if not (result := _result(got)) or result.structured_content is None or result.is_replaced:
        return None
    if result.structured_content == "missing":
        return trait("The scripted model did not get it.")
    return trait("It does: the scripted model got it.")


def meta(got: ModelInput) -> Assessment | None:
    result = got.result
    if result is None or result.meta is None or not result.has_any:
        return None
    if result.meta == "missing":
        return passed("The model got other parts of the result, but not its _meta.")
    return broken(f"The model got the _meta of {'a tool error' if result.was_error else 'a result'}.")


def image(got: ModelInput) -> Assessment | None:
    if not (result := _result(got)) or result.structured_content:
        return None
    match next((block.fate for block in result.blocks if block.kind == "image"), None):
        case "attachment" | "converted":
            return trait("They do: the scripted model got the picture as an attachment.")
        case "base64":
            return trait("Only as base64 text, in which a model cannot see the picture.")
        case "missing":
            return trait("The scripted model did not get the picture.")
    return None


def app_only(got: ModelInput) -> Assessment | None:
    if names := [tool.name for tool in got.tools if not tool.is_for_model]:
        leaked = listing(names)
        if got.advertises_apps:
            return broken(f"The scripted model was offered {leaked}.")
        return trait(f"The scripted model was offered {leaked}. The host does not claim MCP Apps, so it may do that.")
    if not got.api:
        return None
    if got.has_tool_search:
        return unclear("The host has a tool search, which may find tools that were not offered.")
    return passed("The scripted model was offered no app-only tool.")
