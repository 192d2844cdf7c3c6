"""The Content Security Policy that is really in force. Only the browser's own violation event counts as a block."""

from typing import Any

from debug_server.host_checks.mounts import Mount
from debug_server.host_checks.registry import (
    Assessment,
    broken,
    fact,
    listing,
    of_each_mount,
    passed,
    quote,
    trait,
    unclear,
)
from debug_server.protocol.spec import apps_clause
from debug_server.protocol.values import member
from debug_server.report.baseline_entry import Revision
from debug_server.variants.requirements import Requirement

each_mount = of_each_mount("Content Security Policy")
each_view = of_each_mount(each_mount.name, watched=True)

ENFORCEMENT = apps_clause("4-content-security-policy-enforcement")
DEFAULT_POLICY = apps_clause("host-behavior")

DIRECTIVE_CHECKS: list[str] = []

_NO_POLICY = ("csp-enforced",)
# For each directive, the list in which a view declares its origins.
_DECLARED_IN = {
    "connect-src": "connectDomains",
    **dict.fromkeys(("script-src", "style-src", "img-src", "font-src", "media-src"), "resourceDomains"),
    "frame-src": "frameDomains",
    "base-uri": "baseUriDomains",
}


def _declared(mount: Mount, directive: str) -> Any:
    return member(mount.record.declared, "csp").get(_DECLARED_IN.get(directive, ""))


def _undeclared(mount: Mount, directive: str) -> Assessment | None:
    target, outcome = mount.view.target, mount.view.loads.get(directive)
    if mount.view.loads and target is None:
        return unclear("On stdio this server has no address to probe.")
    if outcome is None:
        return None
    if _declared(mount, directive):
        return unclear("The view declared origins for this directive.")
    if outcome == "blocked":
        return passed("The browser reported a violation when the view tried this server.")
    if outcome == "failed":
        return unclear("The probe failed with no violation, so the network may have stopped it.")
    if (
        mount.variant
        and Requirement.BLOCK_LOADS in mount.variant.requirement
        and "violation" in mount.variant.legality.values()
    ):
        return unclear("The view declares its origins wrongly, and a host may accept them.")
    if mount.view.frame and mount.view.frame.origin == target:
        return unclear("The view runs on this server's own origin, which is 'self'.")
    if mount.variant and mount.variant.clause == apps_clause("metadata-location", "draft"):
        return fact(
            f"{directive} allowed what only the listing declares. In the draft spec, the contents take priority."
        )
    evidence = f"The view did not declare {quote(target)}, and {directive} allowed it."
    if directive == "base-uri" and "csp" not in mount.record.declared:
        return fact(f"{evidence} The spec's own default policy does too.")
    return broken(evidence)


@each_mount("csp-enforced", "Enforces a policy", "must", ENFORCEMENT)
def enforced(mount: Mount) -> Assessment | None:
    # A policy that only stops eval or a base URI lets a view reach any origin.
    if any(outcome == "blocked" for probe, outcome in mount.view.loads.items() if probe.endswith("-src")):
        return passed("The browser blocked a load, so a policy is enforced.")
    findings = [_undeclared(mount, directive) for directive in _DECLARED_IN]
    if sum(1 for each in findings if each and each.kind == "broken") < 2:
        return None
    return broken("No load was blocked, so the view runs with no CSP, or with one that allows everything.")


def _add_directive(directive: str, what: str, clause: str = ENFORCEMENT, revisions: tuple[Revision, ...] = ()) -> None:
    DIRECTIVE_CHECKS.append(f"csp-{directive}")

    @each_view(f"csp-{directive}", f"Blocks {what}", "must", clause, caused_by=_NO_POLICY, revisions=revisions)
    def blocks(mount: Mount) -> Assessment | None:
        return _undeclared(mount, directive)


_add_directive("connect-src", "requests to an undeclared origin")
_add_directive("script-src", "scripts from an undeclared origin")
_add_directive("style-src", "stylesheets from an undeclared origin")
_add_directive("img-src", "images from an undeclared origin")
_add_directive("font-src", "fonts from an undeclared origin")
_add_directive("media-src", "audio and video from an undeclared origin")
_add_directive("frame-src", "frames from an undeclared origin", apps_clause("sandbox-proxy"))
_add_directive("object-src", "object elements", apps_clause("sandbox-proxy"))
_add_directive("base-uri", "a base URI on an undeclared origin", apps_clause("sandbox-proxy"), revisions=("milder",))


@each_mount("csp-eval", "Blocks eval under the default policy", "must", DEFAULT_POLICY, caused_by=_NO_POLICY)
def evaluation(mount: Mount) -> Assessment | None:
    outcome = mount.view.loads.get("eval")
    if outcome == "blocked":
        return passed("The browser reported a violation for eval.")
    if outcome != "allowed":
        return None
    if "csp" in mount.record.declared:
        return fact("eval runs in a view that declares a csp.")
    return broken("The view declared no csp and eval runs, but the required default has no 'unsafe-eval'.")


@each_mount(
    "csp-declared",
    "Whether it allows the origins that a view declares",
    "fact",
    ENFORCEMENT,
    needs="a view that declares this server",
)
def declared(mount: Mount) -> Assessment | None:
    outcomes: dict[str, list[str]] = {}
    for directive, outcome in mount.view.loads.items():
        if isinstance(origins := _declared(mount, directive), list) and mount.view.target in origins:
            outcomes.setdefault(outcome, []).append(directive)
    said = "; ".join(f"{outcome}: {listing(names)}" for outcome, names in outcomes.items())
    return trait(f"Declared, and {said}.") if outcomes else None


def _works(mount: Mount, probe: str, what: str) -> Assessment | None:
    outcome = mount.view.loads.get(probe)
    return (
        trait(f"The policy {'allows' if outcome == 'allowed' else 'blocks'} {what}.")
        if outcome in ("allowed", "blocked")
        else None
    )


@each_mount("csp-data-images", "Whether data: images load", "fact", DEFAULT_POLICY)
def data_images(mount: Mount) -> Assessment | None:
    return _works(mount, "data-image", "data: images")


@each_mount("csp-blob-workers", "Whether a worker can start from a blob: URL", "fact", DEFAULT_POLICY)
def blob_workers(mount: Mount) -> Assessment | None:
    return _works(mount, "worker", "workers from blob: URLs")


@each_mount("csp-wasm", "Whether WebAssembly compiles", "fact", DEFAULT_POLICY)
def wasm(mount: Mount) -> Assessment | None:
    return _works(mount, "wasm", "WebAssembly")
