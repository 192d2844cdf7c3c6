"""Single replies, as the rules see them."""

import re
from dataclasses import dataclass

from debug_server.check.collect.observed import Probe, SeenCall, Stage, Visit
from debug_server.client.exchange import ClientExchange
from debug_server.client.http import SESSION_HEADER
from debug_server.client.target import Target
from debug_server.protocol.spec import (
    INVALID_PARAMS,
    LEGACY_RESOURCE_NOT_FOUND,
    METHOD_NOT_FOUND,
    MISSING_CAPABILITY,
    VERSION_KEY,
    Json,
)
from debug_server.protocol.values import dig, list_at, text_at


@dataclass
class SeenReply:
    """One exchange, to be judged as a message whatever it was about."""

    visit: Visit
    exchange: ClientExchange
    stage: Stage
    target: Target
    # Tools and views work without an answer to this request.
    is_optional: bool = False

    @property
    def name(self) -> str:
        """The tool, prompt or resource that the request names, if it names one."""
        params = self.exchange.request.get("params")
        return text_at(params, "name") or text_at(params, "uri")

    @property
    def subject(self) -> str:
        return f"{self.exchange.method} {self.name}".strip()


@dataclass
class CallOutput:
    """The finished result of a call."""

    call: SeenCall
    result: Json

    @property
    def subject(self) -> str:
        return self.call.subject

    @property
    def is_error(self) -> bool:
        return self.result.get("isError") is True

    def blocks(self, *types: str) -> list[tuple[str, Json]]:
        """The content blocks of these types, or of any, each with its path."""
        blocks = enumerate(list_at(self.result, "content"))
        objects = [(f"content[{index}]", block) for index, block in blocks if isinstance(block, dict)]
        return [(where, block) for where, block in objects if not types or block.get("type") in types]

    @property
    def texts(self) -> list[str]:
        return [text_at(block, "text") for _, block in self.blocks("text")]


def failed(reply: SeenReply, *failures: str) -> list[str]:
    return [reply.exchange.summary] if reply.exchange.failure in failures else []


def is_html(reply: SeenReply) -> bool:
    return reply.exchange.body_start.lstrip().lower().startswith((b"<!doctype html", b"<html", b"<head", b"<body"))


def is_http_trouble(exchange: ClientExchange) -> bool:
    return exchange.status in (401, 403, 429) or (exchange.status or 0) >= 500 or names_the_session(exchange)


def names_the_session(exchange: ClientExchange) -> bool:
    """Whether a request after the handshake was refused in words that are about its session."""
    is_modern = dig(exchange.request, "params", "_meta", VERSION_KEY)
    is_refused = exchange.status in (400, 404) and exchange.method != "initialize" and not is_modern
    is_about_it = re.search(rb"session|not (?:been )?initiali[sz]ed", exchange.body_start, re.IGNORECASE)
    return bool(is_refused and is_about_it and not _is_about_the_request(exchange))


def has_lost_session(visit: Visit, exchange: ClientExchange) -> bool:
    is_unknown = exchange.status == 404 and SESSION_HEADER in visit.hello.headers
    return visit.era == "legacy" and (
        names_the_session(exchange) or (is_unknown and not _is_about_the_request(exchange))
    )


def _is_about_the_request(exchange: ClientExchange) -> bool:
    return dig(exchange.response, "error", "code") in (METHOD_NOT_FOUND, INVALID_PARAMS, LEGACY_RESOURCE_NOT_FOUND)


def refusal(exchange: ClientExchange) -> str:
    """The JSON-RPC error that the server answered with, if it did and the cause is not HTTP's own."""
    answered = exchange.response is not None and exchange.error and exchange.result is None
    return exchange.summary if answered and not is_http_trouble(exchange) else ""


def lacks_capability(visit: Visit, exchange: ClientExchange) -> bool:
    """Whether a client without Apps was refused in the way that the spec allows."""
    return not visit.apps and dig(exchange.error, "code") == MISSING_CAPABILITY


def answer_to(visit: Visit, name: Probe) -> ClientExchange | None:
    """What the probe got, unless a login, a rate limit, a gateway or a lost session stood in its way."""
    probe = visit.probes.get(name)
    return probe if probe and not visit.lost_sessions and probe.status not in (401, 403, 429, 502, 503, 504) else None


def is_refusal(probe: ClientExchange, code: int, status: int) -> bool:
    return dig(probe.error, "code") == code and probe.status in (None, status)


def described(probe: ClientExchange) -> str:
    is_status_unsaid = probe.error and not probe.failure and probe.status == 200
    return f"{probe.status_line}, {probe.summary}" if is_status_unsaid else probe.summary
