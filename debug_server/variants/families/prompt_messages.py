"""The messages of the sample prompt."""

from debug_server.names import SAMPLE_URI
from debug_server.protocol.spec import Json, core_clause
from debug_server.samples.blocks import audio_block, image_block, resource_block, text_block
from debug_server.samples.notes import welcome
from debug_server.samples.pictures import png
from debug_server.samples.sounds import chime
from debug_server.variants.context import Context
from debug_server.variants.families.offer_parts import KEEPS_TOOLS
from debug_server.variants.points import PROMPT
from debug_server.variants.registry import VALID, VIOLATION, Variant
from debug_server.variants.requirements import Requirement
from debug_server.variants.revisions import require_revision
from debug_server.variants.steps import CannotHonour
from debug_server.variants.uses import GET_PROMPT

_MESSAGE = core_clause("server/prompts#promptmessage")


def _legal(name: str, summary: str, anchor: str) -> Variant:
    clause = core_clause(f"server/prompts#{anchor}")
    return Variant(name, summary, VALID, clause, expect="Gets every message, in order and intact.", uses=(GET_PROMPT,))


def _illegal(name: str, summary: str) -> Variant:
    return Variant(
        name, summary, VIOLATION, _MESSAGE, expect=KEEPS_TOOLS, uses=(GET_PROMPT,), requirement=Requirement.DELIVER
    )


def _add(result: Json, block: Json, role: str = "user") -> None:
    result["messages"].append({"role": role, "content": block})


@_legal("prompt-conversation", "The prompt is three messages: user, assistant, user.", "promptmessage").at(PROMPT)
def conversation(result: Json, context: Context) -> None:
    _add(result, text_block("This is the second message. Is there a third?"), "assistant")
    _add(result, text_block("Yes, this is the third. Say how many messages you got."))


@_legal("prompt-image", "The prompt's second message is an image.", "image-content").at(PROMPT)
def image(result: Json, context: Context) -> None:
    _add(result, image_block(png(context.marker("image"))))


@_legal("prompt-audio", "The prompt's second message is audio.", "audio-content").at(PROMPT)
def audio(result: Json, context: Context) -> None:
    require_revision(context.version, "2025-03-26", "audio blocks")
    _add(result, audio_block(chime(0)))


@_legal("prompt-embedded-resource", "The prompt's second message embeds a resource.", "embedded-resources").at(PROMPT)
def embedded_resource(result: Json, context: Context) -> None:
    _add(result, resource_block(welcome()))


@_legal("prompt-resource-link", "The prompt's second message links to a resource.", "promptmessage").at(PROMPT)
def resource_link(result: Json, context: Context) -> None:
    if context.is_relayed:
        raise CannotHonour("it links debug-server's own resources")
    require_revision(context.version, "2025-06-18", "resource links")
    _add(result, {"type": "resource_link", "uri": SAMPLE_URI, "name": "welcome.txt", "mimeType": "text/plain"})


@_illegal("prompt-role-system", "The prompt starts with a message whose role is system.").at(PROMPT)
def role_system(result: Json, context: Context) -> None:
    result["messages"].insert(0, {"role": "system", "content": text_block("Answer in one line.")})


@_illegal("prompt-content-array", "The content of the prompt's message is an array, instead of one block.").at(PROMPT)
def content_array(result: Json, context: Context) -> None:
    for message in result["messages"]:
        message["content"] = [message["content"]]
