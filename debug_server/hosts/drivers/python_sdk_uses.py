"""Prompts and resources through the Python SDK's own methods, with its cache as it is by default."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from mcp import Client, types
from pydantic import BaseModel
from pydantic.alias_generators import to_snake

from debug_server.protocol.spec import MODERN_VERSION, Json
from debug_server.variants.uses import LISTEN, LISTS

# The server sends the notification before the reply that the host already has.
_NEWS_SECONDS = 4


class SdkUses:
    def __init__(self) -> None:
        self._news = asyncio.Event()
        self._listening: asyncio.Task[None] | None = None

    async def on_message(self, message: object) -> None:
        changes = types.PromptListChangedNotification | types.ResourceListChangedNotification
        if self._listening is None and isinstance(message, changes | types.ResourceUpdatedNotification):
            self._news.set()

    def close(self) -> None:
        if self._listening:
            self._listening.cancel()

    async def make(self, client: Client, method: str, params: Json) -> Json:
        match method:
            case "prompts/list":
                return await _every_page(client.list_prompts, LISTS[method])
            case "resources/list":
                return await _every_page(client.list_resources, LISTS[method])
            case "resources/templates/list":
                return await _every_page(client.list_resource_templates, LISTS[method])
            case "prompts/get":
                return _plain(await client.get_prompt(**params))
            case "resources/read":
                return _plain(await client.read_resource(**params))
            case "tools/call":
                return _plain(await client.call_tool(**params))
            case "completion/complete":
                request = types.CompleteRequestParams.model_validate(params)
                return _plain(await client.complete(request.ref, params["argument"]))
        if method == LISTEN:
            await self._listen(client, params["notifications"])
        else:
            await asyncio.wait_for(self._news.wait(), _NEWS_SECONDS)
        return {}

    async def _listen(self, client: Client, wanted: Json) -> None:
        if client.session.protocol_version != MODERN_VERSION:
            for uri in wanted.get("resourceSubscriptions", ()):
                await client.subscribe_resource(uri)
            return
        opened: asyncio.Future[None] = asyncio.get_running_loop().create_future()

        async def listen() -> None:
            async with client.listen(**{to_snake(name): value for name, value in wanted.items()}) as events:
                opened.set_result(None)
                async for _ in events:
                    self._news.set()

        self._listening = asyncio.create_task(listen())
        await asyncio.wait([opened, self._listening], return_when=asyncio.FIRST_COMPLETED)
        if self._listening.done():
            self._listening.result()


async def _every_page(fetch: Callable[..., Awaitable[Any]], key: str) -> Json:
    page = _plain(await fetch())
    items = page[key]
    while (cursor := page.get("nextCursor")) is not None:
        page = _plain(await fetch(cursor=cursor))
        items += page[key]
    return {key: items}


def _plain(result: BaseModel) -> Json:
    return result.model_dump(mode="json", by_alias=True, exclude_unset=True)
