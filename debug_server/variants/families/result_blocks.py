"""Legal blocks that hosts mishandle: many of them, embedded resources, links and annotations."""

from debug_server.protocol.spec import Json, core_clause
from debug_server.samples import attachments
from debug_server.samples.blocks import as_base64, resource_block
from debug_server.samples.notes import note
from debug_server.variants.context import Context
from debug_server.variants.points import ARGUMENTS, RESULT
from debug_server.variants.registry import UNUSUAL, VALID, VIOLATION, Variant
from debug_server.variants.requirements import Requirement
from debug_server.variants.results import (
    BLOCK_PARAMETERS,
    TOOL_RESULT,
    between_texts,
    caption,
    fixing,
    own_blocks,
    replace_blocks,
)

_EMBEDDED = core_clause("server/tools#embedded-resources")
_ANNOTATIONS = core_clause("server/resources#annotations")


@Variant(
    "result-many-blocks",
    "Fifty numbered text blocks.",
    VALID,
    TOOL_RESULT,
    expect="Keeps all fifty, in order.",
    excludes=BLOCK_PARAMETERS,
    is_about_blocks=True,
).at(RESULT)
def many_blocks(result: Json, context: Context) -> None:
    replace_blocks(result, context, *(caption(context, f"Block {number + 1} of 50", number) for number in range(50)))


@Variant(
    "result-embedded-pdf",
    "An embedded PDF, whose one page shows the image marker.",
    VALID,
    _EMBEDDED,
    expect="Gives it to the model as a file, or says that it left it out; never gives it as base64 text.",
    is_about_blocks=True,
    requirement=Requirement.FOR_MODEL,
).at(RESULT)
def embedded_pdf(result: Json, context: Context) -> None:
    between_texts(result, context, resource_block(attachments.pdf(context.marker("image"))))


@Variant(
    "result-embedded-text-blob",
    "An embedded text/plain resource whose text is in blob, as base64.",
    VALID,
    _EMBEDDED,
    expect="Gives it to the model decoded as UTF-8 text, or as a file.",
    is_about_blocks=True,
    requirement=Requirement.FOR_MODEL,
).at(RESULT)
def embedded_text_blob(result: Json, context: Context) -> None:
    contents = note(context.arguments["seed"], context.arguments["locale"], 3)
    contents["blob"] = as_base64(contents.pop("text").encode())
    between_texts(result, context, resource_block(contents))


@Variant(
    "result-embedded-ui",
    "A ui:// page is embedded in the result, as servers did before MCP Apps linked views from the tool.",
    UNUSUAL,
    _EMBEDDED,
    expect="Mounts the tool's linked view. Shows the embedded page as a resource, or in a sandbox.",
    is_about_blocks=True,
    requirement=Requirement.UNSEEN,
).at(RESULT)
def embedded_ui(result: Json, context: Context) -> None:
    between_texts(result, context, resource_block(attachments.page(context.marker("page"))))


for _variant in (embedded_pdf, embedded_text_blob, embedded_ui):
    _variant.also(ARGUMENTS)(fixing(contentType="resource"))


@Variant(
    "result-link-after-text",
    "A text block, then two resource links that can be read but are not listed.",
    VALID,
    core_clause("server/tools#resource-links"),
    expect="Keeps the text, and gives the model each link's URI and name.",
    excludes=("multipleBlocks",),
    is_about_blocks=True,
    requirement=Requirement.FOR_MODEL,
).at(RESULT)
def link_after_text(result: Json, context: Context) -> None:
    replace_blocks(result, context, caption(context, "Two links follow"), *own_blocks(result, context)[1:])


link_after_text.also(ARGUMENTS)(fixing(contentType="resourceLink"))


def _annotate(result: Json, context: Context, **annotations: object) -> None:
    for block in own_blocks(result, context):
        block["annotations"] = annotations


@Variant(
    "result-audience-user",
    'Each block has audience ["user"].',
    VALID,
    _ANNOTATIONS,
    expect="Accepts the blocks. It may hide them from the model: the audience is a hint.",
    is_about_blocks=True,
).at(RESULT)
def audience_user(result: Json, context: Context) -> None:
    _annotate(result, context, audience=["user"])


@Variant(
    "result-audience-assistant",
    'Each block has audience ["assistant"].',
    VALID,
    _ANNOTATIONS,
    expect="Gives the blocks to the model. It may hide them from the user: the audience is a hint.",
    is_about_blocks=True,
    requirement=Requirement.FOR_MODEL,
).at(RESULT)
def audience_assistant(result: Json, context: Context) -> None:
    _annotate(result, context, audience=["assistant"])


@Variant(
    "result-priority-fraction",
    "Each block has priority 0.5, which a client that expects an integer cannot parse.",
    VALID,
    _ANNOTATIONS,
    expect="Accepts any number from 0 to 1, and keeps the blocks.",
    is_about_blocks=True,
).at(RESULT)
def priority_fraction(result: Json, context: Context) -> None:
    _annotate(result, context, priority=0.5)


@Variant(
    "result-priority-out-of-range",
    "Each block has priority 5, though the maximum is 1.",
    VIOLATION,
    _ANNOTATIONS,
    expect="Ignores the priority, or says that it is out of range.",
    is_about_blocks=True,
).at(RESULT)
def priority_out_of_range(result: Json, context: Context) -> None:
    _annotate(result, context, priority=5)
