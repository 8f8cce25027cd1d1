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
    printf '%s\n' "$1" >>"$run/touched"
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
    _staged=$root$_folder/.orch-new
    { mkdir -p "$root$_folder" && (umask 077 && printf '%s\n' "$3" >"$_staged") &&
        chmod "$2" "$_staged" && mv -f "$_staged" "$root$1"; } || fail failed "Could not write $1"
    say repository "${4:-$_action} $1"
}

# retire_file PATH: renames it to a name that package managers pass over.
retire_file() {
    [ -e "$root$1" ] || return 0
    remember "$1"
    remember "$1.disabled"
    mv -f "$root$1" "$root$1.disabled" || fail failed "Could not rename $1"
    say repository "retire $1"
}

# is_retired ID FILE URL: whether the profile retires this repository. Any of them may be empty.
is_retired() {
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

undo_repository() {
    [ -f "$run/touched" ] || return 0
    # Backwards, so that a new folder is empty when its turn comes.
    for _path in $(sed '1!G;h;$!d' "$run/touched"); do
        if [ -e "$run/originals$_path" ] || [ -L "$run/originals$_path" ]; then
            cp -a --remove-destination "$run/originals$_path" "$_path" ||
                problem failed "Could not put back $_path; a copy is in $run/originals"
        elif [ -d "$_path" ]; then
            rmdir "$_path" 2>/dev/null
        else
            rm -f "$_path"
        fi
    done
    rm -f "$run/touched"
    say undone repository
}
