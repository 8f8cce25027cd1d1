# shellcheck shell=sh disable=SC2034,SC2154
# Work that is left although the package database has the new build: the package's own `scripts`,
# which only a reinstall runs again, or the profile's `hook`. The next upgrade of that agent does it.

OWED_FORMAT=1

# owe WORK, for the build that this upgrade installs.
owe() {
    IFS=' ' read -r _owed_name _owed_build <"$run/installing"
    _owed_file=$state/owed-$_owed_name
    { echo "$OWED_FORMAT $_owed_build $1" >"$_owed_file.new" && mv -f "$_owed_file.new" "$_owed_file"; } ||
        problem failed "Could not write $_owed_file"
}

# owed_work NAME BUILD: prints `scripts`, `hook` or nothing.
owed_work() {
    [ -r "$state/owed-$1" ] || return 0
    IFS=' ' read -r _owed_format _owed_build _owed_work <"$state/owed-$1"
    [ "$_owed_format" = "$OWED_FORMAT" ] ||
        fail state "$state/owed-$1 is from another version of orch. Finish that upgrade with it"
    [ "$_owed_build" != "$2" ] || echo "$_owed_work"
}

owe_hook_unless_ended() {
    agent_has_changed && [ ! -e "$run/hook-ended" ] && [ ! -e "$run/scripts-cut" ] || return 0
    # A reinstall that failed leaves the scripts owed, and the hook comes after them.
    ! grep -qsx scripts "$run/finishing" || [ -e "$run/scripts-ended" ] || return 0
    owe hook
}
