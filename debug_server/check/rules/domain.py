"""`_meta.ui.domain`, whose format each host sets. Claude takes only its own, and ChatGPT needs one for submission."""

import re
from typing import Any

from debug_server.check.collect.as_claude import CLAUDE_AGENT
from debug_server.check.collect.observed import View
from debug_server.check.rule import Findings, Sighting, rule
from debug_server.protocol.csp import similar_urls
from debug_server.protocol.spec import CLAUDE_SUFFIX, claude_domain
from debug_server.protocol.values import shown, text_at

CLAUDE = f"Claude takes the first 32 hex digits of the SHA-256 of the connector's URL, then {CLAUDE_SUFFIX}"
FIELD = "view.contents.0._meta.ui.domain"

_CLAUDE_FORMAT = re.compile("[0-9a-f]{32}" + re.escape(CLAUDE_SUFFIX))


def _connector_url(view: View) -> str:
    return view.survey.connector_url or view.survey.target.url


def _domain(view: View) -> Any:
    """What Claude gets: a server may send each host its own."""
    return view.survey.domains_for_claude.get(view.uri, view.ui.get("domain"))


def _right_one(view: View) -> str:
    if not (url := _connector_url(view)):
        return "Send no `domain` on stdio."
    return (
        f"To the User-Agent {CLAUDE_AGENT}, send no `domain`, or for {url}, {claude_domain(url)}. "
        "Keep your own origin for ChatGPT, which asks for one when you submit the app."
    )


@rule(
    View,
    "domain.format",
    "warning",
    CLAUDE,
    expected=f"For Claude, `domain` is absent, or 32 hex digits and {CLAUDE_SUFFIX}, with no scheme.",
    fix='Send each host its own `domain`, by User-Agent. Claude refuses any other with "Invalid ui.domain format".',
    field=FIELD,
)
def format(view: View) -> Findings:
    domain = _domain(view)
    if isinstance(domain, str) and not _CLAUDE_FORMAT.fullmatch(domain):
        almost = ", which is almost right" if "claudemcpcontent" in domain.lower() else ""
        said = f"domain is {shown(domain)}{almost}"
        if view.survey.target.url and view.uri not in view.survey.domains_for_claude and not almost:
            yield Sighting(f"{said}; the view could not be read again as Claude", _right_one(view), "note")
        else:
            yield Sighting(f'{said}; Claude says "Invalid ui.domain format"', _right_one(view))


@rule(
    View,
    "domain.mismatch",
    "error",
    CLAUDE,
    expected="A Claude domain is the hash of the connector's URL, character for character.",
    fix="Hash the URL exactly as it is entered in Claude, or remove `domain`. Pass that URL as --connector-url.",
    field=FIELD,
)
def mismatch(view: View) -> Findings:
    domain, url = str(_domain(view)), _connector_url(view)
    if not url or not _CLAUDE_FORMAT.fullmatch(domain) or domain == claude_domain(url):
        return
    hashed = next((other for other in similar_urls(url) if claude_domain(other) == domain), None)
    said = f"domain is {domain}, " + (
        f"the hash of {shown(hashed)} and not of {url}" if hashed else f"not the hash of {url}"
    )
    if view.survey.connector_url:
        yield Sighting(said, _right_one(view))
    else:
        unsure = f"{_right_one(view)} If Claude is given another URL, pass it as --connector-url."
        yield Sighting(said, unsure, "note" if view.survey.target.is_local else "warning")


@rule(
    View,
    "domain.stdio",
    "warning",
    CLAUDE,
    expected="A server that Claude runs on stdio sets no `domain`, since it has no URL to hash.",
    fix="Remove `domain`. If the server is also deployed, pass its URL as --connector-url to check the hash.",
    field=FIELD,
)
def stdio(view: View) -> Findings:
    if not _connector_url(view) and _CLAUDE_FORMAT.fullmatch(domain := text_at(view.ui, "domain")):
        yield f"domain is {domain}"
