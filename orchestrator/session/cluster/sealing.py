"""Keeps what the controller and a worker say from Dask, whose debug log quotes every message.

TLS tells who is speaking. This does not, and is no substitute for it.
"""

import hashlib
import os
import pickle
from typing import Any

from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

_NONCE_BYTES = 12


class Seal:
    def __init__(self) -> None:
        self._own = X25519PrivateKey.generate()
        self.public = self._own.public_key().public_bytes_raw()

    def agree(self, other_public: bytes) -> None:
        shared = self._own.exchange(X25519PublicKey.from_public_bytes(other_public))
        self._cipher = AESGCM(hashlib.sha256(shared).digest())

    def close(self, value: object) -> bytes:
        nonce = os.urandom(_NONCE_BYTES)
        return nonce + self._cipher.encrypt(nonce, pickle.dumps(value), None)

    def open(self, data: bytes) -> Any:
        return pickle.loads(self._cipher.decrypt(data[:_NONCE_BYTES], data[_NONCE_BYTES:], None))
