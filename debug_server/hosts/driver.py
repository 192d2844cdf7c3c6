"""What a driver is: the code that makes one host connect and call, and says what the host made of it."""

import json
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass, field
from typing import Any

from debug_server.host_checks.driver_report import LeftRunning
from debug_server.hosts.logins import LoginDetails, login_details
from debug_server.hosts.view_sighting import ViewSighting
from debug_server.protocol.spec import Era, Json
from debug_server.variants import CATALOGUE
from debug_server.variants.points import INPUT_END
from debug_server.variants.uses import Use


class Rejected(Exception):
    """The host reported an error in place of a connection or a result."""


class DriverError(Exception):
    """The driver could not do its own job, which says nothing about the host."""


def innermost(error: BaseException) -> BaseException:
    """What was raised, without the groups that each task group on its way has put around it."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error


@dataclass(frozen=True)
class Case:
    """One variant, or the known-good control, at a URL that nothing else uses."""

    url: str
    tool: str
    arguments: Json = field(default_factory=dict)
    # "none" for the control.
    variant: str = "none"
    # None leaves the choice to the host.
    era: Era | None = None
    # The scripted model that calls this case's tool.
    model_url: str = ""
    # With `--transport stdio`, the server's program and its arguments, to start in place of using `url`.
    command: tuple[str, ...] = ()

    @property
    def uses(self) -> tuple[Use, ...]:
        """The steps to take before the call."""
        return CATALOGUE[self.variant].uses if self.variant in CATALOGUE else ()

    @property
    def command_to_end(self) -> tuple[str, ...]:
        """`command`, if this server does not exit by itself."""
        return self.command if self.variant in CATALOGUE and INPUT_END in CATALOGUE[self.variant].changes else ()

    @property
    def login(self) -> LoginDetails | None:
        """Set if the host has to sign in. The authorization URL redirects at once to a loopback redirect URI."""
        needs_login = self.variant in CATALOGUE and CATALOGUE[self.variant].needs_login
        return login_details(self.variant, self.url) if needs_login else None


@dataclass(frozen=True)
class Reply:
    """What the host made of a call. Leave out what the driver cannot see."""

    # The result as the host holds it, as JSON with the spec's field names.
    result: Any = None
    # The text that the host gives its model.
    model: str | None = None
    # What the host said was wrong with a result that it delivered all the same.
    warning: str | None = None

    def __post_init__(self) -> None:
        try:
            json.dumps(self.result)
        except TypeError as error:
            raise DriverError(f"a Reply's result must be plain JSON: {error}") from None


class Connection(ABC):
    """A host that has connected to one case's URL."""

    # Stays None for a host whose views the driver does not watch.
    view: ViewSighting | None = None
    # Set by a driver that ends the host's processes itself, so that the host gets no credit or blame for that.
    left_running: LeftRunning = None

    @abstractmethod
    async def call(self, tool: str, arguments: Json) -> Reply:
        """Raises `Rejected` if the host refuses or fails the call. Any other exception counts as a crash."""

    async def use(self, method: str, params: Json) -> Json | None:
        """Takes one step of a prompt or resource variant, and gives the result as the host holds it.

        Raises `Rejected` if the host reports an error. None if the driver cannot make the host do that.
        """
        return None

    async def cancel(self) -> bool:
        """Cancels as a user would, and says whether it could. The task that runs `call` is cancelled afterwards."""
        return False

    async def call_again(self, tool: str) -> bool | None:
        """Whether a further call, of a plain tool, succeeds on this connection. None if it was not tried."""
        try:
            reply = await self.call(tool, {})
        except Rejected:
            return False
        # An error may name the tool too.
        is_error = isinstance(reply.result, dict) and reply.result.get("isError")
        return reply.result is None or (tool in str(reply.result) and not is_error)

    async def catch_up(self) -> None:  # noqa: B027
        """Returns when the host has worked off what it has in hand. Time spent here does not count as silence."""

    async def look(self) -> None:  # noqa: B027
        """Brings `view` up to date before it is read."""


class Driver(ABC):
    # The host's name in reports. Without one, the name that it gives the server is used.
    name = ""
    # The most connections that may be open at one time.
    at_once = 16
    # False if the driver learns of a result only when the view gets it.
    sees_results = True
    # True if the host is an agent that uses `case.model_url`. It is then graded by what that model got.
    uses_model = False
    # False if the host is known not to sign in with nobody there. Otherwise one known-good login shows whether it does.
    may_sign_in = True
    # For the report, when a call ends with an empty `Reply`.
    why_silent = ""

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Holds whatever all connections share, such as a browser."""
        yield

    @abstractmethod
    def connect(self, case: Case) -> AbstractAsyncContextManager[Connection]:
        """A fresh connection to `case.url`. Raises `Rejected` if the host reports that it cannot connect."""
