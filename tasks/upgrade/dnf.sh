# shellcheck shell=sh disable=SC2013,SC2034,SC2154
# The backend for yum 3, dnf 4 and dnf 5: $manager is yum, dnf or dnf5. See plan.sh.

REPO_FOLDER=/etc/yum.repos.d

# Other repositories stay on for dependencies, but a dead one does not stand in the way.
dnf_do() {
    if [ "$manager" = yum ]; then
        set -- --setopt=exit_on_lock=1 --setopt=autosavets=0 \
            --setopt=skip_missing_names_on_install=0 "$@"
    else
        # Some systems keep a package to its vendor, whose name changes with its owner.
        set -- --setopt=allow_vendor_change=1 "$@"
    fi
    if [ -n "$root" ]; then
        _folders=$root$REPO_FOLDER
        if [ "$manager" = dnf5 ]; then
            _folders=$_folders,/etc/distro.repos.d,/usr/share/dnf5/repos.d
            # Or it would start from a copy of the system's cache, which may be stale.
            # shellcheck disable=SC2086 # one argument for each line
            set -- "--setopt=system_cachedir=$root/cache" $previewed_overrides "$@"
        else
            # These plugins rewrite a repository file and certificates whenever they are loaded.
            set -- --disableplugin=subscription-manager,product-id "$@"
        fi
        case $manager in
        yum) set -- "--setopt=logfile=$root/log" "$@" ;;
        *) set -- "--setopt=logdir=$root/log" "$@" ;;
        esac
        set -- "--setopt=reposdir=$_folders" "--setopt=cachedir=$root/cache" \
            "--setopt=persistdir=$root/persist" "$@"
    fi
    logged "$manager" '--setopt=*.skip_if_unavailable=1' "--setopt=$repo_id.skip_if_unavailable=0" "$@"
}

dnf_alone() { dnf_do '--disablerepo=*' "--enablerepo=$repo_id" "$@"; }

# dnf_unheld COMMAND ARGUMENT...
dnf_unheld() {
    _command=$1
    shift
    case $manager in
    dnf5) "$_command" '--setopt=disable_excludes=*' "$@" ;;
    *) "$_command" --disableexcludes=all --disableplugin=versionlock "$@" ;;
    esac
}

pm_is_busy() {
    names_live_process /var/run/yum.pid || names_live_process /var/lib/dnf/rpmdb_lock.pid ||
        names_live_process /var/cache/dnf/metadata_lock.pid ||
        names_live_process /var/cache/dnf/download_lock.pid ||
        is_locked /run/dnf/rpmtransaction.lock || is_locked /var/lib/dnf/system-repo.lock ||
        is_locked /usr/lib/sysimage/libdnf5/system-repo.lock || rpm_is_busy
}

