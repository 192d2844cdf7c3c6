"""The result of `debug-tool` before any variant or padding."""

from debug_server import __version__
from debug_server.protocol.spec import Json
from debug_server.samples.blocks import audio_block, image_block, resource_block, text_block
from debug_server.samples.notes import note, note_link
from debug_server.samples.people import people
from debug_server.samples.pictures import png
from debug_server.samples.sounds import chime
from debug_server.variants.context import Context
from debug_server.variants.revisions import require_revision

_MIXED = ("text", "image", "audio")
_FIRST_VERSION = {"audio": "2025-03-26", "resourceLink": "2025-06-18"}
_LARGE_INPUT_FACTS = ("largeInputLength", "largeInputSha256")


def tool_result(context: Context) -> Json:
    arguments = context.arguments
    kinds = _MIXED if arguments["contentType"] == "mixed" else (arguments["contentType"],) * 3
    if not arguments["multipleBlocks"] and arguments["contentType"] != "mixed":
        kinds = kinds[:1]  # type: ignore[assignment]
    result: Json = {"content": [_block(kind, number, context) for number, kind in enumerate(kinds, 1)]}
    config = dict(arguments)
    large_input = {name: config.pop(name) for name in _LARGE_INPUT_FACTS if name in config}
    if arguments["includeStructuredContent"]:
        result["structuredContent"] = {
            "marker": context.marker("structured"),
            "config": config,
            **large_input,
            "people": [
                {"name": name, "city": city, "remark": remark}
                for name, city, remark in people(arguments["seed"], arguments["locale"])
            ],
        }
    if large_input and (kinds[0] == "text" or not arguments["includeStructuredContent"]):
        _add_line(result, ", ".join(f"{name}: {value}" for name, value in large_input.items()))
    if arguments["includeMeta"]:
        result["_meta"] = {"debugInfo": {"marker": context.marker("meta"), "serverVersion": __version__}}
    if arguments["simulateError"]:
        result["isError"] = True
    return result


def _add_line(result: Json, line: str) -> None:
    first = result["content"][0]
    if first["type"] == "text":
        first["text"] += f"\n{line}"
    else:
        result["content"].append(text_block(line))


def _block(kind: str, number: int, context: Context) -> Json:
    if first := _FIRST_VERSION.get(kind):
        require_revision(context.version, first, f"{kind} blocks", "To send one anyway, use rawResult.")
    seed, locale = context.arguments["seed"], context.arguments["locale"]
    match kind:
        case "image":
            return image_block(png(context.marker("image"), number))
        case "audio":
            return audio_block(chime(seed + number))
        case "resource":
            return resource_block(note(seed, locale, number))
        case "resourceLink":
            return note_link(seed, locale, number)
    person = people(seed, locale)[number - 1]
    heading = "Simulated error" if context.arguments["simulateError"] else "Debug text content"
    return text_block(f"{heading} #{number} [{context.marker('text')}] {person.name}, {person.city}: {person.remark}")
