"""Which addresses a model may have the Host connect to. No I/O happens here."""

from collections.abc import Sequence
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_network

from harness.errors import Refusal
from harness.settings.hosts import HostPort

Address = IPv4Address | IPv6Address

_UNICAST = ip_network("2000::/3")
_CARRY_IPV4 = (ip_network("::ffff:0:0/96"), ip_network("64:ff9b::/96"))
# `is_global` misses these, in some or all versions of Python.
_SPECIAL = (
    ip_network("168.63.129.16/32"),  # Azure's platform services.
    ip_network("192.0.0.0/24"),
    ip_network("192.88.99.0/24"),
    ip_network("2001::/23"),  # With Teredo.
    ip_network("2002::/16"),  # 6to4.
    ip_network("3fff::/20"),
)


def is_public(address: Address) -> bool:
    if any(address in network for network in _CARRY_IPV4):
        address = IPv4Address(address.packed[-4:])
    return (
        address.is_global
        and not address.is_multicast
        and (address.version == 4 or address in _UNICAST)
        and not any(address in network for network in _SPECIAL)
    )


@dataclass(frozen=True, slots=True)
class Rules:
    opened: frozenset[HostPort]  # By the Human, whatever their addresses.
    gateway: HostPort | None
    gateway_names: frozenset[str] = frozenset()  # A reverse proxy may serve it on any port.
    remedy: str = "with the setting fetch_private_hosts"

    def vet(self, target: HostPort, addresses: Sequence[Address]) -> None:
        """One forbidden address refuses the name: an honest one does not mix the two kinds."""
        if target.host in self.gateway_names:
            raise Refusal("private-address", f"{target.host} is the Host's own gateway.")
        private = not all(map(is_public, addresses))
        if self.gateway and target.port == self.gateway.port:
            if private or self.gateway.host in map(str, addresses):
                raise Refusal("private-address", f"{target} may be the Host's own gateway.")
        elif private and target not in self.opened:
            raise Refusal(
                "private-address",
                f"{target} is not on the public internet. The Human can allow it {self.remedy}.",
            )
