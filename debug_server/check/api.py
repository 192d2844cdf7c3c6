"""`check` and `diff`, for Python callers and for the commands."""

import asyncio
import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TypedDict, Unpack, get_args

from debug_server.bounded import own_environment
from debug_server.check.analysis.checkup import Checkup, FailOn
from debug_server.check.analysis.ignoring import matching_rules
from debug_server.check.collect.login.observed import SignIn
from debug_server.check.collect.login.walk import walk_login
from debug_server.check.collect.observed import MAX_DEPTH, Survey
from debug_server.check.collect.shell import find_needed_variables
from debug_server.check.collect.survey import survey_server
from debug_server.check.compare.comparison import Comparison, compare, compare_with_known_good
from debug_server.check.compare.snapshot import Snapshot, redacted
from debug_server.check.reports import report_outputs, write_reports
from debug_server.client.arguments import read_arguments
from debug_server.client.connection import ConnectError
from debug_server.client.login import LoginOptions
from debug_server.client.resolve import Where, resolve_target
from debug_server.client.target import TIMEOUT_SECONDS, Target, TargetError, full_url
from debug_server.names import DEBUG_TOOL
from debug_server.protocol.redaction import redact, remembered
from debug_server.protocol.spec import ERAS, Era, Json
from debug_server.protocol.values import values_at
from debug_server.report.file_kinds import is_recording
from debug_server.report.files import SavedFileError, check_outputs, read_json

Server = Where | Target

_KNOWN_GOOD_TIMEOUT = 60


class Options(TypedDict, total=False):
    # The tools to call, each with its arguments or a file that holds them.
    calls: Mapping[str, Json | Path] | Sequence[tuple[str, Json | Path]]
    # The entry, if the server is a settings file with several.
    server_name: str | None
    headers: Mapping[str, str]
    # Signs in with the browser.
    login: bool | LoginOptions | None
    # None stands for this process's value of that variable.
    env: Mapping[str, str | None]
    cwd: str | Path | None
    connector_url: str | None
    browser: bool
    offline: bool
    screenshots: Path | None
    # Rule ids, or patterns such as `schema.*`.
    ignore: Sequence[str]
    fail_on: FailOn
    junit: str | Path | None
    html: str | Path | None
    era: Era | None
    timeout: float


async def check_async(server: Server, **options: Unpack[Options]) -> Checkup:
    """Checks the server at a URL, behind a command on stdio, in a host's settings file or in a recording."""
    if unknown := options.keys() - Options.__optional_keys__:
        raise TypeError(f"check has no option named {', '.join(sorted(unknown))}")
    for name, allowed in (("era", ERAS), ("fail_on", get_args(FailOn))):
        if options.get(name) not in (None, *allowed):
            raise ValueError(f"{name} is {' or '.join(allowed)}, not {options.get(name)!r}")
    ignored = matching_rules(options.get("ignore", ()))
    outputs = report_outputs(options.get("junit"), options.get("html"))
    survey = _planned(server, options)
    check_outputs(outputs, [*survey.target.command, survey.target.recording or ""])
    if survey.wants_browser:
        from debug_server.check.collect.browser import mount_views

        await mount_views(survey, _collect(survey, ignored), options.get("screenshots"))
    else:
        await _collect(survey, ignored)
    if survey.sign_in and survey.target.login:
        from debug_server.check.collect.login.sign_in import use_up_login

        await use_up_login(survey, survey.target.login, survey.sign_in)
    checkup = await asyncio.to_thread(Checkup.of, survey, ignored, options.get("fail_on") or "error")
    write_reports(checkup, outputs)
    return checkup


def _planned(server: Server, options: Options) -> Survey:
    if not isinstance(server, Target):
        server = resolve_target(
            server,
            server_name=options.get("server_name"),
            headers=options.get("headers"),
            env=options.get("env"),
            cwd=options.get("cwd"),
            timeout=options.get("timeout", TIMEOUT_SECONDS),
        )
    if login := options.get("login"):
        from debug_server.client.login.session import with_login

        server = with_login(server, LoginOptions() if login is True else login)
    calls, connector_url, era = options.get("calls", ()), options.get("connector_url"), options.get("era")
    wanted_calls = [
        (name, read_arguments(arguments) if isinstance(arguments, Path) else arguments)
        for name, arguments in (calls.items() if isinstance(calls, Mapping) else calls)
    ]
    return Survey(
        replace(server, call_arguments=[arguments for _, arguments in wanted_calls]),
        connector_url=_connector_url(connector_url) if connector_url else "",
        wanted_calls=wanted_calls,
        wants_browser=options.get("browser", False),
        offline=options.get("offline", False),
        sign_in=SignIn() if login else None,
        eras=(era,) if era else ERAS,
    )


def _connector_url(typed: str) -> str:
    try:
        return full_url(typed)
    except TargetError as error:
        raise TargetError(f"--connector-url: {error}") from None


async def _collect(survey: Survey, ignored: frozenset[str]) -> None:
    if survey.target.recording:
        from debug_server.check.collect.recorded import read_recording

        await read_recording(survey)
        return
    if survey.sign_in and survey.target.login:
        from debug_server.check.collect.login.sign_in import sign_in

        await sign_in(survey, survey.target.login, survey.sign_in)
    if survey.target.url or survey.target.command:
        await survey_server(survey)
    if survey.target.url and not survey.login_walk and (refusal := survey.login_refusal):
        survey.login_walk = await walk_login(survey, refusal)
    if "settings.shell-variable" not in ignored:
        await find_needed_variables(survey)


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
    if isinstance(side, Path) and is_recording(side):
        with ThreadPoolExecutor() as pool:
            snapshot = pool.submit(check, side).result().snapshot
    elif isinstance(side, Path):
        snapshot = read_json(side, Snapshot, "a snapshot from `check --save`")
        parts = [dict(contract) for contract in snapshot.eras.values()]
        if values_at(parts, 2 * MAX_DEPTH + 1):
            raise SavedFileError(f"{side} is nested more deeply than any snapshot")
        # An earlier release saved some credentials.
        snapshot.eras = redacted(snapshot.eras, remembered())
        snapshot.target = redact(snapshot.target)
    else:
        snapshot = side.snapshot if isinstance(side, Checkup) else side
    if not snapshot.eras:
        why = "; ".join(f"{finding.id}: {finding.evidence}" for finding in snapshot.findings[:1])
        raise ConnectError(f"nothing to compare: {snapshot.target} completed no handshake ({why})")
    return snapshot
