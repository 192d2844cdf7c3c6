"""One endpoint's login: its URLs, its setup, and the variant's edits."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import cast

from debug_server.journal.logins import Place
from debug_server.mocks.oauth.store import Realm, Store
from debug_server.protocol.spec import Json
from debug_server.server.endpoint import Endpoint
from debug_server.settings import origin_of
from debug_server.variants.login import ORIGIN_TENANT, LoginContext, LoginSetup
from debug_server.variants.points import LOGIN, LoginEdit, Point
from debug_server.variants.steps import Delivery

RESOURCE_DOCUMENT = "/.well-known/oauth-protected-resource"
NAMED_DOCUMENT = "/oauth/resource-metadata"


@dataclass
class Site:
    store: Store
    endpoint: Endpoint
    # The server's address, and the path before `/mcp` as the host wrote it.
    address: str
    base: str
    # What the host has in place of `/mcp`, which may be `/sse` or end in a slash.
    leaf: str = "/mcp"
    # The one that the request names. By default, the one that the resource's metadata names.
    asked_tenant: str | None = None
    headers: dict[str, str] = field(default_factory=dict)

    @cached_property
    def setup(self) -> LoginSetup:
        setup, variant = LoginSetup(), self.endpoint.variant
        if variant and (change := variant.change(LOGIN)):
            change(setup)
        return setup

    @property
    def key(self) -> tuple[str, str]:
        return self.endpoint.run, self.endpoint.path

    @property
    def current_tenant(self) -> str:
        moves = self.store.moves.get(self.key)
        return f"/moved-{moves}" if moves else self.setup.tenant

    @property
    def tenant(self) -> str:
        return self.current_tenant if self.asked_tenant is None else self.asked_tenant

    @property
    def has_tenant(self) -> bool:
        """An issuer that the endpoint has moved from still answers, as a real one would."""
        moved = self.tenant.startswith("/moved-") and self.setup.with_expiry == "issuer-moves"
        return moved or self.tenant in (self.setup.tenant, self.setup.has_origin_issuer and ORIGIN_TENANT)

    @property
    def realm(self) -> Realm:
        return *self.key, self.tenant

    @property
    def origin(self) -> str:
        return origin_of(self.address)

    @property
    def url(self) -> str:
        return self.address + self.base + self.leaf

    @property
    def endpoints(self) -> str:
        """What `/authorize`, `/token` and `/register` follow. It names the run even where the issuer cannot."""
        return f"{self.address}{self.base}/oauth{self.tenant}"

    @property
    def issuer(self) -> str:
        return self.origin if self.tenant == ORIGIN_TENANT else self.endpoints

    @property
    def metadata_place(self) -> Place | None:
        return cast("Place | None", next(iter(self.setup.resource_metadata_at), None))

    @property
    def metadata_url(self) -> str:
        # After the address, not the origin: a proxy that serves us under a path passes on nothing else.
        path = {"path": RESOURCE_DOCUMENT + self.base + self.leaf, "named": self.base + NAMED_DOCUMENT}
        return self.address + path.get(self.metadata_place or "", RESOURCE_DOCUMENT)

    def is_own_resource(self, resource: str) -> bool:
        """The endpoint's URL, or its origin, which the spec also allows."""
        own = (self.origin, *(self.address + self.base + leaf for leaf in ("/mcp", "/sse")))
        origin = origin_of(resource)
        return (origin.lower() + resource.removeprefix(origin)).removesuffix("/") in own

    def edit(self, point: Point[LoginEdit], target: Json, asked: Json, status: int = 200) -> Delivery | None:
        variant = self.endpoint.variant
        change = variant.change(point) if variant else None
        context = LoginContext(self.url, self.origin, self.issuer, asked, self.headers, status)
        return change(target, context) if change else None
