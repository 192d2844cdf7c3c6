"""Writes docs/checks.md from the checks themselves."""

from itertools import groupby

from debug_server.verdicts import CHECKS
from debug_server.verdicts.registry import ONE_MOUNT
from tests.support.paths import ROOT

IF_BROKEN = {"must": "`fail`", "should": "`warn`", "fact": "always `info`"}


def checks_page():
    automatic = sum(check.needs == ONE_MOUNT for check in CHECKS.values())
    lines = [
        "# The checks of a host",
        "",
        "<!-- Written by `python -m tests.verdicts.checks_page`. -->",
        "",
        f"There are {len(CHECKS)} checks, and {automatic} of them need only one mount of `debug-tool` with no click.",
        "A few of those apply in one era only. Each id is permanent, and links to its clause.",
        "[Verdicts](verdicts.md) says how to run them and what the results mean.",
    ]
    for group, checks in groupby(CHECKS.values(), lambda check: check.group):
        lines += ["", f"## {group}", "", "| Id | The host | If broken | Needs |", "|---|---|---|---|"]
        for check in checks:
            title = check.title.replace("_meta", "`_meta`")
            lines.append(f"| [`{check.id}`]({check.clause}) | {title} | {IF_BROKEN[check.level]} | {check.needs} |")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    (ROOT / "docs" / "checks.md").write_text(checks_page(), "utf-8")
