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
    [ -e "$run/installing" ] && [ "$(installed_agent)" != "$(cat "$run/before")" ]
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
    restore_configuration
    if agent_has_changed; then
        rm -f "$run/touched"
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
    sync "$run/installing" 2>/dev/null
    complaint=
    export_environment
    pm_install || complaint="$manager reported a failure:$NL"
    settle_install
    found=$(installed_agent)
    [ "$found" = "$package $target" ] || fail not-installed \
        "After the install the host has ${found:-no agent}, not $package $target. $complaint$(last_words)"
    [ -z "$complaint" ] || warn "$package $target is installed, but $complaint$(last_words)"
    for name in $replaces; do
        [ -z "$(pm_installed "$name")" ] || warn "$name is still installed"
    done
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

# For a worker that was killed. A hook that has begun is never run again.
run_owed_hook() {
    agent_has_changed && [ ! -e "$run/hook-ended" ] || return 0
    if [ -e "$run/hook-begun" ]; then
        warn "The killed upgrade had begun its post-install hook, which is not run again"
    elif [ "$(cat "$run/request")" != "$request_id" ]; then
        warn "The killed upgrade had changed the agent, and has run no post-install hook"
    elif [ "$(installed_agent)" = "$(cat "$run/installing")" ]; then
        export_environment
        run_hook
    fi
}

run_hook() {
    [ -n "$post_install" ] || return 0
    restore_configuration
    note hook-begun ''
    # The hook may hold secrets, so it is on no command line.
    logged hook || fail hook "The post-install hook failed:$NL$(last_words)"
    note hook-ended ''
}

hook() {
    # shellcheck disable=SC2016 # for the inner shell
    printf '%s\n' "$post_install" | sh -c 'eval "$(cat)"'
}

work() {
    is_worker=1
    trap finish EXIT
    trap stop_on_request TERM
    plan
    stop_if_abandoned
    pm_download || fail download "Could not fetch $package $target:$NL$(last_words)"
    stop_if_abandoned
    record_services
    pause_agent
    wait_for_manager
    # The run that was waited for may have upgraded the agent itself.
    [ "$(installed_agent)" = "$before" ] || fail busy "The agent changed while orch waited; try again"
    keep_configuration
    stop_if_abandoned
    install_packages
    run_hook
    check_program
    if [ -n "$verify_run" ]; then
        put_everything_back
        verify_with_a_run
    fi
    conclude changed
}
