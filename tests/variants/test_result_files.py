"""The pictures and files in results, decoded and looked at."""

import binascii
import io
from base64 import b64decode
from xml.etree import ElementTree

import pytest
from PIL import Image, ImageChops, ImageStat

from debug_server.samples.pictures import png
from debug_server.variants.context import Context


def odd_block(client, variant, **arguments):
    """The block between the two texts, and the marker that a picture in this result should show."""
    result = client.call(variant=variant, **arguments)
    before, block, after = result["content"]
    assert before["text"].startswith("Before [TEXT-") and after["text"].startswith("After [TEXT-")
    assert "structuredContent" not in result
    config = client.call(contentType=block["type"], **arguments)["structuredContent"]["config"]
    config |= {"variant": variant, "includeStructuredContent": False}
    call = Context(*[None] * 8, arguments=config, variant_ids=(variant,))
    return block, call.marker("image")


def picture(label):
    return Image.open(io.BytesIO(png(label)))


def opened(data):
    return Image.open(io.BytesIO(b64decode(data, validate=True)))


def shows(image, marker):
    """Whether the picture is far nearer to this marker's lettering than to that of one with another last digit."""

    def distance(label):
        expected = picture(label)
        expected.putpalette(picture(marker).getpalette())
        return ImageStat.Stat(ImageChops.difference(image.convert("L"), expected.convert("L"))).sum2[0]

    return distance(marker) * 2 < distance(marker[:-1] + "X")


@pytest.mark.parametrize(
    ("variant", "label", "really"),
    [
        ("result-image-jpeg", "image/jpeg", "JPEG"),
        ("result-image-webp", "image/webp", "WEBP"),
        ("result-image-gif", "image/gif", "GIF"),
        ("result-image-mislabelled", "image/png", "JPEG"),
        ("result-image-no-mime", None, "PNG"),
    ],
)
def test_a_picture_shows_its_marker(client, variant, label, really):
    block, marker = odd_block(client, variant)
    image = opened(block["data"])
    assert (block["type"], block.get("mimeType"), image.format) == ("image", label, really)
    assert shows(image, marker)


def test_svg(client):
    block, marker = odd_block(client, "result-image-svg")
    drawing = ElementTree.fromstring(b64decode(block["data"]))
    assert block["mimeType"] == "image/svg+xml"
    assert drawing.findtext("{http://www.w3.org/2000/svg}text") == marker


def test_huge(client):
    block, marker = odd_block(client, "result-image-huge")
    image, (width, height) = opened(block["data"]), picture(marker).size
    assert image.width > 8_000 and len(block["data"]) < 50_000
    assert shows(image.crop((width * 4, 0, width * 8, height * 4)).resize((width, height)), marker)


def test_image_with_structured(client):
    result = client.call(variant="result-image-with-structured")
    [block] = result["content"]
    assert opened(block["data"]).format == "PNG" and result["structuredContent"]["config"]["contentType"] == "image"


def test_bad_base64(client):
    block, _ = odd_block(client, "result-image-bad-base64")
    with pytest.raises(binascii.Error):
        b64decode(block["data"], validate=True)


def test_data_url(client):
    block, marker = odd_block(client, "result-image-data-url")
    prefix, _, data = block["data"].partition(",")
    assert prefix == "data:image/png;base64" and shows(opened(data), marker)


def test_empty_image(client):
    assert odd_block(client, "result-image-empty")[0] == {"type": "image", "data": "", "mimeType": "image/png"}


def test_an_image_composes_with_an_error_and_a_single_block(client):
    result = client.call(variant="result-image-jpeg", contentType="image", simulateError=True, multipleBlocks=False)
    assert result["isError"] is True and [opened(block["data"]).format for block in result["content"]] == ["JPEG"]


def test_embedded_pdf(client):
    block, marker = odd_block(client, "result-embedded-pdf")
    contents = block["resource"]
    document = b64decode(contents["blob"])
    assert contents["mimeType"] == "application/pdf" and document.startswith(b"%PDF-") and b"Date" not in document
    assert shows(Image.open(io.BytesIO(document[document.index(b"\xff\xd8") :])), marker)
    assert client.read(contents["uri"])["contents"] == [contents]


def test_embedded_text_blob(client):
    contents = odd_block(client, "result-embedded-text-blob", locale="ja_JP")[0]["resource"]
    assert contents["mimeType"] == "text/plain" and "text" not in contents
    assert b64decode(contents["blob"]).decode() == client.read(contents["uri"])["contents"][0]["text"]


def test_embedded_ui(client):
    contents = odd_block(client, "result-embedded-ui")[0]["resource"]
    assert contents["uri"].startswith("ui://") and contents["text"].startswith("<!doctype html>")
    assert client.read(contents["uri"])["contents"] == [contents]


def test_a_file_is_not_found_under_another_uri(client):
    assert "not found" in client.reply("resources/read", {"uri": "debug://other/IMAGE-ABCDEF.pdf"})["error"]["message"]
