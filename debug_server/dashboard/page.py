"""The dashboard's page. It holds nothing private: its script asks the API for that."""

import base64
import hashlib
import re

from starlette.responses import HTMLResponse, Response

from debug_server.dashboard.replies import PRIVATE
from debug_server.documents import document


def dashboard_page(*, is_relay: bool = False) -> Response:
    page = document("dashboard", {"isRelay": is_relay})
    scripts = _hashes(r'<script type="module">(.*?)</script>', page)
    styles = _hashes(r"<style>(.*?)</style>", page)
    policy = (
        f"default-src 'none'; script-src {scripts}; style-src {styles}; img-src data:; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    )
    return HTMLResponse(page, headers=PRIVATE | {"content-security-policy": policy})


def _hashes(pattern: str, page: str) -> str:
    digests = (hashlib.sha256(code.encode()).digest() for code in re.findall(pattern, page, re.DOTALL))
    return " ".join(f"'sha256-{base64.b64encode(digest).decode()}'" for digest in digests)
