"""Takes a host through the known-good control, then through each variant, and makes one report of it."""

import asyncio
import os
import secrets
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace

from debug_server.host_checks.outcome import NOT_OBSERVED
from debug_server.host_checks.rows import CONTROL, ungraded
from debug_server.host_checks.variant_verdicts import VariantVerdicts
from debug_server.hosts.driver import Case, Driver, DriverError, innermost
from debug_server.hosts.live import LiveServer
from debug_server.hosts.logins import KNOWN_GOOD_LOGIN
from debug_server.hosts.runner.checks_across_runs import checks_across, model_controls
from debug_server.hosts.runner.logins import CANNOT_SIGN_IN, LOGIN_QUIET_SECONDS, why_no_login
from debug_server.hosts.runner.stdio_command import stdio_command
from debug_server.hosts.runner.trial import Patience, Trial
from debug_server.mocks.model.app import arguments_path
from debug_server.names import NO_VARIANT
from debug_server.protocol.redaction import redact
from debug_server.protocol.spec import Era, Json
from debug_server.report.evidence import loss_reason, why_unusable
from debug_server.report.model import Report, Result
from debug_server.variants import CATALOGUE, Variant
from debug_server.variants.families.bridge_handshake import SLOW_HANDSHAKE_SECONDS
from debug_server.variants.families.view_read import SLOW_READ_SECONDS
from debug_server.variants.points import DELIVERY, FLOW, RESOURCES, VIEW_POINTS
from debug_server.variants.requirements import Requirement

# A view may be slow on purpose, and that silence is not the host's, however little patience was asked for.
_LEAST_PATIENCE_WITH_A_VIEW = max(SLOW_READ_SECONDS, SLOW_HANDSHAKE_SECONDS) + 3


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
    # For the report, in place of the name that the driver or the client gives.
    host_name: str = ""


