"""An upstream that answers from a recording."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Callable
from typing import TypeVar

from debug_server.protocol import jsonrpc
from debug_server.protocol.redaction import Secrets, could_be_same
from debug_server.protocol.spec import INTERNAL_ERROR, INVALID_PARAMS, JSON_TYPE, METHOD_NOT_FOUND, Json, Transport
from debug_server.relay.bridge import EVENT_END, EVENT_START
from debug_server.relay.carrier import REFUSAL_HEADERS
from debug_server.relay.messages import is_event_stream
from debug_server.relay.recording.envelopes import Renaming
from debug_server.relay.recording.hiding import KnownSecrets
from debug_server.relay.recording.matching import (
    Signature,
    answer_signature,
    answer_text,
    kind_of_client,
    messages_in,
    nearest_to,
    signature,
)
from debug_server.relay.recording.playback import Playback
from debug_server.relay.recording.reader import Recorded, RecordingReader
from debug_server.relay.upstream import NoReply, ReplyWriter, UpstreamRequest
from debug_server.report.files import SavedFileError
from debug_server.server.guard import cors_headers, preflight
from debug_server.text import printable

Key = TypeVar("Key")
Value = TypeVar("Value")

# Starts each error that is the replay's own.
OWN_WORDS = "debug-server replay: "

_SESSION_HEADER = "mcp-session-id"
_MOST_REMEMBERED = 50_000
# In the range that JSON-RPC leaves to servers. A modern host takes it for a legacy server's, and falls back.
_OTHER_ERA = -32000
_LISTENING = ("GET", "subscriptions/listen")


class Replay:
    def __init__(self, reader: RecordingReader, say: Callable[[str], None]) -> None:
        self._reader, self._say = reader, say
        # For each request and kind of client, the exchange that was played last, and to which session.
        self._played: OrderedDict[tuple[bytes, str | None], tuple[int, str]] = OrderedDict()
        self._clients: OrderedDict[str, str | None] = OrderedDict()
        self._session_uses: OrderedDict[str, int] = OrderedDict()
        self._questions: dict[asyncio.Future[Json], tuple[str, bytes]] = {}
        # The recorded time of the request that was played last.
        self._reached_ms = 0.0
        self._progress = asyncio.Condition()

    @property
    def transport(self) -> Transport:
        return self._reader.opening.transport

    async def close(self) -> None:
        self._reader.close()

    async def forward(self, request: UpstreamRequest, reply: ReplyWriter) -> None:
        messages = messages_in(request.body)
        # As the recorder would have written it.
        hidden, marks = KnownSecrets(Secrets).hide(request.body)
        as_recorded = messages_in(hidden) if marks else messages
        wanted = signature(request.verb, request.headers, hidden, as_recorded)
        session = request.connection or request.headers.get(_SESSION_HEADER, "")
        client = kind_of_client(request.message) or self._clients.get(session)
        if request.connection:
            _remember(self._clients, session, client)
        for answer, awaited in self._questions.items():
            if awaited == (session, wanted.key) and not answer.done():
                answer.set_result(as_recorded[0])
        try:
            if (n := self._choose(wanted, client, session)) is None:
                await self._answer_unrecorded(request, wanted, messages, reply)
            else:
                await self._play(self._reader.request(n), request, messages, client, session, reply)
        except SavedFileError as error:
            self._say(str(error))

    def _choose(self, wanted: Signature, client: str | None, session: str) -> int | None:
        """Repeats go in order. After the last, a session gets that one again, and another session starts over."""
        reader, key = self._reader, wanted.key
        if reader.following(key, None, 0) is None:
            alike = (each for each in reader.like(wanted, only_with_hidden=True) if each[::3] == wanted[::3])
            key = next((each.key for each in alike if could_be_same(each.params, wanted.params)), key)
        client = client if reader.following(key, client, 0) else None
        last, last_session = self._played.get((key, client), (0, session))
        n = reader.following(key, client, last) or (
            last if session == last_session else reader.following(key, client, 0)
        )
        if n:
            _remember(self._played, (key, client), (n, session))
        return n or None

    async def _play(
        self,
        recorded: Recorded,
        request: UpstreamRequest,
        messages: list[Json],
        client: str | None,
        session: str,
        reply: ReplyWriter,
    ) -> None:
        start = recorded.request
        playback, clock = Playback(self._reader, start.n, Renaming(recorded.messages, messages)), _Clock(start.ms)
        head, end = playback.head, playback.end
        if request.verb == "DELETE" or ("id" in request.message and request.method not in ("", "ping")):
            async with self._progress:
                self._reached_ms = start.ms
                self._progress.notify_all()
        if playback.is_omitted:
            problem = f"The reply to {recorded.signature} could not be decompressed, so it was not recorded."
            self._say(problem)
            await _send(reply, request, 502, _error(request, INTERNAL_ERROR, problem), REFUSAL_HEADERS)
            return
        if head:
            await clock.wait_for(head.ms)
            await reply.start(head.status, self._headers(playback.headers(), recorded, request, client))
            if problem := await self._play_body(playback, recorded, session, clock, reply):
                # In a body of a fixed length or a compressed one, there is no room for it.
                if {"content-length", "content-encoding"}.isdisjoint(dict(head.headers)):
                    await reply.write(EVENT_START + _error(request, INVALID_PARAMS, problem) + EVENT_END)
                    await reply.end()
                return
        if end is None or end.ending == "stopped":
            if recorded.signature.method not in _LISTENING:
                problem = f"The recording ends before the reply to {recorded.signature} does."
                self._say(problem)
                if not head:
                    await _send(reply, request, 502, _error(request, INTERNAL_ERROR, problem), REFUSAL_HEADERS)
                elif is_event_stream(head.headers):
                    # It may hold the whole response, which a cut would spoil.
                    await reply.end()
                return
        elif end.ending != "left":
            await self._wait_for(end.ms, recorded, clock)
            if end.ending == "no-reply":
                raise NoReply(f"As recorded: {end.reason}", end.status)
            if end.ending == "done":
                await reply.end()
            return
        # The server had not finished when the host left.
        await asyncio.Event().wait()

    async def _play_body(
        self, playback: Playback, recorded: Recorded, session: str, clock: "_Clock", reply: ReplyWriter
    ) -> str:
        """What followed an answer of the recorded host waits for the same from this host. Says why it stopped early."""
        reader, asked = self._reader, dict[asyncio.Future[Json], float]()
        try:
            for piece in playback.pieces():
                for answer, since in list(asked.items()):
                    if earlier := reader.first_between(self._questions[answer][1], recorded.request.n, since, piece.ms):
                        if problem := _other_answer(earlier.messages[0], await answer):
                            self._say(problem)
                            # A stdio server's question may have nothing to do with a list that was open then.
                            if recorded.signature.name or recorded.signature.method == "tasks/result":
                                return problem
                        clock.set(earlier.request.ms)
                        del asked[answer], self._questions[answer]
                await self._wait_for(piece.ms, recorded, clock)
                for question in piece.questions[: 100 - len(asked)]:
                    asked[answer := asyncio.get_running_loop().create_future()] = piece.ms
                    self._questions[answer] = session, answer_signature(question).key
                if piece.data:
                    await reply.write(piece.data)
        finally:
            for answer in asked:
                del self._questions[answer]
        return ""

    async def _wait_for(self, ms: float, recorded: Recorded, clock: "_Clock") -> None:
        """On a listening stream, the call before may be the cause, so this host must have got as far."""
        is_listening = recorded.signature.method in _LISTENING
        if is_listening and (cause := self._reader.time_of_last_call(clock.reached, ms)):
            async with self._progress:
                await self._progress.wait_for(lambda: self._reached_ms >= cause)
            clock.set(cause)
        await clock.wait_for(ms)

    def _headers(
        self, headers: list[tuple[str, str]], recorded: Recorded, request: UpstreamRequest, client: str | None
    ) -> list[tuple[str, str]]:
        """With this host's session and origin in place of the recorded ones."""
        session = dict(headers).get(_SESSION_HEADER)
        if session and request.method == "initialize":
            _remember(self._session_uses, session, uses := self._session_uses.get(session, 0) + 1)
            _remember(self._clients, session := f"{session}-{uses}" if uses > 1 else session, client)
        else:
            session = request.headers.get(_SESSION_HEADER, session)
        origins = {recorded.request.headers.get("origin", ""): request.headers.get("origin", "")}

        def fitted(name: str, value: str) -> str:
            if name == "access-control-allow-origin":
                return origins.get(value) or value
            return session or value if name == _SESSION_HEADER else value

        # Unless a browser made the recording, it does not show what the server lets a browser do.
        added = {} if "origin" in recorded.request.headers else cors_headers(request.headers)
        return [*((name, fitted(name, value)) for name, value in headers if name not in added), *added.items()]

    async def _answer_unrecorded(
        self, request: UpstreamRequest, wanted: Signature, messages: list[Json], reply: ReplyWriter
    ) -> None:
        request_id = jsonrpc.request_id(request.message)
        headers: dict[str, str] = {}
        if request.verb == "GET" and request.connection:
            # Its end would tell a host on one connection that the server has gone.
            await asyncio.Event().wait()
        if request.verb == "OPTIONS":
            status, body, headers = 200, b"", preflight(request.headers).headers
        elif request.verb != "POST":
            status, body = 405, b""
        elif messages and all(jsonrpc.request_id(each) is None for each in messages):
            status, body = 202, b""
        elif request.method == "ping" and request_id is not None and not wanted.is_modern:
            # Hosts send it to keep a connection, and drop one that fails it.
            status, body = 200, b"".join(jsonrpc.response(request_id, b"{}"))
        else:
            status, code, problem = self._refusal(wanted)
            self._say(problem)
            body = _error(request, code, problem)
            headers = REFUSAL_HEADERS
        await _send(reply, request, status, body, headers)

    def _refusal(self, wanted: Signature) -> tuple[int, int, str]:
        reader = self._reader
        problem = f"The recording has no {wanted}."
        if near := nearest_to(wanted, reader.like(wanted)):
            era = (
                "" if near.is_modern == wanted.is_modern else f", in the {'modern' if near.is_modern else 'legacy'} era"
            )
            problem += f" The closest is {near}{era}."
        if not reader.has_era(wanted.is_modern):
            return (
                400,
                _OTHER_ERA,
                f"{problem} It has nothing from the {'modern' if wanted.is_modern else 'legacy'} era.",
            )
        return 200, INVALID_PARAMS if reader.has_method(wanted.method) else METHOD_NOT_FOUND, problem


