"""Reads a running server's runs, journals and reports through its API."""

import json
import os
import re
from collections.abc import Iterable
from dataclasses import asdict
from types import TracebackType
from typing import Any, Self, TypeVar
from urllib.parse import parse_qs, quote, urlsplit

import httpx2
from pydantic import BaseModel, ValidationError

from debug_server.addresses import reaches_this_machine
from debug_server.host_checks.driver_report import DriverReport
from debug_server.host_checks.variant_verdicts import VariantVerdicts
from debug_server.names import DEFAULT_RUN
from debug_server.protocol.spec import Json
from debug_server.report.model import Report, Result
from debug_server.settings import SettingError, base_url
from debug_server.token_file import OwnServer, find_own_server

Answer = TypeVar("Answer", bound=BaseModel)

_TIMEOUT_SECONDS = 60
# What follows the server's own address in the URL of an endpoint, a page or the API.
_OWN_PATH = re.compile(
    r"(?:/(?:api/runs|run)/(?P<run>[^/]+))?(?:/(?:variant|gallery)/[^/]+|/(?:conformance|host|journal|report|api/runs))?$"
)


class ServerError(Exception):
    """The server could not be started or read. The message names the cause."""


class NoSuchRun(ServerError):
    """Nothing is recorded under that name."""


class LiveServer:
    """A running server. `address` is as a person types or pastes it, and may carry a run's name and the token."""

    def __init__(self, address: str, token: str | None = None) -> None:
        location, _, fragment = address.strip().partition("#")
        location, _, query = location.partition("?")
        parameters = parse_qs(f"{query}&{fragment}")
        try:
            parts = urlsplit(base_url(location, "the server"))
        except SettingError as error:
            raise ServerError(str(error)) from None
        if parts.scheme not in ("http", "https"):
            raise ServerError(f"the server {location!r} must be an http or https address")
        own = _OWN_PATH.search(parts.path)
        assert own
        self.url = f"{parts.scheme}://{parts.netloc}{parts.path[: own.start()]}"
        self.named_run: str | None = own["run"] or next(iter(parameters.get("run", [])), None)
        self.token = (token or parameters.get("token", [""])[0] or os.environ.get("DEBUG_SERVER_TOKEN", "")).strip()
        if not self.token.isprintable():
            raise ServerError("the token contains a character that cannot be sent in a header")
        self._own: OwnServer | None = None
        self._http = httpx2.Client(
            timeout=_TIMEOUT_SECONDS,
            # A proxy that the environment names could not reach this machine's loopback.
            trust_env=not reaches_this_machine(parts.hostname or ""),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> None:
        self._http.close()

    def endpoint(self, run: str, path: str = "/mcp") -> str:
        """The URL of an MCP endpoint, such as a variant's `path`, that records under `run`."""
        return f"{self.url}/run/{run}{path}"

    def has_own_view(self) -> bool:
        """Whether `--view` has put another file in place of the reference view."""
        return bool(self._get("/healthz", dict).get("ownView"))

    def require_variants(self, ids: Iterable[str]) -> None:
        """A user's own variants are there only if the server loaded them too."""
        served = {each["id"] for each in self._get("/api/variants", list)}
        if missing := [name for name in ids if name not in served]:
            raise ServerError(f"{self.url} has no variant {missing[0]}. Start it with the same --load")

    def runs(self) -> list[Json]:
        """Each run's name and count of entries, the latest used first."""
        runs: list[Json] = self._get("/api/runs", list)
        return runs

    def journal(self, run: str = DEFAULT_RUN, *, summary: bool = False) -> Json:
        """`{entries, dropped}`. A summary leaves out headers and bodies."""
        journal: Json = self._get(_run_path(run, "journal"), dict, {"summary": "1"} if summary else {})
        return journal

    def journal_so_far(self, run: str, *, summary: bool = False) -> Json:
        """As `journal`, for a run that no request may have reached yet."""
        try:
            return self.journal(run, summary=summary)
        except NoSuchRun:
            return {"entries": [], "dropped": 0}

    def report(self, run: str = DEFAULT_RUN, client: str | None = None) -> Report:
        """The checks of one client, by default the last to call a tool, with the run's `clients` and `journeys`."""
        answer = self._get(_run_path(run, "report"), dict, {} if client is None else {"client": client})
        return self._read(Report, answer)

    def variant_rows(self, run: str, client: str) -> tuple[list[Result], int]:
        """A result for each variant that the client got in a run by hand, and how many entries the run has lost."""
        answer = self._get(_run_path(run, "variants"), dict, {"client": client})
        return self._read(Report, answer | {"host": client}).results, answer.get("dropped", 0)

    def judge(self, run: str, variant: str, driver: DriverReport) -> VariantVerdicts:
        """The verdicts on a run that had this variant alone, from its journal and from what the driver saw."""
        answer = self._get(_run_path(run, f"variants/{variant}"), dict, content=json.dumps(asdict(driver)))
        return self._read(VariantVerdicts, answer)

    def _read(self, shape: type[Answer], answer: Json) -> Answer:
        try:
            return shape.model_validate(answer)
        except ValidationError:
            raise ServerError(f"{self.url} gave a report that this release cannot read") from None

    def _access(self) -> tuple[str, str]:
        """The address to ask, and the token for it: the one given, or else that of this user's own server."""
        parts = urlsplit(self.url)
        if self.token or parts.scheme != "http":
            return self.url, self.token
        if not (self._own and self._own.is_running()):
            self._own = find_own_server(parts.hostname or "", parts.port or 80)
        return (self._own.url + parts.path, self._own.token) if self._own else (self.url, "")

    def _get(self, path: str, kind: type, query: dict[str, str] | None = None, content: str | None = None) -> Any:
        url, token = self._access()
        headers = {b"authorization": f"Bearer {token}".encode()} if token else None
        try:
            response = self._http.request(
                "POST" if content else "GET", url + path, params=query, headers=headers, content=content
            )
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise ServerError(f"cannot reach {self.url}: {str(error) or type(error).__name__}") from None
        try:
            body = response.json()
        except ValueError:
            body = None
        if response.status_code == 200 and isinstance(body, kind):
            return body
        reason = body.get("error") if isinstance(body, dict) else None
        if not isinstance(reason, str):
            raise ServerError(f"{self.url} does not answer as debug-server does: {path} gave {response.status_code}")
        if "/variants" in path and reason.startswith("There is nothing at"):
            raise ServerError(f"{self.url} runs an older release, which cannot grade variants. Upgrade that server")
        is_unknown_run = response.status_code == 404 and reason.startswith("Nothing is recorded")
        raise (NoSuchRun if is_unknown_run else ServerError)(f"{self.url}: {reason[:500]}")


def _run_path(run: str, part: str) -> str:
    return f"/api/runs/{quote(run, safe='', errors='replace')}/{part}"
