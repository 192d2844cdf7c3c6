"""Makes a survey out of a recording. What the recorded host did not ask for is left out, and said to be."""

import asyncio
import hashlib
import re
from collections.abc import Hashable
from contextlib import closing

from debug_server.check.collect.observed import Survey, Visit
from debug_server.check.collect.overheard import BATCHES_LEFT_OUT, add_overheard
from debug_server.protocol.spec import ERAS
from debug_server.protocol.values import counted, some, text_at
from debug_server.relay.recording.lines import ChunkLine, EndLine, HeadLine
from debug_server.relay.recording.reader import RecordingReader
from debug_server.relay.upstream import Headers
from debug_server.relay.witness import Heard, Tap, Witness
from debug_server.report.files import SavedFileError
from debug_server.server.budget import parsed_size
from debug_server.server.endpoint import Endpoint
from debug_server.server.service import Service
from debug_server.settings import MIB, Limits, Settings
from debug_server.variants.context import Incoming

_MOST_BYTES = 32 * MIB
_MOST_REPLIES = 2000
_OF_ONE_REQUEST = re.compile(rb'"(?:id|progressToken)": ?(?:\d+|"[^"]*")')


async def read_recording(survey: Survey) -> None:
    """Raises `SavedFileError`."""
    assert survey.target.recording
    with closing(await asyncio.to_thread(RecordingReader, survey.target.recording)) as reader:
        listener, opening = _Listener(reader), reader.opening
        for n in reader.numbers():
            await listener.hear(n)
    survey.target = reader.describe_server(survey.target)
    # Of two listings the later counts, and a host with Apps is told more.
    own = (each for each in listener.kept.values() if each.entry.era in survey.eras)
    heard = sorted(own, key=lambda each: each.entry.advertises_apps)
    add_overheard(survey, heard, opening.transport, reader.noise)
    if not survey.visits:
        era = f" in the {survey.eras[0]} era" if len(survey.eras) == 1 else ""
        raise SavedFileError(f"{reader.path} has no reply{era} that could be checked")
    survey.eras = tuple(era for era in ERAS if any(visit.era == era for visit in survey.visits))
    survey.leave_out("connection", "a recording has no probes")
    if reader.cut_line:
        survey.leave_out("connection", f"its last line, {reader.cut_line}, is incomplete")
    if listener.unfinished:
        survey.leave_out("connection", f"it has no complete reply to {some(listener.unfinished, 3)}")
    if listener.dropped:
        limit = f"{_MOST_REPLIES:,} different replies or {_MOST_BYTES // MIB} MiB"
        survey.leave_out("result", f"{counted(listener.dropped, 'request')} not checked, over the limit of {limit}")
    if listener.has_batch:
        survey.leave_out("result", BATCHES_LEFT_OUT)
    for visit in survey.open_visits:
        _note_gaps(survey, visit, heard)
    called = {call.subject: call.arguments for visit in survey.visits for call in visit.calls}
    if unrecorded := [name for name, _ in survey.wanted_calls if name not in called]:
        survey.leave_out("result", f"the recording has no call of {some(unrecorded)} to check")
    elif not called:
        survey.leave_out("result", "the recording has no call to check")
    survey.wanted_calls = [*called.items()]


def _note_gaps(survey: Survey, visit: Visit, heard: list[Heard]) -> None:
    if "id" not in visit.hello.request:
        survey.leave_out("discovery", f"the recording has no {visit.hello.method}")
    for listing in visit.listings:
        is_offered = listing.key.replace("resourceTemplates", "resources") in visit.capabilities
        if is_offered and (not listing.pages or (listing.arrived and not listing.is_whole)):
            survey.leave_out("listing", f"the recording has no{' whole' * listing.arrived} {listing.method}")
    if not visit.apps:
        for stage in ("link", "view"):
            survey.leave_out(
                stage, "the recorded host did not advertise MCP Apps, so it may not have been told of views"
            )
    linked = {tool.link.uri for tool in visit.described_tools if tool.link and tool.link.uri}
    if unread := sorted(linked - {view.uri for view in visit.views}):
        survey.leave_out("view", f"the recording has no read of {some(unread, 3)}")
    calls = (each for each in heard if (each.entry.method, each.entry.era) == ("tools/call", visit.era))
    if unjudged := {text_at(each.request, "params", "name") for each in calls} - {call.subject for call in visit.calls}:
        survey.leave_out("result", f"{some(sorted(unjudged))} gave a task, or is in no recorded tools/list")


class _Listener(Witness):
    """Keeps each different reply, since the one call that went wrong may be any."""

    def __init__(self, reader: RecordingReader) -> None:
        super().__init__(service := Service(Settings(limits=Limits(journal_entries=10, excerpt_bytes=1))))
        self.kept: dict[Hashable, Heard] = {}
        self.unfinished: dict[str, None] = {}
        self.dropped, self.has_batch = 0, False
        self._reader, self._service, self._bytes = reader, service, 0

    async def hear(self, n: int) -> None:
        line, messages, signature = self._reader.request(n)
        self.has_batch |= signature.method == "batch"
        if len(messages) != 1 or signature.method == "batch" or "method" not in messages[0]:
            return
        endpoint = Endpoint(transport="streamable-http")
        headers = line.headers | ({"user-agent": line.connection} if line.connection else {})
        request = Incoming(line.verb, headers, messages[0])
        exchange = self._service.begin(
            endpoint, request, b"", parsed_size(line.data), self.session_of(endpoint, request)
        )
        self.note_request(exchange)
        tap, end = Tap(self, exchange, _Nowhere()), None
        for each in self._reader.lines_of(n):
            if isinstance(each, HeadLine):
                left_out = "content-encoding" if self._reader.is_decoded(n) else ""
                await tap.start(each.status, [pair for pair in each.headers if pair[0] != left_out])
            elif isinstance(each, ChunkLine) and tap.heard.reader:
                await tap.write(each.data)
                if each.omitted:
                    tap.heard.reader.gap = "it could not be decompressed, so it was not recorded"
            elif isinstance(each, EndLine):
                end = each
        if end and end.ending == "done" and tap.heard.reader:
            await tap.end()
        tap.heard.failure = end.reason if end else ""
        self._service.end(exchange, "done")
        exchange.entry.seq, exchange.entry.seconds = n, (end.ms - line.ms) / 1000 if end else 0
        is_over = end is not None and end.ending not in ("left", "stopped")
        if (
            not (is_over or tap.heard.has_response or request.method == "subscriptions/listen")
            and len(self.unfinished) < 100
        ):
            self.unfinished[f"{signature.method} {signature.name}".strip()] = None
        tap.close(is_over)

    def keep(self, heard: Heard) -> None:
        entry, digest = heard.entry, hashlib.blake2b()
        for event in heard.events:
            digest.update(_OF_ONE_REQUEST.sub(b"", event.data))
        key = (
            entry.era,
            entry.advertises_apps,
            entry.method,
            entry.name,
            heard.status,
            heard.is_whole,
            digest.digest(),
        )
        if earlier := self.kept.pop(key, None):
            self._bytes -= earlier.weight
        # Calls must leave room for the listings and views that explain them.
        room = 1 if entry.method == "tools/call" else 2
        if self._bytes + heard.weight > room * _MOST_BYTES or len(self.kept) >= room * _MOST_REPLIES:
            self.dropped += 1
        else:
            self.kept[key] = heard
            self._bytes += heard.weight


class _Nowhere:
    async def start(self, status: int, headers: Headers) -> None: ...

    async def write(self, chunk: bytes) -> None: ...

    async def end(self) -> None: ...
