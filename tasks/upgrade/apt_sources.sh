# shellcheck shell=sh disable=SC2034,SC2154
# apt's sources, in one-line and deb822 files. An entry is a line of one or a stanza of the other.

SOURCE_FOLDER=/etc/apt/sources.list.d

# Prints "FIRST_LINE URL SUITE COMPONENT" for each combination that a file turns on.
source_entries() {
    case $1 in *.sources) _stanzas=1 ;; *) _stanzas= ;; esac
    awk -v stanzas="$_stanzas" '
        function emit(line, urls, suites, components,    url, suite, component, u, s, c) {
            if (!split(components, component)) component[1] = "-"
            split(urls, url); split(suites, suite)
            for (u in url) for (s in suite) for (c in component)
                print line, url[u], suite[s], component[c]
        }
        function flush() {
            if (first && tolower(field["enabled"]) !~ /^[ \t]*(no|false|off|0)[ \t]*$/)
                emit(first, field["uris"], field["suites"], field["components"])
            first = 0; split("", field)
        }
        { sub(/\r$/, "") }
        !stanzas {
            sub(/#.*/, ""); sub(/\[[^]]*=[^]]*\]/, "")
            if ($1 !~ /^deb(-src)?$/) next
            url = $2; suite = $3; $1 = $2 = $3 = ""
            emit(NR, url, suite, $0)
            next
        }
        /^#/ { next }
        /^$/ { flush(); next }
        /^[^ \t]/ { if (!first) first = NR; name = tolower($0); sub(/:.*/, "", name); sub(/^[^:]*:/, "") }
        { field[name] = field[name] " " $0 }
        END { flush() }' "$1"
}

source_files() {
    for _source in /etc/apt/sources.list $(files_in "$SOURCE_FOLDER" '*.list') \
        $(files_in "$SOURCE_FOLDER" '*.sources'); do
        [ ! -f "$root$_source" ] || printf '%s\n' "$_source"
    done
}

# is_same_release URL SUITE: apt tells repositories apart by neither scheme nor login.
is_same_release() {
    _there=${1#*://} _here=${repo_url#*://}
    case ${_there%%/*} in *@*) _there=${_there#*@} ;; esac
    [ "${_there%/} $2" = "${_here%/} $repo_suite" ]
}

# is_old_source FILE URL SUITE COMPONENT. A component names a repository as an id does on rpm.
is_old_source() {
    ! is_retired "$4" "$1" "$2" || return 0
    ! is_same_release "$2" "$3" || [ "$4" != "${repo_component:--}" ] || return 0
    [ "${1%.*}" = "$SOURCE_FOLDER/$repo_id" ] && ! matches "$4" "$retire_keep"
}

# judge_entries NAME FILE: prints the lines of `source_entries`, each behind "old" or "needed".
judge_entries() {
    source_entries "$2" | while IFS=' ' read -r _at _url _suite _component; do
        _verdict=needed
        ! is_old_source "$1" "$_url" "$_suite" "$_component" || _verdict=old
        printf '%s\n' "$_verdict $_at $_url $_suite $_component"
    done
}

# without_old_entries FILE VERDICTS: prints the file with its old entries commented out. One that
# also serves something else loses the components and URLs that serve nothing else.
without_old_entries() {
    case $1 in *.sources) _stanzas=1 ;; *) _stanzas= ;; esac
    VERDICTS=$2 awk -v stanzas="$_stanzas" '
        BEGIN {
            for (n = split(ENVIRON["VERDICTS"], verdicts, "\n"); n; n--) {
                split(verdicts[n], part, " ")
                if (part[1] == "old") old[part[2]] = old[part[2], part[3]] = old[part[2], part[5]] = 1
                else needed[part[2]] = needed[part[2], part[3]] = needed[part[2], part[5]] = 1
            }
        }
        !stanzas || /^\r?$/ { entry = 0 }
        NR in old { entry = NR }
        !entry { print; next }
        !(entry in needed) { print "# " $0; next }
        stanzas && /^[^ \t#]/ { lists = tolower($0) ~ /^(uris|components):/ }
        /^#/ || (stanzas && !lists) { print; next }
        {
            sub(/\r$/, "")
            kept = ""; indent = /^[ \t]/ ? " " : ""
            if (stanzas && !indent) sub(/:/, ": ")
            for (i = 1; i <= NF; i++)
                if (!((entry, $i) in old) || (entry, $i) in needed) kept = kept " " $i
            if (kept != "") print indent substr(kept, 2)
        }' "$1"
}

# retire_sources OWN_FILE
retire_sources() {
    for _source in $(source_files); do
        [ "$_source" != "$1" ] || continue
        _verdicts=$(judge_entries "$_source" "$root$_source")
        printf '%s\n' "$_verdicts" | grep -q '^old' || continue
        if [ "$_source" != /etc/apt/sources.list ] && ! printf '%s\n' "$_verdicts" | grep -q '^needed'; then
            retire_file "$_source"
            continue
        fi
        put_file "$_source" "$(stat -Lc %a "$root$_source")" \
            "$(without_old_entries "$root$_source" "$_verdicts")" retire
        _at=$(judge_entries "$_source" "$root$_source" | awk '$1 == "old" { print $2; exit }')
        [ -z "$_at" ] || fail repository \
            "$_source:$_at has an old repository among others. Give that one a stanza of its own"
    done
}

# trust_options FILE FIRST_LINE: prints those on which all entries of a release have to agree.
trust_options() {
    case $1 in *.sources) _stanzas=1 ;; *) _stanzas= ;; esac
    awk -v stanzas="$_stanzas" -v first="$2" '
        BEGIN { shared = "^(signed-by|trusted|allow-|check-|valid-until-|date-max-|inrelease-path)" }
        { sub(/\r$/, "") }
        NR < first || /^#/ { next }
        !stanzas {
            if (sub(/^[ \t]*deb(-src)?[ \t]+\[/, "") && sub(/\].*/, ""))
                for (i = 1; i <= NF; i++) if ($i ~ shared) options = options " " $i
            print substr(options, 2)
            exit
        }
        /^$/ { exit }
        /^[^ \t]/ { wanted = tolower($0) ~ shared }
        wanted' "$1"
}

