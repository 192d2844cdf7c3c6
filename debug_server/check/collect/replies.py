"""Single replies, as the rules see them."""

from dataclasses import dataclass

from debug_server.check.collect.observed import Call, Probe, Stage, Visit
from debug_server.client.exchange import Exchange
from debug_server.client.target import Target
from debug_server.protocol.spec import Json
from debug_server.protocol.values import dig, list_at, text_at


@dataclass
class Reply:
    """One exchange, to be judged as a message whatever it was about."""

    visit: Visit
    exchange: Exchange
    stage: Stage
    target: Target

    @property
    def name(self) -> str:
        """The tool, prompt or resource that the request names, if it names one."""
        params = self.exchange.request.get("params")
        return text_at(params, "name") or text_at(params, "uri")

    @property
    def subject(self) -> str:
        return f"{self.exchange.method} {self.name}".strip()


@dataclass
class Output:
    """The finished result of a call."""

    call: Call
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


def is_http_trouble(exchange: Exchange) -> bool:
    return exchange.status in (401, 403, 429) or (exchange.status or 0) >= 500


def refusal(exchange: Exchange) -> str:
    """The JSON-RPC error that the server answered with, if it did and the cause is not HTTP's own."""
    answered = exchange.response is not None and exchange.error and exchange.result is None
    return exchange.summary if answered and not is_http_trouble(exchange) else ""


def answer_to(visit: Visit, name: Probe) -> Exchange | None:
    """What the probe drew, unless a login, a rate limit, a gateway or a lost session stood in its way."""
    probe = visit.probes.get(name)
    return probe if probe and not visit.lost_sessions and probe.status not in (401, 403, 429, 502, 503, 504) else None


def is_refusal(probe: Exchange, code: int, status: int) -> bool:
    return dig(probe.error, "code") == code and probe.status in (None, status)


def described(probe: Exchange) -> str:
    is_status_unsaid = probe.error and not probe.failure and probe.status == 200
    return f"{probe.status_line}, {probe.summary}" if is_status_unsaid else probe.summary
