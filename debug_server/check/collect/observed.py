"""What was seen of a server. Rules read these, and nothing here does I/O."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from debug_server.check.analysis.links import Link, find_link
from debug_server.check.analysis.page import Page, read_page
from debug_server.client.exchange import Exchange
from debug_server.client.target import Target
from debug_server.protocol.csp import address_of
from debug_server.protocol.spec import ERAS, Era, Json
from debug_server.protocol.values import dig, from_base64, list_at, object_at, text_at
from debug_server.schemas.structure import Path, subschemas

if TYPE_CHECKING:
    from debug_server.reference_host.headless import Mount

Stage = Literal["connection", "discovery", "listing", "link", "view", "html", "policy", "bridge", "browser", "result"]
Probe = Literal[
    "get",
    "preflight",
    "local-origin",
    "foreign-origin",
    "ping",
    "unknown-method",
    "unknown-resource",
    "unknown-version",
    "no-capabilities",
    "header-mismatch",
    "ended-session",
]

# Anything nested deeper is emptied on arrival, so that no later walk can exhaust the stack.
MAX_DEPTH = 128

_PAGE_TAG = re.compile(r"<(?:!doctype|html|head|body|script)\b", re.IGNORECASE)


@dataclass
class Listing:
    key: Literal["tools", "resources"]
    pages: list[Exchange] = field(default_factory=list)
    items: list[Any] = field(default_factory=list)
    # Why the pages were abandoned while the server still offered more.
    stopped: Literal["loop", "endless"] | None = None

    @property
    def arrived(self) -> bool:
        return bool(self.pages) and isinstance(dig(self.pages[0].result, self.key), list)

    @property
    def is_whole(self) -> bool:
        last = self.pages[-1].result if self.arrived else None
        return last is not None and not isinstance(last.get("nextCursor"), str)

    @cached_property
    def by_name(self) -> dict[str, Json]:
        """Tools by name, or resources by URI. Of two that share one, the first."""
        named: dict[str, Json] = {}
        for item in self.items:
            if name := text_at(item, "name" if self.key == "tools" else "uri"):
                named.setdefault(name, item)
        return named


@dataclass
class Visit:
    """One conversation with the server: in one era, with or without advertising Apps."""

    era: Era
    apps: bool
    handshake: list[Exchange] = field(default_factory=list)
    is_open: bool = False
    tools: Listing = field(default_factory=lambda: Listing("tools"))
    resources: Listing = field(default_factory=lambda: Listing("resources"))
    views: list["View"] = field(default_factory=list)
    calls: list["Call"] = field(default_factory=list)
    # The requests that a legacy server met with 404 for its own session.
    lost_sessions: list[Exchange] = field(default_factory=list)
    # The list of tools as it was after the calls.
    relisting: Listing = field(default_factory=lambda: Listing("tools"))
    too_deep: list[Exchange] = field(default_factory=list)
    probes: dict[Probe, Exchange] = field(default_factory=dict)

    subject = ""

    @property
    def hello(self) -> Exchange:
        return self.handshake[0]

    @property
    def greeting(self) -> Json:
        return self.hello.result or {}

    @property
    def capabilities(self) -> Json:
        return object_at(self.greeting, "capabilities")

    @cached_property
    def described_tools(self) -> list["Tool"]:
        return [Tool(self, item, index) for index, item in enumerate(self.tools.items) if isinstance(item, dict)]

    @cached_property
    def view_metadata(self) -> dict[str, Json]:
        return {view.uri: view.ui for view in self.views}


@dataclass
class Survey:
    target: Target
    connector_url: str = ""
    wanted_calls: list[tuple[str, Json]] = field(default_factory=list)
    wants_browser: bool = False
    lacks_browser: bool = False
    eras: tuple[Era, ...] = ERAS
    visits: list[Visit] = field(default_factory=list)
    mounts: list["Mounted"] = field(default_factory=list)
    # For each stage, what was left out of it and why.
    gaps: dict[Stage, list[str]] = field(default_factory=dict)

    subject = ""

    @property
    def open_visits(self) -> list[Visit]:
        return [visit for visit in self.visits if visit.is_open]

    @property
    def has_whole_listing(self) -> bool:
        return any(
            (visit.tools.is_whole or "tools" not in visit.capabilities) and visit.apps for visit in self.open_visits
        )

    def visit(self, era: Era, apps: bool = True) -> Visit | None:
        return next((visit for visit in self.visits if (visit.era, visit.apps) == (era, apps)), None)

    def leave_out(self, stage: Stage, what: str) -> None:
        if what not in self.gaps.setdefault(stage, []):
            self.gaps[stage].append(what)


@dataclass
class Tool:
    visit: Visit
    descriptor: Json
    index: int

    @property
    def subject(self) -> str:
        return text_at(self.descriptor, "name") or f"tools[{self.index}]"

    @property
    def ui(self) -> Json:
        return object_at(self.descriptor, "_meta", "ui")

    @property
    def is_repeatable(self) -> bool:
        hints = object_at(self.descriptor, "annotations")
        return hints.get("readOnlyHint") is True or hints.get("idempotentHint") is True

    @cached_property
    def link(self) -> Link | None:
        return find_link(self.descriptor)

    @cached_property
    def subschemas(self) -> dict[str, list[tuple[Path, Json]]]:
        """For the input and the output schema, each schema within it, the root first."""
        roots = {name: self.descriptor.get(name) for name in ("inputSchema", "outputSchema")}
        return {name: list(subschemas(root)) for name, root in roots.items() if isinstance(root, dict)}


@dataclass
class View:
    survey: Survey
    visit: Visit
    uri: str
    read: Exchange
    # The tools that link it.
    tools: list[Tool]
    second_read: Exchange | None = None

    @property
    def subject(self) -> str:
        return self.uri

    @property
    def is_mounted_by_hosts(self) -> bool:
        return any(tool.link and tool.link.is_read_by_hosts for tool in self.tools)

    @property
    def entry(self) -> Json:
        return self.visit.resources.by_name.get(self.uri, {})

    @property
    def contents(self) -> list[Any]:
        return list_at(self.read.result, "contents")

    @property
    def item(self) -> Json:
        """The content item that hosts mount: the first."""
        return object_at(self.contents, 0)

    @property
    def ui(self) -> Json:
        """The metadata in force: the content item's, or else the listing's."""
        own = dig(self.item, "_meta", "ui")
        return own if isinstance(own, dict) else object_at(self.entry, "_meta", "ui")

    @cached_property
    def html(self) -> str:
        return body_of(self.item)

    @cached_property
    def document(self) -> "Document":
        return Document(self)


@dataclass
class Document:
    """A view whose read gave a body."""

    view: View

    @property
    def subject(self) -> str:
        return self.view.uri

    @cached_property
    def is_html(self) -> bool:
        start = self.view.html.lstrip("\ufeff \t\r\n")[:1000]
        is_quoted = start.startswith(('"', "{", "b'", "```"))
        return start.startswith("<") or (bool(_PAGE_TAG.search(start)) and not is_quoted)

    @cached_property
    def page(self) -> Page:
        return read_page(self.view.html) if self.is_html else Page()

    @cached_property
    def base(self) -> str:
        """The absolute URL that a `<base>` element gives, or nothing."""
        return next((use.url for use in self.page.uses if use.kind == "base" and address_of(use.url)), "")


@dataclass
class Call:
    survey: Survey
    visit: Visit
    tool: Tool
    arguments: Json
    # More than one, when the server asked for the call to be repeated.
    rounds: list[Exchange]
    # The same call from a client that declares elicitation, if the server would not do without it.
    with_forms: Exchange | None = None

    @property
    def subject(self) -> str:
        return self.tool.subject

    @property
    def exchange(self) -> Exchange:
        return self.rounds[-1]

    @property
    def is_finished(self) -> bool:
        return self.exchange.result is not None and not self.wants_input

    @property
    def wants_input(self) -> bool:
        return self.visit.era == "modern" and dig(self.exchange.result, "resultType") == "input_required"


@dataclass
class Mounted:
    """A view that ran in the reference host."""

    view: View
    mount: "Mount"
    # The result that it was given.
    result: Json | None = None
    screenshot: str = ""

    @property
    def subject(self) -> str:
        return self.view.uri

    @property
    def told(self) -> str:
        given = "with its result" if self.result else "with no call"
        return f"{self.view.uri} {given}, " + (f"pictured in {self.screenshot}" if self.screenshot else "not pictured")


def body_of(item: Any) -> str:
    return text_at(item, "text") or (from_base64(text_at(item, "blob")) or b"").decode(errors="replace")
