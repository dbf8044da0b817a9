"""The address on which an event listens for remote bots."""

import ipaddress
import re
from typing import NamedTuple


class Address(NamedTuple):
    host: str
    port: int

    @classmethod
    def parse(cls, text: str) -> "Address":
        """Raises ValueError."""
        found = re.fullmatch(
            r"(?:\[([0-9a-f:.]+)\]|([a-z0-9_.-]+)):([0-9]{1,5})", text.strip().lower()
        )
        if not found or int(found[3]) > 65535:
            raise ValueError('must be a host and a port, such as "127.0.0.1:7337" or "[::]:7337"')
        return cls(found[1] or found[2], int(found[3]))

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"
