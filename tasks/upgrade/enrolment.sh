# shellcheck shell=sh disable=SC2013,SC2034,SC2154
# A Puppet agent stays enrolled, even if the new one looks for its files somewhere else: a
# distribution's package reads /etc/puppet, and a vendor's /etc/puppetlabs.
#
# What the old agent said is in $enrolment from before the install until the new one has it all.
# So long, the agent stays paused, and every call tries to finish. The old files are only copied.

ENROLMENT_FORMAT=1
# What these name is copied only where the new agent has nothing of its own.
FURTHER_SETTINGS='hostcert
hostprivkey
localcacert
hostcrl
csr_attributes
codedir
client_datadir
statefile'

record_enrolment() {
    # An earlier record knows the agent that was enrolled, which this one may not be yet.
    [ -n "$answers" ] && [ ! -d "$enrolment" ] || return 0
    rm -rf "$run/enrolment"
    { mkdir "$run/enrolment" && echo "$ENROLMENT_FORMAT" >"$run/enrolment/format" &&
        echo "$package$NL$replaces" >"$run/enrolment/agents" &&
        printf '%s\n' "program = $puppet" "$answers" >"$run/enrolment/settings" &&
        mv -T "$run/enrolment" "$enrolment"; } || fail failed "Could not write to $state"
    find "$enrolment" -exec sync {} + 2>/dev/null
    [ "$puppet" != "$VENDORS_PUPPET" ] || return 0
    # rpm takes a package's files away with it.
    _confdir=$(old_path confdir)
    [ -z "$_confdir" ] || preserve="$preserve$NL$(find "$_confdir/" -maxdepth 1 -type f)"
    # The package, or a reboot, may start the new agent before it has its configuration.
    pause_new_agent "$VENDORS_STATE/agent_disabled.lock" ||
        fail failed "Could not pause the new agent in $VENDORS_STATE"
}

old_setting() { sed -n "s|^$1 = ||p" "$enrolment/settings"; }

old_path() { old_setting "$1" | grep '^/'; }

pause_new_agent() {
    [ -n "$1" ] && [ ! -e "$1" ] || return 0
    printf '%s\n' "$1" >>"$enrolment/paused" && write_pause "$1"
}

is_missing_or_empty() {
    [ ! -L "$1" ] && { [ ! -e "$1" ] || [ -z "$(find "$1" ! -type d | head -n 1)" ]; }
}

# Nothing that was in the way is lost: it may be the key of an earlier enrolment.
set_aside() {
    if is_missing_or_empty "$1"; then
        rm -rf "$1"
        return
    fi
    _aside=$1.orch-old
    while [ -e "$_aside" ] || [ -L "$_aside" ]; do _aside=$_aside~; done
    mv -T "$1" "$_aside"
}

# carry FROM TO: once only, since a later call may find that TO has been edited.
carry() {
    [ -n "$2" ] && [ -e "$1" ] && [ "$(readlink -e "$1")" != "$(readlink -e "$2")" ] || return 0
    ! grep -qsxF -e "$2" "$enrolment/carried" || return 0
    say altered yes
    rm -rf "$2.orch-new"
    # A relative link would lead somewhere else from its new place.
    if [ -L "$1" ]; then set -- "$1" "$2" ln -s; else set -- "$1" "$2" cp -aT; fi
    if _trouble=$({ mkdir -p "${2%/*}" && "$3" "$4" "$(readlink -e "$1")" "$2.orch-new" &&
        set_aside "$2" && mv -T "$2.orch-new" "$2" && { sync -f "$2" || sync; } &&
        printf '%s\n' "$2" >>"$enrolment/carried"; } 2>&1); then
        has_carried=1
        say carried "$1	$2"
        return 0
    fi
    rm -rf "$2.orch-new"
    _trouble="Could not copy $1 to $2: ${_trouble##*: }"
    return 1
}

