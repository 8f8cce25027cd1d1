# shellcheck shell=sh disable=SC2034,SC2154
# The backend for zypper. See plan.sh.
#
# zypper takes its keys from the rpm database, so under --noop it works on a copy of that too.

REPO_FOLDER=/etc/zypp/repos.d

# Other repositories are used as they were last seen, so that a dead one does not stand in the way.
zypper_do() {
    [ -z "$root" ] || set -- --root "$root" "$@"
    logged env "ZYPP_LOCK_TIMEOUT=$lock_timeout" ${root:+"ZYPP_LOGFILE=$root/log"} \
        ${zypp_conf:+"ZYPP_CONF=$zypp_conf"} zypper --non-interactive "$@"
    # These follow a success: a reboot or restart is advised, or another repository was skipped.
    case $? in 0 | 102 | 103 | 106) ;; *) return 1 ;; esac
}

pm_is_busy() { names_live_process /run/zypp.pid || names_live_process /var/run/zypp.pid || rpm_is_busy; }

pm_set_repository() {
    stage /etc/zypp "$KEY_FOLDER" /etc/products.d /etc/os-release /var/cache/zypp/raw \
        /var/cache/zypp/solv /var/lib/rpm "$(rpm --eval '%{_dbpath}')"
    put_keys
    _own=$REPO_FOLDER/$repo_id.repo
    _url=$repo_url
    if [ -n "$repo_password" ]; then
        put_file "/etc/zypp/credentials.d/orch-$repo_id" 600 \
            "username=$repo_user${NL}password=$repo_password"
        case $_url in *\?*) _url="$_url&" ;; *) _url="$_url?" ;; esac
        _url="${_url}auth=basic&credentials=orch-$repo_id"
    fi
    _new="[$repo_id]${NL}name=$repo_id${NL}baseurl=$_url${NL}type=rpm-md${NL}enabled=1"
    _new="$_new${NL}autorefresh=1${NL}gpgcheck=${gpg_check:-0}${NL}pkg_gpgcheck=${gpg_check:-0}"
    _new="$_new${NL}repo_gpgcheck=${metadata_check:-0}"
    if [ -f "$root$_own" ]; then
        _kept=$(OWN="[$repo_id]" awk '
            /^\[/ { own = index($0, ENVIRON["OWN"]) == 1 }
            own && /^(priority|keeppackages)[ \t]*=/' "$root$_own")
        _others=$(OWN="[$repo_id]" awk '
            /^\[/ { other = index($0, ENVIRON["OWN"]) != 1 }
            other' "$root$_own")
        _new="$_new${_kept:+$NL$_kept}${_others:+$NL$NL$_others}"
    fi
    _mode=$(stat -Lc %a "$root$_own" 2>/dev/null) || _mode=644
    retire_sections "$REPO_FOLDER" "$_own"
    put_file "$_own" "$_mode" "$_new"
}

pm_refresh() {
    if [ -z "$gpg_check" ]; then
        zypper_do --no-gpg-checks refresh --force "$repo_id"
        return
    fi
    zypper_do refresh --force "$repo_id" && return
    # zypper checks any signature that it finds, and takes its keys from rpm.
    case $output in *[Ss]ignature*) ;; *) return 1 ;; esac
    pm_trust_keys && zypper_do refresh --force "$repo_id"
}

# zypper_search NAME OPTION...: prints "STATUS BUILD", where an "l" in the status is a lock.
zypper_search() {
    _sought=$1
    shift
    # It fails if it finds nothing, too.
    zypper_do --no-refresh search --details --match-exact --type package "$@" "$_sought" ||
        case $output in
        *'No matching items found'* | *'No packages found'*) ;;
        *) fail repository "zypper could not search for $_sought:$NL$(last_words)" ;;
        esac
    printf '%s\n' "$output" | NAME=$_sought awk -F '|' '
        { gsub(/ /, "") }
        $2 == ENVIRON["NAME"] { print "-" $1, $4 }'
}

pm_candidates() {
    _found=$(zypper_search "$1" --repo "$repo_id") || exit
    printf '%s\n' "$_found" | cut -s -d ' ' -f 2
}

pm_holds() {
    grep -qs '^[a-z]' /etc/zypp/locks || return 0
    for _name; do
        _found=$(zypper_search "$_name") || exit
        for _row in $_found; do
            case ${_row%% *} in *l*) ;; *) continue ;; esac
            case $_row in -i*) ;; *) matches "$_name ${_row#* }" "$wanted" || continue ;; esac
            echo "$_name is locked in /etc/zypp/locks"
            break
        done
    done
}

# zypper_transaction [GLOBAL_OPTION] install OPTION...
zypper_transaction() {
    if [ -n "$override_holds" ]; then
        # The locks stay in their file, so there is nothing to put back.
        zypp_conf=$run/zypp.conf
        printf '%s\n' "$(cat "${ZYPP_CONF:-/etc/zypp/zypp.conf}" 2>/dev/null)" '[main]' \
            'locksfile.apply = false' >"$zypp_conf"
    fi
    # Whatever the solver would remove to get its way, the preview shows.
    set -- "$@" --from "$repo_id" --name --no-recommends --force-resolution
    [ -z "$allow_downgrade" ] || set -- "$@" --oldpackage
    [ -z "$finishing" ] || set -- "$@" --force
    set -- "$@" --
    for _wanted in $wanted; do set -- "$@" "${_wanted%% *}=${_wanted#* }"; done
    [ -z "$current" ] || [ "$current" = "$package" ] || set -- "$@" "!$current"
    zypper_do --no-refresh "$@"
}

pm_preview() {
    zypper_transaction --xmlout install --dry-run || {
        zypper_transaction install --dry-run
        fail transaction "zypper cannot install $package $target:$NL$(last_words)"
    }
    printf '%s\n' "$output" | awk '
        /^<to-/ { verb = /^<to-remove/ ? "remove" : "install" }
        /^<\/to-/ { verb = "" }
        verb && /^<solvable / && match($0, / name="[^"]*/) {
            print verb, substr($0, RSTART + 7, RLENGTH - 7)
        }' | sort -u
}

pm_download() { zypper_transaction install --download-only; }

pm_install() { zypper_transaction install; }
