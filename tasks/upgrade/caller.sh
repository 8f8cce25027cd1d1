# shellcheck shell=sh disable=SC2034,SC2154
# The side that stays with the connection: it holds the lock, starts the worker and passes on
# what that says. $program is the text of all these files and the settings.

STATE_FORMAT=1
RESERVE=1048576

set_up_shell() {
    set -f
    IFS=$NL
    umask 022
    cd / || exit
    export LC_ALL=C PATH="$PATH:/usr/sbin:/usr/bin:/sbin:/bin"
    state=/var/lib/orch/upgrade
    run=$state/last
    enrolment=$state/enrolment
    root=
    is_worker='' unfinished='' finishing='' answers='' has_tried_enrolment='' has_carried=''
    previewed_overrides=
}

start_worker() {
    rm -rf "$run"
    _cause=$({ mkdir "$run" && head -c "$RESERVE" /dev/urandom >"$run/reserve" &&
        echo "$request_id" >"$run/request" && echo "$package$NL$replaces" >"$run/agents" &&
        : >"$run/events" && echo "$STATE_FORMAT" >"$run/format"; } 2>&1) || {
        rm -rf "$run"
        fail failed "Could not write to $run: $_cause"
    }
    set --
    # logind may end all of a session's processes with it.
    if has_systemd && systemd-run --scope --quiet true >/dev/null 2>&1; then
        set -- systemd-run --scope --quiet
    fi
    # shellcheck disable=SC2016 # for the inner shell; a pipe keeps secrets off the disk
    printf '%s\n' "$program" 'set_up_shell; work' 3>&- |
        setsid "$@" sh -c 'eval "$(cat)"' orch-upgrade >/dev/null 2>>"$run/log" 3>>"$run/events" &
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

# Finishes for a worker that was killed, once the command that it was running has ended.
take_over() {
    rm -f "$run/reserve"
    say altered yes
    _until=$(($(now) + lock_timeout))
    while is_alive "$(cat "$run/step" 2>/dev/null)"; do
        [ "$(now)" -lt "$_until" ] ||
            fail busy "A command of the killed upgrade is still running after $lock_timeout s"
        echo || exit
        sleep 1
    done
    wait_for_manager
    finish
    # There is no result for a later call to pick up.
    touch "$run/collected"
}

# The result stays for the next caller until the controller says that it has it.
hand_over() {
    if [ ! -e "$run/finished" ]; then
        problem interrupted "The upgrade was killed. Its log is $run/log"
        take_over
    fi
    say end ''
    read -r answer && [ "$answer" = received ] && : >"$run/collected"
    exit 0
}

settle_earlier_upgrade() {
    [ -s "$run/format" ] || return 0
    [ ! -e "$run/collected" ] || [ -f "$run/touched" ] || return 0
    [ "$(cat "$run/format")" = "$STATE_FORMAT" ] ||
        fail state "$run is from another version of orch. Finish that upgrade with it"
    ! worker_is_running || echo '@ notice Waiting for the upgrade that an earlier call began'
    while worker_is_running; do
        echo || exit
        sleep 1
    done
    if [ ! -e "$run/finished" ]; then
        warn "An earlier upgrade was killed; putting back what it left"
        (
            # It may have been the upgrade of another agent.
            package=$(head -n 1 "$run/agents") replaces=$(tail -n +2 "$run/agents")
            take_over
        ) || exit
    elif [ -f "$run/touched" ]; then
        say altered yes
        undo_repository
    elif [ -e "$run/installing" ]; then
        if [ "$(cat "$run/request")" = "$request_id" ] &&
            [ "$(cat "$run/after")" = "$(installed_agent)" ]; then
            say resumed yes
            follow
            hand_over
        fi
        warn "An earlier upgrade ended unseen, with $(cat "$run/after")"
        sed -n 's/^@ reason /@ warning /p' "$run/events"
    fi
    # The next upgrade would wipe the only copies of the repository files.
    [ ! -f "$run/touched" ] || exit 1
}

preview_only() {
    if caller_is_present || worker_is_running; then
        fail locked "Another upgrade is in progress on this host"
    fi
    # By this name, probe.sh knows a folder whose shells were all killed.
    run=$(mktemp -d -t "orch-upgrade.$$.XXXXXX" 2>&1) ||
        fail failed "Could not make a temporary folder: $run"
    trap 'rm -rf "$run"' EXIT
    root=$run/root
    mkdir "$root"
    # Whichever of the two shells is killed, the other removes the folder.
    (
        trap 'rm -rf "$run"' EXIT
        trap 'exit 1' HUP INT TERM PIPE
        [ "$family" != puppet ] || [ ! -d "$enrolment" ] ||
            warn "The agent is not enrolled yet. A call without --noop goes on with that"
        plan && conclude changed
    )
    say after "$(installed_agent)"
    say end ''
}

main() {
    set_up_shell
    exec 3>&1
    trap 'exit 1' HUP INT TERM PIPE
    [ -z "$noop" ] || {
        preview_only
        exit 0
    }
    _cause=$({ mkdir -p "$state" && chmod 700 "$state"; } 2>&1) ||
        fail failed "Could not write to $state: $_cause"
    trap release_lock EXIT
    take_lock
    settle_earlier_upgrade
    start_worker
    follow
    hand_over
}
