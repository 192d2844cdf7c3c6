"""Takes a host through the known-good control, then through each variant, and makes one report of it."""

import asyncio
import os
import secrets
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace

from debug_server.hosts.driver import Case, Driver, DriverError, Reply, innermost
from debug_server.hosts.grading import add_checks, grade, ungraded
from debug_server.hosts.live import LiveServer
from debug_server.hosts.model_outcome import for_report
from debug_server.hosts.observation import Observation
from debug_server.hosts.outcome import NOT_OBSERVED, outcome_of
from debug_server.hosts.runner.model_controls import model_controls, with_model_checks
from debug_server.hosts.runner.stdio_command import stdio_command
from debug_server.hosts.runner.trial import Patience, Trial
from debug_server.mocks.model.app import arguments_path
from debug_server.names import NO_VARIANT
from debug_server.protocol.spec import Era, Json, core_clause
from debug_server.report.evidence import loss_reason, why_unusable
from debug_server.report.model import Report, Result
from debug_server.variants import CATALOGUE, Variant
from debug_server.variants.duties import Duty
from debug_server.variants.families.bridge_handshake import SLOW_HANDSHAKE_SECONDS
from debug_server.variants.families.view_read import SLOW_READ_SECONDS
from debug_server.variants.points import DELIVERY, FLOW
from debug_server.variants.registry import VALID

# A view may be slow on purpose, and that silence is not the host's, however little patience was asked for.
_LEAST_PATIENCE_WITH_A_VIEW = max(SLOW_READ_SECONDS, SLOW_HANDSHAKE_SECONDS) + 3

# Not in the catalogue: it changes nothing.
CONTROL = Variant(
    "known-good",
    "A plain call on the known-good endpoint.",
    VALID,
    core_clause("server/tools#calling-tools"),
    expect="Delivers the result intact, and mounts the view if it shows views.",
)


@dataclass(frozen=True)
class Plan:
    variants: Sequence[Variant]
    patience: Patience
    # The command that runs one variant again, by its id.
    reproduce: Callable[[str], str]
    era: Era | None = None
    at_once: int | None = None
    # For each call, unless its variant sets or excludes them.
    arguments: Json = field(default_factory=dict)
    is_stdio: bool = False


