"""Rewrites headings.txt from clones of the specs' repositories, at their default branch.

    python -m tests.clauses.refresh --core DIR --ext-apps DIR --ext-tasks DIR

The lines of a repository that is left out stay as they are.
"""

import argparse
import re
import subprocess
from collections import Counter
from pathlib import Path
from urllib.parse import quote

HEADINGS = Path(__file__).with_name("headings.txt")
SITE = "https://modelcontextprotocol.io/"

_NOTE = "# Each line is a page of a spec, then the anchors of its headings. refresh.py rewrites them.\n"


def read_headings():
    lines = (line.split() for line in HEADINGS.read_text().splitlines() if not line.startswith("#"))
    return {page: set(anchors) for page, *anchors in lines}


def anchors_in(markdown, *, is_on_site):
    """As GitHub makes them. The spec's site drops an underscore at the start of a word, and keeps &, + and /."""
    prose = re.sub(r"^ *```.*?^ *```", "", markdown, flags=re.M | re.S)
    anchors, seen = set(re.findall(r"<(?:span|a) id=\"?([\w-]+)", "" if is_on_site else prose)), Counter()
    for heading in re.findall(r"^#{1,6} +(.+)$", prose, re.M):
        words = re.sub(r"</?\w[^>]*>", "", heading).strip().lower().replace(" ", "-")
        anchor = quote(re.sub(r"[^\w&+/-]|\b_", "", words), safe="") if is_on_site else re.sub(r"[^\w-]", "", words)
        anchors.add(f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor)
        seen[anchor] += 1
    return anchors


def _pages(clone, folder):
    def git(*words):
        return subprocess.run(["git", "-C", clone, *words], capture_output=True, text=True, check=True).stdout

    paths = git("ls-tree", "-r", "--name-only", "HEAD", folder).split()
    return {path: git("show", f"HEAD:{path}") for path in paths if path.endswith((".md", ".mdx"))}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("core", "ext-apps", "ext-tasks"):
        parser.add_argument(f"--{name}", dest=name, metavar="DIR")
    headings = read_headings()
    for name, clone in vars(parser.parse_args()).items():
        if not clone:
            continue
        start = SITE if name == "core" else f"https://github.com/modelcontextprotocol/{name}/blob/main/"
        headings = {page: anchors for page, anchors in headings.items() if not page.startswith(start)}
        for path, text in _pages(clone, "docs/specification" if name == "core" else "specification").items():
            page = re.sub(r"^docs/|(/index)?\.mdx$", "", path) if name == "core" else path
            if not page.startswith("specification/draft") or name != "core":
                headings[start + page] = anchors_in(text, is_on_site=name == "core")
    HEADINGS.write_text(_NOTE + "".join(" ".join([page, *sorted(headings[page])]) + "\n" for page in sorted(headings)))


if __name__ == "__main__":
    main()
