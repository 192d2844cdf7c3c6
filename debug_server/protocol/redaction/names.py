"""The one list of names that suggest a credential, and the values that are none under any name."""

import re
from functools import lru_cache

# What stands for a credential in the journal, and in a command's output.
MASKED = "[masked]"
HIDDEN = "[hidden]"

# In lower case, every secret key holds one of the first, and every other secret setting ends in one of the second.
KEY_HINTS = (
    *("token", "secret", "pass", "pwd", "key", "auth", "credential"),
    *("cookie", "bearer", "jwt", "assertion", "verifier"),
)
SETTING_HINTS = ("sig", "signature", "_pat")
# How the codes, secrets and tokens of our own login start.
OWN_KEY_PREFIX = "mcpdbg_"
# How the keys of well-known services start.
KEY_PREFIXES = (
    *("sk-", "sk_", "rk_", "ghp_", "gho_", "ghs_", "ghu_", "github_pat_", "glpat-"),
    *("xoxb-", "xoxp-", "AKIA", "AIza", "hf_", "npm_", OWN_KEY_PREFIX),
)

_WORD = re.compile(r"[A-Z]+s?(?![a-z])|[A-Z]?[a-z]+")
# Matched at the end of words that are joined by spaces. Only the long ones may be the end of a word, as in PGPASSWORD.
_SECRET = re.compile(
    r"(?:token|secret|password|passwd|pass ?phrase|passcode|credential|cookie|authorization"
    r"|(?:api|access|private|secret|auth|signing|encryption|master|license|subscription|session|account) ?key"
    r"|\b(?:auth|authentication|bearer|jwt|client assertion|code verifier|(?:db|smtp|admin|user) pass))s?$"
)
# Common in data, but in a header, a variable, a flag or a query, they name a credential.
_SECRET_SETTING = re.compile(r"\b(?:keys?|pass|pwd|sig|signature|assertion|pat)$")
_ORDINARY = re.compile(
    r"(?:(?:progress|page|pagination|paging|next|prev|previous|continuation|cursor|sync|delta|resume|resumption"
    r"|cancel|cancellation|idempotency|start|end|stop|eos|bos|pad|design|per|max|min) ?token"
    r"|(?:sort|primary|foreign|partition|cache|idempotency|public|web ?socket|object|project|issue|row) ?keys?"
    r"|\b(?:allow|no|skip|use|has|with|require|requires|enable|disable) \w+)$"
)
# Other plurals, such as `maxTokens`, are counts.
_SECRET_TOKENS = re.compile(r"(?:^|access|refresh|id|api|auth|bearer|session|secret|user|jwt) ?tokens$")
# A setting that ends so says something about a credential, and does not hold it.
_DESCRIBING = re.compile(
    r"\b(?:file|path|dir|sock|url|uri|endpoint|host|port|server|domain|type|mode|method|scheme|name|count|limit|budget"
    r"|size|length|ttl|timeout|expiry|enabled|required|provider|scopes?|format|version|env|var|id|user|username"
    r"|realm|issuer|audience|region)$"
)
_NO_CREDENTIAL = re.compile(
    r"|true|false|yes|no|on|off|none|null|undefined|required|optional|bearer|basic|\d{1,3}"
    # A placeholder, a variable, or a file's name.
    r"|(?-i:TOKEN|KEY|VALUE|TEXT|YOUR[_-][A-Z_-]+)|<.*|\$?\{.*|(?-i:\$[A-Z_]+\.?)|--[a-z-]+|….*|\.\.\..*|\[hidden\].*"
    r"|(?:process\.env|os\.environ)\b.*|\$\(.*"
    r"|(?:~|\.{0,2})/[\w./-]*\.\w{1,5}",
    re.IGNORECASE | re.DOTALL,
)
_PASSWORD_OR_DATA = re.compile(r"\b(?:pass|pwd)$")
_NO_PASSWORD = re.compile(
    r"(?:[~.]*[/\\]|[a-z]:[/\\]).*|.{,5}|.*\s.*|passed|failed|skipped|pending|unknown", re.I | re.S
)
_KEY_OR_DATA = re.compile(r" key$")
_DATA_KEY = re.compile(
    r"\b(?:item|entry|record|node|parent|entity|file|message|thread|group|dedupe?|unique|lookup) key$"
)
# A coin's symbol, or its public address.
_COIN = re.compile(r"[a-z]{,2}[A-Z]{2,5}|0x[0-9a-fA-F]{40}")
_ISSUED_KEY = re.compile(rf"(?:{'|'.join(KEY_PREFIXES)})([\w-]{{16,300}})")
_TOKEN_CHARACTERS = re.compile(r"\w[\w.~+/=:-]{7,}", re.ASCII)


