"""The pytest plugin. pytest loads it in every run, so it imports the rest of the package only once a test asks."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from debug_server.hosts.live import LiveServer
    from debug_server.hosts.own_run import OwnRun
    from debug_server.variants import Variant

_MARK = "debug_server_variants"
_VARIANT_ARGUMENT = "debug_server_variant"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("debug-server")
    group.addoption("--debug-server-url", metavar="URL", help="use this running debug-server, and start none")
    group.addoption("--debug-server-token", metavar="TEXT", help="its token; by default DEBUG_SERVER_TOKEN")
    group.addoption("--debug-server-load", metavar="FILE", action="append", default=[], help="add your own variants")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        f"{_MARK}(*patterns, era=None, legality=None): run the test once for each variant that matches, "
        f"given as the argument {_VARIANT_ARGUMENT}",
    )
    for file in config.getoption("debug_server_load"):
        from debug_server.own_variants import LoadError, load

        try:
            load(Path(file))
        except LoadError as error:
            raise pytest.UsageError(f"--debug-server-load {error}") from None


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    mark = metafunc.definition.get_closest_marker(_MARK)
    if mark is None:
        return
    try:
        chosen = _choose(*mark.args, **mark.kwargs)
    except (ValueError, TypeError) as error:
        raise pytest.fail.Exception(f"{metafunc.definition.name}: {_MARK}: {error}", pytrace=False) from None
    metafunc.parametrize(_VARIANT_ARGUMENT, chosen, ids=[variant.id for variant in chosen])


@pytest.fixture(scope="session")
def debug_server_instance(pytestconfig: pytest.Config) -> "Iterator[LiveServer]":
    """The debug-server that the tests of this process share."""
    from debug_server.hosts.live import LiveServer, ServerError
    from debug_server.hosts.runner.local_server import local_server
    from debug_server.variants import CATALOGUE

    url, token = pytestconfig.getoption("debug_server_url"), pytestconfig.getoption("debug_server_token")
    with ExitStack() as stack:
        try:
            server: LiveServer = stack.enter_context(LiveServer(url, token) if url else local_server())
            server.runs()
            server.require_variants(name for name, each in CATALOGUE.items() if each.origin)
        except ServerError as error:
            raise pytest.fail.Exception(f"debug-server: {error}", pytrace=False) from None
        yield server


@pytest.fixture
def debug_server(debug_server_instance: "LiveServer", request: pytest.FixtureRequest) -> "Iterator[OwnRun]":
    """A debug-server with a run for this test alone: .url, .variant_url(id), .journal(), .report(), .result(id)."""
    from debug_server.hosts.own_run import OwnRun

    run = OwnRun(debug_server_instance, request.node.name)
    yield run
    request.node.add_report_section("teardown", "debug-server", run.traffic())


@pytest.fixture
def debug_server_variant() -> "Variant":
    """Each variant that the test's debug_server_variants mark selects."""
    pytest.fail(f"{_VARIANT_ARGUMENT} needs @pytest.mark.{_MARK}(PATTERN) on the test", pytrace=False)


def _choose(*patterns: str, era: str | None = None, legality: str | None = None) -> "list[Variant]":
    from debug_server.protocol.spec import ERAS
    from debug_server.variants import find, matching

    if era not in (None, *ERAS):
        raise ValueError(f"era must be legacy or modern, not {era!r}")
    for term in ",".join(patterns).split(","):
        if not matching(term):
            find(term)
    wanted = None if legality is None else {word.strip() for word in legality.lower().split(",")}
    if wanted and not wanted <= {"valid", "unusual", "violation"}:
        raise ValueError(f"legality must be valid, unusual or violation, with commas between several, not {legality!r}")

    def fits(variant: "Variant") -> bool:
        found = {word for name, word in variant.legality.items() if era in (None, name)}
        return bool(found) and (wanted is None or found <= wanted)

    # pytest would skip a test that has no parameters, and the run would pass.
    if not (chosen := list(filter(fits, matching(",".join(patterns))))):
        raise ValueError("no variant has that pattern, era and legality")
    return chosen