class Runner:
    def __init__(self, server: LiveServer, driver: Driver, plan: Plan, on_result: Callable[[Result], None]) -> None:
        self._server, self._driver, self._plan, self._on_result = server, driver, plan, on_result
        self.has_met_a_variant = False
        self._dropped = 0
        # By run, the checks; and the faults that the host has with known-good calls.
        self._checks: dict[str, Report] = {}
        self._known_faults: list[str] = []
        # The points of an exchange that the control shows this host never to reach.
        self._unreached: frozenset[object] = frozenset()
        # The variants that are run a second time.
        self._repeated: set[str] = set()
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
            if not control.supports_views:
                self._unreached = VIEW_POINTS - {RESOURCES} if control.lists_resources else VIEW_POINTS
            # Those that may wait for long go first, so that the run does not end on them.
            slow_first = sorted(self._plan.variants, key=lambda each: each.changes.keys().isdisjoint({FLOW, DELIVERY}))
            try:
                async with asyncio.TaskGroup() as group:
                    more = model_controls(self._plan.arguments) if self._driver.uses_model else []
                    calls = [group.create_task(self._observe(each, each.arguments)) for each in more]
                of_checks = (
                    fault for each in (control, *(call.result() for call in calls)) for fault in each.check_faults
                )
                self._known_faults = [*control.row_faults, *of_checks]
                logins = [each for each in slow_first if self._is_login(each, era)]
                async with asyncio.TaskGroup() as group:
                    others = (each for each in slow_first if not self._is_login(each, era))
                    tasks = {each.id: group.create_task(self._result(each, era)) for each in others}
                rows = {name: task.result() for name, task in tasks.items()}
                # Last, since a host that gets 401 from another variant may look for a login at the origin's root.
                rows |= await self._login_results(logins, era)
            except ExceptionGroup as errors:
                raise innermost(errors) from None
        results = [self._row(CONTROL, control), *(rows[each.id] for each in self._plan.variants)]
        names = (each.id for each in (CONTROL, *more, *self._plan.variants))
        results += checks_across(
            {name: self._checks[name] for name in names if name in self._checks}, self._plan.reproduce
        )
        checks = control.checks
        about = {"host": self._plan.host_name or self._driver.name or checks.host, "client": checks.host, "era": era}
        notes = checks.model_extra or {}
        about |= {name: notes[name] for name in ("clientName", "release") if name in notes}
        if unusable := why_unusable(checks) or (self._dropped and loss_reason(self._dropped)):
            about["unusable"] = unusable
        return Report.model_validate(about | {"results": results})

    def _is_login(self, variant: Variant, era: Era) -> bool:
        return variant.needs_login and era in variant.legality and not self._plan.is_stdio

    async def _login_results(self, variants: list[Variant], era: Era) -> dict[str, Result]:
        """The known-good login goes first, selected or not. Those that use the origin's root go last, one at a time."""
        rows: dict[str, Result] = {}
        obstacle = CANNOT_SIGN_IN
        if variants and self._driver.may_sign_in:
            seen = await self._observe(CATALOGUE[KNOWN_GOOD_LOGIN])
            obstacle = why_no_login(seen)
            # A login that broke a requirement on its way is a finding, and one that only stopped is none.
            if not obstacle or "broken" in seen.row.outcome.values() or seen.row.verdict == "error":
                rows[KNOWN_GOOD_LOGIN] = self._row(CATALOGUE[KNOWN_GOOD_LOGIN], seen)
        rows = {each.id: rows[each.id] for each in variants if each.id in rows}
        self.has_met_a_variant |= bool(rows)
        for variant in variants if obstacle else ():
            rows.setdefault(variant.id, self._blank(variant, era).model_copy(update={"evidence": obstacle}))
        for row in rows.values():
            self._on_result(row)
        async with asyncio.TaskGroup() as group:
            rest = (each for each in variants if each.id not in rows and not each.needs_root)
            tasks = {each.id: group.create_task(self._unless_mixed_up(each)) for each in rest}
        rows |= {name: found for name, task in tasks.items() if (found := task.result())}
        return rows | {each.id: await self._result(each, era) for each in variants if each.id not in rows}

    async def _unless_mixed_up(self, variant: Variant) -> Result | None:
        seen = await self._observe(variant)
        if seen.has_mixup:
            self._repeated.add(variant.id)
            return None
        self._on_result(row := self._counted_row(variant, seen))
        return row

    def _era_of(self, control: VariantVerdicts) -> Era:
        said = f": {control.reason}" if control.reason else ""
        if control.ending == "driver-error":
            raise DriverError(control.reason)
        if control.dropped:
            raise DriverError(loss_reason(control.dropped))
        if self._driver.uses_model and not control.has_asked_model:
            raise DriverError(f"the host never asked the scripted model, so nothing was observed{said}")
        if not control.has_connected:
            raise DriverError(f"the host never connected to the known-good server, so nothing was observed{said}")
        if (call := control.call) is None:
            raise DriverError(f"the host connected to the known-good server, but never called {CONTROL.tool}{said}")
        if self._plan.arguments and call.refusal:
            raise DriverError(f"the server refused --arguments: {call.refusal}")
        if self._plan.is_stdio and call.transport != "stdio":
            raise DriverError("--transport asks for stdio, but the host used the URL and did not start the command")
        if forced := ",".join(call.variants):
            raise DriverError(f"the server's /mcp is not known-good: the variant {forced} is active")
        if self._plan.era not in (None, call.era):
            raise DriverError(f"--era asks for {self._plan.era}, but the host spoke the {call.era} era")
        return call.era

    async def _result(self, variant: Variant, era: Era) -> Result:
        if self._plan.is_stdio and variant.needs_http:
            result = self._blank(variant, era)
            result.verdict, result.evidence = "not-applicable", "It cannot occur on stdio."
        elif variant.needs_stdio and not self._plan.is_stdio:
            result = self._blank(variant, era)
            result.verdict, result.evidence = "not-applicable", "It can occur only on stdio: add --transport stdio."
        elif era not in variant.legality:
            result = self._blank(variant, era)
            result.verdict, result.evidence = "not-applicable", f"It cannot occur in the {era} era."
        elif variant.changes and self._unreached.issuperset(variant.changes):
            result = self._blank(variant, era)
            result.evidence = "Not tried: with the known-good call, the host read no view and advertised no MCP Apps."
        else:
            result = self._counted_row(variant, await self._observe(variant))
        self._on_result(result)
        return result

    def _counted_row(self, variant: Variant, seen: VariantVerdicts) -> Result:
        result = self._row(variant, seen)
        # A command that prints no result is not graded, but the wire shows that it made the call.
        is_silent = seen.call is not None and result.outcome.get("call") == NOT_OBSERVED
        self.has_met_a_variant |= is_silent or result.verdict not in ("not-observed", "not-applicable")
        return result

    def _case(self, variant: Variant, arguments: Json | None) -> Case:
        if arguments is None:
            arguments = {name: value for name, value in self._plan.arguments.items() if name not in variant.excludes}
            arguments |= variant.arguments
        path, name = (variant.path, variant.id) if variant.id in CATALOGUE else ("/mcp", NO_VARIANT)
        url = self._server.endpoint(self._run_name(variant), path)
        model_url = f"{url.removesuffix('mcp')}model{arguments_path(arguments)}"
        return Case(url, variant.tool, arguments, name, self._plan.era, model_url)

    async def _observe(self, variant: Variant, arguments: Json | None = None) -> VariantVerdicts:
        run, case = self._run_name(variant), self._case(variant, arguments)
        patience, turns = self._plan.patience, [self._working]
        if variant.has_own_view:
            patience = replace(patience, quiet=max(patience.quiet, _LEAST_PATIENCE_WITH_A_VIEW))
        elif variant.id == KNOWN_GOOD_LOGIN:
            patience = replace(patience, quiet=min(patience.quiet, LOGIN_QUIET_SECONDS))

        def give_up_turn() -> None:
            if turns:
                turns.pop().release()

        async with self._open:
            await self._working.acquire()
            try:
                with stdio_command(case.url, self._server.token) if self._plan.is_stdio else nullcontext(()) as command:
                    trial = Trial(self._server, run, replace(case, command=command), patience, give_up_turn)
                    seen = await trial.observe(self._driver, cancels=Requirement.CANCEL in variant.requirement)
                seen.has_user_arguments, seen.known_faults = bool(self._plan.arguments), self._known_faults
                name = variant.id if variant.id in CATALOGUE else CONTROL.id
                verdicts = await asyncio.to_thread(self._server.judge, run, name, seen)
                self._dropped += verdicts.dropped
                self._checks[variant.id] = verdicts.checks
                return verdicts
            finally:
                give_up_turn()

    def _row(self, variant: Variant, seen: VariantVerdicts) -> Result:
        row = seen.row
        row.reproduce = self._plan.reproduce(variant.id)
        is_silent = seen.call and (seen.ending, row.outcome.get("call")) == ("returned", NOT_OBSERVED)
        if is_silent and row.verdict == "not-observed":
            row.evidence = f"{row.evidence} {self._driver.why_silent}".strip()
        if answer := (row.model_extra or {}).get("modelInput", {}).get("result"):
            # The server does not know the secrets that this command was given.
            answer["text"] = redact(answer["text"])
        return row

    def _blank(self, variant: Variant, era: Era) -> Result:
        return ungraded(variant, era).model_copy(update={"reproduce": self._plan.reproduce(variant.id)})

    def _run_name(self, variant: Variant) -> str:
        return f"{self._prefix}-{'again-' * (variant.id in self._repeated)}{variant.id}"


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
