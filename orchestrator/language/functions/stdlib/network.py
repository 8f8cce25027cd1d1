"""stdlib's functions on IP addresses."""

from typing import TYPE_CHECKING, Any

from orchestrator.language.functions.registry import port, stdlib_function
from orchestrator.language.values import PuppetError, flatten

if TYPE_CHECKING:
    from ipaddress import IPv4Network, IPv6Network


def parse_address(text: Any) -> "IPv4Network | IPv6Network | None":
    """An address, with or without a prefix length or brackets, as a network."""
    from ipaddress import ip_network

    if not isinstance(text, str):
        return None
    try:
        return ip_network(text.removeprefix("[").replace("]", "", text[:1] == "["), strict=False)
    except ValueError:
        return None


def _address(name: str, text: Any) -> "IPv4Network | IPv6Network":
    address = parse_address(text)
    if address is None:
        raise PuppetError(f"{name}(): '{text}' is not an IP address")
    return address


@stdlib_function("enclose_ipv6", "Variant[String, Array]", legacy=True, pure=True)
def enclose_ipv6(addresses: Any) -> list[str]:
    def enclose(text: str) -> str:
        if text == "*" or (address := _address("enclose_ipv6", text)).version == 4:
            return text
        return f"[{address.network_address}]"

    return list(dict.fromkeys(enclose(each) for each in flatten([addresses]) if each is not None))


@port("stdlib::ip_in_range", "String, Variant[String, Array]", pure=True)
def ip_in_range(text: str, ranges: Any) -> bool:
    address = _address("stdlib::ip_in_range", text)
    networks = (_address("stdlib::ip_in_range", each) for each in flatten([ranges]))
    return any(address[0] in network and address[-1] in network for network in networks)
