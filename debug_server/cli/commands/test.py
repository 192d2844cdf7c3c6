"""`debug-server test`."""

import json
import math
from typing import TYPE_CHECKING, Annotated, Any

import typer

from debug_server.cli.exits import could_not_run
from debug_server.cli.outputs import (
    AllowDrop,
    AllowOtherClient,
    BaselineFile,
    BaselineOptions,
    HtmlFile,
    JsonFile,
    JunitFile,
    UpdateBaseline,
    prepare_outputs,
)
from debug_server.cli.own_variants import LoadFiles, load_own
from debug_server.cli.target import split_command
from debug_server.protocol.redaction import redact_command
from debug_server.protocol.spec import ERAS, Era, Json

if TYPE_CHECKING:
    from debug_server.variants import Variant

_PATIENCE_SECONDS = 12
_TIMEOUT_SECONDS = 120
_DRIVERS = "python-sdk, reference, inspector, codex, claude-code, gemini-cli, opencode"


def _option(metavar: str, purpose: str, **more: Any) -> Any:
    return typer.Option(metavar=metavar, help=purpose, **{"show_default": False, **more})


def command(
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="[-- COMMAND]", help="A host to run once for each variant.", show_default=False),
    ] = None,
    driver: Annotated[str | None, _option("NAME", f"{_DRIVERS}, or your own as module:name.")] = None,
    agent: Annotated[bool, typer.Option("--agent", help="COMMAND is an agent: give it the scripted model.")] = False,
    name: Annotated[str | None, _option("TEXT", "The host's name in reports.")] = None,
    arguments: Annotated[str | None, _option("JSON", "Arguments of debug-tool, for every call.")] = None,
    transport: Annotated[str, _option("http|stdio", "How the host reaches the server.", show_default=True)] = "http",
    only: Annotated[list[str] | None, _option("PATTERN", "Ids, families or globs, separated by commas.")] = None,
    load: LoadFiles = None,
    era: Annotated[str | None, _option("legacy|modern", "The protocol era that the host should use.")] = None,
    json_file: JsonFile = None,
    junit: JunitFile = None,
    html: HtmlFile = None,
    baseline: BaselineFile = None,
    update_baseline: UpdateBaseline = False,
    allow_drop: AllowDrop = False,
    allow_other_client: AllowOtherClient = False,
    jobs: Annotated[int | None, _option("N", "How many variants to run at the same time.", min=1)] = None,
    patience: Annotated[
        float,
        _option(
            "SECONDS", "Idle timeout: a host that is silent for this long counts as hung.", min=1, show_default=True
        ),
    ] = _PATIENCE_SECONDS,
    timeout: Annotated[
        float, _option("SECONDS", "Timeout for connecting, and for each call.", min=1, show_default=True)
    ] = _TIMEOUT_SECONDS,
    server: Annotated[str | None, _option("URL", "Use this running debug-server instead of starting one.")] = None,
    token: Annotated[str | None, _option("TEXT", "That server's token.", envvar="DEBUG_SERVER_TOKEN")] = None,
) -> None:
    """Run a host against the variants, and grade how it handles each one.

    COMMAND gets MCP_URL, MCP_TOOL, MCP_ARGUMENTS and MCP_VARIANT in its environment, and {url}, {tool} and
    {arguments} in its arguments are replaced. Its last line of output gives the call's outcome: {"result": ...},
    {"error": "..."} or {"model": "the text given to the model"}.

    With --agent no output is needed. It also gets MCP_PROMPT and MCP_MODEL_URL, or {prompt} and {model_url}, and the
    base URLs and keys of OpenAI, Anthropic and Gemini point to a scripted model, which records what it gets.

    Exit status: 0 as expected; 1 for a change from the baseline or, with no baseline, a fail; 2 if it could not run,
    observed nothing or lost evidence, or if an update of the baseline was refused.
    """
    stray, host_command = split_command(words)
    if stray or bool(driver) == bool(host_command):
        could_not_run("name one host: --driver NAME, or `--` and then a command that calls $MCP_TOOL at $MCP_URL")
    if math.isnan(patience + timeout):
        could_not_run("--patience and --timeout take a number of seconds")
    given, is_stdio = _arguments(arguments), _is_stdio(transport, server)
    load_own(load)
    pattern = ",".join(only) if only else None
    variants, chosen_era = _selected(pattern), _era(era)
    outputs = prepare_outputs(
        {"--json": json_file, "--junit": junit, "--html": html},
        BaselineOptions(baseline, update_baseline, allow_drop, allow_other_client),
        host_command,
    )

    from debug_server.hosts.driver import DriverError
    from debug_server.hosts.drivers import load_driver
    from debug_server.hosts.drivers.agent import AgentCommand
    from debug_server.hosts.drivers.command import Command
    from debug_server.hosts.runner.suite import Plan
    from debug_server.hosts.runner.supervisor import supervise
    from debug_server.hosts.runner.trial import Patience

    try:
        host = load_driver(driver) if driver else (AgentCommand if agent else Command)(host_command)
    except DriverError as error:
        could_not_run(str(error))
    if agent and not host.uses_model:
        could_not_run(f"--agent is for a command, and the driver {driver} does not use the scripted model")
    again = ["debug-server", "test", *(["--driver", driver] if driver else []), *(["--era", era] if era else [])]
    again += ["--agent"] * agent + ["--transport", "stdio"] * is_stdio
    again += [word for file in load or () for word in ("--load", str(file))]
    again += ["--arguments", json.dumps(given)] if given else []
    again += ["--patience", f"{patience:g}"] if patience != _PATIENCE_SECONDS else []
    again += ["--timeout", f"{timeout:g}"] if timeout != _TIMEOUT_SECONDS else []

    def reproduce(only: str) -> str:
        return redact_command([*again, "--only", only, *(["--", *host_command] if host_command else [])])

    plan = Plan(
        variants, Patience(patience, timeout), reproduce, chosen_era, jobs, given, is_stdio, (name or "").strip()
    )
    report, unusable = supervise(host, plan, server, token)
    outputs.finish(report, only=pattern, unusable=unusable)


