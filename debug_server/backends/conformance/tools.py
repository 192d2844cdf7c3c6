"""The suite's tools. It fixes their names, the keys of their questions, and the values in their forms."""

from collections.abc import Callable

from debug_server.backends.conformance.fixture import Fixture, named
from debug_server.backends.conformance.resources import TEXT_URI, contents_of
from debug_server.backends.conformance.tasks import TASK_TOOLS
from debug_server.protocol.spec import LEGACY_VERSION, Json
from debug_server.samples.blocks import audio_block, image_block, resource_block, text_block
from debug_server.samples.pictures import png
from debug_server.samples.sounds import chime
from debug_server.server.call import Call
from debug_server.server.tasks import running
from debug_server.variants.asking import ROOTS, ask, form, missing_capabilities, sampling, titled
from debug_server.variants.context import Context
from debug_server.variants.notifying import tell
from debug_server.variants.steps import Announce, Disconnect, Flow, Log, Progress, Question

_STEP_SECONDS = 0.05
_TEXT = {"type": "string"}
_NAME = form("Please enter a name.", {"name": _TEXT})
_CONFIRM = form("Please confirm.", {"ok": {"type": "boolean"}})
_GREETING = sampling("Say hello.")
_ONE_OF_EACH = {"user_name": _NAME, "greeting": _GREETING, "client_roots": ROOTS}

_DEFAULTS = {
    "name": {"type": "string", "default": "John Doe"},
    "age": {"type": "integer", "default": 30},
    "score": {"type": "number", "default": 95.5},
    "status": {"type": "string", "enum": ["active", "inactive", "pending"], "default": "active"},
    "verified": {"type": "boolean", "default": True},
}
_OPTIONS = {"type": "string", "enum": ["option1", "option2", "option3"]}
_TITLED = titled({"value1": "One", "value2": "Two", "value3": "Three"})
_CHOICES = {
    "untitledSingle": _OPTIONS,
    "titledSingle": {"type": "string", "oneOf": _TITLED},
    "legacyEnum": {"type": "string", "enum": ["opt1", "opt2", "opt3"], "enumNames": ["One", "Two", "Three"]},
    "untitledMulti": {"type": "array", "items": _OPTIONS},
    "titledMulti": {"type": "array", "items": {"anyOf": _TITLED}},
}


def _asking(**questions: Question) -> Callable[[Context], Flow]:
    return lambda context: ask(context, questions)


def _log(context: Context) -> Flow:
    messages = [Log("info", f"Tool execution {stage}") for stage in ("started", "under way", "completed")]
    yield from tell(context, "log messages", messages, apart=_STEP_SECONDS)


def _progress(context: Context) -> Flow:
    steps = [Progress(done, 100) for done in (0, 50, 100)]
    yield from tell(context, "progress notifications", steps, apart=_STEP_SECONDS)


def _reconnect(context: Context) -> Flow:
    yield Disconnect(retry_ms=100)
    context.remarks.append("This result was sent after the stream's first connection had ended.")


def _ask_twice(context: Context) -> Flow:
    yield from ask(context, {"step1": _NAME})
    yield from ask(context, {"step2": form("Please enter a colour.", {"color": _TEXT})})


def _ask_what_is_declared(context: Context) -> Flow:
    declared = {
        key: question
        for key, question in _ONE_OF_EACH.items()
        if not missing_capabilities({key: question}, context.capabilities)
    }
    yield from ask(context, declared or _ONE_OF_EACH)


def _ask_after_progress(context: Context) -> Flow:
    yield Progress(1, message="About to ask")
    yield from ask(context, {"user_name": _NAME})


def _echo(arguments: Json) -> list[Json]:
    return [text_block(f"Got the arguments {', '.join(arguments)}.")]


