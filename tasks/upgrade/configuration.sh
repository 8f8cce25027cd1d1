# shellcheck shell=sh disable=SC2013,SC2034,SC2154
# The agent's configuration and certificates come out as they went in.

keep_configuration() {
    # Some packages write their unit anew, and with it the account that the service runs as.
    for name in $services; do
        unit=/etc/systemd/system/${name%.service}.service
        [ ! -f "$unit" ] || preserve="$preserve$NL$unit"
    done
    mkdir -p "$run/keeping"
    for path in $preserve; do
        # Without even its folder, it is not a file that the old agent did without.
        [ -e "$path" ] || [ -z "$current" ] || [ ! -d "${path%/*}/" ] || note absent "$path"
        # A link is kept, and so is what it leads to.
        for real in $path $(readlink -e "$path"); do
            [ -e "$real" ] || continue
            [ -e "$run/keeping$real" ] || [ -L "$run/keeping$real" ] ||
                { mkdir -p "$run/keeping${real%/*}" && cp -a "$real" "$run/keeping$real"; } ||
                fail failed "Could not back up $real"
            note preserved "$real"
        done
    done
    mv "$run/keeping" "$run/kept" || fail failed "Could not write to $run"
}

is_unchanged() {
    [ "$(stat -c '%f %u %g' "$1")" = "$(stat -c '%f %u %g' "$2" 2>/dev/null)" ] || return 1
    if [ -L "$1" ]; then
        [ "$(readlink "$1")" = "$(readlink "$2")" ]
    elif [ -f "$1" ]; then
        # cmp is not on every minimal system.
        [ "$(sha256sum <"$1")" = "$(sha256sum <"$2")" ]
    fi
}

put_back() {
    if [ -d "$1" ] && [ ! -L "$1" ]; then
        mkdir -p "$2" && chown --reference="$1" "$2" && chmod --reference="$1" "$2"
    else
        mkdir -p "${2%/*}" && cp -aT --remove-destination "$1" "$2.orch-new" &&
            mv -fT "$2.orch-new" "$2" && return 0
        rm -f "$2.orch-new"
        return 1
    fi
}

restore_configuration() {
    [ -d "$run/kept" ] || return 0
    lost=
    for top in $(sort -u "$run/preserved" 2>/dev/null); do
        for copy in $(find "$run/kept$top" | sort); do
            path=${copy#"$run/kept"}
            is_unchanged "$copy" "$path" && continue
            if put_back "$copy" "$path"; then say restored "$path"; else lost="$lost $path"; fi
        done
    done
    for path in $(sort -u "$run/absent" 2>/dev/null); do
        [ ! -f "$path" ] || { rm -f "$path" && say restored "$path"; }
    done
    if [ -n "$lost" ]; then
        mv "$run/kept" "$state/kept.$$"
        problem configuration "Could not put back$lost. Copies are in $state/kept.$$"
    fi
    # In one step, so that half of the copies are never taken for all of them.
    [ ! -d "$run/kept" ] || mv -T "$run/kept" "$run/keeping"
    rm -rf "$run/keeping" "$run/preserved" "$run/absent"
}
