"""A throwaway GPG key that signs packages and repository metadata."""

from tests.lab.parts import call, find_program

SIGNER = "lab@example.invalid"


class SigningKey:
    def __init__(self, folder):
        folder.mkdir(mode=0o700)
        self._home = folder
        self._gpg("--passphrase=", "--quick-generate-key", f"orch lab <{SIGNER}>", "rsa2048")
        self.public = self._gpg("--armor", "--export")
        listing = self._gpg("--with-colons", "--list-keys").splitlines()
        self.fingerprint = next(line.split(":")[9] for line in listing if line.startswith("fpr:"))

    def lapse(self):
        """Let the key expire and renew it under the same fingerprint. Returns the expired copy."""
        self._gpg("--quick-set-expire", self.fingerprint, "seconds=1")
        expired = self._gpg("--armor", "--export")
        self._gpg("--quick-set-expire", self.fingerprint, "never")
        self.public = self._gpg("--armor", "--export")
        return expired

    def sign_rpm(self, package):
        macros = {"_gpg_name": SIGNER, "_gpg_path": self._home, "__gpg": find_program("gpg")}
        macros["_dbpath"] = self._home / "rpmdb"
        defines = [f"--define={name} {value}" for name, value in macros.items()]
        self._call("rpmsign", "--addsign", *defines, package)

    def sign_detached(self, file, signature):
        self._gpg("--armor", "--output", signature, "--detach-sign", file)

    def sign_inline(self, file, signed):
        self._gpg("--output", signed, "--clearsign", file)

    def _gpg(self, *args):
        return self._call("gpg", "--homedir", self._home, "--batch", "--yes", *args)

    def _call(self, *argv):
        # In its own PID namespace, so that no gpg-agent stays behind.
        return call("unshare", "-pf", "--kill-child", *argv)
