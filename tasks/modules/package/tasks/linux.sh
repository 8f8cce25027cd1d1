#!/bin/sh
set -f
export LC_ALL=C DEBIAN_FRONTEND=noninteractive
fail() { printf '%s\n' "$*" >&2; exit 1; }

if [ "${PT_provider:-null}" = null ]; then
  # Debian can have dnf, and Red Hat's relatives apt, so the system's own is tried first.
  case $(. /etc/os-release; echo "$ID $ID_LIKE") in
    *debian*) own=apt-get;; *suse*) own=zypper;; *) own=dnf;;
  esac
  for manager in $own dnf yum zypper apt-get ''; do command -v "$manager" >/dev/null && break; done
  [ -n "$manager" ] || fail "This host has none of apt-get, dnf, yum and zypper."
else
  manager=$PT_provider
  [ "$manager" = apt ] && manager=apt-get
  command -v "$manager" >/dev/null || fail "This host has no $manager."
fi
[ "$PT_version" = null ] && PT_version=
[ "$PT_manager_options" = null ] && PT_manager_options=

installed() {
  if [ "$manager" = apt-get ]; then
    dpkg-query -W -f '${Status} ${Version}\n' "$PT_name" 2>/dev/null | sed -n 's/.* ok installed //p'
  elif rpm -q --quiet "$PT_name"; then
    rpm -q --qf '%{VERSION}-%{RELEASE}\n' "$PT_name"
  elif [ "$1" = install ] && rpm -q --quiet --whatprovides "$PT_name"; then
    # Only to say what was installed: another package that provides the name is never removed.
    rpm -q --qf '%{VERSION}-%{RELEASE}\n' --whatprovides "$PT_name"
  fi | tail -n 1
}

manage() {
  case $manager in
    apt-get) apt-get -q -y -o DPkg::Lock::Timeout=120 -o Dpkg::Options::=--force-confold \
      ${PT_version:+--allow-downgrades} $PT_manager_options "$@";;
    zypper) verb=$1; shift; zypper --non-interactive "$verb" $PT_manager_options "$@";;
    *) "$manager" -y $PT_manager_options "$@";;
  esac >&2 </dev/null || exit
}

install_version() {
  case $manager in
    apt-get) manage install "$PT_name=$PT_version";;
    zypper) manage install --oldpackage "$PT_name=$PT_version";;
    *) manage install "$PT_name-$PT_version";;
  esac
}

before=$(installed)
case $PT_action in
  install)
    if [ -n "$PT_version" ]; then install_version; elif [ -z "$before" ]; then manage install "$PT_name"; fi;;
  uninstall) [ -z "$before" ] || manage remove "$PT_name";;
  upgrade)
    [ -n "$before" ] || fail "$PT_name is not installed."
    if [ -n "$PT_version" ]; then install_version
    elif [ "$manager" = apt-get ]; then manage install --only-upgrade "$PT_name"
    else manage update "$PT_name"; fi;;
  status) ;;
  *) fail "The action must be install, status, uninstall or upgrade.";;
esac
now=$(installed "$PT_action")
if [ "$PT_action" = upgrade ]; then
  printf '{"status": "installed", "old_version": "%s", "version": "%s"}' "$before" "$now"
elif [ -n "$now" ] || [ "$PT_action" = install ]; then
  printf '{"status": "installed", "version": "%s"}' "$now"
else
  printf '{"status": "uninstalled"}'
fi
