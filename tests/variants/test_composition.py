"""Random variants with random parameters: the server honours all of them, or says why not."""

import json
import re

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from debug_server.variants import CATALOGUE
from debug_server.variants.context import Context, Incoming
from debug_server.variants.points import ARGUMENTS
from tests.support.client import ERAS
from tests.support.kinds import PLAIN
from tests.support.tours import SLOW, connected

QUICK = [variant for variant in PLAIN if variant.id not in {*SLOW, "view-slow-read"} and "5m" not in variant.id]
PARAMETERS = {
    "contentType": ["text", "image", "audio", "resource", "resourceLink", "mixed"],
    "multipleBlocks": [False],
    "includeStructuredContent": [False],
    "includeMeta": [False],
    "largeInput": ["é" * 500],
    "simulateError": [True],
    "delayMs": [1],
    "sizeIn": ["structuredContent", "meta", "image"],
    "seed": [-7],
    "locale": ["ja_JP", "ar_AA"],
}
CHOICES = st.sampled_from([(name, value) for name, values in PARAMETERS.items() for value in values])


# Shrinking would take minutes, and an example is small as it is.
@settings(max_examples=300, phases=[Phase.generate], report_multiple_bugs=False)
@given(
    era=st.sampled_from(ERAS),
    standing=st.none() | st.sampled_from(QUICK),
    asked=st.sampled_from([variant for variant in QUICK if variant.scope == "call" or variant.can_pin]),
    chosen=st.lists(CHOICES, max_size=3).map(dict),
    size=st.just(0) | st.integers(1, 300_000),
)
def test_variants_and_parameters_compose_or_are_refused(server, era, standing, asked, chosen, size):
    names = [variant.id for variant in (standing, asked) if variant]
    with connected(server, standing.path if standing else "/mcp", era, *names) as host:
        tool = standing.tool if standing else "debug-tool"
        host.look_around(tool)
        heard = host.use(tool, chosen | {"variant": asked.id, "resultSize": size})
    assert "Traceback" not in server.output
    if not any(re.match("error|rpc|sse|http|era", name) for name in names):
        assert heard.result, heard.body[:500]
    if heard.refusal or not heard.result:
        return
    if size:
        text = json.dumps(heard.result, ensure_ascii=False, separators=(",", ":"))
        # A lone surrogate can be written only as an escape.
        assert len(text.encode(errors="backslashreplace").decode()) == size
    structured = heard.result.get("structuredContent")
    config = structured.get("config", {}) if isinstance(structured, dict) else {}
    # A parameter at its default counts as absent, so a variant may set it.
    asked_for = {name: value for name, value in chosen.items() if value != "text" and name in config}
    assert asked_for.items() <= config.items()
    assert not chosen.get("simulateError") or heard.result.get("isError", heard.result.get("is_error"))


def without_echoes(heard):
    """The reply, less the parts that change with any parameter: `config` and the markers."""
    return re.sub(rb'"config":\{.*?\}|[A-Z]+-[0-9A-F]{6}|"id":\d+', b"", heard.body)


@pytest.mark.parametrize("name", [variant.id for variant in QUICK if variant.family in ("result", "error", "schema")])
def test_no_parameter_is_silently_without_effect(server, name):
    with connected(server, CATALOGUE[name].path, "modern") as host:
        plain, change = host.use(), CATALOGUE[name].change(ARGUMENTS)
        fixed = change(Context(Incoming("POST", {}, {}), *[None] * 7)) if change else {}
        if CATALOGUE[name].is_about_blocks:
            fixed = fixed | {"includeStructuredContent": False}
        assert plain.refusal is None
        for parameter, values in PARAMETERS.items():
            # Alone, delayMs and sizeIn leave any result as it is.
            if parameter not in ("delayMs", "sizeIn") and fixed.get(parameter) != values[-1]:
                heard = host.use("debug-tool", {parameter: values[-1]})
                assert without_echoes(heard) != without_echoes(plain), parameter
