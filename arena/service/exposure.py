"""How a site is reached from other machines, and the check that no link travels in the clear."""

import ipaddress
import re
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import AfterValidator, Field

from arena.config.address import Address
from arena.errors import BadInput
from arena.model.table import BaseTable, Text, Texts, Whole
from arena.remote.certificates import read_pair
from arena.service.folder import ServiceFolder

TEMPLATE = """\
# To be reached from other machines, it needs its public address, and TLS or a proxy that has it.
# url = "https://{noun}.example.org"
# proxy = "127.0.0.1"
# tls_cert = "fullchain.pem"
# tls_key = "privkey.pem"
"""


def _url(text: str) -> str:
    text = text.strip().lower().removesuffix("/")
    if not re.fullmatch(r"https?://([a-z0-9.-]+|\[[0-9a-f:]+\])(:[0-9]{1,5})?", text):
        raise ValueError('must be an address without a path, such as "https://arena.example.org"')
    return f"{text}/"


def _networks(texts: list[str]) -> list[str]:
    try:
        return [str(ipaddress.ip_network(text)) for text in texts]
    except ValueError:
        raise ValueError('must be the proxy\'s IP address, such as "127.0.0.1"') from None


class SiteTable(BaseTable):
    """The keys that every service's settings have."""

    url: Annotated[Text, AfterValidator(_url)] = ""
    proxy: Annotated[Texts, AfterValidator(_networks)] = Field([])
    requests_a_minute: Whole = Field(20_000, ge=1, le=10**9)


class Exposure(NamedTuple):
    folder: ServiceFolder
    keys: SiteTable
    tls: tuple[Path, Path] | None
    """The files of the key and of the certificate."""
    is_private: bool
    """Whether every page needs a sign-in."""

    @property
    def is_secure(self) -> bool:
        return bool(self.tls or self.keys.proxy)

    def check(self, address: Address) -> None:
        """Raises BadInput."""
        path, is_https = self.folder.settings, self.keys.url.startswith("https://")
        if self.tls:
            read_pair(*self.tls)
        if not (address.is_loopback or self.is_secure):
            raise BadInput(
                f"--host {address.host} is not loopback, so secret links would travel in the "
                f"clear. In {path}, give tls_cert and tls_key, or declare a proxy that has TLS."
            )
        if (self.keys.proxy or not address.is_loopback) and not is_https:
            example = f"https://{self.folder.noun}.example.org"
            raise BadInput(f'{path}: url: give the public address, as in "{example}"')
        if is_https and not self.is_secure:
            raise BadInput(f"{path}: url: https needs tls_cert and tls_key, or a declared proxy")
