# shellcheck shell=sh disable=SC2034,SC2154
# What kind of host this is, and the keys as it sees them.

has() { command -v "$1" >/dev/null 2>&1; }

find_manager() {
    case " $ID $ID_LIKE " in
    *suse* | *' sles '*) set -- zypper ;;
    *' debian '* | *' ubuntu '*) set -- apt ;;
    *' rhel '* | *' fedora '* | *' centos '* | *' amzn '*) set -- dnf5 dnf yum ;;
    *) set -- dnf5 dnf yum zypper apt ;;
    esac
    for manager; do has "$manager" && return; done
    manager=
}

# fetch URL FILE. The login goes only to the repository's own server, and on no command line.
fetch() {
    curl_settings=
    wget_settings=
    case $1 in "$login_for"/*) curl_settings=$curl_login wget_settings=$wget_login ;; esac
    if has curl; then
        printf '%s\n' "$curl_settings" | curl -q -K - -fsSL --max-time 60 -o "$2" --url "$1"
    elif has wget; then
        printf '%s\n' "$wget_settings" >"$2.rc"
        WGETRC=$2.rc wget -nv -T 60 -t 1 -O "$2" -- "$1"
    elif [ -x /usr/lib/apt/apt-helper ]; then
        /usr/lib/apt/apt-helper -qq -o APT::Sandbox::User=root download-file "$1" "$2"
    else
        echo 'the host has neither curl nor wget; give the key as a file'
        return 1
    fi
}

remove_folder_at_exit() {
    trap 'rm -rf "$folder"' EXIT
    trap 'exit 1' HUP INT TERM PIPE
}

# After a crash, say. A preview's folder holds a copy of the repository's password.
remove_abandoned_folders() {
    find "${TMPDIR:-/tmp}/" -maxdepth 1 -type d -user "$(id -u)" -name 'orch-upgrade.*.??????' |
        while IFS= read -r abandoned; do
            owner=${abandoned%.*}
            kill -0 "${owner##*.}" || rm -rf "$abandoned"
        done
} 2>/dev/null

report_keys() {
    number=0
    for url in $keys; do
        number=$((number + 1))
        if said=$(fetch "$url" "$folder/$number" 2>&1); then
            printf '@ key %s %s\n' "$url" "$(head -c 500000 "$folder/$number" | base64 | tr -d '\n')"
        else
            printf '@ no-key %s %s\n' "$url" "$(printf %s "$said" | tr '\n' ' ')"
        fi
    done
}

probe() {
    set -f
    export LC_ALL=C PATH="$PATH:/usr/sbin:/usr/bin:/sbin:/bin"
    ID='' ID_LIKE='' VERSION_ID='' VERSION_CODENAME='' UBUNTU_CODENAME=''
    # shellcheck source=/dev/null
    [ ! -r /etc/os-release ] || . /etc/os-release
    find_manager
    remove_abandoned_folders
    printf '@ %s %s\n' id "$ID" like "$ID_LIKE" release "$VERSION_ID" arch "$(uname -m)" \
        codename "${UBUNTU_CODENAME:-$VERSION_CODENAME}" manager "$manager" user "$(id -u)" \
        fips "$(cat /proc/sys/crypto/fips_enabled 2>/dev/null)"
    if [ "$manager" = apt ]; then
        keys=$apt_keys login_for=$apt_server
    else
        keys=$rpm_keys login_for=$rpm_server
    fi
    [ -n "$keys" ] || return 0
    folder=$(mktemp -d -t "orch-upgrade.$$.XXXXXX") || exit
    remove_folder_at_exit
    # Whichever of the two shells is killed, the other removes the folder.
    (remove_folder_at_exit && report_keys)
}
