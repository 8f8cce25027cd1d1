"""One file that the user names as a key: a private key, a public one or a certificate."""

import base64
import hashlib
import os
from contextlib import suppress
from functools import cache
from pathlib import Path

import asyncssh
from asyncssh.public_key import SSHOpenSSHCertificate

from transports.base import PublicKey
from transports.errors import AuthenticationError
from transports.options import KeyData


class Identity:
    """A key file. An encrypted one has no `private`; one that is only in an agent, no `locked`."""

    def __init__(self, label: str, data: bytes, path: str | None) -> None:
        self.label = label
        self.path = path
        self.private: asyncssh.SSHKey | None = None
        self.public: asyncssh.SSHKey | None = None
        self.locked: bytes | None = None
        self.certificate: asyncssh.SSHCertificate | None = None
        try:
            self.public = self.private = import_key(data, None)
        except ValueError as error:
            if "passphrase" in str(error).lower():
                self.locked = data
            with suppress(ValueError):
                self.public = asyncssh.import_public_key(data)
            with suppress(ValueError):
                self.certificate = asyncssh.import_certificate(data)
                self.public = self.certificate.key
            if self.public is None and self.locked is None:
                raise AuthenticationError(f"{label} is not a private key: {error}") from None
            if self.public is None and path:
                with suppress(ValueError, OSError):
                    self.public = asyncssh.read_public_key(f"{path}.pub")

    @property
    def can_sign(self) -> bool:
        """The file of a hardware key is only a handle, which an agent knows how to use."""
        return self.private is not None and not self.private.algorithm.startswith(b"sk-")


@cache
def public_key_of(data: bytes) -> PublicKey:
    """From a key or certificate as it travels."""
    kind = data[4 : 4 + int.from_bytes(data[:4])]
    if kind.endswith(b"-cert-v01@openssh.com"):
        with suppress(ValueError):
            certificate = asyncssh.import_certificate(kind + b" " + base64.b64encode(data))
            if isinstance(certificate, SSHOpenSSHCertificate):
                keys = (certificate.key, certificate.signing_key)
                return PublicKey(*(hashlib.sha256(key.public_data).hexdigest() for key in keys))
    return PublicKey(hashlib.sha256(data).hexdigest())


def import_key(data: bytes, passphrase: str | None) -> asyncssh.SSHKey:
    # The key is the user's own, and proving an RSA key sound takes up to half a second.
    return asyncssh.import_private_key(data, passphrase, unsafe_skip_rsa_key_validation=True)


def read_identity(source: str | KeyData) -> Identity:
    if isinstance(source, KeyData):
        return Identity("the key in 'key-data'", source.key_data.strip().encode() + b"\n", None)
    path = os.path.expanduser(source)
    try:
        return Identity(path, Path(path).read_bytes(), path)
    except OSError as error:
        raise AuthenticationError(f"Could not read the key {path}: {error.strerror}") from None


def read_certificate(path: str) -> asyncssh.SSHCertificate | None:
    try:
        return asyncssh.read_certificate(path)
    except (OSError, ValueError):
        return None


def is_weak(key: asyncssh.SSHKey, least_rsa_bits: int) -> bool:
    return key.algorithm == b"ssh-rsa" and getattr(key.pyca_key, "key_size", 0) < least_rsa_bits
