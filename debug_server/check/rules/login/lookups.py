"""Whether a host can get the two metadata documents."""

from collections.abc import Iterator

from debug_server.check.collect.login.observed import RESOURCE, RESOURCE_METADATA, LoginWalk, Lookup
from debug_server.check.rule import Findings, Severity, Sighting, rule
from debug_server.check.rules.login import FINDING_RESOURCE, FINDING_SERVER, FIXED_KEY
from debug_server.protocol.spec import JSON_TYPE, core_clause

_OPEN_UP = "Let GET and OPTIONS of /.well-known/* skip the login check and the firewall. A host has no token yet."
_CAUSES = ("login.inner-address", "login.metadata-protected", "login.metadata-misplaced")


def _is_missing(lookup: Lookup) -> bool:
    return bool(lookup.tried) and not lookup.found and not lookup.is_withheld


def _needed(walk: LoginWalk) -> Iterator[Lookup]:
    """With no resource metadata, the authorization server's is only a guess."""
    yield walk.resource
    if walk.resource_document:
        yield walk.server


def _severity(walk: LoginWalk, lookup: Lookup) -> Severity | None:
    """This machine may be the only one that cannot reach another server, as behind a proxy."""
    is_unsure = lookup.tried[-1].exchange.failure in ("unreachable", "timeout") and not lookup.tried[-1].is_local
    return "warning" if is_unsure or not walk.is_oauth else None


@rule(
    LoginWalk,
    "login.metadata-protected",
    "error",
    FINDING_RESOURCE,
    expected="The metadata can be read without a login.",
    fix=_OPEN_UP,
)
def metadata_protected(walk: LoginWalk) -> Findings:
    for lookup in filter(_is_missing, _needed(walk)):
        if lookup is walk.well_known and walk.server.found:
            continue
        if refused := next((each for each in lookup.tried if each.exchange.status in (401, 403)), None):
            fix = _OPEN_UP + FIXED_KEY * (not walk.is_oauth)
            yield Sighting(refused.told, fix, _severity(walk, lookup), lookup.step)


@rule(
    LoginWalk,
    "login.metadata-misplaced",
    "error",
    FINDING_RESOURCE,
    expected="The /.well-known/ paths are at the root of the origin, and the rest of the path follows them.",
    fix="Add the metadata routes to the outer app, before any catch-all route. In an app that is mounted under a "
    "path, they get that path in front.",
)
def metadata_misplaced(walk: LoginWalk) -> Findings:
    for lookup, asked in ((walk.well_known, walk.resource), (walk.server, walk.server)):
        if not (misplaced := lookup.misplaced):
            continue
        said = f"it is at {misplaced.url}, where no host looks, while {asked.tried[0].told}"
        issuer = misplaced.json.get("issuer")
        is_wrongly_listed = isinstance(issuer, str) and issuer != walk.issuer and walk.issuer.startswith(issuer)
        fix = f"List {issuer} in `authorization_servers`, not {walk.issuer}." if is_wrongly_listed else ""
        yield Sighting(said, fix, subject=lookup.step)


@rule(
    LoginWalk,
    "login.resource-metadata",
    "error",
    FINDING_RESOURCE,
    expected="The URL in the challenge answers with the protected resource metadata, as JSON.",
    fix='Serve {"resource": "THE SERVER\'S URL", "authorization_servers": ["THE ISSUER"]} at that URL.',
    caused_by=_CAUSES,
)
def resource_metadata(walk: LoginWalk) -> Findings:
    if _is_missing(walk.named):
        fix = f"Put {walk.well_known.found.url} in the challenge: it answers." if walk.well_known.found else ""
        yield Sighting(walk.named.told, fix, _severity(walk, walk.named), RESOURCE)


@rule(
    LoginWalk,
    "login.old-discovery",
    "warning",
    core_clause("basic/authorization#overview"),
    expected="The server has protected resource metadata, as it must since 2025-06-18.",
    fix=f"Also serve {RESOURCE_METADATA}, with `resource` and `authorization_servers`, and name it in the challenge.",
)
def old_discovery(walk: LoginWalk) -> Findings:
    if walk.server.found and not walk.resource_document:
        yield Sighting(f"there is only {walk.server.found.url}, as in 2025-03-26", subject=RESOURCE)


@rule(
    LoginWalk,
    "login.server-metadata",
    "error",
    FINDING_SERVER,
    expected="The authorization server's metadata is at a well-known URL that is made from its issuer.",
    fix="List the issuer itself in `authorization_servers`, not one of its endpoints, and serve its metadata as JSON "
    "at the first URL that was tried.",
    caused_by=_CAUSES,
)
def server_metadata(walk: LoginWalk) -> Findings:
    if walk.resource_document and _is_missing(walk.server):
        yield Sighting(walk.server.told, severity=_severity(walk, walk.server), subject=walk.server.step)


@rule(
    LoginWalk,
    "login.metadata-reply",
    "warning",
    "Hosts that stop at the first 200, read only application/json, or follow no redirect to another origin",
    expected="A well-known URL answers with JSON itself, or with 404.",
    fix="Answer each path under /.well-known/ with the metadata as application/json, or with 404. "
    "Keep catch-all routes and redirects away from them.",
)
def metadata_reply(walk: LoginWalk) -> Findings:
    if walk.resource_document:
        for lookup in (walk.well_known, *([walk.server] if walk.server.found else [])):
            yield from (Sighting(each.told, subject=lookup.step) for each in lookup.tried[:1] if each.is_page)
    for lookup in (walk.resource, walk.server):
        if lookup.found and lookup.moved_from:
            yield Sighting(f"{lookup.moved_from} redirects to {lookup.found.url}", subject=lookup.step)
        elif lookup.found and (kind := lookup.found.exchange.content_type) != JSON_TYPE:
            yield Sighting(f"{lookup.found.url} has the content type {kind or 'none'}", subject=lookup.step)
