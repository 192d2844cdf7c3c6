"""What was seen of one view. Its texts come from the server and the view, unredacted."""

import re
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Handshake = Literal["none", "loaded", "initialize", "initialized"]
Theme = Literal["light", "dark"]

REFUSAL = "debug-server check calls only tools that are read-only, or named in --call"
# Below this share of its text, what is faint or out of sight is taken for decoration.
NOTICEABLE_SHARE = 0.25
# A view can start without these.
DECORATION = ("image", "font", "media", "stylesheet")

_PLACEHOLDER = re.compile(
    r"^.{0,40}\b(?:loading|waiting|connecting|initiali[sz]ing|fetching|please wait|no (?:data|results?))\b.{0,40}$",
    re.IGNORECASE | re.MULTILINE,
)
# In any language, a few words that trail off.
_TRAILING_OFF = re.compile(r".{1,40}(?:…|\.\.\.)")


@dataclass(frozen=True)
class Incident:
    """Something that the view said or suffered. `views/host/view/trouble.js` describes the fields."""

    kind: str
    what: str
    summary: str
    advice: str = ""
    level: str = "error"
    message: str = ""
    url: str = ""
    status: int = 0
    file: str = ""
    line: int = 0
    column: int = 0
    excerpt: str = ""
    stack: str = ""
    # In seconds since 1970.
    time: float = field(default=0, compare=False)


@dataclass
class Load:
    """A request that the view's CSP allowed, and that failed."""

    url: str
    # As the browser names it: script, stylesheet, image, font, fetch, websocket and so on.
    type: str
    status: int = 0
    content_type: str = ""
    # The browser's or the network's reason.
    reason: str = ""
    cors: str = ""
    # No connection could be made to an address off this machine, which may have no network.
    is_out_of_reach: bool = False
    # It went to the sandbox, as a relative URL does.
    is_relative: bool = False


class Blocked(NamedTuple):
    """A request that the view's CSP allowed, and that we did not let out."""

    url: str
    type: str
    why: str


@dataclass
class Look:
    """The view as a user would see it, in one theme."""

    text: str = ""
    picture: bytes = b""
    is_blank: bool = False
    # The page has text or pictures, whether or not they can be seen.
    has_content: bool = True
    has_media: bool = False
    # The style that hides some text, and the element that has it.
    hidden: str = ""
    # The element that lies on top of its text, if all of that is covered.
    cover: str = ""
    # An animation runs without end; or something else can change its picture, as a GIF does.
    is_animated: bool = False
    may_move: bool = False
    # The share of its text that hardly differs from its background, and a description of the longest piece.
    faint_share: float = 0
    faint: str = ""
    # The share of its text that lies outside the frame, where, and a piece of it.
    cut_share: float = 0
    cut_side: str = ""
    cut: str = ""
    # The user can scroll to what is cut off.
    scrolls: bool = False
    # A digest of its elements, if they alone decide what it shows.
    markup: str = ""

    @property
    def placeholder(self) -> str:
        """A line that says that the view is waiting."""
        found = _PLACEHOLDER.search(self.text[:10_000]) or _TRAILING_OFF.fullmatch(self.text)
        return found[0].strip() if found else ""

    @property
    def is_legible(self) -> bool:
        return not self.is_blank and self.faint_share < NOTICEABLE_SHARE

    def is_like(self, other: "Look") -> bool:
        # A spinner gives a new picture each time. Without one, the picture may show what the markup does not.
        moves = self.is_animated or self.may_move or bool(self.placeholder)
        has_same_markup = moves and self.markup == other.markup != ""
        return self.text == other.text and (self.picture == other.picture or has_same_markup)


@dataclass
class ViewRun:
    # How far the view got: its HTML loaded, it sent a valid `ui/initialize`, it sent `initialized`.
    handshake: Handshake = "none"
    # The last thing that it was sent of the call: none, input, result or cancelled.
    delivered: str = "none"
    # Why the host could not connect, call or mount; empty if nothing stopped it.
    error: str = ""
    # What the view did wrong and the host worked around. Each is (the notice's kind, its text).
    faults: list[tuple[str, str]] = field(default_factory=list)
    incidents: list[Incident] = field(default_factory=list)
    failed_loads: list[Load] = field(default_factory=list)
    # The last height that the view reported, and the height of what it drew.
    height: float | None = None
    content_height: float | None = None
    # The view's script never yielded.
    frozen: bool = False
    waits_for_openai: bool = False
    looks: dict[Theme, Look] = field(default_factory=dict)
    # It looked right, and a moment later it did not.
    looked_well_at_first: bool = False
    # One of the result's values is in its text.
    shows_result: bool = False
    # One of the arguments' values is.
    shows_arguments: bool = False
    # It looks the same with its result as without.
    is_unchanged: bool = False
    # Links that no script takes over. Each is (its URL, its target).
    plain_links: list[tuple[str, str]] = field(default_factory=list)
    blocked: list[Blocked] = field(default_factory=list)
    # The view's own tool calls: those that we kept from the server, and those that failed there, each with why.
    withheld_calls: list[str] = field(default_factory=list)
    failed_calls: dict[str, str] = field(default_factory=dict)
    # It got data by a call or a request of its own.
    got_own_data: bool = False
    # When we first kept code or data from it. What went wrong after that may be our doing.
    hindered_at: float | None = None

    @property
    def is_running(self) -> bool:
        return self.handshake == "initialized" and not self.frozen

    @property
    def text(self) -> str:
        return "\n".join(dict.fromkeys(look.text for look in self.looks.values()))

    def of_kind(self, kind: str) -> list[Incident]:
        return [incident for incident in self.incidents if incident.kind == kind]