# All of it, since puppet.conf can name any file there as $confdir/NAME.
carry_confdir() {
    _from=$(old_path confdir) _to=$(puppet_path confdir)
    carry "$(old_path config)" "$(puppet_path config)" || return
    [ -d "$_from" ] && [ -n "$_to" ] && [ "$_from" != "$_to" ] || return 0
    mkdir -p "$_to" && chown --reference="$_from" "$_to" && chmod --reference="$_from" "$_to"
    for _entry in $(find "$_from/" -mindepth 1 -maxdepth 1 | sort); do
        case $_entry in
        "$(old_path codedir)" | "$(old_path ssldir)" | *.orch-old* | *.dpkg-* | *.rpm*) ;;
        *) carry "$_entry" "$_to/${_entry##*/}" || return ;;
        esac
    done
}

carry_operators_pause() {
    _from=$(old_path agent_disabled_lockfile) _to=$(puppet_path agent_disabled_lockfile)
    [ -f "$_from" ] && [ "$_from" != "$_to" ] && [ "$(cat "$_from")" != "$PAUSE" ] || return 0
    [ -n "$_to" ] && ! grep -qsxF -e "$_to" "$enrolment/carried" || return 0
    # Unlike `carry`, this leaves no moment without a lock. An empty one would pass for orch's.
    _reason=$(grep . "$_from" || echo '{"disabled_message":"reason not specified"}')
    _trouble="Could not write $_to"
    printf %s "$_reason" >"$_to" && printf '%s\n' "$_to" >>"$enrolment/carried" || return
    say carried "$_from	$_to"
}

# Fails with the cause in $_trouble.
carry_everything() {
    _trouble="Could not pause it"
    pause_new_agent_if_moved || return
    carry_confdir || return
    # Its puppet.conf may move the rest.
    if [ "$(old_path config)" != "$(puppet_path config)" ]; then
        ask_puppet || {
            _trouble="It cannot read $(old_path config) in its new place:$NL$(last_words)"
            return 1
        }
        _trouble="Could not pause it"
        pause_new_agent_if_moved || return
    fi
    carry "$(old_path ssldir)" "$(puppet_path ssldir)" || return
    for _setting in $FURTHER_SETTINGS; do
        _from=$(old_path "$_setting") _to=$(puppet_path "$_setting")
        # A certificate is of no use under another name.
        case $_setting in host*) [ "${_from##*/}" = "${_to##*/}" ] || continue ;; esac
        is_missing_or_empty "$_from" || ! is_missing_or_empty "$_to" ||
            carry "$_from" "$_to" || return
    done
    carry_operators_pause || return
    _to=$(puppet_path hostcert)
    [ -f "$(old_path hostcert)" ] && [ -n "$_to" ] && [ ! -f "$_to" ] || return 0
    _trouble="It finds no certificate at $_to. Run: $puppet config set certname $(old_setting certname)"
    return 1
}

pause_new_agent_if_moved() {
    _lock=$(puppet_path agent_disabled_lockfile)
    [ "$_lock" = "$(old_path agent_disabled_lockfile)" ] || pause_new_agent "$_lock"
}

# Its pauses end with this call's own.
close_enrolment() {
    [ ! -f "$enrolment/paused" ] || cat "$enrolment/paused" >>"$run/paused" || return
    rm -rf "$run/enrolment"
    mv -T "$enrolment" "$run/enrolment"
}

# The pause outlasts this call's record, so that the agent never runs as a stranger.
leave_enrolment_owed() {
    [ ! -f "$run/paused" ] || { cat "$run/paused" >>"$enrolment/paused" && rm -f "$run/paused"; }
}

keep_enrolled() {
    [ -d "$enrolment" ] && [ -z "$has_tried_enrolment" ] || return 0
    [ "$family" = puppet ] || matches "$package" "$(cat "$enrolment/agents")" || return 0
    has_tried_enrolment=1
    if [ "$(cat "$enrolment/format")" != "$ENROLMENT_FORMAT" ]; then
        problem state "$enrolment is from another version of orch. Finish that upgrade with it"
        return
    fi
    if ask_puppet; then
        ! carry_everything || { close_enrolment; return; }
    elif [ "$puppet" = "$(old_setting program)" ]; then
        # The same program has the same places, and `check_program` says if it is broken.
        close_enrolment
        return
    else
        _trouble="It does not say where its files belong:$NL$(last_words)"
    fi
    leave_enrolment_owed
    say altered yes
    problem enrolment "The new agent is not enrolled yet, so it stays paused. $_trouble
Then run the upgrade again. $enrolment/settings lists the old agent's files"
}
