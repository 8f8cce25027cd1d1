#!/bin/sh
# What can be said of a host where orch's runner cannot start.
for file in /etc/os-release /usr/lib/os-release; do
  [ -r "$file" ] && . "$file" && break
done
case $ID in
  rhel) name=RedHat;; centos) name=CentOS;; almalinux) name=AlmaLinux;; ol) name=OracleLinux;;
  amzn) name=Amazon;; sles) name=SLES;; opensuse*) name=OpenSuSE;; arch) name=Archlinux;;
  *) name=${NAME:-$(uname -s)}; name=${name%% *};;
esac
case " $ID $ID_LIKE " in
  *' rhel '* | *' fedora '*) family=RedHat;; *' debian '*) family=Debian;; *suse*) family=Suse;;
  *) family=$name;;
esac
major=${VERSION_ID%%.*}
[ "$ID" = ubuntu ] && major=$VERSION_ID
text() { printf '"%s"' "$(printf %s "$1" | tr -d '"\\[:cntrl:]')"; }
host=$(uname -n)
cat <<END
{"kernel": $(text "$(uname -s)"), "networking": {"hostname": $(text "${host%%.*}")},
 "os": {"name": $(text "$name"), "family": $(text "$family"), "hardware": $(text "$(uname -m)"),
  "release": {"full": $(text "$VERSION_ID"), "major": $(text "$major")}}}
END
