"""Which addresses may be fetched. A link never leads anywhere more private than its own page."""

import socket
from enum import IntEnum
from ipaddress import IPv6Address, ip_address, ip_network
from typing import NamedTuple

import httpx

from sortal.base.errors import InputError

_TRANSLATED = ip_network("64:ff9b::/96")  # IPv4 addresses behind NAT64


class FetchError(InputError):
    """An address could not be fetched, or may not be."""


class Zone(IntEnum):
    PUBLIC, NETWORK, MACHINE, SPECIAL = range(4)  # the last has link-local and reserved addresses


TYPED = Zone.SPECIAL  # what the user asks for by name may be anywhere


class Destination(NamedTuple):
    numbers: list[str]  # to connect to, so that a second look-up cannot give other ones
    zone: Zone


def zone_of(number: str) -> Zone:
    address = ip_address(number)
    if isinstance(address, IPv6Address):
        translated = ip_address(int(address) & 0xFFFFFFFF) if address in _TRANSLATED else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    if address.is_loopback:
        return Zone.MACHINE
    if (
        address.is_link_local
        or address.is_multicast
        or address.is_unspecified
        or address.is_reserved
    ):
        return Zone.SPECIAL
    is_local = not address.is_global or getattr(address, "is_site_local", False)
    return Zone.NETWORK if is_local else Zone.PUBLIC


def web_address(address: str, base: str = "") -> httpx.URL:
    """Made absolute, and without its fragment."""
    try:
        url = httpx.URL(base).join(address.strip()).copy_with(fragment=None)
        is_web = url.scheme in ("http", "https") and url.host and 0 <= (url.port or 0) < 2**16
    except (httpx.InvalidURL, ValueError):
        is_web = False
    if not is_web:
        raise FetchError(f"{address[:200]} is not an http or https address")
    return url


def without_password(url: httpx.URL | str) -> str:
    return str(httpx.URL(url).copy_with(userinfo=b""))


def destination(url: httpx.URL, allowed: Zone) -> Destination:
    """Look the host up, and refuse it if any of its numbers is more private than `allowed`."""
    try:
        found = socket.getaddrinfo(url.raw_host.decode(), None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise FetchError(f"there is no host {url.host}") from None
    numbers = list(dict.fromkeys(str(each[4][0]) for each in found))
    zones = list(map(zone_of, numbers))
    if max(zones) > allowed:
        raise FetchError(
            f"{url.host} is a private address, to which a more public page may not lead"
        )
    return Destination(numbers, min(zones))
