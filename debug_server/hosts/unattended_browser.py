"""A browser for a sign-in with nobody there: it follows a URL's redirects. As a program, it needs only Python."""

import shlex
import sys
from urllib.request import ProxyHandler, build_opener

# For the variable BROWSER.
BROWSER = f"{shlex.join([sys.executable, '-I', '-S', __file__])} %s"

_SECONDS = 60


def follow_redirects(url: str) -> None:
    """Raises OSError if they end on an error page, where a person would be stuck too."""
    if url.startswith(("http://", "https://")):
        build_opener(ProxyHandler({})).open(url, timeout=_SECONDS).close()


if __name__ == "__main__":
    try:
        follow_redirects(sys.argv[1])
    except OSError as error:
        # Not a failure, after which the caller would try the user's real browser.
        print(error)
