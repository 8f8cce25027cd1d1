# shellcheck shell=sh disable=SC2034,SC2154
# The upgrade itself, in a process that outlives the connection.
#
# All that has to be put back is recorded in $run first, so that `put_everything_back` can also
# finish for a worker that was killed.

# Until the install begins, Ctrl-C or a lost connection means that it should not.
stop_if_abandoned() {
    [ -n "$noop" ] || caller_is_present || fail abandoned "The caller left before the install began"
}

agent_has_changed() {
    [ -e "$run/installing" ] || return 1
    [ -e "$run/finishing" ] || [ "$(installed_agent)" != "$(cat "$run/before")" ]
}

# However the install ended, the package manager is left fit for the next one.
settle_install() {
    [ -e "$run/installing" ] && [ ! -e "$run/settled" ] || return 0
    _said_before=$output
    pm_settle
    output=$_said_before
    touch "$run/settled"
}

put_everything_back() {
    settle_install
    owe_hook_unless_ended
    restore_configuration
    keep_enrolled
    if agent_has_changed; then
        rm -f "$run/touched"
        restore_services restart
    elif [ -n "$has_carried" ]; then
        undo_repository
        # An earlier call installed the agent, which has been running without these files.
        [ -s "$run/services" ] || record_services
        restore_services restart
    else
        undo_repository
        restore_services start
    fi
    resume_agent
}

finish() {
    release_reserve
    put_everything_back
    installed_agent >"$run/after"
    say after "$(installed_agent)"
    rm -f "$run/output"
    [ -n "$unfinished" ] || : >"$run/finished"
}

# As at a shutdown. An install that this cuts short has no result, and a later call takes it over.
stop_on_request() {
    trap : TERM
    if [ -e "$run/installing" ]; then
        unfinished=1
        manager_comes_free :
    fi
    fail interrupted "The upgrade was told to stop"
}

install_packages() {
    say installing "$package $target"
    note installing "$package $target"
    [ -z "$finishing" ] || note finishing "$finishing"
    sync "$run/installing" 2>/dev/null
    complaint=
    export_environment
    if [ "$finishing" = hook ]; then
        note settled ''
        return
    fi
    pm_install || complaint="$manager reported a failure:$NL"
    settle_install
    found=$(installed_agent)
    [ "$found" = "$package $target" ] || fail not-installed \
        "After the install the host has ${found:-no agent}, not $package $target. $complaint$(last_words)"
    [ ! -e "$run/scripts-cut" ] ||
        fail interrupted "The install was killed before its scripts had ended. Run the upgrade again"
    [ -z "$complaint" ] || [ -z "$finishing" ] ||
        fail not-installed "Could not install $package $target again. $complaint$(last_words)"
    note scripts-ended ''
    [ -z "$complaint" ] || warn "$package $target is installed, but $complaint$(last_words)"
    [ "${current:-$package}" = "$package" ] || [ -z "$(pm_installed "$current")" ] ||
        warn "$current is still installed"
}

# The package database can be right about a program that does not start.
check_program() {
    [ -n "$version_command" ] || return 0
    logged sh -c "$version_command" ||
        fail broken "$package $target is installed, but does not run:$NL$(last_words)"
    number=${target#*:}
    number=${number%%[!0-9.]*}
    printf '%s\n' "$output" | grep -qwF -e "${number%.}" ||
        fail broken "$package $target is installed, but its program says:$NL$(last_words)"
}

export_environment() { for setting in $install_environment; do export "${setting?}"; done; }

run_hook() {
    logged hook || fail hook "The post-install hook failed:$NL$(last_words)"
}

# It outlives a killed worker, so it notes its own end. It may hold secrets, so it is on no
# command line.
hook() {
    # shellcheck disable=SC2016 # for the inner shell
    printf '%s\n' "$post_install" | sh -c 'eval "$(cat)"' || return
    : >"$run/hook-ended"
    rm -f "$state/owed-$package"
}

work() {
    is_worker=1
    trap finish EXIT
    trap stop_on_request TERM
    plan
    stop_if_abandoned
    [ "$finishing" = hook ] || { pm_trust_keys && pm_download; } ||
        fail download "Could not fetch $package $target:$NL$(last_words)"
    stop_if_abandoned
    record_services
    pause_agent
    wait_for_manager
    # The run that was waited for may have upgraded the agent itself.
    [ "$(installed_agent)" = "$before" ] || fail busy "The agent changed while orch waited; try again"
    record_enrolment
    keep_configuration
    stop_if_abandoned
    install_packages
    restore_configuration
    keep_enrolled
    run_hook
    check_program
    if [ -n "$verify_run" ]; then
        put_everything_back
        verify_with_a_run
    fi
    conclude changed
}
