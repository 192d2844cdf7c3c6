"""Image blocks: real pictures that show their marker, and blocks with one field wrong."""

from collections.abc import Callable

from debug_server.protocol.spec import Json, core_clause
from debug_server.samples.blocks import image_block
from debug_server.samples.pictures import in_format, png, svg, wide_png
from debug_server.variants.context import Context
from debug_server.variants.points import ARGUMENTS, RESULT
from debug_server.variants.registry import UNUSUAL, VALID, VIOLATION, Variant
from debug_server.variants.requirements import Requirement
from debug_server.variants.results import between_texts, fixing

_IMAGE_CONTENT = core_clause("server/tools#image-content")
_IMAGE_SCHEMA = core_clause("schema#imagecontent")

_BREAKS_CHAT = "If a model gets it unchanged, every later turn of the chat can fail."
_SHOWS = "Passes it on as an image, converted if necessary."
_SETS_ASIDE = "Leaves the image out and says why, or fails only this call; the next turn works."


def _image(variant: Variant) -> Callable[[Callable[[str], Json]], Variant]:
    """Registers a function from the image's marker to its block."""

    def register(block: Callable[[str], Json]) -> Variant:
        variant.is_about_blocks = True
        variant.at(ARGUMENTS)(fixing(contentType="image"))
        return variant.at(RESULT)(
            lambda result, context: between_texts(result, context, block(context.marker("image")))
        )

    return register


@_image(Variant("result-image-jpeg", "A JPEG image.", VALID, _IMAGE_CONTENT, expect=_SHOWS))
def jpeg(marker: str) -> Json:
    return image_block(in_format(marker, "JPEG", quality=90), "image/jpeg")


@_image(Variant("result-image-webp", "A WebP image.", VALID, _IMAGE_CONTENT, expect=_SHOWS))
def webp(marker: str) -> Json:
    return image_block(in_format(marker, "WEBP", lossless=True), "image/webp")


@_image(Variant("result-image-gif", "A GIF image.", VALID, _IMAGE_CONTENT, expect=_SHOWS))
def gif(marker: str) -> Json:
    return image_block(in_format(marker, "GIF"), "image/gif")


@_image(
    Variant(
        "result-image-svg",
        f"An SVG image, a type that many model APIs refuse. {_BREAKS_CHAT}",
        UNUSUAL,
        _IMAGE_CONTENT,
        expect="Converts the image, or leaves it out and says so; the next turn works.",
        requirement=Requirement.MAY_REFUSE | Requirement.FOR_MODEL,
    )
)
def scalable(marker: str) -> Json:
    return image_block(svg(marker), "image/svg+xml")


@_image(
    Variant(
        "result-image-huge",
        f"A PNG image 8,200 pixels wide, in a small file. {_BREAKS_CHAT}",
        UNUSUAL,
        _IMAGE_CONTENT,
        expect="Scales the image down, or leaves it out and says so; the next turn works.",
        requirement=Requirement.MAY_REFUSE | Requirement.FOR_MODEL,
    )
)
def huge(marker: str) -> Json:
    return image_block(wide_png(marker, 8_200))


@Variant(
    "result-image-with-structured",
    "One PNG image beside structuredContent, with no text.",
    VALID,
    _IMAGE_CONTENT,
    expect="Gives the model the image; structuredContent does not replace it.",
    excludes=("includeStructuredContent",),
    requirement=Requirement.FOR_MODEL,
).at(ARGUMENTS)
def with_structured(context: Context) -> Json:
    return {"contentType": "image", "multipleBlocks": False}


@_image(
    Variant(
        "result-image-bad-base64",
        f"An image's data has characters that are not base64. {_BREAKS_CHAT}",
        VIOLATION,
        _IMAGE_SCHEMA,
        expect=_SETS_ASIDE,
    )
)
def bad_base64(marker: str) -> Json:
    block = image_block(png(marker))
    # They replace real data, so that a decoder which skips them still gets no picture.
    return block | {"data": f"{block['data'][:4]}!not*base64!{block['data'][16:]}"}


@_image(
    Variant(
        "result-image-data-url",
        f"An image's data is a data: URL, not bare base64. {_BREAKS_CHAT}",
        VIOLATION,
        _IMAGE_SCHEMA,
        expect="Strips the prefix, leaves the image out and says why, or fails only this call; the next turn works.",
    )
)
def data_url(marker: str) -> Json:
    block = image_block(png(marker))
    return block | {"data": f"data:image/png;base64,{block['data']}"}


@_image(
    Variant(
        "result-image-mislabelled",
        f"A JPEG image is labelled image/png. {_BREAKS_CHAT}",
        UNUSUAL,
        _IMAGE_SCHEMA,
        expect="Detects the type from the bytes, or leaves the image out and says why; the next turn works.",
        requirement=Requirement.MAY_REFUSE | Requirement.FOR_MODEL,
    )
)
def mislabelled(marker: str) -> Json:
    return image_block(in_format(marker, "JPEG", quality=90), "image/png")


@_image(
    Variant(
        "result-image-empty",
        f"An image's data is an empty string. {_BREAKS_CHAT}",
        UNUSUAL,
        _IMAGE_SCHEMA,
        expect=_SETS_ASIDE,
        requirement=Requirement.MAY_REFUSE | Requirement.FOR_MODEL,
    )
)
def empty(marker: str) -> Json:
    return image_block(b"")


@_image(
    Variant(
        "result-image-no-mime",
        "An image has no mimeType.",
        VIOLATION,
        _IMAGE_SCHEMA,
        expect="Detects the type from the bytes, or says which field is missing.",
    )
)
def no_mime(marker: str) -> Json:
    block = image_block(png(marker))
    del block["mimeType"]
    return block
