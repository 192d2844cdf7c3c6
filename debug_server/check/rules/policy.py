"""The sandbox that a view asks for, against what its document loads."""

from collections.abc import Iterator

from debug_server.check.analysis.page import Use
from debug_server.check.collect.observed import Document, View
from debug_server.check.rule import Findings, Severity, Sighting, rule
from debug_server.check.rules.link import RESOURCE_KEYS
from debug_server.protocol.csp import (
    CSP_LISTS,
    Address,
    address_of,
    allows,
    is_origin,
    is_relative,
    is_wide_open,
    list_for,
    names_host,
)
from debug_server.protocol.spec import apps_clause
from debug_server.protocol.values import (
    ABSENT,
    descendants,
    dig,
    field_problems,
    letters,
    list_at,
    lookalike,
    misspelt,
    object_at,
    shown,
)

FORMAT = apps_clause("ui-resource-format")
ENFORCEMENT = apps_clause("4-content-security-policy-enforcement")
LOCATION = apps_clause("metadata-location", "draft")
UI_FIELD = "view.contents.0._meta.ui"
CSP_FIELD = f"{UI_FIELD}.csp"

_PERMISSIONS = ("camera", "microphone", "geolocation", "clipboardWrite")
# Longer lists are not matched against the document, which would take quadratic time.
_MAX_ENTRIES = 500
_MISDECLARED = (
    "policy.shape",
    "policy.unknown-key",
    "policy.misplaced",
    "policy.openai-only",
    "policy.not-an-origin",
    "policy.wide-open",
    "policy.conflict",
    "link.view-metadata",
)
_DIRECTIVES = ("connect", "frame", "base", "script", "style", "img", "image", "font", "media", "resource", "default")


def declared(view: View, name: str) -> list[str]:
    return [entry for entry in list_at(view.ui, "csp", name) if isinstance(entry, str)]


def _blocked(document: Document) -> Iterator[tuple[Use, Address, list[str]]]:
    """Each origin that the document uses and its own list does not allow, with the other lists that do."""
    # An entry that allows everything has a finding of its own.
    lists = {
        name: [entry for entry in declared(document.view, name) if is_origin(entry) or is_wide_open(entry)]
        for name in CSP_LISTS
    }
    if sum(map(len, lists.values())) > _MAX_ENTRIES:
        document.view.survey.leave_out(
            "policy", f"a policy of over {_MAX_ENTRIES} entries was not matched with the HTML"
        )
        return
    reported = set()
    for use in sorted(dict.fromkeys(document.page.uses), key=lambda use: not _is_script(use)):
        address, needed = address_of(use.url, document.base), list_for(use.kind)
        if address is None or use.kind == "object" or (address.origin, needed) in reported:
            continue
        if not any(allows(entry, address) for entry in lists[needed]):
            reported.add((address.origin, needed))
            yield use, address, [name for name in CSP_LISTS if any(allows(entry, address) for entry in lists[name])]


def _is_script(use: Use) -> bool:
    return use.kind == "script" and use.is_certain


def _severity(use: Use, document: Document) -> Severity:
    """Without a script the view does not run; without anything else it is only the worse for it."""
    if use.kind == "base":
        # A browser ignores a base that is blocked, so what relies on it leads nowhere.
        is_vital = any(_is_script(other) and is_relative(other.url) for other in document.page.uses)
        return "error" if is_vital and use.url == document.base else "warning"
    return "error" if _is_script(use) else "warning"


def misdeclared(view: View, address: Address) -> tuple[str, ...]:
    """The rules that explain a blocked address, if its author did declare it, but not so that a host reads it."""
    metadata = [view.read.result and view.read.result.get("_meta"), view.entry, *(tool.ui for tool in view.tools)]
    metadata += [value for key, value in view.item.items() if key not in ("text", "blob", "uri")]
    texts = [value for _, value in descendants(metadata) if isinstance(value, str)]
    host = address.host
    is_named = any(host in text or is_wide_open(text) or names_host(text, address) for text in texts)
    return _MISDECLARED if is_named else ()


def _add(use: Use, address: Address) -> str:
    return f'Add "{address.origin}" to _meta.ui.csp.{list_for(use.kind)} on the content item of resources/read.'


