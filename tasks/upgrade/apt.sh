# shellcheck shell=sh disable=SC2013,SC2034,SC2154
# The backend for apt. See plan.sh, and apt_sources.sh for its files.

# apt_do PROGRAM ARGUMENT...
apt_do() {
    _program=$1
    shift
    # apt's own account cannot enter the scratch folder.
    [ -z "$root" ] || set -- -o "Dir::Etc::sourcelist=$root/etc/apt/sources.list" \
        -o "Dir::Etc::sourceparts=$root$SOURCE_FOLDER" -o "Dir::State::lists=$root/lists" \
        -o "Dir::Etc::netrcparts=$root/etc/apt/auth.conf.d" -o "Dir::Cache=$root/cache" \
        -o "Dir::Log=$root/log" -o APT::Sandbox::User=root "$@"
    logged env DEBIAN_FRONTEND=noninteractive APT_LISTCHANGES_FRONTEND=none \
        APT_LISTBUGS_FRONTEND=none NEEDRESTART_SUSPEND=1 UCF_FORCE_CONFFOLD=1 "$_program" "$@"
}

# With the new repository as the only one, and the cache of all of them left as it is.
apt_alone() {
    _alone=$run/new.list
    if [ -n "$trusts_as_neighbour" ]; then
        _alone=$run/new.$source_form
        source_entry "$root" >"$_alone"
    else
        own_source_line "$root" >"$_alone"
    fi
    apt_do "$@" -o "Dir::Etc::sourcelist=$_alone" -o Dir::Etc::sourceparts=- \
        -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache= -o APT::Default-Release=
}

pm_installed() {
    # shellcheck disable=SC2016 # dpkg's own variables
    dpkg-query -W -f '${Status} ${Version}\n' -- "$1" 2>/dev/null |
        awk '$3 == "installed" || $3 ~ /^triggers-/ { print $4; exit }'
}

pm_files() { dpkg-query -L -- "$1" 2>/dev/null; }

pm_newer() { dpkg --compare-versions "$1" gt "$2"; }

pm_is_busy() {
    is_locked /var/lib/dpkg/lock-frontend || is_locked /var/lib/dpkg/lock ||
        is_locked /var/lib/apt/lists/lock || is_locked /var/cache/apt/archives/lock
}

apt_update() {
    # Under --noop, hooks would write outside the scratch folder.
    printf '#clear APT::Update::%s;\n' Pre-Invoke Post-Invoke Post-Invoke-Success >"$run/apt.conf"
    apt_alone apt-get update -c "$run/apt.conf" -o APT::Get::List-Cleanup=0 \
        -o APT::Update::Error-Mode=any -o Acquire::Retries=1 -o Acquire::Languages=none \
        -o Acquire::AllowInsecureRepositories=0 -o Acquire::AllowReleaseInfoChange=1 \
        -o Acquire::http::No-Cache=1 || return
    # Before 2.1.16 a dead repository is only a warning.
    ! printf '%s\n' "$output" | grep -qE '^W: (Failed to fetch|Some index files)'
}

# A mirror that was given by its URL alone need not be laid out as the vendor's is.
find_layout() {
    _first="$repo_suite $repo_component" _answered=
    for _layout in $(printf '%s\n' "$_first" "$codename $repo_component" "$repo_suite main" \
        "$codename main" "stable $repo_component" 'stable main' './ ' |
        awk '/^[^ ]/ && (NF == 2) != ($1 ~ /\/$/) && !seen[$0]++'); do
        repo_suite=${_layout%% *} repo_component=${_layout#* }
        if apt_update; then
            [ -z "$(pm_candidates "$package")" ] || return 0
            _answered=${_answered:-$_layout}
        else
            case $output in
            *' 404 '* | *' 403 '* | *'File not found'*) ;;
            *) return 0 ;;
            esac
        fi
    done
    _layout=${_answered:-$_first}
    repo_suite=${_layout%% *} repo_component=${_layout#* }
}

pm_set_repository() {
    # An older one cannot read an armoured key.
    _apt=$(apt-get --version | awk 'NR == 1 { print $2 }')
    ! pm_newer 1.4 "$_apt" || fail unsupported "This host has apt $_apt, and orch needs 1.4 or newer"
    stage /etc/apt/sources.list "$SOURCE_FOLDER" /etc/apt/keyrings /etc/apt/auth.conf.d
    [ -z "$root" ] || mkdir -p "$root/lists/partial" "$root/cache/archives/partial" "$root/log"
    case $repo_suite in */) repo_component= ;; esac
    put_keyring
    put_apt_login
    trusts_as_neighbour=
    [ -z "$guess_layout" ] || find_layout
    find_neighbour
    retire_sources "$SOURCE_FOLDER/$repo_id.$source_form"
    put_source "$SOURCE_FOLDER/$repo_id.$source_form"
}

neighbour_checks_nothing() { printf '%s\n' "$shared_options" | grep -qiE 'trusted[=:] *(yes|true|on|1)'; }

# apt would refuse the neighbour's next update, since a release that was signed has to stay so.
# Under the name Release, the same file counts as unsigned.
forget_signature() {
    apt_alone apt-get update --print-uris
    _lists=$root/lists/
    [ -n "$root" ] || _lists=$(apt-config shell lists Dir::State::lists/d | cut -d "'" -f 2)
    _release=$_lists$(printf '%s\n' "$output" | awk '$2 ~ /_InRelease$/ { print $2; exit }')
    [ ! -f "$_release" ] || mv -f "$_release" "${_release%InRelease}Release"
    rm -f "${_release%InRelease}Release.gpg"
}