TOOLS = {
    "test_simple_text": Fixture("Returns text.", lambda _: [text_block("Plain text from debug-server.")]),
    "test_image_content": Fixture("Returns a picture.", lambda _: [image_block(png("IMAGE"))]),
    "test_audio_content": Fixture(
        "Returns a sound.", lambda _: [audio_block(chime(0))], since=("2025-03-26", "audio blocks")
    ),
    "test_embedded_resource": Fixture("Returns a resource.", lambda _: [resource_block(contents_of(TEXT_URI))]),
    "test_multiple_content_types": Fixture(
        "Returns text, a picture and a resource.",
        lambda _: [text_block("Three kinds."), image_block(png("IMAGE")), resource_block(contents_of(TEXT_URI))],
    ),
    "test_error_handling": Fixture("Fails.", lambda _: [text_block("This tool always fails.")], is_error=True),
    "test_tool_with_logging": Fixture("Logs three messages.", flow=_log),
    "test_logging_tool": Fixture("Logs three messages.", flow=_log),
    "test_tool_with_progress": Fixture("Reports progress three times.", flow=_progress),
    "test_sampling": Fixture(
        "Asks the client's model.",
        flow=lambda context: ask(context, {"reply": sampling(context.arguments["prompt"])}),
        parameters={"prompt": "What to ask."},
    ),
    "test_elicitation": Fixture(
        "Asks the user for a name and an email address.",
        flow=lambda context: ask(
            context, {"user": form(context.arguments["message"], {"username": _TEXT, "email": _TEXT})}
        ),
        parameters={"message": "What to show the user."},
    ),
    "test_elicitation_sep1034_defaults": Fixture(
        "Shows a form whose fields have defaults.",
        flow=_asking(fields=form("Check these values.", {}, _DEFAULTS)),
        since=("2025-11-25", "forms with defaults"),
    ),
    "test_elicitation_sep1330_enums": Fixture(
        "Shows a form with each kind of choice.",
        flow=_asking(fields=form("Make these choices.", {}, _CHOICES)),
        since=("2025-11-25", "forms with multiple choices"),
    ),
    "test_missing_capability": Fixture("Needs sampling.", flow=_asking(greeting=_GREETING)),
    "test_streaming_elicitation": Fixture("Reports progress, then shows a form.", flow=_ask_after_progress),
    "test_trigger_tool_change": Fixture(
        "Announces a change of tools.", flow=lambda context: tell(context, "list changes", [Announce("tools")])
    ),
    "test_trigger_prompt_change": Fixture(
        "Announces a change of prompts.", flow=lambda context: tell(context, "list changes", [Announce("prompts")])
    ),
    "test_input_required_result_elicitation": Fixture("Shows a form.", flow=_asking(user_name=_NAME)),
    "test_input_required_result_sampling": Fixture(
        "Asks the client's model.", flow=_asking(capital_question=sampling("Name the capital of France."))
    ),
    "test_input_required_result_list_roots": Fixture("Asks for the roots.", flow=_asking(client_roots=ROOTS)),
    "test_input_required_result_request_state": Fixture("Asks for a confirmation.", flow=_asking(confirm=_CONFIRM)),
    "test_input_required_result_tampered_state": Fixture("Asks for a confirmation.", flow=_asking(confirm=_CONFIRM)),
    "test_input_required_result_multiple_inputs": Fixture("Asks three things at once.", flow=_asking(**_ONE_OF_EACH)),
    "test_input_required_result_multi_round": Fixture("Shows two forms in turn.", flow=_ask_twice),
    "test_input_required_result_capabilities": Fixture("Asks what the client can answer.", flow=_ask_what_is_declared),
    "test_reconnection": Fixture("Ends the connection, and answers on the resumed stream.", flow=_reconnect),
    "test_header_parameter": Fixture(
        "Has a parameter that a modern client mirrors in a header.",
        _echo,
        schema={"type": "object", "properties": {"region": _TEXT | {"x-mcp-header": "Region"}}},
    ),
    **TASK_TOOLS,
}


async def list_tools(call: Call) -> Json:
    call.refuse_cursor()
    has_support = call.exchange.entry.version == LEGACY_VERSION
    tools = [
        {"name": name, "description": tool.description, "inputSchema": tool.input_schema}
        | ({"execution": {"taskSupport": tool.task({}).support}} if tool.task and has_support else {})
        for name, tool in TOOLS.items()
    ]
    return call.cacheable({"tools": tools})


async def call_tool(call: Call) -> Json | bytes:
    tool = named(call.params["name"], "tool", TOOLS)
    if tool.task is None:
        running.refuse_task(call, is_declared=True)
    context = await tool.prepare(call)

    def finish() -> Json:
        if tool.is_error:
            call.exchange.entry.outcome = "isError"
        return call.complete({"content": tool.blocks(context)} | ({"isError": True} if tool.is_error else {}))

    return await running.answer(call, tool.task(context.arguments), context, finish) if tool.task else finish()


def mirrored_schema(call: Call) -> Json | None:
    tool = TOOLS.get(call.params["name"])
    return tool.input_schema if tool else None
