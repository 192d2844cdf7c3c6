"""Addresses as people type them, and which of them are this machine's."""

import ipaddress
from urllib.parse import urlsplit

_TLS_PORTS = (443, 8443)
# A gateway passes these on to the IPv4 address in their last 32 bits.
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


def with_scheme(typed: str) -> str:
    """The address as a URL. A number alone is a port of localhost. Raises ValueError if host or port is malformed.

    A missing scheme is `http` for this machine, a private address or a named port, as development servers have.
    """
    address = typed.strip()
    if "://" in address:
        return address
    if address.isdecimal():
        address = f"localhost:{address}"
    parts = urlsplit(f"//{address}")
    name, port = parts.hostname or "", parts.port
    number = ip_address(name)
    is_plain = port is not None or reaches_this_machine(name) or (number is not None and number.is_private)
    return f"{'http' if is_plain and port not in _TLS_PORTS else 'https'}://{address}"


def is_loopback(name: str) -> bool:
    """Whether only this machine can use the lower-case name or IP address."""
    number = ip_address(name)
    return number.is_loopback if number else name == "localhost" or name.endswith(".localhost")


def reaches_this_machine(name: str) -> bool:
    """Also true for `0.0.0.0` and `::`, which mean every interface to a listener, but this machine to a caller."""
    return is_loopback(name) or name in ("0.0.0.0", "::")


def may_fetch(address: str, *, allow_private: bool) -> bool:
    """Whether to connect to an IP address that someone else chose. A link-local one is a cloud's metadata service."""
    number = ipaddress.ip_address(address)
    if isinstance(number, ipaddress.IPv6Address):
        translated = ipaddress.IPv4Address(int(number) % 2**32) if number in _NAT64 else None
        number = number.ipv4_mapped or number.sixtofour or translated or number
    if number.is_link_local or number.is_multicast:
        return False
    return allow_private or (number.is_global and not (number.is_reserved or getattr(number, "is_site_local", False)))


def ip_address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None
