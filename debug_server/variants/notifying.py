"""Sends a flow's notifications, and reports how many went out."""

from collections import Counter
from collections.abc import Sequence

from debug_server.variants.context import Context
from debug_server.variants.steps import Flow, Notification, Wait


def tell(context: Context, what: str, notifications: Sequence[Notification], *, apart: float = 0) -> Flow:
    """`apart` is the pause after each, in seconds; `what` names them, in the plural."""
    withheld: Counter[str] = Counter()
    for notification in notifications:
        if reason := (yield notification):
            withheld[reason] += 1
        if apart:
            yield Wait(apart)
    reasons = "".join(f" {count} not sent: {reason}." for reason, count in withheld.items())
    context.remarks.append(f"Sent {len(notifications) - withheld.total()} of {len(notifications)} {what}.{reasons}")
