"""Makes a certificate for entrants to trust, and checks one before it is served."""

import ipaddress
import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from arena.errors import BadInput
from arena.text import read_text

DAYS = 825  # the most that Apple's systems accept
_PEM = serialization.Encoding.PEM


def self_signed(hosts: Sequence[str]) -> tuple[bytes, bytes]:
    """A key and its certificate, as PEM. It is no authority, so trusting it trusts no other."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    serial = x509.random_serial_number()
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, f"Quarena {serial:x}")])
    certificate = (
        x509.CertificateBuilder(
            name, name, key.public_key(), serial, now - timedelta(1), now + timedelta(DAYS - 1)
        )
        .add_extension(x509.SubjectAlternativeName(list(map(_name, hosts))), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([x509.OID_SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    return _private(key), certificate.public_bytes(_PEM)


def read_pair(key_file: Path, certificate_file: Path) -> tuple[bytes, bytes]:
    """Raises BadInput for what would otherwise show only as bots that never come."""
    key, chain = (read_text(path, 1).encode() for path in (key_file, certificate_file))
    try:
        certificate = x509.load_pem_x509_certificates(chain)[0]
    except ValueError:
        raise BadInput(f"{certificate_file} holds no certificate in PEM form") from None
    try:
        public = serialization.load_pem_private_key(key, None).public_key()
    except (ValueError, TypeError, UnsupportedAlgorithm):
        raise BadInput(f"{key_file} holds no key in PEM form without a password") from None
    if public != certificate.public_key():
        raise BadInput(f"{key_file} is not the key of {certificate_file}")
    start, end = certificate.not_valid_before_utc, certificate.not_valid_after_utc
    if not start <= datetime.now(UTC) <= end:
        raise BadInput(f"{certificate_file} is valid only from {start:%Y-%m-%d} to {end:%Y-%m-%d}")
    return key, chain


def _private(key: ec.EllipticCurvePrivateKey) -> bytes:
    return key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())


def _name(host: str) -> x509.GeneralName:
    try:
        address = ipaddress.ip_address(host.strip("[]"))
    except ValueError:
        if not re.fullmatch(r"(\*\.)?[A-Za-z0-9_-]{1,63}(\.[A-Za-z0-9_-]{1,63})*", host):
            raise BadInput(
                f"{host!r} is no host name or IP address; give one in ASCII, without a port"
            ) from None
        return x509.DNSName(host)
    if address.is_unspecified:
        raise BadInput(f"give the name or address that entrants call, not {host}")
    return x509.IPAddress(address)
