"""Questions that a flow can put to a client, and the words that report its answers."""

import json
from collections.abc import Mapping

from debug_server.protocol.spec import Json
from debug_server.protocol.values import member
from debug_server.samples.blocks import text_block
from debug_server.variants.context import Context
from debug_server.variants.steps import Answer, Ask, Flow, Question

ROOTS = Question("roots/list")

_CAPABILITIES = {"elicitation/create": "elicitation", "sampling/createMessage": "sampling", "roots/list": "roots"}
_VERBS = {"accept": "accepted", "decline": "declined", "cancel": "dismissed"}
_QUOTED_LENGTH = 2_000


def form(message: str, required: Json, optional: Json | None = None) -> Question:
    """An elicitation of these properties. It names no `mode`, which every version then reads as a form."""
    schema = {"type": "object", "properties": required | (optional or {}), "required": list(required)}
    return Question("elicitation/create", {"message": message, "requestedSchema": schema})


def sampling(prompt: str) -> Question:
    messages = [{"role": "user", "content": text_block(prompt)}]
    return Question("sampling/createMessage", {"messages": messages, "maxTokens": 100})


def titled(titles: Mapping[str, str]) -> list[Json]:
    """The options of a choice in a form, from the title of each value."""
    return [{"const": value, "title": title} for value, title in titles.items()]


def missing_capabilities(questions: Mapping[str, Question], declared: Json) -> Json:
    """What the client would have to add to its capabilities, in their own shape."""
    missing: Json = {}
    for question in questions.values():
        name = _CAPABILITIES.get(question.method)
        if name == "elicitation":
            mode = question.params.get("mode", "form")
            # An empty object declares forms alone.
            modes = member(declared, name).keys() & {"form", "url"} or {"form"}
            if declared.get(name) is None or mode not in modes:
                missing.setdefault(name, {})[mode] = {}
        elif name and declared.get(name) is None:
            missing[name] = {}
    return missing


def ask(context: Context, questions: Mapping[str, Question], *, ignores_capabilities: bool = False) -> Flow:
    """Puts the questions at once, and leaves a remark on each answer."""
    answers = yield Ask(questions, ignores_capabilities)
    context.remarks += [report(question, answers[key]) for key, question in questions.items()]


def report(question: Question, answer: Answer) -> str:
    sentences = [f"{question.method}:"]
    if (result := answer.result) is not None:
        is_elicitation = question.method == "elicitation/create"
        sentences.append(f"The client {_VERBS[result['action']] if is_elicitation else 'answered'}: {_quoted(result)}.")
        if is_elicitation and result["action"] == "accept" and "requestedSchema" in question.params:
            sentences += _misfits(result.get("content") or {}, question.params["requestedSchema"])
    if answer.problem:
        sentences.append(f"The client {answer.problem}.")
    return " ".join(sentences)


def _quoted(result: Json) -> str:
    text = json.dumps(result, ensure_ascii=False)
    return text if len(text) <= _QUOTED_LENGTH else f"{text[:_QUOTED_LENGTH]}… ({len(text):,} characters in all)"


def _misfits(content: Json, schema: Json) -> list[str]:
    from jsonschema import Draft202012Validator

    error = next(Draft202012Validator(schema).iter_errors(content), None)
    return [f"That does not fit the requested schema at {error.json_path}: {error.message[:200]}."] if error else []
