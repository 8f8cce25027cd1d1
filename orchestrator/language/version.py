"""The releases of Puppet whose language orch implements, by their major version."""

PUPPET_RELEASES = {7: "7.23.0", 8: "8.10.0"}
FACTER_RELEASES = {7: "4.3.0", 8: "4.10.0"}
DEFAULT_PUPPET = 8


def version_facts(major: int) -> dict[str, str]:
    """Modules ask these to learn which language and which facts they can count on."""
    return {"puppetversion": PUPPET_RELEASES[major], "facterversion": FACTER_RELEASES[major]}
