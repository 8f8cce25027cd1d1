# shellcheck shell=sh disable=SC2013,SC2034,SC2154
# dnf 5 lays repos.override.d over the .repo files, and `dnf config-manager` writes there. An
# override may keep an old repository on, or turn the new one off or send it elsewhere.

OVERRIDES=/etc/dnf/repos.override.d
CONFIG_MANAGERS_FILE=99-config_manager.repo
OTHER_REPO_FOLDERS="/etc/distro.repos.d$NL/usr/share/dnf5/repos.d"

# In the order that dnf applies them. A file in /etc hides the distribution's of the same name.
override_files() {
    for _base in $(find "$root$OVERRIDES/" /usr/share/dnf5/repos.override.d/ -maxdepth 1 \
        -name '*.repo' -printf '%f\n' 2>/dev/null | sort -u); do
        if [ -e "$root$OVERRIDES/$_base" ]; then
            echo "$root$OVERRIDES/$_base"
        else
            echo "/usr/share/dnf5/repos.override.d/$_base"
        fi
    done
}

# find_override ID KEY: sets $override and the $override_file that has the last word; fails if none.
find_override() {
    override='' override_file=''
    for _candidate in $(override_files); do
        for _pair in $(KEY=$2 awk '
            { sub(/[ \t\r]+$/, "") }
            /^\[/ { section = $0; sub(/^\[/, "", section); sub(/\][^]]*$/, "", section) }
            $0 ~ "^" ENVIRON["KEY"] "[ \t]*=" { sub(/^[^=]*=[ \t]*/, ""); print section, $0 }
            ' "$_candidate"); do
            ! matches "$1" "${_pair%% *}" || override=${_pair#* } override_file=$_candidate
        done
    done
    [ -n "$override_file" ]
}

is_true() { case $1 in 1 | [Tt]rue | [Yy]es | [Oo]n | TRUE | YES | ON) ;; *) return 1 ;; esac; }

# put_override ACTION ID KEY VALUE, after `find_override`. The section goes last, behind any glob.
put_override() {
    _base=$(printf '%s\n' "$CONFIG_MANAGERS_FILE" "${override_file##*/}" | sort | tail -n 1)
    _source=$(override_files | grep -F "/$_base" | head -n 1)
    _text=$(HEAD="[$2]" KEY=$3 VALUE=$4 awk '
        /^\[/ { own = index($0, ENVIRON["HEAD"]) == 1; if (own) next }
        /^[^ \t]/ { replaced = $0 ~ "^" ENVIRON["KEY"] "[ \t]*=" }
        !own { print }
        own && !replaced && NF { rest = rest $0 "\n" }
        END { printf "%s\n%s%s=%s\n", ENVIRON["HEAD"], rest, ENVIRON["KEY"], ENVIRON["VALUE"] }
        ' "${_source:-/dev/null}")
    _override_mode=$(stat -Lc %a "$_source" 2>/dev/null) || _override_mode=644
    [ "$3" != password ] || _override_mode=600
    put_file "$OVERRIDES/$_base" "$_override_mode" "$_text" "$1"
    # dnf cannot be pointed at copies of these files. Credentials stay off the command line.
    case $3 in
    username | password) ;;
    gpgkey) previewed_overrides="$previewed_overrides$NL--setopt=$2.$3=$(echo "$4" | sed "s|file://|&$root|g")" ;;
    *) previewed_overrides="$previewed_overrides$NL--setopt=$2.$3=$4" ;;
    esac
}

retire_by_override() {
    for _repo_folder in $REPO_FOLDER $OTHER_REPO_FOLDERS; do
        for _repo_file in $(files_in "$_repo_folder" '*.repo'); do
            for _section in $(repo_sections "$root$_repo_file"); do
                _on=${_section%% *} _section=${_section#* }
                _id=${_section%% *}
                ! find_override "$_id" enabled || _on=$override
                [ "$_id" != "$repo_id" ] || continue
                is_true "$_on" || continue
                [ "$_id" = "$repo_id-retired" ] ||
                    is_retired "$_id" "$_repo_file" "${_section#* }" || continue
                put_override retire "$_id" enabled 0
            done
        done
    done
}

# settle_overrides SETTINGS: the new repository's, as lines of KEY=VALUE.
settle_overrides() {
    stage "$OVERRIDES" /etc/distro.repos.d /usr/share/dnf5/repos.d
    previewed_overrides=
    retire_by_override
    for _setting in $1 mirrorlist= metalink= "pkg_gpgcheck=${gpg_check:-0}"; do
        # A host that checks more than was asked goes on doing so.
        case $_setting in \[* | name=* | repo_gpgcheck=0) continue ;; esac
        find_override "$repo_id" "${_setting%%=*}" || continue
        ! is_true "$override" || override=1
        [ "$override" = "${_setting#*=}" ] ||
            put_override update "$repo_id" "${_setting%%=*}" "${_setting#*=}"
    done
}
