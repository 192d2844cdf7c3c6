"""Runs a Python file of variants, and ties each failure of its code to a line of it."""

import runpy
import sys
import traceback
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from functools import wraps
from pathlib import Path
from typing import Any

from debug_server.own_variants.mistakes import LoadError
from debug_server.protocol.spec import ERAS
from debug_server.variants import CATALOGUE, Variant
from debug_server.variants.points import DELIVERY, DISCOVERY, HEADERS, LISTING, RESULT, TOOL, VIEW, Point
from debug_server.variants.registry import LEGALITIES
from debug_server.variants.steps import CannotHonour, Delivery, Flow, RpcError, VariantFailed

_EDIT_POINTS = (DISCOVERY, HEADERS, LISTING, RESULT, TOOL, VIEW)


def run_python_file(path: Path) -> None:
    known = set(CATALOGUE)
    try:
        # With --stdio or --json, standard output is not the file's to use.
        with redirect_stdout(sys.stderr):
            runpy.run_path(str(path))
    except (Exception, SystemExit) as error:
        raise LoadError(_place_and_cause(error, path)) from None
    for variant in (each for name, each in CATALOGUE.items() if name not in known):
        _check(variant)
        variant.changes = {point: _guarded(variant, point, path) for point in variant.changes}


def _check(variant: Variant) -> None:
    legality = variant.legality
    is_by_era = isinstance(legality, Mapping) and legality and all(era in ERAS for era in legality)
    if not is_by_era or any(word not in LEGALITIES for word in legality.values()):
        raise LoadError(f"{variant.id}: its third argument must be VALID, UNUSUAL, VIOLATION or UNSTATED")
    if not all(isinstance(point, Point) for point in variant.changes):
        raise LoadError(f"{variant.id}: .at() takes a point, such as RESULT")


def _place_and_cause(error: BaseException, path: Path) -> str:
    if isinstance(error, SyntaxError) and error.filename == str(path):
        return f"line {error.lineno}: {error.msg}"
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
    return "".join(f"line {line}: " for line in lines[-1:]) + f"{type(error).__name__}: {error}"


def _guarded(variant: Variant, point: Point[Any], path: Path) -> Callable[..., Any]:
    change = variant.changes[point]

    @contextmanager
    def blaming_the_file() -> Iterator[None]:
        try:
            with redirect_stdout(sys.stderr):
                yield
        except (RpcError, CannotHonour):
            raise
        except Exception as error:
            raise VariantFailed(variant.id, f"{path.name}: {_place_and_cause(error, path)}") from None

    def guarded_flow(flow: Flow) -> Flow:
        answer = None
        while True:
            with blaming_the_file():
                try:
                    step = flow.send(answer)
                except StopIteration:
                    return
            answer = yield step

    @wraps(change)
    def guarded(*arguments: Any) -> Any:
        with blaming_the_file():
            returned = change(*arguments)
            _check_returned(point, returned, arguments[0])
        return guarded_flow(returned) if isinstance(returned, Generator) else returned

    return guarded


def _check_returned(point: Point[Any], returned: object, first_argument: object) -> None:
    if point in _EDIT_POINTS and returned is not None and returned is not first_argument:
        raise TypeError(f"a change of the {point.name} must edit its first argument, and return nothing")
    if point is DELIVERY and not isinstance(returned, Delivery):
        raise TypeError("a change of the delivery must return a Delivery")
    if isinstance(returned, Delivery) and any(isinstance(step, str | int) for step in returned.steps):
        raise TypeError('the steps of a Delivery are a list of bytes, Wait and Cut, such as [b"busy"]')
