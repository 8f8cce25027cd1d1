# What tasks written for Bolt's Bash helper source. Descriptors 6 and 7 are the helper's.
# Each parameter becomes a variable, and the result is printed when the task ends.

# Takes a key and its text. Of a repeated key, JSON keeps the last.
task-output() {
  _task_members+="${_task_members:+, }\"$(printf %s "$1" | task-json-escape)\": "
  _task_members+="\"$(printf %s "${2-}" | task-json-escape)\""
}

task-succeed() { _task_message=${1-}; task-output status success; task-exit 0; }
task-fail() { _task_message=${1-}; task-output status error; task-exit "${2:-1}"; }
success() { task-succeed "$@"; }
fail() { task-fail "$@"; }
task-verbose-output() { _task_verbose=${1:-true}; }

# Copies stdin to stdout as the inside of a JSON string, without the bytes that are not UTF-8.
task-json-escape() {
  { if command -v iconv >/dev/null; then iconv -c -f UTF-8 -t UTF-8 2>/dev/null || true; else cat; fi
    echo
  } | LC_ALL=C tr -d '\000' | LC_ALL=C awk '
    BEGIN { for (code = 1; code < 128; code++) if (code < 32 || code == 34 || code == 92)
              escaped[sprintf("%c", code)] = sprintf("\\u%04x", code) }
    { if (NR > 1) printf "\\n"
      for (at = 1; at <= length($0); at++) {
        byte = substr($0, at, 1)
        printf "%s", (byte in escaped ? escaped[byte] : byte)
      } }'
}

# A task that sets its own trap on EXIT calls this last.
task-exit() {
  local code=${1:-$?}
  trap - EXIT
  if [[ $code != 0 || $_task_verbose == true ]]; then
    printf %s "$_task_message" >>"$_task_log"
    _task_message=$(<"$_task_log")
  fi
  [[ -z $_task_message ]] || task-output _output "$_task_message"
  exec >&6 2>&7
  rm -f "$_task_log"
  printf '{%s}\n' "$_task_members"
  exit "$code"
}

for _task_name in "${!PT_@}"; do printf -v "${_task_name#PT_}" %s "${!_task_name}"; done
_task_members= _task_message= _task_verbose=false
_task_log=$(mktemp "${PT__installdir:-${TMPDIR:-/tmp}}/output.XXXXXX") || exit
exec 6>&1 7>&2 >>"$_task_log" 2>&1
trap task-exit EXIT
