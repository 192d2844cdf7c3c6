"""A browser for `BROWSER` that follows a URL's redirects, and nothing else."""

import shlex
import sys
from urllib.request import ProxyHandler, build_opener

BROWSER = f"{shlex.join([sys.executable, '-I', '-S', __file__])} %s"

if __name__ == "__main__":
    print("A browser may print anything.")
    try:
        build_opener(ProxyHandler({})).open(sys.argv[1], timeout=60)
    finally:
        # After a failure, Python would try the machine's real browsers.
        sys.exit(0)
