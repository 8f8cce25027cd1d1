#!/bin/sh
# Installs the Debian packages that the tests use and those named, if any are missing and it may.
set -eu

packages="apt-utils busybox createrepo-c cron debootstrap dnf dpkg-dev fish
gcc-mingw-w64-x86-64-win32 git gnupg hiera-eyaml iproute2 libaugeas0 mksh msitools openssh-client openssh-server
patch procps puppet-agent python3 r10k rpm ruby ruby-puppet-resource-api shellcheck sudo systemd-container
tcsh util-linux wine wine64 wixl zsh zypper $*"

if ! command -v apt-get >/dev/null; then
    echo "lab: no apt-get here; tests that lack a program will say which"
    exit
fi

missing=
for package in $packages; do
    status=$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null || true)
    [ "$status" = installed ] || missing="$missing $package"
done

if [ "$(id -u)" != 0 ]; then
    [ -z "$missing" ] || echo "lab: not root, so not installing:$missing"
    exit
fi

# The lab downloads Puppet modules with apt, so it needs the package lists in any case.
if [ -n "$missing" ] || ! apt-cache show puppet-module-puppetlabs-ntp >/dev/null 2>&1; then
    apt-get update -q || echo "lab: going on with the package lists that could be read"
fi
if [ -n "$missing" ]; then
    # shellcheck disable=SC2086 # one argument for each package
    DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends $missing
fi
