"""The suite's prompts, and completion of their arguments."""

from debug_server.backends.conformance.fixture import Fixture, named
from debug_server.protocol.spec import INVALID_PARAMS, Json
from debug_server.samples.blocks import image_block, resource_block, text_block
from debug_server.samples.pictures import png
from debug_server.server.call import Call
from debug_server.variants.asking import ask, form
from debug_server.variants.steps import CannotHonour, RpcError

_SUGGESTIONS = ("paris", "park", "party", "test")
_SUBJECT = form("What should the prompt be about?", {"context": {"type": "string"}})

PROMPTS = {
    "test_simple_prompt": Fixture("A line of text.", lambda _: [text_block("Say hello.")]),
    "test_prompt_with_arguments": Fixture(
        "Repeats its arguments.",
        lambda given: [text_block(f"Compare {given['arg1']} with {given['arg2']}.")],
        parameters={"arg1": "Any text.", "arg2": "Any other text."},
    ),
    "test_prompt_with_embedded_resource": Fixture(
        "Embeds a made-up resource under the URI given.",
        lambda given: [
            resource_block({"uri": given["resourceUri"], "mimeType": "text/plain", "text": "A made-up resource."}),
            text_block("Sum up this resource."),
        ],
        parameters={"resourceUri": "Any URI. It is not fetched."},
    ),
    "test_prompt_with_image": Fixture(
        "Holds a picture.", lambda _: [image_block(png("PROMPT")), text_block("Read out this picture.")]
    ),
    "test_input_required_result_prompt": Fixture(
        "Shows a form first.", flow=lambda context: ask(context, {"user_context": _SUBJECT})
    ),
}


async def list_prompts(call: Call) -> Json:
    call.refuse_cursor()
    prompts = [
        {
            "name": name,
            "description": prompt.description,
            "arguments": [
                {"name": parameter, "description": text, "required": True}
                for parameter, text in prompt.parameters.items()
            ],
        }
        for name, prompt in PROMPTS.items()
    ]
    return call.cacheable({"prompts": prompts})


async def get_prompt(call: Call) -> Json:
    try:
        blocks = await named(call.params["name"], "prompt", PROMPTS).run(call)
    except CannotHonour as refusal:
        raise RpcError(INVALID_PARAMS, str(refusal)) from None
    return call.complete({"messages": [{"role": "user", "content": block} for block in blocks]})


async def complete(call: Call) -> Json:
    reference, typed = call.params["ref"], call.params["argument"]["value"]
    if reference["type"] == "ref/prompt":
        named(reference["name"], "prompt", PROMPTS)
    values = [word for word in _SUGGESTIONS if word.startswith(typed.lower())]
    return call.complete({"completion": {"values": values, "total": len(values), "hasMore": False}})