# Another component of the same release, such as puppet-tools. apt reads no source at all if two
# of them differ in how the release is trusted, so the new entry takes the neighbour's options.
find_neighbour() {
    neighbour='' shared_options='' source_form=list
    for _source in $(source_files); do
        for _entry in $(source_entries "$root$_source"); do
            _at=${_entry%% *} _entry=${_entry#* }
            _url=${_entry%% *} _entry=${_entry#* }
            is_same_release "$_url" "${_entry% *}" || continue
            ! is_old_source "$_source" "$_url" "${_entry% *}" "${_entry#* }" || continue
            neighbour=$_source source_form=${_source##*.}
            shared_options=$(trust_options "$root$_source" "$_at")
            return
        done
    done
}

# apt reads armoured keys by itself, so the host needs no gpg.
put_keyring() {
    keyring='' _keys='' _number=0
    while [ "$_number" -lt "$key_count" ]; do
        _number=$((_number + 1))
        eval "_key=\$key_$_number"
        _keys="${_keys:+$_keys$NL}${_key%"$NL"}"
    done
    [ -n "$_keys" ] || return 0
    keyring=/etc/apt/keyrings/orch-$repo_id.asc
    put_file "$keyring" 644 "$_keys"
}

put_apt_login() {
    [ -n "$repo_password" ] || return 0
    case $repo_user$repo_password in *[[:space:]]*)
        fail repository "apt cannot use a user name or password that has white space in it"
        ;;
    esac
    _login="login $repo_user password $repo_password"
    _machines="machine ${repo_url#*://} $_login"
    # Since 2.1 apt sends a login in the clear only if the scheme is named; before, it knew none.
    case $repo_url in http:*) _machines="machine $repo_url $_login$NL$_machines" ;; esac
    # The first file that fits wins, and an older one may hold a key that has been revoked.
    put_file "/etc/apt/auth.conf.d/00-orch-$repo_id.conf" 600 "$_machines"
}

# source_line OPTIONS
source_line() {
    printf '%s\n' "deb ${1:+[$1] }$repo_url $repo_suite${repo_component:+ $repo_component}"
}

# own_source_line ROOT: trusted as the request says.
own_source_line() {
    if [ -z "$gpg_check" ]; then
        source_line trusted=yes
    else
        source_line "${keyring:+signed-by=$1$keyring}"
    fi
}

# source_entry ROOT: as it stays on the host. Only a stanza can hold a neighbour's inline key.
source_entry() {
    if [ -z "$neighbour" ]; then
        own_source_line "$1"
    elif [ "$source_form" = list ]; then
        source_line "$shared_options"
    else
        printf '%s\n' 'Types: deb' "URIs: $repo_url" "Suites: $repo_suite" \
            ${repo_component:+"Components: $repo_component"} ${shared_options:+"$shared_options"}
    fi
}

# The old entries that the file had stay in it, as comments.
put_source() {
    _gap=$NL
    [ "$source_form" = list ] || _gap=$NL$NL
    _entry=$(source_entry '')
    _earlier=$(cat "$root$1" 2>/dev/null)$_gap
    printf %s "${_earlier#"$_entry$_gap"}" >"$run/earlier.$source_form"
    _earlier=$(without_old_entries "$run/earlier.$source_form" \
        "$(judge_entries "$1" "$run/earlier.$source_form")")
    rm -f "$run/earlier.$source_form"
    _mode=$(stat -Lc %a "$root$1" 2>/dev/null)
    put_file "$1" "${_mode:-644}" "$_entry${_earlier:+$_gap$_earlier}"
    [ -z "$root" ] || printf '%s\n' "$(source_entry "$root")$_gap$_earlier" >"$root$1"
}
