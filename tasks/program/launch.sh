# The steps before a task or script runs. See orchestrator/actions/program/.
orch_fail() { printf '%s\n' "$*" >&2; exit 1; }

orch_remove() {
  trap '' TERM HUP PIPE
  [ -n "$orch_cleanup" ] || return 0
  # Only root can empty a read-only folder as it is.
  { rm -rf -- "$orch_folder" || { chmod -R -- u+rwx "$orch_folder"; rm -rf -- "$orch_folder"; }; } \
    >/dev/null 2>&1 && printf "$orch_removed" 2>/dev/null
}

# Makes the folder with the given subfolders, and stores all the files in it as one.
orch_receive() {
  orch_parent=${orch_parent:-${TMPDIR:-/tmp}}
  case $orch_parent in /*) ;; *) orch_parent=$PWD/$orch_parent;; esac
  orch_folder=${orch_parent%/}/$orch_name
  orch_bundle=$orch_folder/.orch-bundle
  mkdir -m 700 "$orch_folder" || orch_fail "(check 'tmpdir' and 'script-dir')"
  trap 'orch_status=$?; orch_remove; exit $orch_status' EXIT
  trap 'exit 143' TERM HUP PIPE
  [ "$*" = . ] || (cd "$orch_folder" && mkdir -p -- "$@") || exit
  head -c "$orch_size" >"$orch_bundle" || exit
  [ $(wc -c <"$orch_bundle") -eq "$orch_size" ] || orch_fail "its files arrived incomplete"
}

# Takes the position of a file's first byte, its size and its path.
orch_unpack() {
  tail -c "+$1" "$orch_bundle" 2>/dev/null | head -c "$2" >"$orch_folder/$3" &&
    chmod u+x "$orch_folder/$3" || exit
}

# Takes the file, and the interpreter that its first line names.
orch_check() {
  [ -x "$1" ] || orch_fail "$orch_parent is mounted noexec. Set 'tmpdir' or --tmpdir to a folder" \
    "that allows programs, or name an interpreter for this kind of file in 'interpreters'."
  case $2 in *"$(printf '\r')") orch_fail "it has Windows line endings. Save it with Unix ones.";; esac
  [ -z "$2" ] || [ -x "$2" ] || orch_fail "its first line names $2, which this host lacks." \
    "Install that, or name another program in 'interpreters'."
}

# Completes a JSON object that lacks its closing brace.
orch_add_folder() {
  printf '%s,"_installdir":"%s"}' "$1" "$(printf '%s\n' "$orch_folder" | sed 's/["\\]/\\&/g')"
}
