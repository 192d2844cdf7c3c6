"""The two pages that a person may see during a login."""

from html import escape
from urllib.parse import urlsplit

from debug_server.text import printable
from debug_server.variants.login import OAuthError
from debug_server.variants.steps import Delivery

_HEADERS = {
    "content-type": "text/html; charset=utf-8",
    "cache-control": "no-store",
    # No form-action: browsers apply it to the redirect that follows the form.
    "content-security-policy": "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'",
    "referrer-policy": "same-origin",
}
_STYLE = """
:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
body { max-width: 34rem; margin: 10vh auto; padding: 0 1rem; overflow-wrap: anywhere }
h1 { font-size: 1.4rem } dt { font-weight: 600 } dd { margin: 0 0 .75rem }
button { font: inherit; padding: .5rem 1.5rem; margin: .5rem .5rem 0 0 }
"""


def consent(client_name: str, redirect_uri: str, scope: str, resource: str) -> Delivery:
    parts = urlsplit(redirect_uri)
    destination = parts.hostname if parts.scheme == "https" else f"the app that opens {parts.scheme}: links"
    rows = {
        "You will be sent to": redirect_uri,
        "The app calls itself (not verified)": printable(client_name, 100) or "no name",
        "It asks for": printable(scope, 200) or "the default scope",
        "At": resource,
    }
    return _page(
        200,
        f"Sign in and go to {destination}?",
        "<p>This is a test login of debug-server. It needs no password, and opens only made-up data. "
        "Continue only if you started this login and trust that address.</p><dl>"
        + "".join(f"<dt>{label}</dt><dd>{escape(value)}</dd>" for label, value in rows.items())
        + '</dl><form method="post"><button name="decision" value="allow">Allow</button>'
        '<button name="decision" value="deny">Deny</button></form>',
    )


def refusal(error: OAuthError) -> Delivery:
    return _page(error.status, "This login cannot continue", f"<p>{escape(str(error))}</p>")


def _page(status: int, title: str, content: str) -> Delivery:
    head = '<!doctype html><html lang="en"><meta name="viewport" content="width=device-width">'
    page = f"{head}<title>debug-server login</title><style>{_STYLE}</style><h1>{escape(title)}</h1>{content}"
    return Delivery([page.encode()], status, dict(_HEADERS))
