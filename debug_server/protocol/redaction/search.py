"""Finds credentials in text of any kind, by the name before them or by their form.

The text may be JSON inside JSON, and may stop anywhere, so no parser can read it. It is searched for a few hints, and
patterns run only where one stands. None of them reads the same part twice, so the time is linear.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from operator import itemgetter
from string import ascii_letters, digits

from debug_server.protocol.redaction.names import (
    HIDDEN,
    KEY_HINTS,
    KEY_PREFIXES,
    MASKED,
    SETTING_HINTS,
    is_ambiguous_key,
    is_coin,
    is_issued_key,
    is_secret_key,
    is_secret_label,
    is_secret_member,
    is_secret_setting,
    is_word,
    looks_random,
    may_be_credential,
)
from debug_server.protocol.redaction.spans import Span, past_colours, replace_spans

# Looks at one place in a text, adds what it finds to the list, and returns how far it has read.
_Reader = Callable[[str, list[Span], int], int]
_pattern = partial(re.compile, flags=re.ASCII | re.IGNORECASE)

SCHEME = r"(?:bearer|basic|dpop|token|digest|negotiate|apikey)"
_NAME_CHARACTERS = ascii_letters + digits + "_.-"
_REST_OF_NAME = _pattern(r"[\w.-]*+")
# A quote has backslashes in JSON inside a JSON string. An error message may use single quotes.
_QUOTE = r"""(?:(?:\\{7}|\\{3}|\\)?"|')"""
_MEMBER = _pattern(rf"({_QUOTE})\s*+:(?:\s|\\++[nrt])*+(?=[-\d\[{{]|\1)")
_SCHEMA = _pattern(
    r'\{(?:\s|\\++n)*+\\*+"(?:type\\*+":\s*+[\[\\]*+"(?:string|number|integer|boolean|object|array)'
    r'|(?:title|description|anyOf|oneOf|\$ref|enum|default|format|minLength)\\*+")'
)
# A quote before a comma or a bracket ends the string that the name is in.
_QUOTED = rf"""{_QUOTE}(?![\s,:\]}})])(?:{SCHEME} )?(?P<quoted>[^"'\\\r\n]++)"""
_BARE = r"""(?:\[(?:masked|hidden)\]|[^\s"'\\&#=,;`<>()\[\]{}])(?:[^\s"'\\&#`<>(),;\]}]|[,;](?=\w))*+"""
_VALUE = rf"(?:{_QUOTED}|(?P<scheme>{SCHEME} )?(?P<bare>{_BARE}))"
_ASSIGNED = _pattern(rf"={_VALUE}")
_NEXT_IN_LIST = _pattern(rf"{_QUOTE},\s*+(?!{_QUOTE}-){_QUOTED}(?!{_QUOTE}\s*+:)")
_VALUE_MEMBER = _pattern(rf"{_QUOTE},(?:\s|\\++n)*+{_QUOTE}value{_QUOTE}:\s*+{_QUOTED}")
_SECOND_OF_PAIR = _pattern(rf"{_QUOTE},\s*+{_QUOTED}(?={_QUOTE}\s*+[\])])")
# In XML, and in a multipart form.
_IN_ELEMENT = _pattern(r""">(?P<bare>[^\s"'\\<>]++)(?=<\\*+/)""")
_IN_PART = _pattern(rf"""{_QUOTE}(?:\r\n|\\++r\\++n){{2}}(?P<bare>[^\s"'\\]++)""")
_IN_PROSE = _pattern(rf"(?::[ \t]*+| = ){_VALUE}")
_AFTER_FLAG = _pattern(rf" ++(?!-){_VALUE}")
_COOKIES = _pattern(r""": ?(?P<bare>(?:\[masked\]|[\w.-]{1,100}=)[^"'\\\r\n]++)""")
_URL_ENCODED = _pattern(r"""(?:%3D|%22%3A(?:%20|\+)?%22)(?P<bare>(?:[^\s"'\\&#%]|%(?!2[26]))++)""")
_BEARER = _pattern(r"(?: ++|%20|\+)(?P<bare>(?:\[masked\]|[\w~+/%-])[\w.~+/%-]*+=*+)(?P<parameter>(?<==)[\w\\\"])?")
_AFTER_BEARER_IN_PROSE = _pattern(
    r"(?:tokens?|auth[a-z]*|challenges?|credentials?|schemes?|headers?|required|prefix|missing|invalid|access|.{1,5})\.?"
    r"|(?:realm|error|scope|resource_metadata)="
)
_JWT = re.compile(r"(?<![A-Za-z0-9]{4})(?:eyJ[\w-]*+(?P<parts>\.(?:[\w-]*+\.){1,3}[\w-]*+|\.eyJ[\w-]*+)?)", re.ASCII)
_WHOLE_WORD = _pattern(r"(?:(?<![\w-])|(?<=\\[nrt])|(?<=%\w\w))[\w-]++")
_LOGIN = _pattern(r"""\\?/\\?/(?P<user>[^\s/:@"\\\[]*+)(?::(?P<password>[^\s/"\\]+))?@""")
_PRIVATE_KEY = _pattern(
    r"KEY-----(?:\s|\\++[nr])*+(?P<bare>(?:\[masked\]|[a-z0-9+/=]{16})(?:[a-z0-9+/=\r\n]|\\++[nr/])*+)"
)
_KEY_BEGINS = re.compile(r"BEGIN [A-Z ]*PRIVATE $")
_BEFORE_PARAMETER = ("?", "&", "#", "%", "&amp;")
_AFTER_MASK = _pattern(r"\[masked\](?!--)\.?[\w-][\w.-]*+")
_AFTER_SETTING = re.compile(f"=(?:{'|'.join(f'(?<={hint}=)' for hint in (*SETTING_HINTS, 'code'))})")
_SHORTEST_IN_PROSE = 6


def hide(text: str, mask: str) -> str:
    """The text with `mask` in place of each credential. JSON stays valid."""
    return replace_spans(text, find(text), mask)


def find(text: str) -> list[Span]:
    return past_colours(text, _find) if "\x1b" in text or "1b[" in text else _find(text)


def _find(text: str) -> list[Span]:
    # Of the same length, which `lower` alone does not promise.
    lower = text.lower() if text.isascii() else text.encode("ascii", "replace").lower().decode()
    # Most calls have this, and it is no credential.
    lower = lower.replace("progresstoken", "progress_____")
    spans: list[Span] = []
    places = [(at, _READERS[hint]) for hint in _READERS if hint in lower for at in _places(lower, hint)]
    if "=" in lower:
        # At the name's last letter.
        places += [(sign.start() - 1, (_read_name,)) for sign in _AFTER_SETTING.finditer(lower)]
    if places:
        read: dict[_Reader, int] = {}
        for at, readers in sorted(places, key=itemgetter(0)):
            for reader in readers:
                if at >= read.get(reader, 0):
                    read[reader] = reader(text, spans, at)
    if "@" in lower:
        for at in _places(lower.replace("\\", "/"), "://"):
            _read_login(text, spans, at + 1)
    return spans


def _places(text: str, hint: str) -> Iterator[int]:
    at = text.find(hint)
    while at >= 0:
        yield at
        at = text.find(hint, at + len(hint))


def _read_name(text: str, spans: list[Span], at: int) -> int:
    rest = _REST_OF_NAME.match(text, at)
    assert rest
    end, before = rest.end(), text[max(0, at - 80) : at]
    lead = before.rstrip(_NAME_CHARACTERS)
    # The first letters may belong to an escape, such as \n or %3F.
    name = before[len(lead) + {"\\": 1, "%": 2}.get(lead[-1:], 0) :] + rest[0]
    if len(name) > 100:
        return end
    if name.lower() == "key" and lead.lower().endswith(("api ", "access ", "secret ")):
        name = "apiKey"
    elif name.lower() == "pwd" and lead.endswith(";"):
        # In a database's connection string.
        name = "password"
    if member := _MEMBER.match(text, end):
        if is_secret_key(name):
            is_schema = _SCHEMA.match(text, member.end())
            return end if is_schema else _read_json_value(text, spans, member.end(), member[1], name)
        string = _json_tokens(member[1]).match(text, member.end()) if is_ambiguous_key(name) else None
        if string and string["text"] and is_secret_member(name, string["text"]):
            spans.append(Span(*string.span("text")))
        return string.end() if string else end
    # Go writes & in JSON as \u0026.
    may_be_in_query = not lead or lead.endswith(_BEFORE_PARAMETER) or name.startswith("0026")
    value = _value_after(name.removeprefix("0026"), text, end, may_be_in_query)
    if value is None:
        return end
    group = value.lastgroup or 0
    if may_be_credential(value[group]):
        spans.append(Span(*value.span(group)))
    return value.end()


def _value_after(name: str, text: str, at: int, may_be_in_query: bool) -> re.Match[str] | None:
    lower, is_flag = name.lower(), name.startswith("-")
    if name.startswith("KEY-----"):
        start = at - len(name)
        return _PRIVATE_KEY.match(text, start) if _KEY_BEGINS.search(text, max(0, start - 40), start) else None
    if lower == "code":
        # OAuth's, unlike an error's or a country's.
        code = _ASSIGNED.match(text, at) if may_be_in_query else None
        return code if code and len(code[0].lstrip("=-")) >= _SHORTEST_IN_PROSE else None
    is_sure = is_secret_key(name)
    # Alone in a text, `key` and `pass` are mostly data.
    if not (is_sure or (is_secret_setting(name) and (may_be_in_query or is_flag or not name.isalpha()))):
        return None
    if value := _ASSIGNED.match(text, at) or _URL_ENCODED.match(text, at):
        return value
    if is_flag and (value := _NEXT_IN_LIST.match(text, at)):
        return value
    if is_secret_label(name) and (value := _labelled(text, at)):
        return value
    if lower.endswith("cookie") and (value := _COOKIES.match(text, at)):
        return value
    if not (is_sure or is_flag or "-" in name or name.isupper()):
        return None
    value = (_AFTER_FLAG if is_flag else _IN_PROSE).match(text, at)
    return value if value and _is_no_prose(value) else None


def _labelled(text: str, at: int) -> re.Match[str] | None:
    # Two words in a list may just as well be two names.
    if (pair := _SECOND_OF_PAIR.match(text, at)) and looks_random(pair["quoted"]):
        return pair
    return _VALUE_MEMBER.match(text, at) or _IN_ELEMENT.match(text, at) or _IN_PART.match(text, at)


def _is_no_prose(value: re.Match[str]) -> bool:
    said = value["quoted"] or value["bare"]
    # As in "Missing API key: OPENAI_API_KEY".
    if re.fullmatch(r"[A-Z]+(?:_[A-Z]+)+\.?", said) and is_secret_setting(said):
        return False
    if len(said) < _SHORTEST_IN_PROSE or "://" in said or re.fullmatch(r"[a-z]{1,14}[_./][a-z]{1,14}\.?", said):
        return False
    if value["quoted"]:
        return " " not in said
    return not is_word(said) or (value["scheme"] or "").lower() == "basic "


def _read_json_value(text: str, spans: list[Span], read: int, quote: str, name: str) -> int:
    """Each string and number, at any depth."""
    brackets, is_value = list[str](), True
    for token in _json_tokens(quote).finditer(text, read):
        read = token.end()
        if is_value and token["number"]:
            spans.append(Span(*token.span(), quote))
        elif is_value and token["text"] and token["text"] != HIDDEN and not _is_whole_coin(name, token):
            spans.append(Span(*token.span("text")))
        elif token["opening"]:
            brackets.append(token["opening"])
        elif token["closing"]:
            del brackets[-1:]
        if not brackets or token["outer_end"]:
            break
        is_value = token[0] == ":" or brackets[-1] == "["
    return read


def _is_whole_coin(name: str, string: re.Match[str]) -> bool:
    """A credential that is cut short may start like one."""
    return string.end() > string.end("text") and is_coin(name, string["text"])


@cache
def _json_tokens(quote: str) -> re.Pattern[str]:
    """The parts of a JSON value whose strings have this quote."""
    if quote == "'":
        character = r"""[^"'\\]|\\."""
    else:
        escape = 2 * quote.count("\\") + 1
        character = rf'[^"\\]|\\{{{escape + 1}}}|\\{{{escape}}}"|\\{{1,{escape}}}[^"\\]'
    quote = re.escape(quote)
    parts = (
        # The start of a number may have been masked in an earlier write.
        rf"(?P<number>(?:-?\d|{quote}\[masked\]{quote}[\d.eE+-])[\d.eE+-]*+)",
        rf"{quote}(?P<text>(?:{character})*+)(?:{quote})?",
        r'(?P<opening>[\[{])|(?P<closing>[\]}])|[:,]|(?P<outer_end>")',
        # Where the value is no JSON after all, an escape of the string around it must stay whole.
        r"\\++u\w{0,4}|\\\\",
    )
    return re.compile("|".join(parts), re.ASCII)


def _read_bearer(text: str, spans: list[Span], at: int) -> int:
    token = _BEARER.match(text, at + len("bearer"))
    if token is None or token["parameter"] or _AFTER_BEARER_IN_PROSE.fullmatch(token["bare"]):
        return at
    if may_be_credential(token["bare"]):
        spans.append(Span(*token.span("bare")))
    return token.end()


def _read_jwt(text: str, spans: list[Span], at: int) -> int:
    token = _JWT.match(text, at)
    if token and token["parts"]:
        spans.append(Span(*token.span()))
    return token.end() if token else at


def _read_issued_key(text: str, spans: list[Span], at: int) -> int:
    word = _WHOLE_WORD.match(text, at)
    if word and is_issued_key(word[0]):
        spans.append(Span(*word.span()))
    return word.end() if word else at


def _read_after_mask(text: str, spans: list[Span], at: int) -> int:
    """The rest of a credential whose start came in an earlier write."""
    if rest := _AFTER_MASK.match(text, at):
        spans.append(Span(*rest.span()))
    return at


def _read_login(text: str, spans: list[Span], at: int) -> None:
    if not (login := _LOGIN.match(text, at)):
        return
    if login["password"] and not re.match(r"\d{1,5}[?#]|\[hidden\]|\$?[<{]", login["password"]):
        spans.append(Span(*login.span("password")))
    if len(login["user"]) >= 20 and looks_random(login["user"]):
        spans.append(Span(*login.span("user")))


_READERS: dict[str, tuple[_Reader, ...]] = {
    **dict.fromkeys(KEY_HINTS, (_read_name,)),
    # Each hint costs a pass over the text, so prefixes that start alike share one.
    **dict.fromkeys((re.sub("^xox.*", "xox", each.lower()) for each in KEY_PREFIXES), (_read_issued_key,)),
    "bearer": (_read_name, _read_bearer),
    "eyj": (_read_jwt,),
    MASKED: (_read_after_mask,),
}
