"""`prompts/list` and `prompts/get`."""

from debug_server.backends.debug import tour
from debug_server.backends.debug.offers import as_offered, listed
from debug_server.names import SAMPLE_PROMPT, TOUR_PROMPT
from debug_server.protocol.spec import INVALID_PARAMS, Json
from debug_server.protocol.values import member
from debug_server.samples.blocks import text_block
from debug_server.server.call import Call
from debug_server.variants.points import PROMPT, PROMPTS
from debug_server.variants.steps import RpcError


async def list_prompts(call: Call) -> Json:
    sample = {
        "name": SAMPLE_PROMPT,
        "title": "A sample prompt",
        "description": "Repeats its arguments, to show what the host sent.",
        "arguments": [
            {"name": "subject", "description": "Any text. Try several words.", "required": True},
            {"name": "colour", "description": "Any text. The server suggests some."},
        ],
    }
    # A gallery offers its variants alone.
    return listed(PROMPTS, {"prompts": [] if call.exchange.endpoint.gallery else [tour.prompt(), sample]}, call)


async def get_prompt(call: Call) -> Json:
    name, given = known_prompt(call.params["name"], call), member(call.params, "arguments")
    if name == TOUR_PROMPT:
        return call.complete(_saying(tour.prompt_text(given)))
    if "subject" not in given:
        raise RpcError(INVALID_PARAMS, f"{name} needs the argument subject.")
    said = " and ".join(f'the {key} is "{given[key][:200]}"' for key in ("subject", "colour") if key in given)
    return as_offered(PROMPT, call.complete(_saying(f"This tests a prompt. Repeat each part of it: {said}.")), call)


def known_prompt(name: str, call: Call) -> str:
    endpoint = call.exchange.endpoint
    uses = endpoint.variant.uses if endpoint.variant else ()
    renamed = (use.params["name"] for use in uses if use.method == "prompts/get")
    if endpoint.gallery or name not in (TOUR_PROMPT, SAMPLE_PROMPT, *renamed):
        raise RpcError(INVALID_PARAMS, f"Unknown prompt {name[:100]!r}. /mcp has {TOUR_PROMPT} and {SAMPLE_PROMPT}.")
    return name


def _saying(text: str) -> Json:
    return {"messages": [{"role": "user", "content": text_block(text)}]}