class Runner:
    def __init__(self, server: LiveServer, driver: Driver, plan: Plan, on_result: Callable[[Result], None]) -> None:
        self._server, self._driver, self._plan, self._on_result = server, driver, plan, on_result
        self.has_met_a_variant = False
        self._dropped = 0
        self._prefix = f"test-{secrets.token_hex(4)}"
        self._open = asyncio.Semaphore(plan.at_once or driver.at_once)
        # A trial that only waits gives up its turn, so that waiting overlaps and working does not overload.
        self._working = asyncio.Semaphore(_cores() + 1)

    async def report(self) -> Report:
        """Raises `DriverError` if the host does not get as far as calling the known-good tool."""
        if await asyncio.to_thread(self._server.has_own_view):
            raise DriverError("the server has --view set, and only the reference view can say what a host gave it")
        async with self._driver.running():
            control = await self._observe(CONTROL)
            era = self._era_of(control)
            checks = await asyncio.to_thread(self._server.report, self._run_name(CONTROL))
            # Those that may wait for long go first, so that the run does not end on them.
            slow_first = sorted(self._plan.variants, key=lambda each: each.changes.keys().isdisjoint({FLOW, DELIVERY}))
            try:
                async with asyncio.TaskGroup() as group:
                    tasks = {each.id: group.create_task(self._result(each, era)) for each in slow_first}
                    more = model_controls(CONTROL, self._plan.arguments) if self._driver.uses_model else []
                    more_checks = [group.create_task(self._checks_on(each)) for each in more]
            except ExceptionGroup as errors:
                raise innermost(errors) from None
        results = [self._graded(CONTROL, era, control), *(tasks[each.id].result() for each in self._plan.variants)]
        again = self._plan.reproduce(CONTROL.id)
        judged = with_model_checks(checks.results, [task.result() for task in more_checks])
        results += [check.model_copy(update={"reproduce": again}) for check in judged]
        about = {"host": self._driver.name or checks.host, "client": checks.host, "era": era}
        notes = checks.model_extra or {}
        about |= {"clientName": notes["clientName"]} if "clientName" in notes else {}
        if unusable := why_unusable(checks) or (self._dropped and loss_reason(self._dropped)):
            about["unusable"] = unusable
        return Report.model_validate(about | {"results": results})

    def _era_of(self, control: Observation) -> Era:
        said = f": {control.reason}" if control.reason else ""
        if control.ending == "driver-error":
            raise DriverError(control.reason)
        if control.wire.dropped:
            raise DriverError(loss_reason(control.wire.dropped))
        if control.is_agent and control.model_input is None:
            raise DriverError(f"the host never asked the scripted model, so nothing was observed{said}")
        if not control.wire.exchanges:
            raise DriverError(f"the host never connected to the known-good server, so nothing was observed{said}")
        if (era := control.wire.era) is None:
            raise DriverError(f"the host connected to the known-good server, but never called {CONTROL.tool}{said}")
        call = control.wire.call or {}
        if self._plan.arguments and call["outcome"] == "refused":
            raise DriverError(f"the server refused --arguments: {call['reason']}")
        if self._plan.is_stdio and call["transport"] != "stdio":
            raise DriverError("--transport asks for stdio, but the host used the URL and did not start the command")
        if forced := call.get("variant"):
            raise DriverError(f"the server's /mcp is not known-good: it has the variant {forced} in force")
        if self._plan.era not in (None, era):
            raise DriverError(f"--era asks for {self._plan.era}, but the host spoke the {era} era")
        return era

    async def _checks_on(self, control: Variant) -> list[Result]:
        seen = await self._observe(control, control.arguments)
        has_run = seen.wire.entries
        return (await asyncio.to_thread(self._server.report, self._run_name(control))).results if has_run else []

    async def _result(self, variant: Variant, era: Era) -> Result:
        if self._plan.is_stdio and variant.needs_http:
            result = self._blank(variant)
            result.verdict, result.evidence = "not-applicable", "It cannot occur on stdio."
        elif era in variant.legality:
            seen = await self._observe(variant)
            result = self._graded(variant, era, seen)
            if variant.checks and seen.wire.exchanges and result.verdict not in ("error", "not-applicable"):
                report = await asyncio.to_thread(self._server.report, self._run_name(variant))
                add_checks(result, [each for each in report.results if each.id in variant.checks])
            # A command that prints no result is not graded, but the wire shows that it made the call.
            is_silent = seen.wire.call is not None and result.outcome.get("call") == NOT_OBSERVED
            self.has_met_a_variant |= is_silent or result.verdict not in ("not-observed", "not-applicable")
        else:
            result = self._blank(variant)
            result.verdict, result.evidence = "not-applicable", f"It cannot occur in the {era} era."
        self._on_result(result)
        return result

    def _case(self, variant: Variant, arguments: Json | None) -> Case:
        if arguments is None:
            arguments = {name: value for name, value in self._plan.arguments.items() if name not in variant.excludes}
            arguments |= variant.arguments
        path, name = (variant.path, variant.id) if variant.id in CATALOGUE else ("/mcp", NO_VARIANT)
        url = self._server.endpoint(self._run_name(variant), path)
        model_url = f"{url.removesuffix('mcp')}model{arguments_path(arguments)}"
        return Case(url, variant.tool, arguments, name, self._plan.era, model_url)

    async def _observe(self, variant: Variant, arguments: Json | None = None) -> Observation:
        run, case = self._run_name(variant), self._case(variant, arguments)
        patience, turns = self._plan.patience, [self._working]
        if variant.has_own_view:
            patience = replace(patience, quiet=max(patience.quiet, _LEAST_PATIENCE_WITH_A_VIEW))

        def give_up_turn() -> None:
            if turns:
                turns.pop().release()

        async with self._open:
            await self._working.acquire()
            try:
                with stdio_command(case.url, self._server.token) if self._plan.is_stdio else nullcontext(()) as command:
                    trial = Trial(self._server, run, replace(case, command=command), patience, give_up_turn)
                    seen = await trial.observe(self._driver, cancels=Duty.CANCEL in variant.duty)
                self._dropped += seen.wire.dropped
                return seen
            finally:
                give_up_turn()

    def _graded(self, variant: Variant, era: Era, seen: Observation) -> Result:
        outcome = outcome_of(seen, variant, sees_results=self._driver.sees_results)
        graded, result = grade(variant, era, seen, outcome), self._blank(variant)
        result.verdict, result.evidence, result.source = graded.verdict, graded.evidence, graded.source
        is_silent = seen.wire.call and (seen.ending, seen.reply, outcome["call"]) == ("returned", Reply(), NOT_OBSERVED)
        if is_silent and graded.verdict == "not-observed":
            result.evidence = f"{result.evidence} {self._driver.why_silent}".strip()
        if graded.verdict != "not-applicable":
            result.outcome = {"call": NOT_OBSERVED} if graded.verdict == "error" else outcome.words
        if seen.model_input:
            return result.model_copy(update={"modelInput": for_report(seen.model_input, variant)})
        return result

    def _blank(self, variant: Variant) -> Result:
        result = ungraded(variant, self._plan.reproduce(variant.id))
        if variant is CONTROL:
            result.group = "control"
        return result

    def _run_name(self, variant: Variant) -> str:
        return f"{self._prefix}-{variant.id}"


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
