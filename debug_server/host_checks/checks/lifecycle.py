"""The order and count of what a view is told about its call."""

from debug_server.host_checks.mounts import CANCELLED, INPUT, PARTIAL_INPUT, RESULT, TEARDOWN, Mount
from debug_server.host_checks.observations import PATIENCE_SECONDS
from debug_server.host_checks.registry import Assessment, broken, fact, of_each_mount, overdue, passed, trait, unclear
from debug_server.host_checks.requests import has_odd_delivery
from debug_server.host_checks.watched_mount import WatchedMount
from debug_server.protocol.outline import fields_of
from debug_server.protocol.spec import apps_clause

each_mount = of_each_mount("Lifecycle")
each_view = of_each_mount(each_mount.name, watched=True)

NOTIFICATIONS = apps_clause("notifications-host--view")


def _order(mount: Mount) -> list[str]:
    """What came about the call that the view was mounted for, and not about one that the view made."""
    return [message.method for message in mount.view.heard if not message.after_call]


def _times(mount: Mount, method: str) -> int:
    return sum(message.times for message in mount.heard(method))


def _is_error(mount: Mount) -> bool:
    return fields_of(mount.record.result).get("isError") == ["true"]


@each_mount("input-sent", "Sends tool-input", "must", NOTIFICATIONS)
def input_sent(mount: Mount) -> Assessment | None:
    if mount.heard(INPUT):
        return passed("The view got tool-input.")
    if mount.heard(RESULT) or (mount.has_waited and not mount.heard(CANCELLED) and not mount.heard(TEARDOWN)):
        return overdue("The call has ended, and the view got no tool-input.")
    return None


@each_mount("input-once", "Sends tool-input at most once", "must", NOTIFICATIONS)
def input_once(mount: Mount) -> Assessment | None:
    times = _times(mount, INPUT)
    if times > 1:
        return broken(f"The view got tool-input {times} times.")
    return passed("The view got tool-input once.") if times else None


@each_mount("input-before-result", "Sends tool-input before tool-result", "must", NOTIFICATIONS)
def input_before_result(mount: Mount) -> Assessment | None:
    order = _order(mount)
    if INPUT not in order or RESULT not in order:
        return None
    if order.index(INPUT) < order.index(RESULT):
        return passed("tool-input arrived first.")
    return broken("tool-result arrived before tool-input.")


@each_mount("input-partial", "Stops partial input once the input is complete", "must", NOTIFICATIONS)
def input_partial(mount: Mount) -> Assessment | None:
    order = _order(mount)
    if INPUT not in order:
        return None
    if PARTIAL_INPUT in order[order.index(INPUT) :]:
        return broken("tool-input-partial arrived after tool-input.")
    if PARTIAL_INPUT in order:
        return passed("All partial input arrived before tool-input.")
    return fact("It streamed no partial input.")


@each_view("output-sent", "Sends tool-result", "must", NOTIFICATIONS)
def result_sent(mount: Mount) -> Assessment | None:
    if mount.heard(RESULT):
        return passed("The view got tool-result.")
    if mount.gave_result and not _is_error(mount) and mount.has_waited and not mount.heard(TEARDOWN):
        # A person may cancel a call just as it ends.
        if mount.heard(CANCELLED):
            evidence = "The server sent a result, and the view got tool-cancelled."
            return broken(evidence) if isinstance(mount, WatchedMount) else unclear(evidence)
        return overdue(f"The server sent a result, and {PATIENCE_SECONDS} s later the view still had none.")
    return None


@each_mount("output-count", "How often it sends tool-result", "fact", NOTIFICATIONS)
def result_count(mount: Mount) -> Assessment | None:
    times = _times(mount, RESULT)
    echo = " It also sends the results of the view's own calls that way." if mount.view.echoes else ""
    return fact(f"The view got tool-result {'once' if times == 1 else f'{times} times'}.{echo}") if times else None


# The published spec does not say what a view is told of a call that failed.
@each_view(
    "output-error-sent",
    "Whether it sends an isError result as a result",
    "fact",
    NOTIFICATIONS,
    needs="a mount with simulateError",
    revisions=("milder",),
)
def error_sent(mount: Mount) -> Assessment | None:
    if not (mount.gave_result and _is_error(mount)):
        return None
    if mount.heard(RESULT):
        return passed("The error arrived as tool-result.")
    if mount.heard(CANCELLED):
        return trait("The view got tool-cancelled in place of the error result.")
    if mount.heard(TEARDOWN):
        return trait("It removed the view.")
    return trait("It kept the view, and gave it no result.") if mount.has_waited else None


@each_view(
    "failure-resolved",
    "Whether it ends the view's wait when the call fails",
    "fact",
    NOTIFICATIONS,
    needs="a mount whose call gets a JSON-RPC error",
    revisions=("milder",),
)
def failure_resolved(mount: Mount) -> Assessment | None:
    call = mount.call
    if call is None or not (call.error_code is not None or (has_odd_delivery(call) and not mount.heard(RESULT))):
        return None
    if endings := [method for method in (CANCELLED, TEARDOWN, RESULT) if mount.heard(method)]:
        return passed(f"The view got {endings[0]}.")
    # After a reply that was spoilt or held back, a host may still be waiting for a good one.
    has_failed = call.error_code is not None or call.state in ("left", "cut")
    return trait("The call failed, and the view was left waiting.") if has_failed and mount.has_waited else None


@each_view("cancel-notified", "Sends tool-cancelled", "must", NOTIFICATIONS, needs="a mount whose call is cancelled")
def cancel_notified(mount: Mount) -> Assessment | None:
    if mount.call is None or not mount.was_cancelled or mount.heard(RESULT):
        return None
    if mount.heard(CANCELLED):
        return passed("The view got tool-cancelled.")
    is_left_waiting = mount.has_waited and not mount.heard(TEARDOWN) and not has_odd_delivery(mount.call)
    return overdue("It cancelled the call, and did not tell the view.") if is_left_waiting else None


@each_mount("teardown-announced", "Announces teardown, and waits", "fact", NOTIFICATIONS, needs="a view that is closed")
def teardown(mount: Mount) -> Assessment | None:
    if not mount.heard(TEARDOWN):
        return None
    return fact("It sent ui/resource-teardown, and still passed on the view's last call.")
