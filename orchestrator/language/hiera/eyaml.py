"""Values that hiera-eyaml encrypted with PKCS7."""

import base64
import os
import re
import warnings
from pathlib import Path
from typing import Any

from orchestrator.language.values import PuppetError
from orchestrator.secrecy import REDACTED, Secrets, partly_secret

_ENCRYPTED = re.compile(r"ENC\[(?:(\w+),)?([A-Za-z0-9+/=\s]+)\]")


class Keyring:
    """Each key is loaded, and each value decrypted, once for all hosts."""

    def __init__(self) -> None:
        self._pairs: dict[tuple[bytes, bytes], tuple[Any, Any]] = {}
        self._plain: dict[tuple[str, str, Path], str] = {}

    def decrypt(self, text: str, options: dict[str, Any], root: Path, secrets: Secrets) -> str:
        """`text` with each ENC[...] replaced by its secret, and marked if it had one."""

        def replace(match: re.Match[str]) -> str:
            method = match[1] or "PKCS7"
            if method.upper() != "PKCS7":
                raise PuppetError(f"The eyaml method '{method}' is not supported, only PKCS7")
            key = (match[2], repr(options), root)
            if key not in self._plain:
                self._plain[key] = _decrypt(match[2], *self._pair(options, root))
            secrets.add(self._plain[key])
            return self._plain[key]

        result, count = _ENCRYPTED.subn(replace, text)
        if "ENC[PKCS7," in _ENCRYPTED.sub("", text):
            raise PuppetError("This encrypted value is cut short or damaged")
        if not count:
            return text
        plain, shown = (
            re.sub(r"(\r\n|\n|\r)\Z", "", each) for each in (result, _ENCRYPTED.sub(REDACTED, text))
        )
        return partly_secret(plain, shown)

    def _pair(self, options: dict[str, Any], root: Path) -> tuple[Any, Any]:
        from cryptography import x509
        from cryptography.hazmat.primitives.serialization import load_pem_private_key

        pems = _pem("public", options, root), _pem("private", options, root)
        if pems not in self._pairs:
            try:
                with warnings.catch_warnings(action="ignore"):  # eyaml's serial number can be 0.
                    certificate = x509.load_pem_x509_certificate(pems[0])
                self._pairs[pems] = certificate, load_pem_private_key(pems[1], None)
            except (ValueError, TypeError):
                raise PuppetError(
                    "eyaml needs a PEM certificate as pkcs7_public_key, and a PEM key"
                    " without a passphrase as pkcs7_private_key"
                ) from None
        return self._pairs[pems]


def _pem(half: str, options: dict[str, Any], root: Path) -> bytes:
    option = f"pkcs7_{half}_key"
    if variable := options.get(f"{option}_env_var"):
        if str(variable) not in os.environ:
            raise PuppetError(f"{option}_env_var names {variable}, which is not set")
        return os.fsencode(os.environ[str(variable)])
    path = root / str(options.get(option, f"keys/{half}_key.pkcs7.pem"))
    try:
        return path.read_bytes()
    except OSError as error:
        raise PuppetError(f"Cannot read the {option} {path}: {error.strerror}") from None


def _decrypt(encoded: str, certificate: Any, key: Any) -> str:
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.serialization.pkcs7 import pkcs7_decrypt_der

    try:
        with warnings.catch_warnings(action="ignore"):
            return pkcs7_decrypt_der(base64.b64decode(encoded), certificate, key, []).decode()
    except (ValueError, TypeError, UnsupportedAlgorithm):
        raise PuppetError(
            "Cannot decrypt this value: it is damaged, is not text, or is for another key"
        ) from None
