"""The authority by which the proxy speaks for the hosts that a secret names.

Its key is only in the host's memory, and only commands that have such a secret trust it.
"""

import os
import ssl
import tempfile
from datetime import UTC, datetime, timedelta
from functools import cache, lru_cache
from ipaddress import ip_address

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import (
    BestAvailableEncryption,
    Encoding,
    PrivateFormat,
)
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

_ISSUER = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "BotHarness sandbox authority")])
_SUBJECT = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "BotHarness sandbox proxy")])
_LIFE = timedelta(days=3650)
_KEY = ec.generate_private_key(ec.SECP256R1())


@cache
def authority() -> str:
    signs = x509.KeyUsage(False, False, False, False, False, True, True, False, False)
    own = _certificate(_ISSUER, _KEY, x509.BasicConstraints(ca=True, path_length=0), signs)
    return own.decode()


@lru_cache(maxsize=256)
def server_context(host: str) -> ssl.SSLContext:
    key = ec.generate_private_key(ec.SECP256R1())
    name: x509.GeneralName
    try:
        name = x509.IPAddress(ip_address(host))
    except ValueError:
        name = x509.DNSName(host)
    serves = x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH])
    chain = _certificate(_SUBJECT, key, x509.SubjectAlternativeName([name]), serves)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.set_alpn_protocols(["http/1.1"])
    password = os.urandom(32).hex().encode()  # `ssl` reads a key only from a file.
    locked = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, BestAvailableEncryption(password))
    with tempfile.NamedTemporaryFile(buffering=0) as file:
        file.write(chain + locked)
        context.load_cert_chain(file.name, password=password)
    return context


def _certificate(
    subject: x509.Name, key: ec.EllipticCurvePrivateKey, *extensions: x509.ExtensionType
) -> bytes:
    now, public = datetime.now(UTC), key.public_key()
    builder = x509.CertificateBuilder(
        _ISSUER, subject, public, x509.random_serial_number(), now - timedelta(days=1), now + _LIFE
    )
    identifiers = (
        x509.SubjectKeyIdentifier.from_public_key(public),
        x509.AuthorityKeyIdentifier.from_issuer_public_key(_KEY.public_key()),
    )
    for each in (*extensions, *identifiers):
        builder = builder.add_extension(each, critical=isinstance(each, x509.BasicConstraints))
    return builder.sign(_KEY, hashes.SHA256()).public_bytes(Encoding.PEM)
