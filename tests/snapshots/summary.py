"""A variant's difference from known-good, in a few lines that hold nothing that changes from run to run."""

import hashlib
import json
import re
from itertools import groupby

from debug_server import __version__
from debug_server.variants import CATALOGUE

MASKS = {
    # The SDK keeps a copy of the version for `initialize`.
    rf'(?<="version":"){re.escape(__version__)}(?=")': "0",
    r"(?<=mcp-session-id: )\w+": "«id»",
    r"(?<=\?stream=)\w+": "«id»",
    r'(?<="requestState":")[^"]+': "«signed»",
    r"\b[0-9a-f]{32}(?=[\"'])": "«id»",
    r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d\.\d+": "«time»",
    # The bytes of these depend on the versions of zlib and Pillow. A file's first bytes tell its format.
    r"[\d,]+(?= bytes of gzip)": "some",
    r"(iVBORw0KGg|SUhEUg|/9j/4A|UklGR|R0lGOD)[\w+/=]{20,}(«.*?»[\w+/=]*)?": r"\1«…»",
    re.escape(json.dumps(["none", *CATALOGUE], separators=(",", ":"))): "«every variant»",
}
LEFT_OUT = re.compile(r"«[\d,]+ [a-z ]+ left out»")
LONGEST = {"+": 700, "-": 120}


def summary(exchange):
    lines = list(exchange["notes"])
    for step in exchange["steps"]:
        response = [line for line in step["response"] if not line.startswith("content-length:")]
        changes = list(_changes(step["difference"]) if step["comparedWith"] else _joined("+", response))
        if changes:
            lines += [f"{step['title']}:", *(f"  {line}" for line in changes)]
        if any(line.startswith("+") and "left out»" in line for line in changes):
            lines.append(f"  digest of the whole response: {_digest(response)}")
    return "\n".join(lines)


def _changes(difference):
    for sign, lines in groupby(difference, key=lambda line: line[0]):
        texts = [line[1:].strip() for line in lines]
        if sign == "@":
            yield f"@ {texts[-1]}"
        elif sign in LONGEST:
            yield from _joined(sign, texts)


def _joined(sign, lines):
    text = _masked(" ".join(line or "↵" for line in lines))
    if len(text) <= LONGEST[sign] and "left out»" not in text:
        yield f"{sign} {text}"
    else:
        # With no count of what is left out, since a listing grows with the catalogue.
        yield f"{sign} {LEFT_OUT.split(text)[0][: LONGEST[sign]]}«the rest is left out»"


def _digest(response):
    return hashlib.sha256(_masked("\n".join(response)).encode()).hexdigest()[:12]


def _masked(text):
    for pattern, mask in MASKS.items():
        text = re.sub(pattern, mask, text)
    return text
