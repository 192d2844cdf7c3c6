"""What `debug-server test` holds a host to, where a variant's legality does not say it."""

from enum import Flag, auto

BATCHED_PINGS = ("batched-ping-1", "batched-ping-2")


class Requirement(Flag):
    # A legal result is delivered, a legal view is mounted, and an error is reported. After a violation, either will do.
    USUAL = 0
    # The spec says MUST, so a miss is a `fail`. Without it, only a crash is.
    REQUIRED = auto()
    # On stdio the host is free.
    ONLY_ON_HTTP = auto()
    # What matters happens on screen, where a test cannot look, so no verdict is better than `info`.
    UNSEEN = auto()
    # What matters is what the model gets. The same holds, unless the test sees that.
    FOR_MODEL = auto()

    # The result should arrive, though the server broke a rule.
    DELIVER = auto()
    # The call should not end as a success.
    REFUSE = auto()
    # A refusal is no fault, though the server broke no rule.
    MAY_REFUSE = auto()
    # The host may wait for a timeout of its own.
    MAY_WAIT = auto()
    # The call waits for the user to cancel it.
    CANCEL = auto()

    # The host should take the prompt or resource, though the server broke a rule.
    TAKE_OFFER = auto()
    # The variant answers the request for it with an error, which the host should report.
    REPORT_OFFER_ERROR = auto()

    # No view should run.
    DECLINE = auto()
    # The host need not mount the view. The Apps spec leaves that open for a result with `isError`.
    MAY_DECLINE = auto()
    # The view may never finish its handshake, whatever the host does.
    MAY_STALL = auto()
    # The view tries loads, and those that its CSP does not declare must be blocked.
    BLOCK_LOADS = auto()
    # What becomes of the call that the view tries.
    FORWARD_VIEW_CALL = auto()
    REFUSE_VIEW_CALL = auto()

    # A host meets the variant only if it sends a notification, sends a GET, or listens for list changes.
    ON_NOTIFICATION = auto()
    ON_GET = auto()
    ON_LISTENING = auto()
    # A host without tasks cannot call the tool, and that is no fault.
    ONLY_AS_TASK = auto()
