"""A certificate authority for HTTPS listeners."""

import datetime
import ipaddress

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.lab.parts import LabError

KINDS = ("valid", "expired", "wrong-name", "self-signed")
PEM = serialization.Encoding.PEM


class Authority:
    """`path` is its certificate, for `cacert`."""

    def __init__(self, folder):
        self.path = folder / "ca.pem"
        self._key = ec.generate_private_key(ec.SECP256R1())
        unused = ["content_commitment", "key_encipherment", "data_encipherment", "key_agreement"]
        usage = dict.fromkeys([*unused, "encipher_only", "decipher_only"], False)
        certificate = (
            _draft("Lab CA", self._key, "Lab CA", self._key)
            .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
            .add_extension(
                x509.KeyUsage(digital_signature=True, key_cert_sign=True, crl_sign=True, **usage),
                critical=True,
            )
            .sign(self._key, hashes.SHA256())
        )
        self.path.write_bytes(certificate.public_bytes(PEM))

    def issue(self, address, kind="valid"):
        """The path of a certificate for `address`, with its key."""
        if kind not in KINDS:
            raise LabError(f"a certificate is one of {KINDS}, not {kind!r}")
        key = ec.generate_private_key(ec.SECP256R1())
        issuer, signer = (address, key) if kind == "self-signed" else ("Lab CA", self._key)
        name = x509.IPAddress(ipaddress.ip_address(address))
        if kind == "wrong-name":
            name = x509.DNSName("other.example")
        certificate = (
            _draft(address, key, issuer, signer, days=-1 if kind == "expired" else 30)
            .add_extension(x509.SubjectAlternativeName([name]), critical=False)
            .sign(signer, hashes.SHA256())
        )
        plain = serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        path = self.path.with_name(f"{address}.pem")
        path.write_bytes(certificate.public_bytes(PEM) + key.private_bytes(PEM, *plain))
        return path


def _draft(subject, key, issuer, signer, days=30):
    now = datetime.datetime.now(datetime.UTC)
    return (
        x509.CertificateBuilder()
        .subject_name(x509.Name.from_rfc4514_string(f"CN={subject}"))
        .issuer_name(x509.Name.from_rfc4514_string(f"CN={issuer}"))
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - datetime.timedelta(days=2))
        .not_valid_after(now + datetime.timedelta(days=days))
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .add_extension(
            x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()), critical=False
        )
    )
