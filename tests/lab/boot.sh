#!/bin/sh
# Process 1 of a lab host, started in new mount, PID, UTS and IPC namespaces.
#
#   boot.sh MOUNTPOINT HOSTNAME SHARED [PATH_TO_LEAVE_OUT...]
#
# Makes a throwaway copy of / its root, prints its process id as the machine sees it, and lives
# until stdin closes. The kernel then ends the host's other processes and drops its mounts.
set -eu
read -r pid _ </proc/self/stat
mount -n -t tmpfs lab "$1"
cd "$1"
echo "$2" >/proc/sys/kernel/hostname
shared=$3
shift 3

mkdir -p work root upper/etc/apt upper/etc/xdg upper/usr/bin upper/var/lib/apt upper/var/cache \
    upper/usr/local upper/opt/lab
(cd upper && for path; do mknod ".$path" c 0 0; done) # overlayfs reads 0:0 as "deleted"
mount -n -t overlay lab -o lowerdir=/,upperdir=upper,workdir=work root
cd root

mount -n -o bind,ro "$shared" opt/lab
mount -n -t proc proc proc
mount -n -o bind,ro proc/sys proc/sys
mount -n -t sysfs -o ro sysfs sys
mount -n -t tmpfs -o mode=755 dev dev
cp -a /dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty \
    /dev/fd /dev/stdin /dev/stdout /dev/stderr dev/
mkdir -m 1777 dev/shm dev/pts
mount -n -t devpts -o newinstance,ptmxmode=666,mode=620,gid=5 devpts dev/pts
ln -s pts/ptmx dev/ptmx

pivot_root . mnt
umount -n -l /mnt
echo "$pid"
# A short command line, for tests that search the host's processes. Waiting for a child makes the
# shell reap orphans too.
exec sh -c '(read -r _); exit' init >/dev/null 2>&1
