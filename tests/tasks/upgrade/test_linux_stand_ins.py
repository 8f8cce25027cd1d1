"""yum 3 and dnf 5, which Debian lacks: dnf 4 behind scripts that differ from it as they do."""

import pytest

# It has no repoquery, wraps long lines, and has the old index until that is cleaned away.
YUM = r"""#!/bin/bash
arguments=()
for argument; do
    case $argument in
    repoquery | --refresh | --repo=* | --allowerasing) echo "No such option: $argument"; exit 1 ;;
    metadata) touch /run/cleaned ;;
    available) [ -e /run/cleaned ] || { echo 'puppet-agent.noarch 7.34.0-1.el9 old'; exit; } ;;
    swap) argument=--allowerasing ;;
    remove) skip=2 ;;
    --) continue ;;
    esac
    ((skip-- > 0)) || arguments+=("$argument")
done
set -o pipefail
/usr/libexec/dnf4 "${arguments[@]}" 2>&1 |
    sed -E 's/^Upgrading:/Updating:/; s/^([a-z-]+\.noarch) +/\1\n    /'
"""

# It has dropped options, pads its headings, and lists what an upgrade replaces without a dot before
# the architecture.
DNF5 = r"""#!/bin/bash
arguments=()
for argument; do
    case $argument in
    --disableexcludes*) echo "Unknown argument $argument"; exit 2 ;;
    --setopt=disable_excludes=*) argument=--disableexcludes=all ;;
    --downloadonly | --allowerasing) [ "$installs" ] || { echo "Unknown argument"; exit 2; } ;;
    install) installs=1 ;;
    esac
    arguments+=("$argument")
done
set -o pipefail
/usr/libexec/dnf4 "${arguments[@]}" 2>&1 | sed -E '
    s/^Transaction Summary/&:/
    s/^ +replacing +([^ ]+)\.noarch/   replacing \1 noarch/
    /^Upgrading:/ { n; s/^ ([^ ]+) .*/&\n   replacing \1 noarch 7.34.0-1.el9 puppet7 1.0 KiB/ }' |
    sed -E 's/^[A-Z][a-z ]+:$/&      /'
"""


@pytest.mark.slow
@pytest.mark.parametrize(("name", "program"), [("yum", YUM), ("dnf5", DNF5)], ids=["yum", "dnf5"])
def test_an_upgrade_and_a_change_of_vendor(scene, name, program):
    scene.host.run("cp -L /usr/bin/dnf /usr/libexec/dnf4 && rm /usr/bin/dnf")
    scene.host.write(f"/usr/bin/{name}", program, 0o755)

    assert scene.upgrade("--noop")["outcome"] == "would-upgrade"
    assert scene.upgrade()["after"]["build"] == "8.10.0-1.el9"
    assert scene.upgrade("--agent", "openvox")["after"]["name"] == "openvox-agent"
    assert not scene.host.succeeds("rpm -q puppet-agent")
