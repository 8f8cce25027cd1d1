# The steps before a task or script runs. See orchestrator/actions/program/.
orch_fail() { printf '%s\n' "$*" >&2; exit 1; }

orch_remove() {
  trap '' TERM HUP PIPE
  [ -n "$orch_cleanup" ] || return 0
  # Only root can empty a read-only folder as it is.
  { rm -rf -- "$orch_folder" || { chmod -R -- u+rwx "$orch_folder"; rm -rf -- "$orch_folder"; }; } \
    >/dev/null 2>&1 && printf "$orch_removed" 2>/dev/null
}

# A program that ignores TERM keeps this shell waiting until both are killed.
orch_remove_if_stuck() {
  trap 'orch_told=1' TERM
  trap '' HUP PIPE
  orch_told=
  while [ -z "$orch_told" ] && kill -0 $$; do sleep 1 || [ $? -gt 128 ] || return; done
  trap '' TERM
  kill -0 $$ && sleep 1 && kill -0 $$ && orch_remove
}

# Only a try tells: BusyBox's `test -x` knows nothing of mounts.
orch_allows_programs() {
  { : >"$1/.orch-bundle" && chmod u+x "$1/.orch-bundle" && "$1/.orch-bundle"; } 2>/dev/null
}

# Moves to a place where programs can run and no other user can rename the folder.
# remove.sh has the same places.
orch_leave_noexec() {
  for orch_place in /tmp /var/tmp "$HOME" /var/lib /dev/shm; do
    case $orch_place in /*) ;; *) continue;; esac
    [ -k "$orch_place" ] || [ -O "$orch_place" ] || continue
    mkdir -m 700 "${orch_place%/}/$orch_name" 2>/dev/null || continue
    if orch_allows_programs "${orch_place%/}/$orch_name"; then
      rm -rf -- "$orch_folder"
      orch_parent=$orch_place orch_folder=${orch_place%/}/$orch_name
      return 0
    fi
    rm -rf -- "${orch_place%/}/$orch_name"
  done
  return 1
}

# Makes the folder with the given subfolders, and stores all the files in it as one.
orch_receive() {
  orch_parent=${orch_parent:-${TMPDIR:-/tmp}}
  case $orch_parent in /*) ;; *) orch_parent=$PWD/$orch_parent;; esac
  orch_folder=${orch_parent%/}/$orch_name
  mkdir -m 700 "$orch_folder" || orch_fail "(check 'tmpdir' and 'script-dir')"
  trap 'orch_status=$?; orch_remove; exec 2>/dev/null; kill -s KILL $!; exit $orch_status' EXIT
  trap 'exit 143' TERM HUP PIPE
  orch_noexec=
  orch_allows_programs "$orch_folder" || { [ -n "$orch_may_move" ] && orch_leave_noexec; } ||
    orch_noexec=yes
  orch_bundle=$orch_folder/.orch-bundle
  (exec </dev/null >/dev/null 2>&1; orch_remove_if_stuck) &
  [ "$*" = . ] || (cd "$orch_folder" && mkdir -p -- "$@") || exit
  { [ "$orch_size" = 0 ] || head -c "$orch_size"; } >"$orch_bundle" || exit
  [ $(wc -c <"$orch_bundle") -eq "$orch_size" ] || orch_fail "its files arrived incomplete"
}

# Takes the size and path of each file in turn. dd is exact only when it reads from a file.
orch_unpack() {
  while [ $# != 0 ]; do
    { [ "$1" -lt 1048576 ] || dd bs=1048576 count=$(($1 / 1048576)) &&
      { [ $(($1 % 1048576)) = 0 ] || dd bs=$(($1 % 1048576)) count=1; }
    } >"$orch_folder/$2" 2>/dev/null || orch_fail "could not write $2 in $orch_parent"
    shift 2
  done <"$orch_bundle"
  rm -f "$orch_bundle"
  chmod -R u+x "$orch_folder" || exit
}

# Takes whether the file is `text` or `binary`, and the interpreter that its first line names.
orch_check() {
  [ -z "$orch_noexec" ] || [ "$1" = text ] || orch_fail "$orch_parent is mounted noexec, and a" \
    "compiled program cannot run there. Set 'tmpdir' or --tmpdir to a folder that allows programs."
  case $2 in *"$(printf '\r')") orch_fail "it has Windows line endings. Save it with Unix ones.";; esac
  [ -z "$2" ] || [ -x "$2" ] || orch_fail "its first line names $2, which this host lacks." \
    "Install that, or name another program in 'interpreters'."
}

# Completes a JSON object that lacks its closing brace.
orch_add_folder() {
  printf '%s,"_installdir":"%s"}' "$1" "$(printf '%s\n' "$orch_folder" | sed 's/["\\]/\\&/g')"
}
