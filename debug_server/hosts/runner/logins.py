"""Whether a host can sign in at all. If it cannot, no other login says anything about it."""

from debug_server.host_checks.checks.row_call import quoted
from debug_server.host_checks.outcome import ARRIVED
from debug_server.host_checks.variant_verdicts import VariantVerdicts
from debug_server.hosts.logins import KNOWN_GOOD_LOGIN

CANNOT_SIGN_IN = "This host's driver cannot sign in."
# A host that waits for a person should not hold up the run for long.
LOGIN_QUIET_SECONDS = 4.0


def why_no_login(known_good: VariantVerdicts) -> str:
    """Empty if the host signed in."""
    if known_good.row.outcome.get("call") in ARRIVED or (known_good.call and not known_good.call.was_challenged):
        return ""
    said = f": {quoted(known_good.reason)}" if known_good.reason else ""
    return f"The host did not complete the known-good login, {KNOWN_GOOD_LOGIN}{said}".rstrip(".") + "."
