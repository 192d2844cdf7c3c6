"""Which differences between what was sent and what arrived take something away."""

import re

from debug_server.protocol.outline import Difference

_BLOCK_FIELD = re.compile(
    r"/result/content(/\d+(/resource|/annotations)?(/(type|text|data|blob|mimeType|uri|name|title|description|size|"
    r"icons|audience|priority|lastModified|_meta)(/.*)?)?)?"
)
_MEDIA_TYPE = re.compile(r"/result/content/\d+/mimeType")


def losses(differences: list[Difference]) -> list[Difference]:
    converted = {path for each in differences if _is_conversion(each) for path in _of_picture(each)}
    if not converted <= {each.path for each in differences if each.change == "changed"}:
        # A new label on the same bytes is no conversion.
        converted = set()
    return [
        each
        for each in differences
        if each.change in ("changed", "dropped") and each.path not in converted and not _is_excused(each)
    ]


def _is_conversion(difference: Difference) -> bool:
    are_pictures = all((text or "").startswith('"image/') for text in (difference.sent, difference.received))
    return difference.change == "changed" and are_pictures and bool(_MEDIA_TYPE.fullmatch(difference.path))


def _of_picture(media_type: Difference) -> tuple[str, str]:
    return media_type.path, media_type.path.replace("mimeType", "data")


def _is_excused(difference: Difference) -> bool:
    if difference.change == "dropped":
        is_unknown = difference.path.startswith("/result/content/") and not _BLOCK_FIELD.fullmatch(difference.path)
        return is_unknown or difference.is_envelope
    # JavaScript rounds an integer past 2^53, in any host.
    numbers = [text for text in (difference.sent, difference.received) if text and re.fullmatch(r"-?[0-9]+", text)]
    return len(numbers) == 2 and float(numbers[0]) == float(numbers[1])
