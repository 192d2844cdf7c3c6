"""The entries of a view's `csp` lists, matched as a browser matches CSP host sources."""

import re
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import urljoin, urlsplit

CSP_LISTS = ("connectDomains", "resourceDomains", "frameDomains", "baseUriDomains")

_LIST_OF_KIND = {"connect": "connectDomains", "frame": "frameDomains", "base": "baseUriDomains"}
_PORTS = {"http": 80, "ws": 80, "https": 443, "wss": 443}
# A source also allows the secure form of its scheme.
_SECURE_FORM = {"http": "https", "ws": "wss"}
_SCHEME_SOURCE = re.compile(r"([a-z][a-z0-9+-]*):", re.IGNORECASE)
_HOST_SOURCE = re.compile(
    r"(?:([a-z][a-z0-9+.-]*)://)?(\*|(?:\*\.)?[a-z0-9-]+(?:\.[a-z0-9-]+)*\.?)(?::(\d{1,5}|\*))?(/[^\s;,'\"?#]*)?",
    re.IGNORECASE,
)
HOST_NAME = r"[a-z0-9-]+(?:\.[a-z0-9-]+)*\.?"
_ORIGIN = re.compile(
    rf"(?:(?:https?|wss?)://)?(?:\*\.)?{HOST_NAME}(?::(?:[0-9]{{1,5}}|\*))?(?:/[\w.~%@+/-]*)?",
    re.ASCII | re.IGNORECASE,
)


class Address(NamedTuple):
    scheme: str
    host: str
    port: int
    path: str

    @property
    def origin(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{self.scheme}://{host}" + ("" if self.port == _PORTS[self.scheme] else f":{self.port}")


def list_for(kind: str) -> str:
    """The list that allows a kind of use, or the directive that starts with that word."""
    return _LIST_OF_KIND.get(kind, "resourceDomains")


def is_relative(url: str) -> bool:
    return not re.match(r"[a-zA-Z][a-zA-Z0-9+.-]*:|//|#", url)


def address_of(url: str, base: str = "") -> Address | None:
    """Where a URL in a view leads on the network, if it does. Hosts serve views over https."""
    try:
        parts = urlsplit(urljoin(base if is_relative(url) else "https:", url))
        if parts.scheme in _PORTS and parts.hostname:
            return Address(parts.scheme, parts.hostname, parts.port or _PORTS[parts.scheme], parts.path or "/")
    except ValueError:
        pass
    return None


def is_origin(entry: object) -> bool:
    """Whether a host may put the entry in its policy. The reference host and `check` both go by this.

    No keyword, bare scheme such as `data:`, lone `*`, space, comma or `;` passes.
    """
    return isinstance(entry, str) and bool(_ORIGIN.fullmatch(entry))


def may_connect(csp: Mapping[str, object], host: str, port: int) -> bool:
    """Whether a view with this `csp` may want the host and port, for any use. A nested frame may want any."""
    lists = {name: entries for name, entries in csp.items() if name in CSP_LISTS and isinstance(entries, list)}
    sources = [entry for entries in lists.values() for entry in entries if is_origin(entry)]
    # The browser keeps to schemes and paths itself.
    hosts = [re.sub(r"^\w+://|/.*", "", entry) for entry in sources]
    addresses = [Address(scheme, host, port, "/") for scheme in ("http", "https")]
    has_frames = any(map(is_origin, lists.get("frameDomains", [])))
    return has_frames or any(allows(entry, address) for entry in hosts for address in addresses)


def is_wide_open(entry: str) -> bool:
    host = _HOST_SOURCE.fullmatch(entry)
    return host[2] == "*" if host else entry.lower() in ("http:", "https:", "ws:", "wss:")


def allows(entry: str, address: Address) -> bool:
    if whole_scheme := _SCHEME_SOURCE.fullmatch(entry):
        return _scheme_allows(whole_scheme[1].lower(), address.scheme)
    if entry == "*":
        return True
    if not (source := _HOST_SOURCE.fullmatch(entry)):
        return False
    scheme, host, port, path = (source[1] or "http").lower(), source[2].lower(), source[3], source[4] or "/"
    usual_port = address.port == _PORTS[address.scheme]
    return (
        _scheme_allows(scheme, address.scheme)
        and (address.host.endswith(host[1:]) if host.startswith("*") else address.host == host)
        and (port == "*" or (int(port) == address.port or (port == "80" and usual_port) if port else usual_port))
        and (address.path.startswith(path) if path.endswith("/") else address.path == path)
    )


def names_host(entry: str, address: Address) -> bool:
    """Whether the entry was meant for this address, whatever its scheme, port, path or subdomain."""
    source = _HOST_SOURCE.fullmatch(entry)
    host = source[2].lower().removeprefix("*.").removeprefix("www.") if source else None
    return bool(host) and f".{address.host}".endswith(f".{host}")


def similar_urls(url: str) -> list[str]:
    """The URLs that people hash by mistake for this one."""
    parts = urlsplit(url)
    other_scheme = "http" if parts.scheme == "https" else "https"
    hosts = {
        parts.netloc,
        parts.netloc.replace("127.0.0.1", "localhost"),
        parts.netloc.replace("localhost", "127.0.0.1"),
    }
    hosts |= {parts.hostname or "", f"www.{parts.netloc}", parts.netloc.removeprefix("www.")}
    paths = {parts.path.rstrip("/") + end for end in ("", "/")} | {"", "/", "/mcp", "/mcp/", "/sse"}
    return [
        f"{scheme}{host}{path}{query}{end}"
        for scheme in (f"{parts.scheme}://", f"{other_scheme}://", "")
        for host in hosts
        for path in paths
        for query in {"", f"?{parts.query}" if parts.query else ""}
        for end in ("", "\n")
    ]


def _scheme_allows(declared: str, used: str) -> bool:
    return used in (declared, _SECURE_FORM.get(declared))
