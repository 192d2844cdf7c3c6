"""Works out which variants a call of `debug-tool` meets, and refuses a combination that cannot be honoured."""

import hashlib
import json
from dataclasses import dataclass

from debug_server.backends.debug.arguments import DEFAULTS
from debug_server.names import NO_VARIANT
from debug_server.protocol.spec import Json
from debug_server.server.exchange import Exchange
from debug_server.server.faults import require_fit
from debug_server.variants import CATALOGUE, Variant
from debug_server.variants.context import Context
from debug_server.variants.points import ARGUMENTS, CALL_POINTS, DELIVERY, FLOW, FRAMING, RESULT, TASK
from debug_server.variants.steps import CannotHonour

_BESIDE_RAW_RESULT = ("rawResult", "delayMs", "variant", "largeInput")


@dataclass(slots=True)
class Choice:
    # Those that act on this call.
    in_force: tuple[Variant, ...]
    # One that was asked for, but that acts before any call: the result can only show it.
    shown: Variant | None


def choose(arguments: Json, standing: Variant | None, exchange: Exchange) -> Choice:
    """`standing` is the variant of the URL, the pin or the gallery tool."""
    asked = CATALOGUE.get(arguments["variant"])
    for variant in filter(None, (standing, asked)):
        require_fit(variant, exchange)
    if arguments["pin"]:
        _check_pin(asked, exchange)
        return Choice((), asked)
    if asked is None or asked is standing:
        return Choice((standing,) if standing else (), None)
    if asked.scope == "call":
        _check_pair(standing, asked)
        return Choice((standing, asked) if standing else (asked,), None)
    if not asked.can_pin:
        raise CannotHonour(
            f"{asked.id} changes the listing or the connection, so it cannot act on one call. "
            f"To use it, {how_to_connect(asked, exchange)}."
        )
    return Choice((standing,) if standing else (), asked)


def how_to_connect(variant: Variant, exchange: Exchange) -> str:
    endpoint = exchange.endpoint
    if not endpoint.url:
        return f"start the server with --variant {variant.id}"
    prefix = f"/run/{endpoint.run}" if endpoint.url.startswith(f"{endpoint.address}/run/") else ""
    return f"connect the host to {endpoint.address}{prefix}{variant.path}"


def _check_pin(asked: Variant | None, exchange: Exchange) -> None:
    endpoint = exchange.endpoint
    if endpoint.path != "/mcp" or (endpoint.variant and not endpoint.is_pinned):
        raise CannotHonour("pin works on the known-good /mcp only. Here the URL or --variant already sets the variant.")
    if asked is not None and not asked.can_pin:
        pinnable = dict.fromkeys(
            f"{variant.family}-*" if variant.family in ("view", "bridge") else variant.id
            for variant in CATALOGUE.values()
            if variant.can_pin
        )
        instead = "leave out pin" if asked.scope == "call" else how_to_connect(asked, exchange)
        raise CannotHonour(
            f"{asked.id} cannot be pinned, since the call that ends a pin must always get through. "
            f"Only {', '.join(pinnable)} can. To use it, {instead}."
        )


def _check_pair(standing: Variant | None, asked: Variant) -> None:
    if standing is None:
        return
    both = {*standing.changes, *asked.changes}
    clashes = [point.name for point in CALL_POINTS if point in standing.changes and point in asked.changes]
    is_in_task = TASK in both and not both.isdisjoint({FLOW, DELIVERY})
    if clashes or is_in_task or {FLOW, DELIVERY} <= both or (FRAMING in both and asked.needs_stdio):
        what = min(clashes, default="response stream")
        raise CannotHonour(f"{asked.id} cannot be added to {standing.id}, which is active: both change the {what}.")


def settle_arguments(arguments: Json, choice: Choice, context: Context) -> Json:
    """The effective parameters: the caller's, with those that the variants set. Long texts become digests."""
    settled = dict(arguments)
    for variant in choice.in_force:
        change = variant.change(ARGUMENTS)
        fixed = change(context) if change else {}
        for name in _chosen(arguments):
            if name in variant.excludes or fixed.get(name, arguments[name]) != arguments[name]:
                raise CannotHonour(f"{variant.id} cannot be combined with {name}. Leave {name} at its default.")
        settled |= fixed
    if any(variant.is_about_blocks for variant in choice.in_force) and not _needs_structured(settled, choice):
        settled["includeStructuredContent"] = False
    if settled.pop("rawResult"):
        _check_raw_result(arguments["rawResult"], _chosen(arguments), choice, context)
    if arguments["sizeIn"] != DEFAULTS["sizeIn"] and not settled["resultSize"]:
        raise CannotHonour("sizeIn says where the padding goes, but resultSize is 0, so there is none. Set resultSize.")
    if settled["sizeIn"] == "meta" and settled["resultSize"] and not settled["includeMeta"]:
        raise CannotHonour("sizeIn is meta, but includeMeta is false, so there is no _meta to put the padding in.")
    if settled["variant"] == NO_VARIANT and choice.in_force:
        settled["variant"] = choice.in_force[0].id
    if large_input := settled.pop("largeInput"):
        # In UTF-16 units, as JavaScript and the reference server count.
        settled["largeInputLength"] = len(large_input.encode("utf-16-le")) // 2
        settled["largeInputSha256"] = hashlib.sha256(large_input.encode()).hexdigest()
    return settled


def _needs_structured(arguments: Json, choice: Choice) -> bool:
    """For the padding, or for a second variant, such as one whose tool has an `outputSchema`."""
    return arguments["sizeIn"] == "structuredContent" or any(
        "includeStructuredContent" in variant.excludes for variant in choice.in_force
    )


def _chosen(arguments: Json) -> list[str]:
    return [name for name, value in arguments.items() if value != DEFAULTS[name]]


def _check_raw_result(text: str, chosen: list[str], choice: Choice, context: Context) -> None:
    rivals = [name for name in chosen if name not in _BESIDE_RAW_RESULT]
    rivals += [variant.id for variant in choice.in_force if not {ARGUMENTS, FLOW, RESULT}.isdisjoint(variant.changes)]
    rivals += [choice.shown.id] if choice.shown else []
    if rivals:
        raise CannotHonour(f"rawResult replaces the whole result, so {', '.join(rivals)} would have no effect.")
    if context.transport != "streamable-http" and ("\n" in text or "\r" in text):
        raise CannotHonour(
            "rawResult has a line break, which this transport cannot carry inside a message. Put it on one line."
        )
    try:
        json.loads(text, parse_int=len, parse_float=len, parse_constant=_refuse_constant)
    except ValueError as error:
        raise CannotHonour(f"Bad argument rawResult. It must be JSON text: {error}.") from None
    except RecursionError:
        raise CannotHonour("Bad argument rawResult. It nests deeper than the limit, about 900 levels.") from None


def _refuse_constant(word: str) -> None:
    raise ValueError(f"JSON has no {word}")
