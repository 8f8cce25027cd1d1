# shellcheck shell=sh disable=SC2013,SC2034,SC2154
# One upgrade at a time. The lock is a link that names its holder: a lock on an open file would
# be inherited by any daemon that a package starts.

# A name for a live process that fits no later one with the same number.
identity() {
    _started=$(sed -n 's/.*) [^ZX] //p' "/proc/$1/stat" 2>/dev/null | cut -d ' ' -f 19)
    [ -n "$_started" ] && echo "$1:$_started:$(cat /proc/sys/kernel/random/boot_id)"
}

is_alive() { [ -n "$1" ] && [ "$(identity "${1%%:*}")" = "$1" ]; }

caller_is_present() { is_alive "$(readlink "$state/lock")"; }

worker_is_running() { is_alive "$(cat "$run/worker" 2>/dev/null)"; }

take_lock() {
    me=$(identity $$)
    # A caller whose connection has just dropped takes a moment to notice.
    for _try in 1 2 3 4; do
        _cause=$(ln -s "$me" "$state/lock" 2>&1) && return
        _holder=$(readlink "$state/lock")
        # Of two callers that find the same dead holder, only one can make this folder.
        if ! is_alive "$_holder" && mkdir "$state/takeover" 2>/dev/null; then
            [ "$(readlink "$state/lock")" != "$_holder" ] || rm -f "$state/lock"
            rmdir "$state/takeover"
        else
            find "$state" -maxdepth 1 -name takeover -mmin +1 -exec rmdir {} +
            sleep 1
        fi
    done
    [ -L "$state/lock" ] || fail failed "Could not write to $state: $_cause"
    fail locked "Another upgrade is in progress on this host (process ${_holder%%:*})"
}

release_lock() { [ "$(readlink "$state/lock")" != "$me" ] || rm -f "$state/lock"; }

# is_locked FILE: whether a process holds a lock on it.
is_locked() {
    _inode=$(stat -Lc %i "$1" 2>/dev/null) || return 1
    for _pid in $(awk -v inode="$_inode" '$6 ~ ":" inode "$" { print $5 }' /proc/locks); do
        [ -z "$(find -L "/proc/$_pid/fd" -maxdepth 1 -samefile "$1" 2>/dev/null)" ] || return 0
    done
    return 1
}
