# shellcheck shell=sh disable=SC2034,SC2154
# Keeping the agent from working while it is replaced, without cutting short what it is doing.

VENDORS_PUPPET=/opt/puppetlabs/bin/puppet
VENDORS_STATE=/opt/puppetlabs/puppet/cache/state
PAUSE='{"disabled_message":"orch upgrade-agent is upgrading this agent"}'

# The installed package's own program, whatever else is on the PATH.
puppet_program() {
    for _program in $(for _name in $package $replaces; do pm_files "$_name"; done |
        grep '/bin/puppet$' | sort); do
        [ -f "$_program" ] && [ -x "$_program" ] && echo "$_program" && return
    done
    echo "$VENDORS_PUPPET"
}

# Sets $puppet, and $answers to its settings as lines of "NAME = VALUE". Fails if it gives none.
ask_puppet() {
    puppet=$(puppet_program)
    # Old agents fail if their own environment has no folder on this host.
    # shellcheck disable=SC2086 # one argument for each name
    logged "$puppet" config print --section agent --environment production config confdir ssldir \
        certname agent_disabled_lockfile agent_catalog_run_lockfile $FURTHER_SETTINGS
    answers=$(printf '%s\n' "$output" | grep '^[a-z_]* = ')
    [ -n "$(puppet_path config)" ] || answers=
    [ -n "$answers" ]
}

# puppet_path NAME [DEFAULT]
puppet_path() { printf '%s\n' "$answers" | sed -n "s|^$1 = /|/|p" | grep . || echo "$2"; }

find_puppets_files() {
    # A vendor's agent that is too broken to answer is mended by the upgrade, in the same places.
    ask_puppet || [ "$puppet" = "$VENDORS_PUPPET" ] || fail enrolment \
        "$puppet does not say where its files are, so they cannot be carried over:$NL$(last_words)"
    pause_file=$(puppet_path agent_disabled_lockfile "$VENDORS_STATE/agent_disabled.lock")
    run_lock=$(puppet_path agent_catalog_run_lockfile "$VENDORS_STATE/agent_catalog_run.lock")
    preserve="$preserve$NL$(puppet_path config)$NL$(puppet_path ssldir)"
}

warn_of_implicit_server() {
    case "$package ${target#*:}" in 'openvox-agent 9.'*) ;; *) return 0 ;; esac
    grep -qsE '^[[:space:]]*(server|server_list|srv_domain)[[:space:]]*=' \
        /etc/puppetlabs/puppet/puppet.conf /etc/puppet/puppet.conf ||
        warn "puppet.conf names no server, and OpenVox 9 deprecates the default one"
}

puppet_is_running() {
    _pid=$(tr -cd 0-9 2>/dev/null <"$run_lock")
    [ -n "$_pid" ] && grep -qs -e puppet -e ruby "/proc/$_pid/cmdline"
}

# wait_while WHAT COMMAND...
wait_while() {
    _what=$1
    shift
    "$@" || return 0
    say notice "Waiting for $_what"
    _until=$(($(now) + run_timeout))
    while "$@"; do
        [ "$(now)" -lt "$_until" ] || fail busy "Gave up waiting for $_what after $run_timeout s"
        stop_if_abandoned
        sleep 1
    done
}

write_pause() { mkdir -p "${1%/*}" && printf %s "$PAUSE" >"$1"; }

pause_puppet() {
    find_puppets_files
    # Somebody else's pause is theirs to lift.
    if [ ! -e "$pause_file" ]; then
        note paused "$pause_file"
        write_pause "$pause_file" || fail failed "Could not pause the agent with $pause_file"
    fi
    ! puppet_is_running && return
    wait_while "the Puppet run in progress" puppet_is_running
    # That run may have changed the settings.
    find_puppets_files
}

drain() {
    service_exists "$1" && service_runs "$1" || return 0
    if has_systemd; then
        _pid=$(service_pid "$1")
    else
        _pid=$(cat "/var/run/$1.pid" 2>/dev/null)
    fi
    _draining=$(identity "${_pid:-none}") || fail busy \
        "$1 is running, but has no process that orch can drain. Stop it once it is idle, and try again"
    logged kill -s "${drain_signal#SIG}" "$_pid" || fail failed "Could not drain $1: $output"
    wait_while "$1 to finish its jobs (it takes no new ones until it starts again)" \
        is_alive "$_draining"
    # Or systemd would start it again in the middle of the install.
    service_do stop "$1"
}

pause_agent() {
    [ -n "$current" ] || return 0
    [ "$family" != puppet ] || pause_puppet
    [ -z "$drain_signal" ] || drain "${services%%"$NL"*}"
}

resume_agent() {
    [ -f "$run/paused" ] || return 0
    while IFS= read -r _file; do
        # An empty file, as a full disk leaves it, would disable the agent too.
        case $(cat "$_file" 2>/dev/null) in '' | "$PAUSE") rm -f "$_file" ;; esac
    done <"$run/paused"
    rm -f "$run/paused"
}

# Puppet code that still manages the old repository or version would undo the upgrade.
verify_with_a_run() {
    [ "$family" = puppet ] || return 0
    find_puppets_files
    if [ -e "$pause_file" ]; then
        warn "No run was made after the upgrade, since the agent is disabled"
        return 0
    fi
    wait_while "the Puppet run in progress" puppet_is_running
    say notice "Running the agent"
    logged "$puppet" agent --onetime --no-daemonize --no-splay --no-usecacheonfailure \
        --detailed-exitcodes --logdest console --color false
    _code=$?
    found=$(installed_agent)
    [ "$found" = "$package $target" ] ||
        fail undone "The agent's run undid the upgrade: the host has ${found:-no agent}"
    [ "$_code" = 0 ] || [ "$_code" = 2 ] ||
        fail run "The run after the upgrade ended with $_code:$NL$(last_words)"
}
