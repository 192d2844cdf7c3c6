"""Measures what one agent gives its model of each shape of result, and prints it as a `MeasuredHost`.

python -m tests.hosts.model_probes DRIVER NAME
"""

import asyncio
import secrets
import sys
from contextlib import suppress

from debug_server.check.analysis.measured_hosts import MeasuredHost
from debug_server.host_checks.model_input import ModelInput, merged
from debug_server.hosts.driver import Case, Rejected
from debug_server.hosts.drivers import load_driver
from debug_server.hosts.runner.local_server import local_server
from debug_server.mocks.model.app import arguments_path
from debug_server.processes import supervised

BLOCKS = {
    "text": {},
    "image": {"contentType": "image"},
    "audio": {"contentType": "audio"},
    "pdf": {"variant": "result-embedded-pdf"},
    "resource": {"contentType": "resource"},
    "link": {"contentType": "resourceLink"},
}
ALONE = {"multipleBlocks": False, "includeStructuredContent": False}
# Only padding gets structuredContent into a variant that is about blocks.
PADDED = {"sizeIn": "structuredContent", "resultSize": 8_000}
SIZES = [*range(10_000, 160_000, 5_000), 1_000_000]


async def probe(server, driver, arguments):
    """What the model got, or None if the host refused the result. A hang ends the whole measurement."""
    run = secrets.token_hex(8)
    url = server.endpoint(run)
    case = Case(url, "debug-tool", arguments, model_url=f"{url.removesuffix('mcp')}model{arguments_path(arguments)}")
    async with asyncio.timeout(600), driver.connect(case) as connection:
        with suppress(Rejected):
            await connection.call(case.tool, arguments)
    entries = server.journal(run)["entries"]
    got = merged([ModelInput.model_validate(entry["modelInput"]) for entry in entries if entry.get("modelInput")])
    is_served = any(entry.get("name") == case.tool and entry["outcome"] is None for entry in entries)
    return got.result if is_served and got and got.result and not got.result.is_replaced else None


def treatment(block):
    return "noted" if block.fate == "missing" and block.is_announced else block.fate


async def shortest_cut(is_whole):
    """By bisection. None if the longest arrives whole."""
    if await is_whole(SIZES[-1]):
        return None
    low, high = 0, len(SIZES) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if await is_whole(SIZES[middle]) else (low, middle)
    return SIZES[high]


async def measure(server, driver, name):
    host = MeasuredHost(name=name)

    async def text_is_whole(size):
        got = await probe(server, driver, ALONE | {"includeMeta": False, "resultSize": size})
        return got and all(block.fate == "whole" for block in got.blocks)

    async def structured_is_whole(size):
        got = await probe(server, driver, {"multipleBlocks": False} | PADDED | {"resultSize": size})
        return got and got.structured_content == "whole"

    async with driver.running():
        measures = {"text": text_is_whole}
        for kind, arguments in BLOCKS.items():
            if got := await probe(server, driver, arguments | ALONE):
                host.alone[kind] = treatment(got.blocks[0])
            both = arguments | {"multipleBlocks": False} | (PADDED if kind == "pdf" else {})
            if got := await probe(server, driver, both):
                host.with_structured[kind] = treatment(got.blocks[0])
                if kind == "text" and got.structured_content == "whole":
                    measures["structuredContent"] = structured_is_whole
        if got := await probe(server, driver, {"variant": "result-structured-only"}):
            host.gives_structured_alone = got.structured_content != "missing"
        for channel, is_whole in measures.items():
            if size := await shortest_cut(is_whole):
                host.cuts_at[channel] = size
    return host


if __name__ == "__main__":
    with supervised(), local_server() as own_server:
        print(asyncio.run(measure(own_server, load_driver(sys.argv[1]), sys.argv[2])).model_dump_json())
