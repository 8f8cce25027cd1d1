"""Values that hiera-eyaml encrypted, with PKCS7 or GPG."""

import base64
import binascii
import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from orchestrator.errors import suggest
from orchestrator.language.values import PuppetError
from orchestrator.secrecy import REDACTED, Secrets, partly_secret

_ENCRYPTED = re.compile(r"ENC\[(?:(\w+),)?([A-Za-z0-9+/=\s]+)\]")
_CUT_SHORT = re.compile(r"ENC\[(PKCS7|GPG),")
# The first that is given counts.
_PRIVATE_KEY = ("pkcs7_private_key_env_var", "pkcs7_b64_private_key_env_var", "pkcs7_private_key")
_ONLY_TO_ENCRYPT = (
    *("pkcs7_public_key", "pkcs7_public_key_env_var", "pkcs7_b64_public_key_env_var"),
    *("pkcs7_keysize", "pkcs7_subject", "pkcs7_digest"),
    *("gpg_recipients", "gpg_recipients_file", "gpg_always_trust"),
)
_OPTIONS = (*_PRIVATE_KEY, "gpg_gnupghome", "encrypt_method", *_ONLY_TO_ENCRYPT)
_GPG_SECONDS = 120


def unused_options(options: dict[str, Any]) -> Iterator[str]:
    """A warning for each option that does not do what its author may think."""
    for name in options:
        if name not in _OPTIONS:
            hint = suggest(str(name), _OPTIONS) or "orch decrypts PKCS7 and GPG."
            yield f"eyaml's option '{name}' is unknown, and has no effect. {hint}"
    given = [name for name in _PRIVATE_KEY if options.get(name)]
    for name in given[1:]:
        yield f"eyaml's option '{name}' has no effect beside '{given[0]}'"
    if str(method := options.get("encrypt_method") or "PKCS7").upper() not in _METHODS:
        yield f"eyaml's encrypt_method '{method}' is not supported, only PKCS7 and GPG"


class Keyring:
    """Each value is decrypted once for all hosts."""

    def __init__(self) -> None:
        self._plain: dict[tuple[str, str, Path], str] = {}

    def decrypt(self, text: str, options: dict[str, Any], root: Path, secrets: Secrets) -> str:
        """`text` with each ENC[...] replaced by its secret, and marked if it had one."""

        def replace(match: re.Match[str]) -> str:
            method = match[1] or str(options.get("encrypt_method") or "PKCS7")
            if method.upper() not in _METHODS:
                message = f"The eyaml method '{method}' is not supported, only PKCS7 and GPG"
                raise PuppetError(message)
            key = (match[0], repr(options), root)
            if key not in self._plain:
                self._plain[key] = _METHODS[method.upper()](match[2], options, root)
            secrets.add(self._plain[key])
            return self._plain[key]

        result, count = _ENCRYPTED.subn(replace, text)
        if _CUT_SHORT.search(_ENCRYPTED.sub("", text)):
            raise PuppetError("This encrypted value is cut short or damaged")
        if not count:
            return text
        plain, shown = (
            re.sub(r"(\r\n|\n|\r)\Z", "", each) for each in (result, _ENCRYPTED.sub(REDACTED, text))
        )
        return partly_secret(plain, shown)


def _pkcs7(encoded: str, options: dict[str, Any], root: Path) -> str:
    from orchestrator import pkcs7

    try:
        return pkcs7.decrypt(encoded, _private_pem(options, root))
    except pkcs7.Pkcs7Error as error:
        raise PuppetError(f"Cannot decrypt: {error}") from None


def _private_pem(options: dict[str, Any], root: Path) -> bytes:
    for option in _PRIVATE_KEY[:2]:
        if variable := options.get(option):
            if str(variable) not in os.environ:
                raise PuppetError(f"{option} names {variable}, which is not set")
            value = os.fsencode(os.environ[str(variable)])
            try:
                return base64.b64decode(value + b"==") if "_b64_" in option else value
            except binascii.Error:
                raise PuppetError(f"{option} names {variable}, which is not Base64") from None
    path = root / str(options.get("pkcs7_private_key") or "keys/private_key.pkcs7.pem")
    try:
        return path.read_bytes()
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise PuppetError(f"Cannot read the pkcs7_private_key {path}: {cause}") from None


def _gpg(encoded: str, options: dict[str, Any], root: Path) -> str:
    home = os.environ.get("HIERA_EYAML_GPG_GNUPGHOME") or options.get("gpg_gnupghome")
    # Without --no-auto-key-retrieve, a signed value could send gpg to a key server.
    command = ["gpg", "--batch", "--quiet", "--no-auto-key-retrieve"]
    if home:
        command += ["--homedir", str(root / os.path.expanduser(str(home)))]
    try:
        done = subprocess.run(
            [*command, "--decrypt"],
            input=base64.b64decode(encoded),
            capture_output=True,
            timeout=_GPG_SECONDS,
            check=False,
        )
        if done.returncode == 0:
            return done.stdout.decode()
    except OSError as error:
        raise PuppetError(f"Cannot decrypt: gpg does not start: {error.strerror}") from None
    except subprocess.TimeoutExpired:
        raise PuppetError(f"Cannot decrypt: gpg took over {_GPG_SECONDS} seconds") from None
    except ValueError:
        raise PuppetError("Cannot decrypt: the value is damaged, or is not text") from None
    raise PuppetError(f"Cannot decrypt: {' '.join(done.stderr.decode(errors='replace').split())}")


_METHODS = {"PKCS7": _pkcs7, "GPG": _gpg}
