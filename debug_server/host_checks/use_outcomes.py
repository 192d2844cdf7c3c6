"""What became of each step of a prompt or resource variant: the server's replies beside what the host had."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from debug_server.host_checks.driver_report import UseReport
from debug_server.host_checks.observations import PROBE_KEY
from debug_server.host_checks.requests import Request
from debug_server.host_checks.variant_run import VariantRun
from debug_server.protocol.outline import compare, outline
from debug_server.protocol.values import list_at
from debug_server.variants.uses import LISTEN, LISTS, Use

Word = Literal[
    "not-asked", "asked", "intact", "trimmed", "changed", "rejected", "first-pages", "cached", "stale", "asked-again",
    "got-error", "error-reported", "error-hidden", "not-sent", "sent", "told", "not-told",
]  # fmt: skip

# A host need not show these of a listed item, older revisions lack most of them, and an unsafe icon must go.
_OPTIONAL_DROPPED = re.compile(r"dropped /\w+/\d+/(title|icons|size|annotations|_meta)(/.*)?")


class UseOutcome(NamedTuple):
    method: str
    word: Word
    detail: str = ""


def use_outcomes(run: VariantRun) -> Iterator[UseOutcome]:
    uses, reports = run.variant.uses, run.driver.uses
    for index, use in enumerate(uses):
        report = reports[index] if index < len(reports) else None
        is_repeat = use in uses[:index]
        if use.is_notification:
            yield _news(run, use, report)
        elif use.method == LISTEN:
            # Unless it is the subject, the notification shows what became of it.
            if len(uses) == 1:
                yield _request(Use("resources/subscribe"), _fetches(run, Use("resources/subscribe"))[:1], report)
        elif use.method != "tools/call":
            fetches = _fetches(run, use)
            if not is_repeat:
                yield _request(use, fetches[:1], report)
            elif len(fetches) > 1:
                again = _request(use, fetches[-1:], report)
                yield (
                    again._replace(word="asked-again") if again.word == "intact" and _is_fresh(run, fetches) else again
                )
            elif fetches and report and report.error is None:
                yield UseOutcome(use.method, "cached" if _is_fresh(run, fetches) else "stale")
            else:
                yield _request(use, [], report)


def _fetches(run: VariantRun, use: Use) -> list[list[Request]]:
    """Each time that the host asked, with the further pages of a list."""
    fetches: list[list[Request]] = []
    for request in map(Request, run.sent(use.method, use.params.get("name") or use.params.get("uri"))):
        if PROBE_KEY in request.meta:
            continue
        if fetches and "cursor" in request.params:
            fetches[-1].append(request)
        else:
            fetches.append([request])
    return fetches


def _is_fresh(run: VariantRun, fetches: list[list[Request]]) -> bool:
    """Whether the first reply still holds. No variant's `ttlMs` is short enough to run out during a test."""
    return (fetches[0][0].result or {}).get("ttlMs", 0) > 0 and not any(use.is_notification for use in run.variant.uses)


def _news(run: VariantRun, use: Use, report: UseReport | None) -> UseOutcome:
    if not any(use.method in (each.method, *each.sent_methods) for each in run.requests):
        return UseOutcome(use.method, "not-sent")
    return UseOutcome(use.method, "sent" if report is None else "told" if report.error is None else "not-told")


def _request(use: Use, fetches: list[list[Request]], report: UseReport | None) -> UseOutcome:
    if not fetches:
        return UseOutcome(use.method, "not-asked", (report and report.error) or "")
    pages = fetches[0]
    if _is_error(pages[-1]):
        word: Word = "got-error" if report is None else "error-hidden" if report.error is None else "error-reported"
        return UseOutcome(use.method, word)
    if report and report.error is not None:
        return UseOutcome(use.method, "rejected", report.error)
    if pages[-1].entry.next_cursor is not None:
        return UseOutcome(use.method, "first-pages")
    results = [page.result for page in pages]
    if report is None or report.outline is None or None in results:
        return UseOutcome(use.method, "asked")
    key = use.result_key
    sent = (
        [item for each in results for item in list_at(each, key)]
        if use.method in LISTS
        else (results[0] or {}).get(key)
    )
    changes = compare(f"/{key}", ours, report.outline) if (ours := outline(sent)) else []
    lost = [f"{each.change} {each.path}" for each in changes if each.change in ("changed", "dropped")]
    needed = [each for each in lost if not (use.method in LISTS and _OPTIONAL_DROPPED.fullmatch(each))]
    return UseOutcome(
        use.method, "changed" if needed else "trimmed" if lost else "intact", "; ".join((needed or lost)[:4])
    )


def _is_error(request: Request) -> bool:
    """A variant that answers in place of the backend leaves no code in the entry."""
    entry = request.entry
    return entry.error_code is not None or (request.result == {} and b'"error"' in entry.response.excerpt)
