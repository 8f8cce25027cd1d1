#!/bin/sh
# Boots an image with systemd-nspawn. Started in a new mount namespace.
#
#   systemd.sh MOUNTPOINT HOSTNAME SHARED IMAGE CGROUP
#
# Like boot.sh, it prints the id of the process that holds the host, and lives until stdin closes.
set -eu
cgroup=$5

if [ "$$" != 1 ]; then
    # Two systemds in one control group would take each other's services for their own.
    mount -n -t tmpfs lab "$1"
    mkdir "$1/cgroups" "$1/upper" "$1/work" "$1/root"
    mount -n -t cgroup2 lab "$1/cgroups"
    cd "$1/cgroups$(sed -n 's/^0:://p' /proc/self/cgroup)"
    mkdir -p "$cgroup"
    (echo 0 >"$cgroup/cgroup.procs" && exec unshare -Cmnpf --kill-child sh "$0" "$@") || true
    find "$cgroup" -depth -type d -delete
    exit
fi

read -r pid _ </proc/self/stat
cd "$1"
mount -n -t overlay lab -o "lowerdir=$4,upperdir=upper,workdir=work" root
mount -n -t proc proc /proc
mount -n -t tmpfs lab /run
mount -n -t cgroup2 lab /sys/fs/cgroup
systemd-nspawn --boot --quiet --register=no --keep-unit --private-network --console=pipe \
    --link-journal=no --resolv-conf=off --timezone=off --machine="$cgroup" --hostname="$2" \
    --directory=root --bind-ro="$3:/opt/lab" </dev/null >/run/console.log 2>&1 &
echo "$pid"
exec >/dev/null 2>&1
read -r _ || true
