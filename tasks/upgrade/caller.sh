# shellcheck shell=sh disable=SC2034,SC2154
# The side that stays with the connection: it holds the lock, starts the worker and passes on
# what that says. $program is the text of all these files and the settings.

STATE_FORMAT=1

set_up_shell() {
    set -f
    IFS=$NL
    umask 022
    cd / || exit
    export LC_ALL=C PATH="$PATH:/usr/sbin:/usr/bin:/sbin:/bin"
    state=/var/lib/orch/upgrade
    run=$state/last
    root=
}

# Standard output may be a socket, which cannot be opened by name; so this side has a file too.
open_scratch() {
    scratch=$(mktemp -d) || exit
    events=$scratch/events
    : >"$events"
    trap 'release_lock; cat "$scratch/events" 2>/dev/null; rm -rf "$scratch"' EXIT
    trap 'exit 1' HUP INT TERM PIPE
}

start_worker() {
    rm -rf "$run"
    { mkdir "$run" && echo "$STATE_FORMAT" >"$run/format" && : >"$run/events" &&
        echo "$request_id" >"$run/request"; } || fail failed "Could not write to $run"
    set --
    # logind may end all of a session's processes with it.
    if has_systemd && systemd-run --scope --quiet true >/dev/null 2>&1; then
        set -- systemd-run --scope --quiet
    fi
    # shellcheck disable=SC2016 # for the inner shell; a pipe keeps secrets off the disk
    printf '%s\n' "$program" 'set_up_shell; work' |
        setsid "$@" sh -c 'eval "$(cat)"' orch-upgrade >/dev/null 2>>"$run/log" &
    identity $! >"$run/worker"
}

# Prints the worker's messages until it ends. The empty lines find out a dead connection.
follow() {
    shown=0
    while :; do
        running=
        ! worker_is_running || running=1
        lines=$(wc -l <"$run/events")
        [ "$lines" -le "$shown" ] || sed -n "$((shown + 1)),${lines}p" "$run/events"
        shown=$lines
        [ -n "$running" ] || return 0
        echo || exit
        sleep 0.2 2>/dev/null || sleep 1
    done
}

# The result stays for the next caller until the controller says that it has it.
hand_over() {
    if [ ! -e "$run/finished" ]; then
        problem interrupted "The upgrade was killed. Its log is $run/log"
        wait_for_manager
        finish
    fi
    cat "$events"
    : >"$events"
    echo '@ end'
    read -r answer && [ "$answer" = received ] && : >"$run/collected"
    exit 0
}

settle_earlier_upgrade() {
    [ -f "$run/format" ] && [ ! -e "$run/collected" ] || return 0
    [ "$(cat "$run/format")" = "$STATE_FORMAT" ] ||
        fail state "$run is from another version of orch. Finish that upgrade with it"
    ! worker_is_running || echo '@ notice Waiting for the upgrade that an earlier call began'
    while worker_is_running; do
        echo || exit
        sleep 1
    done
    if [ ! -e "$run/finished" ]; then
        warn "An earlier upgrade was killed; putting back what it left"
        wait_for_manager
        put_everything_back
        ! agent_has_changed || warn "It had changed the agent, and may not have run the hook"
    elif [ -e "$run/installing" ]; then
        if [ "$(cat "$run/request")" = "$request_id" ] &&
            [ "$(cat "$run/after")" = "$(installed_agent)" ]; then
            say resumed yes
            follow
            hand_over
        fi
        warn "An earlier upgrade ended unseen, with $(cat "$run/after")"
        sed -n 's/^@ reason /@ warning /p' "$run/events" >>"$events"
    fi
}

preview_only() {
    if caller_is_present || worker_is_running; then
        fail locked "Another upgrade is in progress on this host"
    fi
    run=$scratch
    root=$scratch/root
    mkdir "$root"
    (plan && conclude changed)
    say after "$(installed_agent)"
    say end ''
}

main() {
    set_up_shell
    me=none
    open_scratch
    [ -z "$noop" ] || {
        preview_only
        exit 0
    }
    { mkdir -p "$state" && chmod 700 "$state"; } || fail failed "Could not make $state"
    take_lock
    settle_earlier_upgrade
    start_worker
    follow
    hand_over
}
