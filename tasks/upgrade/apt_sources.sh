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

# is_old_source FILE URL SUITE COMPONENT. A component names a repository as an id does on rpm.
is_old_source() {
    is_retired "$4" "$1" "$2" ||
        [ "${2%/} $3 $4" = "${repo_url%/} $repo_suite ${repo_component:--}" ]
}

# without_entries FILE FIRST_LINES: prints the file with those entries commented out.
without_entries() {
    case $1 in *.sources) _stanzas=1 ;; *) _stanzas= ;; esac
    awk -v stanzas="$_stanzas" -v lines="$2 " '
        !stanzas || /^\r?$/ { off = 0 }
        index(lines, " " NR " ") { off = 1 }
        { print (off ? "# " $0 : $0) }' "$1"
}

# retire_sources OWN_FILE: an entry that also serves something else stays on.
retire_sources() {
    for _source in /etc/apt/sources.list $(files_in "$SOURCE_FOLDER" '*.list') \
        $(files_in "$SOURCE_FOLDER" '*.sources'); do
        [ "$_source" != "$1" ] || continue
        [ -f "$root$_source" ] || continue
        source_entries "$root$_source" >"$run/entries"
        _old='' _needed='' _going=''
        while IFS=' ' read -r _at _url _suite _component; do
            if is_old_source "$_source" "$_url" "$_suite" "$_component"; then
                _old="$_old$NL$_at"
            else
                _needed="$_needed$NL$_at"
            fi
        done <"$run/entries"
        rm -f "$run/entries"
        for _at in $(printf '%s\n' "$_old" | sort -u); do
            if matches "$_at" "$_needed"; then
                warn "$_source:$_at has an old repository among others, and stays on"
            else
                _going="$_going $_at"
            fi
        done
        if [ -z "$_going" ]; then
            continue
        elif [ -z "$_needed" ] && [ "$_source" != /etc/apt/sources.list ]; then
            retire_file "$_source"
        else
            put_file "$_source" "$(stat -Lc %a "$root$_source")" \
                "$(without_entries "$root$_source" "$_going")" retire
        fi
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

# source_line ROOT
source_line() {
    if [ -z "$gpg_check" ]; then
        _trust='[trusted=yes] '
    else
        _trust=${keyring:+"[signed-by=$1$keyring] "}
    fi
    printf '%s\n' "deb $_trust$repo_url $repo_suite${repo_component:+ $repo_component}"
}

# What the file had before stays in it, as comments.
put_source() {
    _line=$(source_line '')
    _earlier=$(grep -svxF -e "$_line" "$root$1" | sed 's/^[[:space:]]*deb/# &/')
    _mode=$(stat -Lc %a "$root$1" 2>/dev/null)
    put_file "$1" "${_mode:-644}" "$_line${_earlier:+$NL$_earlier}"
    [ -z "$root" ] || source_line "$root" >"$root$1"
}
