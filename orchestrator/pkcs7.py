"""PKCS7 envelopes and their keys, as hiera-eyaml and Bolt make them. Import this late.

cryptography's own envelope functions will not do: they need the certificate to decrypt, and
frown on the serial number 0 that eyaml's certificates have.
"""

import base64
import os
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Any

from asn1crypto import cms, pem
from asn1crypto.x509 import Certificate, Name
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.decrepit.ciphers.algorithms import TripleDES
from cryptography.hazmat.primitives import hashes, padding, serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.asymmetric.padding import PKCS1v15
from cryptography.hazmat.primitives.ciphers import Cipher, modes
from cryptography.hazmat.primitives.ciphers.algorithms import AES

_CIPHERS: dict[str, type[AES | TripleDES]] = {
    "aes128_cbc": AES,
    "aes192_cbc": AES,
    "aes256_cbc": AES,
    "tripledes_3key": TripleDES,
}
_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, UnsupportedAlgorithm)
_LIFETIME = timedelta(days=50 * 365)


class Pkcs7Error(Exception):
    """Its text quotes neither a key nor a value."""


def new_keys(bits: int) -> tuple[bytes, bytes]:
    """A private key and its certificate, in PEM."""
    from cryptography import x509

    key = rsa.generate_private_key(65537, bits)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "orch")])
    now = datetime.now(UTC)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + _LIFETIME)
    private = key.private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.TraditionalOpenSSL,
        serialization.NoEncryption(),
    )
    return private, builder.sign(key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)


def encrypt(text: str, public_pem: bytes) -> str:
    """The envelope in Base64. `public_pem` is a certificate or a bare public key."""
    public_key, recipient = _recipient(public_pem)
    key, vector = os.urandom(32), os.urandom(16)
    padder = padding.PKCS7(AES.block_size).padder()
    encryptor = Cipher(AES(key), modes.CBC(vector)).encryptor()
    sealed = encryptor.update(padder.update(text.encode()) + padder.finalize())
    key_transport = {
        "version": "v0",
        "rid": {"issuer_and_serial_number": recipient},
        "key_encryption_algorithm": {"algorithm": "rsaes_pkcs1v15"},
        "encrypted_key": public_key.encrypt(key, PKCS1v15()),
    }
    envelope = {
        "version": "v0",
        "recipient_infos": [cms.RecipientInfo("ktri", key_transport)],
        "encrypted_content_info": {
            "content_type": "data",
            "content_encryption_algorithm": {"algorithm": "aes256_cbc", "parameters": vector},
            "encrypted_content": sealed + encryptor.finalize(),
        },
    }
    message = cms.ContentInfo({"content_type": "enveloped_data", "content": envelope})
    return base64.b64encode(message.dump()).decode()


def decrypt(encoded: str, private_pem: bytes) -> str:
    """The text in an envelope that is given in Base64."""
    private_key = _private_key(private_pem)
    try:
        envelope = cms.ContentInfo.load(base64.b64decode(encoded))["content"]
        keys = [each.chosen["encrypted_key"].native for each in envelope["recipient_infos"]]
        content = envelope["encrypted_content_info"].native
        method, sealed = content["content_encryption_algorithm"], content["encrypted_content"]
    except _MALFORMED:
        raise Pkcs7Error("the value is cut short or damaged") from None
    if (cipher := _CIPHERS.get(method["algorithm"])) is None:
        raise Pkcs7Error(f"the value's cipher, {method['algorithm']}, is not supported")
    for key in keys:
        try:
            algorithm = cipher(private_key.decrypt(key, PKCS1v15()))
            decryptor = Cipher(algorithm, modes.CBC(method["parameters"])).decryptor()
            unpadder = padding.PKCS7(cipher.block_size).unpadder()
            padded = decryptor.update(sealed) + decryptor.finalize()
            return (unpadder.update(padded) + unpadder.finalize()).decode()
        except _MALFORMED:
            continue  # It may be for several recipients.
    raise Pkcs7Error("the value is for another key, is damaged, or is not text")


@lru_cache(maxsize=16)  # Checking a key takes far longer than using it.
def _private_key(private_pem: bytes) -> rsa.RSAPrivateKey:
    try:
        key = serialization.load_pem_private_key(private_pem, None)
    except _MALFORMED:
        key = None
    if not isinstance(key, rsa.RSAPrivateKey):
        raise Pkcs7Error("the private key must be an RSA key in PEM, without a passphrase")
    return key


def _recipient(public_pem: bytes) -> tuple[rsa.RSAPublicKey, dict[str, Any]]:
    """Bolt and older eyaml decrypt only what names their certificate's issuer and number."""
    recipient = {"issuer": Name.build({}), "serial_number": 0}
    try:
        kind, _, der = pem.unarmor(public_pem)
        if kind == "CERTIFICATE":
            certificate = Certificate.load(der)
            recipient = {"issuer": certificate.issuer, "serial_number": certificate.serial_number}
            der = certificate.public_key.dump()
        key = serialization.load_der_public_key(der)
    except _MALFORMED:
        key = None
    if not isinstance(key, rsa.RSAPublicKey):
        raise Pkcs7Error("the public key must be an RSA certificate or public key in PEM")
    return key, recipient
