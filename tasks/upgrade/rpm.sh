# shellcheck shell=sh disable=SC2013,SC2034,SC2154
# What yum, dnf and zypper share: the rpm database, keys and .repo files.

KEY_FOLDER=/etc/pki/rpm-gpg

pm_installed() {
    _builds=$(rpm -q --qf '%{EPOCH}:%{VERSION}-%{RELEASE}\n' -- "$1" 2>/dev/null) || return 0
    printf '%s\n' "$_builds" | sed 's/^(none)://; s/^0://' | tail -n 1
}

pm_files() { rpm -ql -- "$1" 2>/dev/null; }

pm_newer() {
    # Before 4.16, rpm compares only one part of a build at a time.
    [ "$(A=$1 B=$2 rpm --eval '%{lua:
        local function parts(build)
            local epoch, rest = string.match(build, "^([0-9]+):(.*)$")
            local version, release = string.match(rest or build, "^(.*)[-]([^-]*)$")
            return {epoch or "0", version, release}
        end
        local a, b, order = parts(os.getenv("A")), parts(os.getenv("B")), 0
        for i = 1, 3 do if order == 0 then order = rpm.vercmp(a[i], b[i]) end end
        print(order)}')" = 1 ]
}

# names_live_process FILE: whether a pid file's process is there.
names_live_process() { identity "$(tr -cd 0-9 2>/dev/null <"$1" | grep . || echo none)" >/dev/null; }

rpm_is_busy() { is_locked "$(rpm --eval '%{_dbpath}')/.rpm.lock"; }

# Writes $key_1 to $key_N, and lists their paths in $key_files.
put_keys() {
    key_files=
    _number=0
    while [ "$_number" -lt "$key_count" ]; do
        _number=$((_number + 1))
        eval "_key=\$key_$_number"
        put_file "$KEY_FOLDER/orch-$repo_id-$_number" 644 "$_key"
        key_files="$key_files$NL$KEY_FOLDER/orch-$repo_id-$_number"
    done
}

forget_keys() {
    for _id in $1; do
        ! rpm --root "${root:-/}" -q "gpg-pubkey-$_id" >/dev/null 2>&1 ||
            logged rpm --root "${root:-/}" -e --allmatches "gpg-pubkey-$_id"
    done
}

# rpm passes over a key whose id it knows, even a renewed one; so the old copy has to go first.
pm_trust_keys() {
    if [ -z "$root" ] && [ -n "$key_ids" ] && [ ! -e "$run/key-ids" ]; then
        for _id in $key_ids; do
            # A key's description is the key itself.
            ! _key=$(rpm -q --qf '%{DESCRIPTION}' "gpg-pubkey-$_id") || note "key-$_id" "$_key"
        done
        note key-ids "$key_ids"
        for _file in $key_files; do remember "$_file"; done
    fi
    forget_keys "$key_ids"
    for _file in $key_files; do logged rpm --root "${root:-/}" --import "$root$_file" || return; done
}

pm_undo() {
    [ -s "$run/key-ids" ] || return 0
    forget_keys "$(cat "$run/key-ids")"
    for _id in $(cat "$run/key-ids"); do
        [ ! -s "$run/key-$_id" ] || logged rpm --import "$run/key-$_id" ||
            warn "Could not import the earlier copy of the key $_id again:$NL$(last_words)"
    done
    rm -f "$run/key-ids"
}

# The package manager, rpm below it, or only the script. The package counts as installed even so.
install_was_killed() {
    _ended=$(cat "$run/status" 2>/dev/null)
    [ "${_ended:-128}" -ge 128 ] || [ -n "$unfinished" ] ||
        grep -qsE 'scriptlet failed, signal|killed by signal' "$run/output"
}

pm_settle() {
    _old=$(sed 's/ \([0-9]*:\)\{0,1\}/-/' "$run/before")
    _new=$(sed 's/ \([0-9]*:\)\{0,1\}/-/' "$run/installing")
    rpm -q --quiet -- "$_new" || return 0
    # rpm adds the new package and then erases the old one, so a kill in between leaves both.
    [ "$_old" != "$_new" ] && [ -n "$_old" ] && rpm -q --quiet -- "$_old" || _old=
    if install_was_killed || { [ -n "$_old" ] && [ "$_ended" != 0 ]; }; then
        owe scripts
        : >"$run/scripts-cut"
    fi
    [ -n "$_old" ] || return 0
    logged rpm -e -- "$_old" || warn "$_old is still installed beside $_new:$NL$(last_words)"
}

# Prints "ENABLED ID URL" for each repository in a file.
repo_sections() {
    awk 'function flush() { if (id != "") print on, id, url }
        { sub(/\r$/, "") }
        /^\[/ { flush(); id = $0; gsub(/^\[|\].*$/, "", id); url = ""; on = 1 }
        /^(baseurl|mirrorlist|metalink)[ \t]*=/ { url = $0; sub(/^[^=]*=[ \t]*/, "", url) }
        tolower($0) ~ /^enabled[ \t]*=[ \t]*(0|false|no|off)/ { on = 0 }
        END { flush() }' "$1"
}

# retire_sections FOLDER OWN_FILE: turns off old repositories, and leaves their neighbours on.
retire_sections() {
    for _repo_file in $(files_in "$1" '*.repo'); do
        [ "$_repo_file" != "$2" ] || continue
        _ids=
        for _section in $(repo_sections "$root$_repo_file" | sed -n 's/^1 //p'); do
            ! is_retired "${_section%% *}" "$_repo_file" "${_section#* }" ||
                _ids="$_ids [${_section%% *}]"
        done
        [ -n "$_ids" ] || grep -qF "[$repo_id]" "$root$_repo_file" || continue
        # Even a repository that is off would hide the new one, if it had the same id.
        _text=$(IDS=$_ids OWN=$repo_id awk '
            /^\[/ {
                head = $0; sub(/\].*/, "]", head)
                own = head == "[" ENVIRON["OWN"] "]"
                off = own || index(ENVIRON["IDS"], head)
                print (own ? "[" ENVIRON["OWN"] "-retired]" : $0)
                if (off) print "enabled=0"
                next
            }
            !(off && /^enabled[ \t]*=/)' "$root$_repo_file")
        put_file "$_repo_file" "$(stat -Lc %a "$root$_repo_file")" "$_text" retire
    done
}
