"""`/api/variants`: the catalogue, and each variant's exchange. Anyone who can reach the server may ask."""

import time
from collections import OrderedDict

import anyio
import orjson
from starlette.requests import Request
from starlette.responses import Response

from debug_server.dashboard.replies import Refusal, json_reply
from debug_server.settings import Settings
from debug_server.variants import CATALOGUE, UnknownName, find

_MOST_KEPT = 500
_MOST_WAITING = 8


async def list_variants(request: Request) -> Response:
    return json_reply([variant.describe() for variant in CATALOGUE.values()])


class Exchanges:
    """Works out one at a time, and rests as long as each took, so that hosts always keep their share of the server."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._kept: OrderedDict[tuple[str, str, str], bytes] = OrderedDict()
        self._turn = anyio.Lock()
        self._rests_until = 0.0

    async def answer(self, request: Request) -> Response:
        from debug_server.show import WrongEra, eras_to_try, show

        era = request.query_params.get("era", "").strip().lower()
        try:
            variant = find(request.path_params["variant"])
            eras_to_try(variant, era)
        except (UnknownName, WrongEra) as error:
            raise Refusal(404 if isinstance(error, UnknownName) else 400, str(error)) from None
        address = self._settings.public_url or f"{request.scope['scheme']}://{request.headers['host'].lower()}"
        key = (variant.id, era, address)
        if key in self._kept:
            return json_reply(self._kept[key])
        if self._turn.statistics().tasks_waiting >= _MOST_WAITING:
            raise Refusal(
                429, f"{_MOST_WAITING} exchanges are waiting to be generated, which is the limit.", {"retry-after": "1"}
            )
        async with self._turn:
            if key not in self._kept:
                await anyio.sleep(max(0, self._rests_until - time.monotonic()))
                started = time.monotonic()
                self._kept[key] = orjson.dumps(await show(variant, era, address))
                self._rests_until = 2 * time.monotonic() - started
                if len(self._kept) > _MOST_KEPT:
                    self._kept.popitem(last=False)
            return json_reply(self._kept[key])
