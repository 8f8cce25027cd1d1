"""The plugin `pkcs7`: values that are encrypted with the project's key pair."""

import os
import re
import tempfile
from pathlib import Path

from orchestrator.inventory.plugins.call import Call

_SETTINGS = ("keysize", "private_key", "public_key")
_ENCRYPTED = re.compile(r"ENC\[(?:(\w+),)?([A-Za-z0-9+/=]+)\]")
_KEY_SIZES = range(2048, 16384 + 1)


def decrypt(call: Call) -> str:
    from orchestrator import pkcs7

    call.accept("encrypted_value", *_SETTINGS)
    found = _ENCRYPTED.fullmatch("".join(call.required("encrypted_value", str).split()))
    if found is None:
        raise call.error("needs a value of the form ENC[PKCS7,...]")
    if (found[1] or "PKCS7").upper() != "PKCS7":
        raise call.error(f"cannot decrypt the method '{found[1]}'")
    try:
        return pkcs7.decrypt(found[2], _read_key(call, "private"))
    except pkcs7.Pkcs7Error as error:
        raise call.error(f"cannot decrypt with {_key_path(call, 'private')}: {error}") from None


def encrypt(call: Call) -> str:
    from orchestrator import pkcs7

    call.accept("plaintext_value", *_SETTINGS)
    try:
        encoded = pkcs7.encrypt(call.arguments["plaintext_value"], _read_key(call, "public"))
    except pkcs7.Pkcs7Error as error:
        raise call.error(f"cannot encrypt with {_key_path(call, 'public')}: {error}") from None
    return f"ENC[PKCS7,{encoded}]"


def create_keys(call: Call) -> list[str]:
    """The paths of the public key and the private one."""
    from orchestrator import pkcs7

    call.accept("force", *_SETTINGS)
    bits, force = call.optional("keysize", int, 2048), call.optional("force", bool, False)
    if bits not in _KEY_SIZES:
        raise call.error(f"needs a 'keysize' from {_KEY_SIZES[0]} to {_KEY_SIZES[-1]}")
    public, private = _key_path(call, "public"), _key_path(call, "private")
    if os.path.realpath(public) == os.path.realpath(private):
        raise call.error("needs different files as 'public_key' and 'private_key'")
    for path in (private, public):
        if path.is_dir():
            raise call.error(f"cannot write a key to {path}, which is a folder")
        if os.path.lexists(path) and not force:
            hint = "--force replaces the pair. What it encrypted can then no longer be read."
            raise call.error(f"will not overwrite the key {path}", hint)
    private_pem, public_pem = pkcs7.new_keys(bits)
    try:
        _write_together({private: (private_pem, 0o600), public: (public_pem, 0o644)}, force)
    except OSError as error:
        raise call.error(f"cannot write the keys: {error.filename}: {error.strerror}") from None
    return [str(public), str(private)]


def _write_together(files: dict[Path, tuple[bytes, int]], force: bool) -> None:
    """No key is replaced until both are on disk, and the private one is never open to others."""
    staged: dict[str, Path] = {}
    try:
        for path, (content, mode) in files.items():
            path = Path(os.path.realpath(path))
            path.parent.mkdir(parents=True, exist_ok=True)
            descriptor, name = tempfile.mkstemp(prefix=f".{path.name}.", dir=path.parent)
            staged[name] = path
            with open(descriptor, "wb") as file:
                os.fchmod(descriptor, mode)
                file.write(content)
                file.flush()
                os.fsync(descriptor)
        for name, path in staged.items():
            if not force:
                path.touch(0o600, exist_ok=False)  # Fails if another call has just made one.
            os.replace(name, path)
    finally:
        for name in staged:
            Path(name).unlink(missing_ok=True)


def _key_path(call: Call, half: str) -> Path:
    name: str = call.optional(f"{half}_key", str, f"keys/{half}_key.pkcs7.pem")
    if "-----BEGIN" in name:
        raise call.error(f"needs a file's name as '{half}_key', not the key itself")
    return call.project.directory / os.path.expanduser(name)


def _read_key(call: Call, half: str) -> bytes:
    path = _key_path(call, half)
    try:
        return path.read_bytes()
    except OSError as error:
        hint = f"Name the file as '{half}_key' under 'plugins: pkcs7:' in bolt-project.yaml"
        hint += ", or make a pair with 'orch secret createkeys'." if half == "public" else "."
        raise call.error(f"cannot read the {half} key {path}: {error.strerror}", hint) from None
