"""yum 3, which Debian lacks: dnf 4 behind a script that differs from it as yum does."""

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


@pytest.mark.slow
def test_an_upgrade_and_a_change_of_vendor(scene):
    scene.host.run("cp -L /usr/bin/dnf /usr/libexec/dnf4 && rm /usr/bin/dnf")
    scene.host.write("/usr/bin/yum", YUM, 0o755)

    assert scene.upgrade("--noop")["outcome"] == "would-upgrade"
    assert scene.upgrade()["after"]["build"] == "8.10.0-1.el9"
    assert scene.upgrade("--agent", "openvox")["after"]["name"] == "openvox-agent"
    assert not scene.host.succeeds("rpm -q puppet-agent")