# Later updates go by the neighbour's key. This one is held to the keys that were asked for.
check_neighbours_trust() {
    trusts_as_neighbour=1
    [ -n "$gpg_check" ] || return 0
    if neighbour_checks_nothing; then
        warn "$neighbour turns signatures off for $repo_url, so only this upgrade checks them"
    elif ! apt_update; then
        warn "apt-get update fails for $repo_url until the key that $neighbour uses is renewed"
    fi
    trusts_as_neighbour=
}

pm_refresh() {
    [ -z "$neighbour" ] || check_neighbours_trust
    apt_update || return
    ! neighbour_checks_nothing || forget_signature
    [ -n "$root" ] || return 0
    # The preview needs the other repositories' lists too, for dependencies.
    # ln passes over those that are there already.
    find /var/lib/apt/lists/ -maxdepth 1 -name '*_*' -exec ln -s -t "$root/lists" {} + 2>/dev/null
    return 0
}

pm_candidates() {
    apt_alone apt-cache madison "$1" || fail repository "Could not read $repo_id:$NL$(last_words)"
    printf '%s\n' "$output" | NAME=$1 awk '$1 == ENVIRON["NAME"] && $NF == "Packages" { print $3 }'
}

held_packages() { apt-mark -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache= showhold "$@"; }

# An exact version overrules any pin, so apt would not refuse by itself. A pin is a hold if it
# forbids the wanted build, prefers the installed one, or would force another one back.
pinned_build() {
    apt_do apt-cache policy "$1" ||
        fail repository "apt cannot read its sources:$NL$(last_words)"
    printf '%s\n' "$output" | WANTED=$2 awk '
        $1 == "***" { installed = $2; priority[$2] = $3 + 0 }
        /^     [^ ]/ && NF == 2 { priority[$1] = $2 + 0 }
        END {
            wanted = ENVIRON["WANTED"]
            own = wanted in priority ? priority[wanted] : 500
            if (own < 0) { print wanted, "has priority", own; exit }
            for (build in priority) {
                other = priority[build]
                if (other <= own || other <= 500 || other == 990) continue
                if (build == installed || (wanted != "" && other >= 1000)) {
                    print build, "has priority", other
                    exit
                }
            }
        }'
}

pm_holds() {
    for _name in $(held_packages "$@"); do echo "$_name is on hold (apt-mark)"; done
    for _name; do
        _build=$(printf '%s\n' "$wanted" | NAME=$_name awk '$1 == ENVIRON["NAME"] { print $2 }')
        [ -n "$_build$(pm_installed "$_name")" ] || continue
        _pin=$(pinned_build "$_name" "$_build") || exit
        [ -z "$_pin" ] || echo "$_name is pinned in apt's preferences: $_pin"
    done
}

# apt_transaction OPTION...
apt_transaction() {
    set -- "$@" -y --no-install-recommends -o APT::Install-Suggests=0 -o APT::Get::Purge=0 \
        -o APT::Get::AutomaticRemove=0 -o APT::Get::AllowUnauthenticated=0 \
        -o "DPkg::Lock::Timeout=$lock_timeout" -o Dpkg::Use-Pty=0 \
        -o Dpkg::Options::=--force-confdef -o Dpkg::Options::=--force-confold
    [ -z "$allow_downgrade" ] || set -- "$@" --allow-downgrades
    [ -z "$override_holds" ] || set -- "$@" --allow-change-held-packages
    for _wanted in $wanted; do set -- "$@" "${_wanted%% *}=${_wanted#* }"; done
    [ -z "$current" ] || [ "$current" = "$package" ] || set -- "$@" "$current-"
    apt_do apt-get install "$@"
}

pm_preview() {
    apt_transaction --simulate ||
        fail transaction "apt cannot install $package $target:$NL$(last_words)"
    # A package that an earlier install left half done is only configured.
    printf '%s\n' "$output" | awk '
        $1 == "Inst" || $1 == "Conf" { print "install", $2 }
        $1 == "Remv" || $1 == "Purg" { print "remove", $2 }' | sort -u
}

pm_download() { apt_transaction --download-only; }

pm_install() {
    # shellcheck disable=SC2086 # one argument for each name
    note held "$(held_packages $package $replaces $companions $allowed)"
    apt_transaction
}

pm_settle() {
    # apt refuses all work until the journal of a dpkg that was killed has been played back.
    [ -z "$(ls /var/lib/dpkg/updates)" ] ||
        apt_do dpkg --force-confdef --force-confold --configure -a ||
        warn "dpkg could not complete the install that was cut short:$NL$(last_words)"
    # apt lifts a hold that it overrides. One on the other vendor's agent passes to this one.
    for _name in $(cat "$run/held" 2>/dev/null); do
        [ "$_name" != "$(cut -d ' ' -f 1 "$run/before")" ] || [ -n "$(pm_installed "$_name")" ] ||
            _name=$(cut -d ' ' -f 1 "$run/installing")
        logged apt-mark hold "$_name" || warn "Could not put $_name on hold again"
    done
}

# Its keys are files, which come and go with the repository's.
pm_trust_keys() { :; }

pm_undo() { :; }
