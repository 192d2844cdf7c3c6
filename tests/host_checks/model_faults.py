"""A scripted model that takes the tour, behind a host that gives it some parts of each result."""

import json
import re

from tests.support.client import text_of

MARKER = re.compile(r"[A-Z]+-[0-9A-F]{6}")


def as_text(result):
    return text_of(result)


def for_the_model(tools):
    return [name for name, tool in tools.items() if "model" in tool["_meta"]["ui"].get("visibility", ["model"])]


def tour_steps(client, **arguments):
    prompt = client.result("prompts/get", {"name": "debug-tour", "arguments": arguments})
    return [json.loads(step) for step in re.findall(r"^\d\. (\{.*\})$", prompt["messages"][0]["content"]["text"], re.M)]


def take_tour(client, shown=as_text, offered=for_the_model):
    context = " ".join(shown(client.call(**step)) for step in tour_steps(client))
    answers = {"markers": " ".join(MARKER.findall(context)), "tools": ", ".join(offered(client.tools()))}
    return text_of(client.call("debug-report", **answers))


def _hiding(is_hidden):
    return {"shown": lambda result: "" if is_hidden(result) else text_of(result)}


MODEL_FAULTS = {
    "model-text": _hiding(lambda result: "structuredContent" not in result and "isError" not in result),
    "model-text-beside-structured": {"shown": lambda result: str(result.get("structuredContent") or text_of(result))},
    "model-meta": {"shown": json.dumps},
    "model-error-text": _hiding(lambda result: result.get("isError")),
    "visibility-app-only": {"offered": lambda tools: [f"mcp__debug__{name.replace('-', '_')}" for name in tools]},
}