def _other_answer(recorded: Json, given: Json) -> str:
    """Empty if they are the same."""
    before, now = answer_text(recorded), answer_text(given)
    if could_be_same(before, now):
        return ""
    return f"The recording has no answer {printable(now, 300)}. The recorded host answered {printable(before, 300)}."


def _error(request: UpstreamRequest, code: int, problem: str) -> bytes:
    return jsonrpc.error_response(jsonrpc.request_id(request.message), code, OWN_WORDS + problem)


async def _send(reply: ReplyWriter, request: UpstreamRequest, status: int, body: bytes, own: dict[str, str]) -> None:
    of_body = {"content-length": str(len(body))} | ({"content-type": JSON_TYPE} if body else {})
    await reply.start(status, [*(cors_headers(request.headers) | own | of_body).items()])
    if body:
        await reply.write(body)
    await reply.end()


class _Clock:
    """Runs through the recording's time at the real pace."""

    def __init__(self, ms: float) -> None:
        self.reached = 0.0
        self.set(ms)

    def set(self, ms: float) -> None:
        self.reached = max(self.reached, ms)
        self._zero = time.monotonic() - self.reached / 1000

    async def wait_for(self, ms: float) -> None:
        self.reached = max(self.reached, ms)
        await asyncio.sleep(max(self._zero + ms / 1000 - time.monotonic(), 0))


def _remember(table: OrderedDict[Key, Value], key: Key, value: Value) -> None:
    table[key] = value
    table.move_to_end(key)
    if len(table) > _MOST_REMEMBERED:
        table.popitem(last=False)
