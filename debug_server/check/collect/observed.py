"""What was seen of a server. Rules read these, and nothing here does I/O."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from debug_server.check.analysis.links import Link, find_link
from debug_server.check.analysis.page import Page, read_page
from debug_server.check.collect.listing import Listing
from debug_server.check.collect.login.observed import LoginWalk, SignIn, asks_for_login
from debug_server.check.collect.tasks import SeenTask
from debug_server.client.exchange import ClientExchange
from debug_server.client.target import Target
from debug_server.protocol.csp import address_of
from debug_server.protocol.spec import ERAS, MODERN_VERSION, Era, Json
from debug_server.protocol.values import dig, from_base64, list_at, object_at, text_at
from debug_server.schemas.structure import Path, subschemas

if TYPE_CHECKING:
    from debug_server.reference_host.headless.mount import ViewRun

Stage = Literal[
    "connection", "login", "discovery", "listing", "link", "view", "html", "policy", "bridge", "browser", "result"
]
Probe = Literal[
    "get",
    "preflight",
    "local-origin",
    "foreign-origin",
    "ping",
    "zero-id",
    "string-id",
    "unknown-method",
    "unknown-resource",
    "unknown-version",
    "no-capabilities",
    "header-mismatch",
    "ended-session",
    "second-session",
    "first-session",
    "no-session",
    "still-up",
    "uncompressed",
    "closed-input",
    "open-input",
    "length-framed",
    "as-claude",
]

ELICITATION = "elicitation/create"

# Anything nested deeper is emptied on arrival, so that no later walk can exhaust the stack.
MAX_DEPTH = 128

_PAGE_TAG = re.compile(r"<(?:!doctype|html|head|body|script)\b", re.IGNORECASE)


class OldTransport(NamedTuple):
    """The GET that a client of HTTP+SSE opens, and the data of its `endpoint` event if it had one."""

    opening: ClientExchange
    endpoint: str | None


@dataclass
class Visit:
    """One conversation with the server: in one era, as a host with Apps and forms, or as one with neither."""

    era: Era
    apps: bool
    handshake: list[ClientExchange] = field(default_factory=list)
    is_open: bool = False
    # The names of those that the overheard hosts declared. None if the client was ours.
    host_capabilities: set[str] | None = None
    tools: Listing = field(default_factory=lambda: Listing("tools"))
    resources: Listing = field(default_factory=lambda: Listing("resources"))
    prompts: Listing = field(default_factory=lambda: Listing("prompts"))
    templates: Listing = field(default_factory=lambda: Listing("resourceTemplates"))
    # The requests for what else the server declares: prompts, completions, subscriptions and logging.
    further: list[ClientExchange] = field(default_factory=list)
    views: list["View"] = field(default_factory=list)
    calls: list["SeenCall"] = field(default_factory=list)
    # The requests that a legacy server refused for lack of a session, and the pings that followed the first.
    lost_sessions: list[ClientExchange] = field(default_factory=list)
    session_pings: list[ClientExchange] = field(default_factory=list)
    old_transport: OldTransport | None = None
    # Where a message was accepted, after the URL that it was meant for had failed.
    working_url: str = ""
    # The list of tools as it was after the calls.
    relisting: Listing = field(default_factory=lambda: Listing("tools"))
    too_deep: list[ClientExchange] = field(default_factory=list)
    probes: dict[Probe, ClientExchange] = field(default_factory=dict)

    subject = ""

    @property
    def hello(self) -> ClientExchange:
        return self.handshake[0]

    @property
    def greeting(self) -> Json:
        return self.hello.result or {}

    @property
    def capabilities(self) -> Json:
        return object_at(self.greeting, "capabilities")

    @property
    def listings(self) -> tuple[Listing, ...]:
        return self.tools, self.resources, self.templates, self.prompts

    @property
    def version(self) -> str:
        return text_at(self.greeting, "protocolVersion") if self.era == "legacy" else MODERN_VERSION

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
    # Those that were named only so that views may call them, each with the arguments that it would need.
    left_to_views: dict[str, list[str]] = field(default_factory=dict)
    wants_browser: bool = False
    # Views may load nothing.
    offline: bool = False
    lacks_browser: bool = False
    eras: tuple[Era, ...] = ERAS
    # It has what a host asked for, in a proxy or a recording, and no request of our own.
    is_overheard: bool = False
    visits: list[Visit] = field(default_factory=list)
    mounts: list["Mounted"] = field(default_factory=list)
    # The shell's variables that the server needs and a host would not pass on, and how it fails without them.
    needed_variables: list[str] = field(default_factory=list)
    failure_without_them: str = ""
    # By URI, the `ui.domain` of each view that was read again as Claude.
    domains_for_claude: dict[str, Any] = field(default_factory=dict)
    login_walk: LoginWalk | None = None
    sign_in: SignIn | None = None
    # For each stage, what was left out of it and why.
    gaps: dict[Stage, list[str]] = field(default_factory=dict)

    subject = ""

    @property
    def open_visits(self) -> list[Visit]:
        return [visit for visit in self.visits if visit.is_open]

    @property
    def main_visits(self) -> list[Visit]:
        """One for each era that is spoken. It is with Apps, unless it is that of a host which has none."""
        return [visit for visit in self.open_visits if visit.apps or self.is_overheard]

    @property
    def failed_visits(self) -> list[Visit]:
        """The handshakes whose failure is a fault, and not just an era that the server does not speak."""
        failed = [visit for visit in self.visits if not visit.is_open]
        if self.open_visits or not failed:
            return [visit for visit in failed if not visit.apps]
        # With both eras failing, the one that got furthest says most.
        return [max(failed, key=lambda visit: (visit.hello.result is not None, visit.hello.status in (401, 403)))]

    @property
    def has_whole_listing(self) -> bool:
        return any(visit.tools.is_whole or "tools" not in visit.capabilities for visit in self.main_visits)

    @property
    def login_refusal(self) -> ClientExchange | None:
        """The first request that the server wanted a login for."""
        for visit in self.open_visits + self.failed_visits:
            pages = [page for listing in visit.listings for page in listing.pages]
            reads, calls = [view.read for view in visit.views], [call.exchange for call in visit.calls]
            if refusal := next(
                filter(asks_for_login, [*visit.handshake, *pages, *reads, *calls, *visit.further]), None
            ):
                return refusal
        return None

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

    @property
    def opens_a_view(self) -> bool:
        """A host opens none for a tool that only views may call."""
        return bool(self.link and self.link.is_read_by_hosts) and self.ui.get("visibility") != ["app"]

    def missing(self, arguments: Json) -> list[str]:
        """The required arguments that are not among these."""
        return [name for name in map(str, list_at(self.descriptor, "inputSchema", "required")) if name not in arguments]

    @cached_property
    def link(self) -> Link | None:
        return find_link(self.descriptor)

    @cached_property
    def subschemas(self) -> dict[str, list[tuple[Path, Json]]]:
        """For the input and the output schema, each schema within it, the root first."""
        roots = {name: self.descriptor.get(name) for name in ("inputSchema", "outputSchema")}
        return {name: list(subschemas(root)) for name, root in roots.items() if isinstance(root, dict)}

    @property
    def schemas(self) -> list[tuple[str, Json]]:
        return [(name, nodes[0][1]) for name, nodes in self.subschemas.items()]

    @property
    def inputs(self) -> list[tuple[Path, Json]]:
        return self.subschemas.get("inputSchema", [])


@dataclass
class View:
    survey: Survey
    visit: Visit
    uri: str
    read: ClientExchange
    # The tools that link it.
    tools: list[Tool]
    second_read: ClientExchange | None = None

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
class SeenCall:
    survey: Survey
    visit: Visit
    tool: Tool
    arguments: Json
    # More than one, when the server asked for the call to be repeated.
    rounds: list[ClientExchange]
    # Whether the call allowed a task, and the one that it then got.
    asks_for_task: bool = False
    task: SeenTask | None = None

    @property
    def subject(self) -> str:
        return self.tool.subject

    @property
    def exchange(self) -> ClientExchange:
        return self.task.outcome if self.task else self.rounds[-1]

    @property
    def exchanges(self) -> list[ClientExchange]:
        return [*self.rounds, *(self.task.requests if self.task else [])]

    @property
    def is_finished(self) -> bool:
        return self.exchange.result is not None and not (
            self.wants_input or self.forms or asks_for_login(self.exchange)
        )

    @property
    def forms(self) -> list[Json]:
        """The parameters of each form that the server asked for. None is ever filled in."""
        asked = [*self.rounds[-1].others, *object_at(self.rounds[-1].result, "inputRequests").values()]
        asked += self.task.questions if self.task else []
        return [object_at(each, "params") for each in asked if dig(each, "method") == ELICITATION]

    @property
    def wants_input(self) -> bool:
        return self.visit.era == "modern" and dig(self.exchange.result, "resultType") == "input_required"


@dataclass
class Mounted:
    """A view that ran in the reference host."""

    view: View
    mount: "ViewRun"
    # The call whose arguments and result it was given.
    call: SeenCall | None = None
    # By theme: a PNG of it, and where that was saved.
    pictures: dict[str, bytes] = field(default_factory=dict)
    screenshots: dict[str, str] = field(default_factory=dict)

    @property
    def subject(self) -> str:
        return self.view.uri

    @property
    def result(self) -> Json | None:
        return self.call.exchange.result if self.call else None

    @property
    def told(self) -> str:
        given, paths = "with its result" if self.call else "with no call", " and ".join(self.screenshots.values())
        return f"{self.view.uri} {given}, " + (f"screenshots in {paths}" if paths else "no screenshot")


def body_of(item: Any) -> str:
    return text_at(item, "text") or (from_base64(text_at(item, "blob")) or b"").decode(errors="replace")
