"""`check` and `diff`, for Python callers and for the commands."""

import asyncio
import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TypedDict, Unpack

from debug_server.bounded import own_environment
from debug_server.check.analysis.checkup import Checkup
from debug_server.check.collect.observed import MAX_DEPTH, Survey
from debug_server.check.collect.survey import survey_server
from debug_server.check.compare.comparison import Comparison, compare, compare_with_known_good
from debug_server.check.compare.snapshot import Snapshot
from debug_server.client.connection import ConnectError
from debug_server.client.target import TIMEOUT_SECONDS, Target, full_url
from debug_server.names import DEBUG_TOOL
from debug_server.protocol.redaction import redact, remembered
from debug_server.protocol.spec import ERAS, Era, Json
from debug_server.protocol.values import descendants
from debug_server.report.files import SavedFileError, read_json

Server = str | Sequence[str] | Target

_KNOWN_GOOD_TIMEOUT = 60


class Options(TypedDict, total=False):
    # The tools to call, each with its arguments. No other is ever called.
    calls: Mapping[str, Json] | Sequence[tuple[str, Json]]
    headers: Mapping[str, str]
    connector_url: str | None
    browser: bool
    screenshots: Path | None
    era: Era | None
    timeout: float


async def check_async(server: Server, **options: Unpack[Options]) -> Checkup:
    """Checks the server at a URL, or the one that a command serves on stdio."""
    if unknown := options.keys() - Options.__optional_keys__:
        raise TypeError(f"check has no option named {', '.join(sorted(unknown))}")
    calls, connector_url, era = options.get("calls", ()), options.get("connector_url"), options.get("era")
    if era not in (None, *ERAS):
        raise ValueError(f"era is {' or '.join(ERAS)}, not {era!r}")
    if not isinstance(server, Target):
        server = Target.at(server, options.get("headers"), options.get("timeout", TIMEOUT_SECONDS))
    wanted_calls = list(calls.items() if isinstance(calls, Mapping) else calls)
    survey = Survey(
        replace(server, call_arguments=[arguments for _, arguments in wanted_calls]),
        connector_url=full_url(connector_url) if connector_url else "",
        wanted_calls=wanted_calls,
        wants_browser=options.get("browser", False),
        eras=(era,) if era else ERAS,
    )
    await survey_server(survey)
    if survey.wants_browser:
        from debug_server.check.collect.browser import mount_views

        await mount_views(survey, options.get("screenshots"))
    return await asyncio.to_thread(Checkup.of, survey)


def check(server: Server, **options: Unpack[Options]) -> Checkup:
    """As `check_async`, for code with no event loop of its own."""
    return asyncio.run(check_async(server, **options))


def diff(first: Checkup | Snapshot | Path, second: Checkup | Snapshot | Path | None = None) -> Comparison:
    """Compares two checks or saved snapshots; with one, compares it with known-good output.

    Raises ConnectError if either side never answered, since there is then nothing to compare.
    """
    theirs = _snapshot(first)
    return compare_with_known_good(theirs, known_good()) if second is None else compare(theirs, _snapshot(second))


@cache
def known_good() -> Snapshot:
    """What this package's own server answers now, in a process of its own and with none of the user's settings."""
    command = (sys.executable, "-P", "-m", "debug_server", "--stdio")
    target = Target(command=command, timeout=_KNOWN_GOOD_TIMEOUT, environment=own_environment())
    with ThreadPoolExecutor() as pool:
        # A thread of its own, since the caller may be in an event loop. The modern era needs only one process.
        checking = pool.submit(check, target, calls={DEBUG_TOOL: {}}, era="modern")
        return _snapshot(checking.result())


def _snapshot(side: Checkup | Snapshot | Path) -> Snapshot:
    if isinstance(side, Path):
        snapshot = read_json(side, Snapshot, "a snapshot from `check --save`")
        parts = [dict(contract) for contract in snapshot.eras.values()]
        if any(depth > 2 * MAX_DEPTH for depth, _ in descendants(parts)):
            raise SavedFileError(f"{side} is nested more deeply than any snapshot")
        # An earlier release saved some credentials.
        snapshot.eras = {era: contract.redacted(remembered()) for era, contract in snapshot.eras.items()}
        snapshot.target = redact(snapshot.target)
    else:
        snapshot = side.snapshot if isinstance(side, Checkup) else side
    if not snapshot.eras:
        why = "; ".join(f"{finding.id}: {finding.evidence}" for finding in snapshot.findings[:1])
        raise ConnectError(f"nothing to compare: {snapshot.target} completed no handshake ({why})")
    return snapshot
