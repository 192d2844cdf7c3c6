"""What the specs allow for values that several checks look at."""

import re
from collections.abc import Mapping
from functools import lru_cache, reduce

from debug_server.protocol.spec import Json
from debug_server.protocol.values import member

_META_KEY = re.compile(
    r"(?:(?:{0}\.)*{0}/)?(?:[^\W_](?:[\w.-]*[^\W_])?)?".format(r"[a-zA-Z][a-zA-Z0-9-]*+(?<!-)"), re.A
)
is_meta_key = lru_cache(maxsize=256)(_META_KEY.fullmatch)


def is_id(value: object) -> bool:
    """Whether it is a string or an integer, which JSON may write as 1.0."""
    return isinstance(value, str) or type(value) is int or (isinstance(value, float) and value.is_integer())


def is_length(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < 1e9


def are_dimensions(value: object) -> bool:
    keys = ("width", "height", "maxWidth", "maxHeight")
    return isinstance(value, dict) and all(is_length(value.get(key, 0)) for key in keys)


def lacking(message: Json, required: Mapping[str, type]) -> list[str]:
    """The dotted paths at which the message has no value of the required type."""

    def value_at(path: str) -> object:
        *parents, key = path.split(".")
        return reduce(member, parents, message).get(key)

    return [path for path, kind in required.items() if not isinstance(value_at(path), kind)]