def _arguments(typed: str | None) -> Json:
    try:
        given = json.loads("{}" if typed is None else typed)
    except (ValueError, RecursionError) as error:
        could_not_run(f"--arguments is not JSON: {error}")
    if not isinstance(given, dict):
        could_not_run('--arguments must be a JSON object, such as {"includeStructuredContent": false}')
    if not given.keys().isdisjoint({"variant", "pin"}):
        could_not_run("--arguments cannot choose or pin a variant. Use --only")
    return given


def _is_stdio(typed: str, server: str | None) -> bool:
    if (transport := typed.strip().lower()) not in ("http", "stdio"):
        could_not_run(f"--transport is http or stdio, not {typed!r}")
    if transport == "stdio" and server:
        # The command that the host starts holds the server's token.
        could_not_run("--transport stdio starts its own server, so leave out --server")
    return transport == "stdio"


def _era(typed: str | None) -> Era | None:
    era = next((era for era in ERAS if era == (typed or "").strip().lower()), None)
    if typed is not None and era is None:
        could_not_run(f"--era is legacy or modern, not {typed!r}")
    return era


def _selected(pattern: str | None) -> "list[Variant]":
    """Each term must select something, so that a typo cannot narrow a run unnoticed."""
    from debug_server.host_checks import CHECKS
    from debug_server.host_checks.rows import CONTROL
    from debug_server.text import nearest
    from debug_server.variants import CATALOGUE, FAMILIES, matching

    if pattern is None:
        return list(CATALOGUE.values())
    terms = [term.strip() for term in pattern.lower().split(",") if term.strip()]
    if not terms:
        could_not_run("--only is empty, so it selects nothing")
    # The control always runs, and the checks are judged on it.
    terms = [term for term in terms if term != CONTROL.id and term not in CHECKS]
    for term in terms:
        if not matching(term):
            close = nearest(term, [*CATALOGUE, *FAMILIES])
            hint = f"The closest names are {', '.join(close)}" if close else "`debug-server variants` lists them"
            could_not_run(f"--only {term[:100]!r} selects no variant. {hint}")
    return matching(",".join(terms)) if terms else []
