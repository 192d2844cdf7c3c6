"""What a variant is, and the decorator that adds one to the catalogue."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, cast, get_args

from debug_server.names import DEBUG_TOOL, VARIANT_VIEW_PREFIX, VIEW_URI
from debug_server.protocol.clauses import clause_in
from debug_server.protocol.spec import ERAS, VERSIONS, Era, Json, Transport
from debug_server.variants.context import Context
from debug_server.variants.points import CALL_POINTS, CONNECTION_POINTS, LOGIN_POINTS, VIEW_POINTS, Change, Edit, Point
from debug_server.variants.requirements import Requirement
from debug_server.variants.uses import Use

# Only a user's own variant may leave it unstated.
Legality = Literal["valid", "unusual", "violation", "unstated"]
LEGALITIES = get_args(Legality)

VALID: dict[Era, Legality] = dict.fromkeys(ERAS, "valid")
UNUSUAL: dict[Era, Legality] = dict.fromkeys(ERAS, "unusual")
VIOLATION: dict[Era, Legality] = dict.fromkeys(ERAS, "violation")
UNSTATED: dict[Era, Legality] = dict.fromkeys(ERAS, "unstated")

# For `excludes`, where a variant sends nothing of the result.
RESULT_PARAMETERS = (
    "contentType",
    "multipleBlocks",
    "includeStructuredContent",
    "includeMeta",
    "simulateError",
    "resultSize",
    "sizeIn",
    "rawResult",
)

CATALOGUE: dict[str, "Variant"] = {}

_VIEW_FAMILIES = ("view", "bridge")


@dataclass(eq=False)
class Variant:
    """One named way to answer. Used as `@Variant(...).at(POINT)`; `@that.also(POINT)` adds a further change."""

    id: str
    summary: str
    # An era that the variant cannot occur in is left out.
    legality: Mapping[Era, Legality]
    # Of the modern spec, if the variant occurs in that era.
    clause: str
    # What a good host does.
    expect: str

    # The tool to call and the arguments to give, in order to meet the variant.
    tool: str = DEBUG_TOOL
    arguments: Json = field(default_factory=dict)
    # What a user does first, for a variant of prompts or resources.
    uses: tuple[Use, ...] = ()
    # Calls to tools whose names start with this are answered too, as `debug-tool` would answer.
    also_answers: str | None = None
    # The tool that the view calls unasked, to show whether the host lets it.
    view_tries: str | None = None
    # Parameters that would have no effect, so that setting one is an error.
    excludes: tuple[str, ...] = ()
    # True if its subject is in `content`. Some hosts give the model `structuredContent` instead, so that is left out.
    is_about_blocks: bool = False
    needs_http: bool = False
    needs_login: bool = field(default=False, init=False)
    # True if a host has to ask at the origin's root, where no path says which run it belongs to.
    needs_root: bool = False
    # What its `/mcp` URL speaks.
    transport: Transport = "streamable-http"
    # True if a host may drop the whole listing over this one tool, which keeps it out of galleries.
    spoils_listing: bool = False
    can_pin: bool = False
    # True if a host may fall back from the variant's era to the other one, where it is then served as usual.
    invites_fallback: bool = False
    # `expect` as data: what should become of the call and the view, and the checks of a host that must hold as well.
    requirement: Requirement = Requirement.USUAL
    checks: tuple[str, ...] = ()
    # The revisions that ask for `requirement`. A host that speaks another is free.
    required_in: tuple[str, ...] = VERSIONS
    # Only where `clause_in` would not find the legacy spec's section.
    legacy_clause: str = ""
    # The one JSON-RPC method, or HTTP verb, whose replies it changes, where its points do not say.
    method: str = ""
    # Add one when it comes to send something else, so that an older baseline does not blame the host.
    revision: int = 0

    # The name of the file that a user loaded it from.
    origin: str = field(default="", init=False)
    changes: dict[Point[Any], Any] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        self.family = self.id.partition("-")[0]
        self.needs_http |= self.family in ("sse", "http")
        self.needs_stdio = self.family == "stdio"
        self.can_pin |= self.family in _VIEW_FAMILIES

    def at(self, point: Point[Change]) -> Callable[[Change], "Variant"]:
        def register(change: Change) -> Variant:
            if CATALOGUE.setdefault(self.id, self) is not self:
                raise ValueError(f"two variants are named {self.id}")
            self.changes[point] = change
            if point in LOGIN_POINTS:
                self.needs_login = self.needs_http = True
            return self

        return register

    also = at

    def change(self, point: Point[Change]) -> Change | None:
        return cast("Change | None", self.changes.get(point))

    def edit(self, point: Point[Edit], target: Json, context: Context) -> None:
        if change := self.change(point):
            change(target, context)

    def binds(self, version: str) -> bool:
        """A version that no spec has, as a variant may offer, changes nothing."""
        return version in self.required_in or version not in VERSIONS

    def clause_in(self, era: Era) -> str:
        if era not in self.legality:
            return self.clause
        return (era == "legacy" and self.legacy_clause) or clause_in(era, self.clause)

    @property
    def has_own_view(self) -> bool:
        return self.can_pin or self.view_tries is not None or not VIEW_POINTS.isdisjoint(self.changes)

    @property
    def view_uri(self) -> str:
        """Hosts cache views by URI, so a variant that touches the view has a URI of its own."""
        return f"{VARIANT_VIEW_PREFIX}{self.id}.html" if self.has_own_view else VIEW_URI

    @property
    def scope(self) -> Literal["call", "endpoint"]:
        return "call" if CALL_POINTS.issuperset(self.changes) and not self.has_own_view else "endpoint"

    @property
    def in_gallery(self) -> bool:
        is_one_tool = CONNECTION_POINTS.isdisjoint(self.changes) and self.tool == DEBUG_TOOL
        return is_one_tool and not (self.spoils_listing or self.needs_stdio)

    @property
    def path(self) -> str:
        return f"/variant/{self.id}/mcp"

    def describe(self) -> Json:
        return {
            "id": self.id,
            "family": self.family,
            "summary": self.summary,
            "scope": self.scope,
            "legality": dict(self.legality),
            "expect": self.expect,
            "clause": self.clause,
            "clauses": {era: self.clause_in(era) for era in self.legality},
            "path": self.path,
            "tool": self.tool,
            "arguments": self.arguments,
            "uses": [use.describe() for use in self.uses],
            "pinnable": self.can_pin,
            "inGallery": self.in_gallery,
            "needsHttp": self.needs_http,
            "needsStdio": self.needs_stdio,
        }
