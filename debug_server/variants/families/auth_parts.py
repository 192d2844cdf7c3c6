"""The clauses, expectations and edits that the `auth` variants share."""

from debug_server.protocol.spec import MODERN_VERSION, Json
from debug_server.variants.login import LoginContext, LoginSetup

SIGNS_IN = "Signs in and delivers the result."
SIGNS_IN_OR_STOPS = "Signs in, or stops with an error. It does not hang."
STOPS = "Stops with an error, and does not keep retrying."

SINCE_JUNE_2025 = (MODERN_VERSION, "2025-11-25", "2025-06-18")
SINCE_NOVEMBER_2025 = SINCE_JUNE_2025[:2]

FIRST_CALL = ("tools/call",)

# A reserved name, which nothing can serve.
ELSEWHERE = "https://elsewhere.invalid"


def name_no_metadata(parameters: Json, context: LoginContext) -> None:
    del parameters["resource_metadata"]


def require_registration(setup: LoginSetup) -> None:
    """So that a host which has a metadata document meets the variant too."""
    setup.takes_client_documents = False


def drop_origin_issuer(setup: LoginSetup) -> None:
    """So that a host cannot get round the variant by the fallback of 2025-03-26."""
    setup.has_origin_issuer = False
