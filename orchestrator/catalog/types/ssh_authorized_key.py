from collections.abc import Iterable, Iterator

from orchestrator.catalog import checks
from orchestrator.catalog.index import ResourceIndex
from orchestrator.catalog.spec import Attribute, CheckedResource, ResourceType

_SK_ECDSA, _SK_ED25519 = "sk-ecdsa-sha2-nistp256@openssh.com", "sk-ssh-ed25519@openssh.com"
_PLAIN = ("ssh-dss", "ssh-rsa", "ssh-ed25519", *(f"ecdsa-sha2-nistp{n}" for n in (256, 384, 521)))
KEY_TYPE = checks.one_of(
    *_PLAIN,
    _SK_ECDSA,
    _SK_ED25519,
    *(f"{kind}-cert-v01@openssh.com" for kind in _PLAIN),
    dsa="ssh-dss",
    rsa="ssh-rsa",
    ed25519="ssh-ed25519",
    **{"ecdsa-sk": _SK_ECDSA, "ed25519-sk": _SK_ED25519},
)
_KEY = checks.matching("the key alone, without its type, comment or whitespace", r"[^\s\0]*")
_OPTION = checks.matching(
    "an option with any spaces in double quotes", r'([^\s"\0]|"(\\"|[^"\n\r\0])*+")+'
)


class SshAuthorizedKey(ResourceType):
    """One key in a user's `authorized_keys`, known by its comment. Other lines stay as they are.

    A new file and its folder belong to the user; an existing one keeps its owner, and its mode
    but for others' right to write, with which sshd would ignore it.

    ```puppet
    ssh_authorized_key { 'backup@vault':
      user    => 'root',
      type    => 'ssh-ed25519',
      key     => 'AAAAC3NzaC1lZDI1NTE5AAAAIGb0bW1YQ0d1cXh3Wk5rT2p5VnJ0c0FlSGlMbVBv',
      options => ['no-pty', 'from="192.0.2.7"'],
    }
    ```
    """

    name = "ssh_authorized_key"
    attributes = {
        "name": Attribute("The key's comment.", checks.line),
        "ensure": Attribute("Whether it is there.", checks.one_of("present", "absent"), "present"),
        "user": Attribute("Whose key it is. The key runs after this user.", checks.line),
        "type": Attribute("The kind of key.", KEY_TYPE),
        "key": Attribute("The public key, in Base64.", _KEY),
        "options": Attribute("All of the key's options for sshd.", checks.list_of(_OPTION)),
        "target": Attribute(
            "The file, if not `~/.ssh/authorized_keys`.",
            checks.either(checks.absolute_path, checks.one_of("absent")),
        ),
        "drop_privileges": Attribute(
            "If false, a new file outside the user's home is root's, and readable by all.",
            checks.boolean,
            True,
        ),
        "provider": Attribute("There is only one.", checks.one_of("parsed")),
    }

    def validate(self, resource: CheckedResource) -> None:
        params = resource.params
        if params.get("target") == "absent":
            del params["target"]
        if params.get("options") == ["absent"]:
            del params["options"]
        if "user" not in params and "target" not in params:
            raise resource.error("it needs a 'user' or a 'target'")
        params["name"] = params["name"].strip()
        if not params["name"]:
            raise resource.error("'name' must not be empty", "name")

    def runs_after(
        self, resource: CheckedResource, index: ResourceIndex
    ) -> Iterator[CheckedResource | None]:
        user = index.find("user", resource.params.get("user"))
        if user and user.params.get("ensure") != "absent":
            yield user

    def runs_before(
        self, resource: CheckedResource, index: ResourceIndex
    ) -> Iterator[CheckedResource | None]:
        user = index.find("user", resource.params.get("user"))
        if user and user.params.get("ensure") == "absent":
            yield user

    def claimed_paths(self, resource: CheckedResource) -> Iterable[str]:
        return [resource.params.get("target") or f"~{resource.params['user']}/.ssh/authorized_keys"]


TYPES = [SshAuthorizedKey()]
