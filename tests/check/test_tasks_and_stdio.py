"""`check` against each task and stdio variant."""

import asyncio
from contextlib import nullcontext

import pytest

from debug_server.check import check_async
from debug_server.hosts.runner.stdio_command import stdio_command
from debug_server.variants import CATALOGUE
from tests.support.client import TOKEN

pytestmark = pytest.mark.slow

# The first error, or with none the warnings. Every other variant must draw neither.
ERRORS = {
    "connection.bom": "stdio-bom",
    "connection.cut": "stdio-exit-at-start stdio-exit-in-call",
    "connection.encoding": "stdio-cp1252",
    "connection.stdio-framing": "stdio-pretty stdio-no-newline stdio-content-length",
    "connection.stdout-noise": "stdio-banner stdio-log-line stdio-text-before-reply",
    "rpc.not-a-message": "stdio-json-log",
    "result.task-detail": "task-no-result",
    "result.task-lost": "task-lost",
    "result.task-shape": "task-unknown-status task-wrong-fields",
    "result.unasked-task": "task-unasked",
}
WARNINGS = {
    "connection.stderr-flood": "stdio-stderr-flood",
    "connection.stdout-noise": "stdio-blank-line",
    "listing.task-undeclared": "task-undeclared",
    "result.refused": "task-failed",
    "result.task-lost": "task-expired",
    "result.task-start": "task-instant",
    "result.task-unfinished": "task-cancel task-cancelled",
    "result.tool-error": "task-tool-error",
}
# These are cut short; any other gets all the time that a busy machine needs.
ENDLESS = ("task-cancel", "stdio-pretty", "stdio-no-newline", "stdio-content-length", "stdio-text-before-reply")
VARIANTS = [variant for variant in CATALOGUE.values() if variant.family in ("task", "stdio")]


def rules_of(table, variant):
    return [rule for rule, names in table.items() if variant.id in names.split()]


@pytest.fixture(scope="module")
def checkups(server):
    async def run(variant, turns):
        url, era = server.new_run() + variant.path, None if len(variant.legality) > 1 else next(iter(variant.legality))
        with stdio_command(url, TOKEN) if variant.needs_stdio else nullcontext(url) as target:
            async with turns:
                timeout = 4 if variant.id in ENDLESS else 60
                return variant.id, await check_async(target, calls={variant.tool: {}}, era=era, timeout=timeout)

    async def run_all():
        turns = asyncio.Semaphore(8)
        return dict(await asyncio.gather(*(run(variant, turns) for variant in VARIANTS)))

    return asyncio.run(run_all())


@pytest.mark.parametrize("variant", VARIANTS, ids=lambda variant: variant.id)
def test_each_is_named_or_left_alone(variant, checkups):
    checkup, errors, warnings = checkups[variant.id], rules_of(ERRORS, variant), rules_of(WARNINGS, variant)
    assert errors or warnings or "violation" not in variant.legality.values()
    assert [finding.id for finding in checkup.errors[:1]] == errors
    if not errors:
        assert [finding.id for finding in checkup.warnings] == warnings
        assert warnings or next(stage.verdict for stage in checkup.stages if stage.id == "result") == "pass"


def test_a_server_that_exits_in_a_call_is_not_said_to_need_apps(checkups):
    assert "discovery.needs-apps" not in {finding.id for finding in checkups["stdio-exit-in-call"].findings}
