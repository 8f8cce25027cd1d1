# shellcheck shell=sh disable=SC2034,SC2154
# What the controller is told: lines of "@ KIND TEXT", written to descriptor 3.

NL='
'

say() {
    printf '%s\n' "$2" | while IFS= read -r _said; do printf '@ %s %s\n' "$1" "$_said"; done >&3
}

warn() { say warning "$1"; }

# problem KIND MESSAGE: the upgrade has failed, but there is more to put back.
problem() {
    _full=$(full_filesystems)
    release_reserve
    say error "$1"
    say reason "$2${_full:+$NL$_full}"
}

# A package manager on a full disk has nowhere to write its own complaint.
full_filesystems() {
    df -Pk /etc /var/lib /var/cache "$run" 2>/dev/null |
        awk 'NR > 1 && $2 > 0 && $4 < 64 && !seen[$6]++ { print "The filesystem", $6, "is full" }'
}

# The worker sets room aside, so that it can report and put things back if the disk fills.
release_reserve() { [ -z "$is_worker" ] || rm -f "$run/reserve"; }

# note NAME LINE: adds to the record of what has to be put back. No change is made without it.
note() { printf '%s\n' "$2" >>"$run/$1" || fail failed "Could not write to $run"; }

# Inside $(...) this ends only the subshell, so such callers add `|| exit`.
fail() {
    problem "$@"
    exit 1
}

# Runs a command with its output in $output, and in the log. A file, unlike a pipe, is not held
# open by a daemon that a package starts. The command would outlive a killed worker, so it leaves
# its name in $run/step, and its exit status in $run/status.
logged() {
    _status=0
    rm -f "$run/output" "$run/status"
    (
        IFS=' ' read -r _self _ </proc/self/stat
        identity "$_self" >"$run/step" 2>/dev/null
        trap : TERM
        "$@"
        _status=$?
        { echo "$_status" >"$run/status"; } 2>/dev/null
        exit "$_status"
    ) </dev/null >"$run/output" 2>&1 3>&- || _status=$?
    output=$(cat "$run/output")
    printf '%s\n' "$output" | without_secrets >>"$run/log"
    return "$_status"
}

without_secrets() {
    while IFS= read -r _line; do
        while [ -n "$repo_password" ]; do
            case $_line in *"$repo_password"*) ;; *) break ;; esac
            printf '%s[redacted]' "${_line%%"$repo_password"*}"
            _line=${_line#*"$repo_password"}
        done
        printf '%s\n' "$_line"
    done
}

last_words() { printf '%s\n' "$output" | without_secrets | grep . | tail -n 12; }

# matches WORD PATTERNS: whether one of the shell patterns, one to a line, fits.
matches() {
    for _pattern in $2; do
        # shellcheck disable=SC2254 # it is meant as a pattern
        case $1 in $_pattern) return 0 ;; esac
    done
    return 1
}

has() { command -v "$1" >/dev/null 2>&1; }

now() { cut -d . -f 1 /proc/uptime; }
