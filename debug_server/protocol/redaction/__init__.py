"""Hides credentials in everything that we print, serve or save, and leaves other data alone.

`names` says which names and values suggest a credential, and `search` finds them in any text. `traffic` masks what the
journal stores. `typed` finds those that the user gave us, and `given` hides them wherever they are repeated.
"""

from debug_server.protocol.redaction.given import Secrets, could_be_same, redact, redact_command, remember, remembered
from debug_server.protocol.redaction.names import HIDDEN, MASKED, is_secret_key
from debug_server.protocol.redaction.traffic import mask_body, mask_headers, mask_name, mask_query

__all__ = [
    "HIDDEN",
    "MASKED",
    "Secrets",
    "could_be_same",
    "is_secret_key",
    "mask_body",
    "mask_headers",
    "mask_name",
    "mask_query",
    "redact",
    "redact_command",
    "remember",
    "remembered",
]