pm_set_repository() {
    stage "$REPO_FOLDER" "$KEY_FOLDER"
    put_keys
    _own=$REPO_FOLDER/$repo_id.repo
    _mode=644
    _new="[$repo_id]${NL}name=$repo_id${NL}baseurl=$repo_url${NL}enabled=1"
    _new="$_new${NL}gpgcheck=${gpg_check:-0}${NL}repo_gpgcheck=${metadata_check:-0}"
    # shellcheck disable=SC2086 # one for each file
    [ -z "$key_files" ] || _new="$_new${NL}gpgkey=$(printf 'file://%s\n' $key_files | paste -s -d ' ' -)"
    if [ -n "$repo_password" ]; then
        _new="$_new${NL}username=$repo_user${NL}password=$repo_password"
        _mode=600
    fi
    _asked=$_new
    if [ -f "$root$_own" ]; then
        # What the operator added, holds and proxies above all, stays; so do other repositories.
        _kept=$(OWN="[$repo_id]" awk '
            /^\[/ { own = index($0, ENVIRON["OWN"]) == 1 }
            own && /^(exclude|excludepkgs|includepkgs|proxy[a-z_]*|ssl[a-z]*|priority)[ \t]*=/
            ' "$root$_own")
        _others=$(OWN="[$repo_id]" awk '
            /^\[/ { other = index($0, ENVIRON["OWN"]) != 1 }
            other' "$root$_own")
        _new="$_new${_kept:+$NL$_kept}${_others:+$NL$NL$_others}"
        [ "$(stat -Lc %a "$root$_own")" != 600 ] || _mode=600
    fi
    retire_sections "$REPO_FOLDER" "$_own"
    put_file "$_own" "$_mode" "$_new"
    [ "$manager" != dnf5 ] || settle_overrides "$_asked"
    [ -z "$root" ] || sed -i "/^gpgkey=/s|file://|file://$root|g" "$root$_own"
}

pm_refresh() {
    # Each has its own copy of the key that signs metadata, and never looks for a renewed one.
    if [ -z "$root" ] && [ -n "$metadata_check" ]; then
        find /var/cache/dnf /var/cache/libdnf5 -maxdepth 2 -name pubring \
            -path "*/$repo_id-????????????????/*" -exec rm -rf {} + 2>/dev/null
        find /var/lib/yum/repos -name 'gpgdir*' -path "*/$repo_id/*" -prune \
            -exec rm -rf {} + 2>/dev/null
    fi
    if [ "$manager" = yum ]; then
        # yum would keep the old repository's index if that is the younger one.
        dnf_alone clean metadata && dnf_alone -y makecache
    else
        dnf_alone -y --refresh makecache
    fi
}

# Prints the builds of a package in a listing, where a long name pushes the rest to a new line.
listed_builds() {
    printf '%s\n' "$output" | NAME=$1 awk '
        { for (i = 1; i <= NF; i++) {
            if (found && $i ~ /^[0-9].*-/) { sub(/^0:/, "", $i); print $i }
            name = $i
            found = sub(/\.[^.]*$/, "", name) && name == ENVIRON["NAME"] && $i !~ /\.src$/
        } }'
}

pm_candidates() {
    if [ "$manager" = yum ]; then
        dnf_unheld dnf_alone -q --showduplicates list available "$1"
    else
        dnf_unheld dnf_alone -q repoquery --available --qf "%{name}.%{arch} %{evr}$NL" "$1" ||
            fail repository "Could not read $repo_id:$NL$(last_words)"
    fi
    listed_builds "$1"
}

# Prints the patterns that a file sets for an option, in [main] or the new repository.
option_patterns() {
    OWN="[$repo_id]" awk -v option="^($2)[ \t]*=" '
        /^\[/ { applies = index($0, "[main]") == 1 || index($0, ENVIRON["OWN"]) == 1 }
        /^[^ \t]/ { inside = applies && sub(option, "") }
        inside { gsub(/[, \t\r]+/, "\n"); print }' "$1" 2>/dev/null
}

pm_holds() {
    for _name; do
        _forms=$_name
        if [ "$_name" = "$package" ]; then
            _forms="$_name$NL$_name-${target#*:}$NL$_name-${target#*:}.$(uname -m)"
        elif [ -z "$(pm_installed "$_name")" ]; then
            continue
        fi
        _main=/etc/dnf/dnf.conf
        [ "$manager" != yum ] || _main=/etc/yum.conf
        for _file in "$_main" "$root$REPO_FOLDER/$repo_id.repo"; do
            _excluded=$(option_patterns "$_file" 'exclude|excludepkgs')
            for _form in $_forms; do
                ! matches "$_form" "$_excluded" || {
                    echo "$_name is excluded in ${_file#"$root"}"
                    break
                }
            done
        done
        for _file in /etc/yum/pluginconf.d/versionlock.list /etc/dnf/plugins/versionlock.list; do
            for _lock in $(sed 's/^[0-9]*://; s/-[0-9]*:/-/' "$_file" 2>/dev/null | sort -u); do
                case $_lock in
                "$package-${target#*:}".*) ;;
                "$_name"-[0-9]*) echo "$_name has a versionlock in $_file" ;;
                esac
            done
        done
        [ "$manager" != dnf5 ] || ! grep -qsF "\"$_name\"" /etc/dnf/versionlock.toml ||
            echo "$_name has a versionlock in /etc/dnf/versionlock.toml"
    done
}

# dnf_transaction OPTION...
dnf_transaction() {
    if [ -n "$finishing" ]; then
        set -- reinstall "$@"
    elif [ "$manager" != yum ]; then
        set -- --setopt=clean_requirements_on_remove=0 --setopt=install_weak_deps=0 install "$@"
        # The other vendor's package may go; the preview shows whether anything else would.
        [ -z "$current" ] || [ "$current" = "$package" ] || set -- "$@" --allowerasing
    elif [ -n "$current" ] && [ "$current" != "$package" ]; then
        set -- "$@" swap -- remove "$current" -- install
    elif [ -n "$downgrade" ]; then
        set -- "$@" downgrade
    else
        set -- "$@" install
    fi
    for _wanted in $wanted; do
        _build=${_wanted#* }
        set -- "$@" "${_wanted%% *}-${_build#*:}"
    done
    if [ -n "$override_holds" ]; then dnf_unheld dnf_do "$@"; else dnf_do "$@"; fi
}

pm_preview() {
    dnf_transaction --assumeno
    case $output in
    *'Transaction Summary'*) ;;
    *'filtered out'* | *'excluded package'* | *'excluded by versionlock'*)
        fail held "The agent is held:$NL$(last_words)"
        ;;
    *) fail transaction "$manager cannot install $package $target:$NL$(last_words)" ;;
    esac
    printf '%s\n' "$output" | awk '
        { sub(/[ \t]+$/, "") }
        /^Transaction Summary/ { exit }
        /^(Installing|Upgrading|Updating|Downgrading|Reinstalling).*:$/ { verb = "install"; next }
        /^Removing.*:$/ { verb = "remove"; next }
        /^[^ ]/ { verb = "" }
        verb && $1 == "replacing" {
            name = $2
            sub(/\.(noarch|x86_64|aarch64|i.86|ppc64le|s390x|arm[^.]*)$/, "", name)
            if (name != last) print "remove", name
            next
        }
        verb && /^ [^ ]/ { last = $1; print verb, $1 }'
}

pm_download() {
    # Some builds of yum count stopping there as a failure.
    dnf_transaction -y --downloadonly || case $output in *'exiting because'*) ;; *) return 1 ;; esac
}

pm_install() { dnf_transaction -y; }
