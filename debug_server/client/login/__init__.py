"""Signs in to a server through the user's browser. Tokens are kept in memory only.

`session` and `steps` load the MCP SDK, so import them only when there is a login.
"""

from dataclasses import dataclass, field
from typing import Literal

Step = Literal["discovery", "registration", "authorization", "token request", "refresh"]


@dataclass(frozen=True)
class LoginOptions:
    # A client that is already registered. Without one, a client is registered for this run.
    client_id: str | None = None
    client_secret: str | None = field(default=None, repr=False)
    # The authorization server that the user vouches for, in place of the one that the server names.
    issuer: str | None = None
    redirect_uri: str | None = None
    # In place of the scopes that the server suggests.
    scope: str | None = None


class LoginError(Exception):
    """The message is redacted. `reason` is the SDK's name for the cause, and `code` is the server's OAuth error."""

    def __init__(self, step: Step, message: str, reason: str = "", code: str | None = None) -> None:
        super().__init__(message)
        self.step, self.reason, self.code = step, reason, code