@rule(
    Document,
    "policy.undeclared-origin",
    "error",
    ENFORCEMENT,
    expected="Each origin that the document or its CSS loads from is declared; hosts block any other.",
    fix="Add the origin to the right list in `_meta.ui.csp` on the content item, or inline what it serves.",
    field=CSP_FIELD,
)
def undeclared_origin(document: Document) -> Findings:
    for use, address, other_lists in _blocked(document):
        if not other_lists:
            near = [entry for entry in declared(document.view, list_for(use.kind)) if names_host(entry, address)]
            hint = f"; {shown(near[0])} is declared, but scheme, host, port and path must all match" if near else ""
            said = f"{use.where} loads {shown(use.url)}{hint}"
            yield Sighting(
                said, _add(use, address), _severity(use, document), caused_by=misdeclared(document.view, address)
            )


@rule(
    Document,
    "policy.wrong-list",
    "error",
    ENFORCEMENT,
    expected="An origin is in the list for its use: `resourceDomains` for assets, `connectDomains` for requests, "
    "`frameDomains` for frames.",
    fix="Add the origin to the list for this use too.",
    field=CSP_FIELD,
)
def wrong_list(document: Document) -> Findings:
    for use, address, other_lists in _blocked(document):
        if other_lists:
            said = f"{use.where} needs {address.origin} in {list_for(use.kind)}, and it is only in {other_lists[0]}"
            yield Sighting(said, _add(use, address), _severity(use, document))


@rule(
    Document,
    "policy.never-allowed",
    "warning",
    ENFORCEMENT,
    expected="The document needs nothing that the spec's policy has no way to allow: plug-ins, or data: "
    "URLs beyond images and media.",
    fix="Inline the script or style, load the font from a declared origin, "
    "and use <img> or <iframe> instead of <object>.",
)
def never_allowed(document: Document) -> Findings:
    for use in document.page.uses:
        if use.kind == "object" or (use.url.startswith("data:") and use.kind not in ("image", "media")):
            yield f"{use.where} loads {'a font from ' if use.kind == 'font' else ''}{shown(use.url, 40)}"


@rule(
    View,
    "policy.shape",
    "error",
    FORMAT,
    expected="In `_meta.ui`, `csp` contains arrays of strings, `permissions` contains objects, "
    "`domain` is a string and `prefersBorder` a boolean.",
    fix='Write, for example, "csp": {"connectDomains": ["https://api.example.com"]} and "permissions": {"camera": {}}. '
    "Leave out keys that have no value.",
    field=UI_FIELD,
)
def shape(view: View) -> Findings:
    yield from field_problems(view.item, "", {}, {"_meta": dict})
    yield from field_problems(object_at(view.item, "_meta"), "_meta", {}, {"ui": dict})
    yield from field_problems(
        view.ui, "_meta.ui", {}, {"csp": dict, "permissions": dict, "domain": str, "prefersBorder": bool}
    )
    yield from field_problems(object_at(view.ui, "csp"), "csp", {}, dict.fromkeys(CSP_LISTS, list))
    yield from field_problems(object_at(view.ui, "permissions"), "permissions", {}, dict.fromkeys(_PERMISSIONS, dict))
    for name in CSP_LISTS:
        yield from (
            f"csp.{name} contains {shown(entry)}" for entry in list_at(view.ui, "csp", name) if type(entry) is not str
        )


@rule(
    View,
    "policy.unknown-key",
    "warning",
    FORMAT,
    expected=f"The keys are spelled as in the spec; `csp` takes {', '.join(CSP_LISTS)}. Hosts ignore any other.",
    fix="Rename the key.",
    field=UI_FIELD,
)
def unknown_key(view: View) -> Findings:
    for key, meant in misspelt(view.ui, RESOURCE_KEYS):
        yield Sighting(f"_meta.ui has {shown(key)}", f"Rename it to {meant}.")
    for group, known in (("csp", CSP_LISTS), ("permissions", _PERMISSIONS)):
        for key in object_at(view.ui, group):
            by_directive = (list_for(word) for word in _DIRECTIVES if letters(key).startswith(word))
            meant = lookalike(key, known) or next(by_directive, "") * (group == "csp")
            if key not in known and meant not in view.ui[group]:
                fix = f"Rename it to {meant}." if meant else f"Use one of {', '.join(known)}."
                yield Sighting(f"_meta.ui.{group} has {shown(key)}", fix, None if meant else "note")