def is_secret_key(name: str) -> bool:
    """For a key in JSON, where `key` and `tokenCount` are data. It may be spelled as a variable or a header."""
    return len(name) <= 100 and _is_secret(name, (name.isupper() and "_" in name) or name.startswith(("X-", "x-")))


def is_ambiguous_key(name: str) -> bool:
    """For a key in JSON such as `pwd` or `openaiKey`, where only the value can tell."""
    return len(name) <= 100 and bool(_ambiguous_kind(name))


def is_secret_member(name: str, value: str) -> bool:
    if not is_ambiguous_key(name) or not may_be_credential(value):
        return False
    # Its start may have been masked in an earlier write.
    if value.startswith(MASKED):
        return True
    if _ambiguous_kind(name) == "password":
        return not _NO_PASSWORD.fullmatch(value)
    return len(value) >= 16 and looks_random(value) and not re.search(r"\.[a-z]{2,4}$", value)


@lru_cache(maxsize=1024)
def _ambiguous_kind(name: str) -> str:
    words = " ".join(_WORD.findall(name)).lower()
    if _ORDINARY.search(words) or _DATA_KEY.search(words):
        return ""
    return "password" if _PASSWORD_OR_DATA.search(words) else "key" if _KEY_OR_DATA.search(words) else ""


def is_coin(name: str, value: str) -> bool:
    """As in `{"token": "USDC"}`."""
    return bool(_COIN.fullmatch(value)) and name.lower().endswith(("token", "tokens"))


def is_secret_label(name: str) -> bool:
    """For a name that is itself a value, as in `{"name": "X-Api-Key", "value": "…"}`."""
    return is_secret_key(name) if name.isalpha() else " " not in name and len(name) <= 100 and is_secret_setting(name)


def is_describing(name: str) -> bool:
    """Whether a key such as `scopes` or `clientId` says something about a credential, and does not hold it."""
    return bool(_DESCRIBING.search(" ".join(_WORD.findall(name[-100:])).lower()))


def is_secret_setting(name: str) -> bool:
    """For a header, a variable, a flag, or a parameter of a query or a form."""
    return _is_secret(name[-100:], True)


@lru_cache(maxsize=1024)
def _is_secret(name: str, is_setting: bool) -> bool:
    words = [word.lower() for word in _WORD.findall(name)]
    whole = " ".join(words)
    if not is_setting:
        return _ends_in_secret(re.sub(r" (?:value|header)$", "", whole), False)
    if _DESCRIBING.search(whole) or name == "PWD":
        return False
    return any(_ends_in_secret(" ".join(words[:count]), True) for count in range(1, len(words) + 1))


def _ends_in_secret(words: str, is_setting: bool) -> bool:
    if _ORDINARY.search(words):
        return False
    if words.endswith("tokens"):
        return bool(_SECRET_TOKENS.search(words))
    return bool(_SECRET.search(words) or (is_setting and _SECRET_SETTING.search(words)))


def may_be_credential(value: str) -> bool:
    return not _NO_CREDENTIAL.fullmatch(value)


def is_word(value: str) -> bool:
    """Whether it could be a word of a sentence."""
    return bool(re.fullmatch(r"[A-Z]?[a-z]{1,14}(?:-[a-z]{1,14})?|[A-Z]{1,8}", value.rstrip(".:?!")))


def is_issued_key(value: str) -> bool:
    """Unlike `hf_hub_download_timeout`, or base64 that happens to start so."""
    if not (key := _ISSUED_KEY.fullmatch(value)):
        return False
    return len(value) in (20, 39) if value[0] == "A" else _has_jumbled_part(key[1])


def looks_random(value: str) -> bool:
    """Unlike a version, a date, a region, a path or a model's name."""
    if not _TOKEN_CHARACTERS.fullmatch(value) or "://" in value:
        return False
    return is_issued_key(value) or _has_jumbled_part(value)


def _has_jumbled_part(value: str) -> bool:
    return any(map(_is_jumbled, re.findall(r"[A-Za-z0-9]{6,}", value)))


def _is_jumbled(run: str) -> bool:
    changes = len(re.findall(r"\d(?=[A-Za-z])|[A-Za-z](?=\d)", run))
    return changes >= 2 or (len(run) >= 16 and (changes > 0 or len(re.findall("[a-z][A-Z]", run)) > len(run) / 6))
