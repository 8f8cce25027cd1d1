# shellcheck shell=sh disable=SC2013,SC2034,SC2154
# Changes to repository files, each of which can be undone.
#
# Under --noop the changes go to copies below $root, so that the package manager can be asked
# about them. Otherwise $root is empty. Paths are given without it.

# stage PATH...: makes files or folders readable as "$root$PATH".
stage() {
    [ -n "$root" ] || return 0
    for _path; do
        mkdir -p "$root${_path%/*}"
        [ ! -e "$_path" ] || [ -e "$root$_path" ] || cp -RLp "$_path" "$root$_path" 2>/dev/null
    done
    return 0
}

# remember PATH: `undo_repository` will make this file what it is now, or absent.
remember() {
    [ -z "$root" ] || return 0
    ! grep -qxF -e "$1" "$run/touched" 2>/dev/null || return 0
    if [ -e "$1" ] || [ -L "$1" ]; then
        { mkdir -p "$run/originals${1%/*}" && cp -a "$1" "$run/originals$1"; } ||
            fail failed "Could not back up $1"
    fi
    note touched "$1"
}

# put_file PATH MODE TEXT [ACTION]: ACTION is what the report calls it, if not add or update.
put_file() {
    _action=add
    if [ -e "$root$1" ]; then
        [ "$(cat "$root$1")" != "$3" ] || [ "$(stat -Lc %a "$root$1")" != "$2" ] || return 0
        _action=update
    fi
    _folder=${1%/*}
    [ -d "$root$_folder" ] || remember "$_folder"
    remember "$1"
    _staged=$root$1.orch-new
    _cause=$({ mkdir -p "$root$_folder" && umask 077 && printf '%s\n' "$3" | cat >"$_staged" &&
        chmod "$2" "$_staged" && mv -f "$_staged" "$root$1"; } 2>&1) ||
        fail failed "Could not write $1: ${_cause##*: }"
    say repository "${4:-$_action} $1"
}

# retire_file PATH: renames it to a name that package managers pass over.
retire_file() {
    [ -e "$root$1" ] || return 0
    remember "$1"
    remember "$1.disabled"
    _cause=$(mv -f "$root$1" "$root$1.disabled" 2>&1) ||
        fail failed "Could not rename $1: ${_cause##*: }"
    say repository "retire $1"
}

# is_retired ID FILE URL: whether the profile retires this repository. Any of them may be empty.
is_retired() {
    [ -z "$1" ] || ! matches "$1" "$retire_keep" || return 1
    _stem=${2##*/}
    _stem=${_stem%.*}
    if [ "$1" = pc_repo ] || [ "$_stem" = pc_repo ]; then
        warn "pc_repo is managed by Puppet's puppet_agent module, which may undo this upgrade"
    fi
    { [ -n "$1" ] && matches "$1" "$repo_id$NL$retire_ids"; } ||
        { [ -n "$2" ] && matches "$_stem" "$retire_files"; } ||
        { [ -n "$3" ] && matches "$3" "$retire_urls"; } || return 1
    say retiring "${3%% *} $2"
}

# undo_change PATH
undo_change() {
    [ ! -e "$1.orch-new" ] || rm -f "$1.orch-new"
    if [ -e "$run/originals$1" ] || [ -L "$run/originals$1" ]; then
        is_unchanged "$run/originals$1" "$1" || put_back "$run/originals$1" "$1"
    elif [ -d "$1" ]; then
        rmdir "$1" 2>/dev/null || true
    else
        [ ! -e "$1" ] || rm -f "$1"
    fi
}

# If this fails, $run/touched stays, and the next call tries again.
undo_repository() {
    [ -f "$run/touched" ] || return 0
    pm_undo
    _stuck=
    # Backwards, so that a new folder is empty when its turn comes.
    for _path in $(sed '1!G;h;$!d' "$run/touched"); do
        undo_change "$_path" || _stuck="$_stuck $_path"
    done
    if [ -n "$_stuck" ]; then
        say altered yes
        problem failed "Could not put back$_stuck. The next upgrade tries again, from $run/originals"
        return
    fi
    rm -f "$run/touched"
    say undone repository
}