@rule(
    View,
    "policy.misplaced",
    "warning",
    LOCATION,
    expected="The view's metadata is at `contents[0]._meta.ui`, with the lists of origins inside `csp`.",
    fix="Move it there; hosts ignore it where it is.",
    field=UI_FIELD,
)
def misplaced(view: View) -> Findings:
    result, meta = view.read.result or {}, object_at(view.item, "_meta")
    if not view.ui:
        elsewhere = {"the result's own _meta.ui": dig(result, "_meta", "ui"), "contents[0].ui": dig(view.item, "ui")}
        elsewhere |= {f"contents[0].{key}.ui": dig(view.item, key, "ui") for key in ("meta", "metadata")}
        yield from (f"it is at {where}" for where, value in elsewhere.items() if isinstance(value, dict) and value)
    for key in RESOURCE_KEYS:
        for spelling in (key, f"ui/{key}", f"ui.{key}"):
            if spelling in meta and key not in view.ui:
                yield f"{shown(spelling)} is directly in _meta, not in _meta.ui"
    for name in CSP_LISTS:
        if name in view.ui and dig(view.ui, "csp", name) is ABSENT:
            yield f"{name} is directly in _meta.ui, not in _meta.ui.csp"


@rule(
    View,
    "policy.openai-only",
    "warning",
    FORMAT,
    expected="The policy is in `_meta.ui.csp`; only ChatGPT reads `openai/widgetCSP`.",
    fix="Repeat it in `_meta.ui.csp`, "
    "with connectDomains for connect_domains and resourceDomains for resource_domains.",
    field=CSP_FIELD,
)
def openai_only(view: View) -> Findings:
    policy = object_at(view.item, "_meta", "openai/widgetCSP")
    if any(policy.values()) and "csp" not in view.ui:
        yield f"only openai/widgetCSP is set: {shown(policy)}"


@rule(
    View,
    "policy.not-an-origin",
    "warning",
    FORMAT,
    expected="Each entry of a `csp` list is one origin, such as https://cdn.example.com or https://*.example.com.",
    fix="Give each origin an entry of its own, with no keyword, space, quote or semicolon. "
    "Hosts drop such an entry, or refuse the view.",
    field=CSP_FIELD,
)
def not_an_origin(view: View) -> Findings:
    for name in CSP_LISTS:
        for entry in declared(view, name):
            if entry.lower() in ("data:", "blob:"):
                fix = "Remove it, and do not use such URLs: only images and media may use data:, and need no entry."
                yield Sighting(
                    f"csp.{name} contains {shown(entry)}, which Claude and the reference host leave out", fix
                )
            elif not is_origin(entry) and not is_wide_open(entry):
                yield f"csp.{name} contains {shown(entry)}"


@rule(
    View,
    "policy.wide-open",
    "warning",
    apps_clause("host-behavior"),
    expected="The policy names the origins that the view needs. A host may leave out an entry that allows them all, "
    "as the reference host does.",
    fix="List each origin. A wildcard for subdomains, as in https://*.example.com, is fine.",
    field=CSP_FIELD,
)
def wide_open(view: View) -> Findings:
    return [
        f"csp.{name} contains {shown(entry)}"
        for name in CSP_LISTS
        for entry in declared(view, name)
        if is_wide_open(entry)
    ]


@rule(
    View,
    "policy.listing-only",
    "warning",
    LOCATION,
    expected="The policy is on the content item. Only the draft spec tells hosts to fall back to the listing.",
    fix="Repeat `_meta.ui` on the content item that resources/read returns.",
    field=CSP_FIELD,
)
def listing_only(view: View) -> Findings:
    keys = [key for key in ("csp", "permissions") if any(value != [] for value in object_at(view.ui, key).values())]
    if keys and view.item and dig(view.item, "_meta", "ui") is ABSENT:
        yield f"only the entry in resources/list has {' and '.join(keys)}"


@rule(
    View,
    "policy.conflict",
    "warning",
    LOCATION,
    expected="Everything in the listing's `_meta.ui` is also on the "
    "content item, whose `_meta.ui` replaces it completely.",
    fix="Build both from one value.",
    field=UI_FIELD,
)
def conflict(view: View) -> Findings:
    for key in ("csp", "permissions", "domain"):
        listed, in_force = dig(view.entry, "_meta", "ui", key), dig(view.ui, key)
        if listed and listed != in_force:
            yield f"{key} is {shown(listed)} in the listing, and {shown(in_force)} on the content item"
