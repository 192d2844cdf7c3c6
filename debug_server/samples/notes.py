"""The text resources that results embed and link. A note's URI holds all that is needed to read it."""

import re

from debug_server.names import SAMPLE_PREFIX, SAMPLE_URI
from debug_server.protocol.spec import Json
from debug_server.samples.people import locales, people


def _uri(locale: str, seed: int | str, number: int | str) -> str:
    return f"{SAMPLE_PREFIX}{locale}/{seed}/{number}.txt"


URI_TEMPLATE = _uri("{locale}", "{seed}", "{number}")
_URI = re.compile(re.escape(SAMPLE_PREFIX) + r"(\w+)/(-?[0-9]{1,16})/([123])\.txt")


def welcome() -> Json:
    """The one that is listed."""
    return {"uri": SAMPLE_URI, "mimeType": "text/plain", "text": "This is the sample resource of debug-server."}


def note(seed: int, locale: str, number: int) -> Json:
    """The contents of note 1, 2 or 3."""
    person = people(seed, locale)[number - 1]
    return {
        "uri": _uri(locale, seed, number),
        "mimeType": "text/plain",
        "text": f"A note from {person.name}, {person.city}: {person.remark}",
    }


def note_link(seed: int, locale: str, number: int) -> Json:
    contents = note(seed, locale, number)
    return {
        "type": "resource_link",
        "uri": contents["uri"],
        "name": f"note-{number}.txt",
        "mimeType": contents["mimeType"],
        "size": len(contents["text"].encode()),
    }


def note_at(uri: str) -> Json | None:
    parts = _URI.fullmatch(uri)
    if parts is None or parts[1] not in locales().values():
        return None
    return note(int(parts[2]), parts[1], int(parts[3])) | {"uri": uri}
