# Functions for files in bulk; calls to them follow. See orchestrator/actions/transfer/trees.py.
LC_ALL=C; export LC_ALL
fail() { printf '%s\n' "$1" >&2; exit 1; }
stage= spool= tree=
remove() { rm -rf "$@" 2>/dev/null || { chmod -R u+rwx "$@"; rm -rf "$@"; } 2>/dev/null; }
# TERM can come twice, from sshd and from the watchdog.
trap 'trap "" HUP INT TERM PIPE
  [ -z "$stage" ] || remove "$stage"
  [ -z "$tree" ] || cd "$home"
  [ -z "$spool$tree" ] || remove ${spool:+"$spool"} ${tree:+"$tree"}' EXIT
trap 'exit 1' HUP INT TERM PIPE

# openssl is several times faster than the others, and slower to start.
pick_hasher() {
  for hasher in "$@" sha256sum 'shasum -a 256' 'sha256 -r' 'openssl dgst -sha256 -r'; do
    command -v "${hasher%% *}" >/dev/null 2>&1 && return
  done
  fail 'the target has none of sha256sum, shasum, sha256 and openssl'
}
hasher_for() {
  if [ "$1" -gt 8000000 ]; then pick_hasher 'openssl dgst -sha256 -r'; else pick_hasher; fi
}

orch_stat() {
  for path; do
    shift
    if [ -d "$path" ]; then kind=folder; set -- "$@" "$path"
    elif [ -f "$path" ]; then kind=file; set -- "$@" "$path"
    elif [ -e "$path" ]; then kind=other
    else kind=absent; fi
    if [ -h "$path" ]; then echo "is $kind link"; else echo "is $kind"; fi
  done
  [ $# = 0 ] || stat -L -c 'has %a %s' "$@" 2>/dev/null || stat -L -f 'has %Mp%03Lp %z' "$@" || exit
}

owner_of() { stat -c %u "$@" 2>/dev/null || stat -f %u "$@" 2>/dev/null; }

# Whether nobody else can add or replace a name in the folder. An access list shows as `+`.
only_root_writes() {
  set -- $(ls -ldnL "$1/")
  case $3:$4:$1 in
    0:*:????????w*) return 1;;
    0:*:?????-*) return 0;;
    0:0:*+) return 1;;
    0:0:*) return 0;;
  esac
  return 1
}

# Root follows a link that another user may have put there only to what that user owns.
guard() {
  case $1 in ?*/*) guard "${1%/*}" "$2";; esac
  [ -h "$1" ] && [ -e "$1" ] && [ "$2" -lt 40 ] && [ "$(id -u)" = 0 ] || return 0
  owner=$(owner_of "$1")
  [ "$owner" = 0 ] || [ "$owner" = "$(owner_of -L "$1")" ] || only_root_writes "${1%/*}" ||
    fail "refusing to follow the symlink $1: it leads to what its owner does not own"
  to=$(readlink "$1")
  case $to in /*) ;; *) to=${1%/*}/$to;; esac
  guard "$to" $(($2 + 1))
}
orch_guard() { for path; do guard "$path" 0; done; }

orch_digests() {
  hasher_for $(($1 / ($# - 1)))
  shift
  $hasher "$@" || exit
}

walk() {
  [ -r "$1" ] && [ -x "$1" ] || fail "$1: Permission denied"
  for path in "$1"/* "$1"/.[!.]* "$1"/..?*; do
    [ -e "$path" ] || [ -h "$path" ] || continue
    printf '%s\0' "$2${path##*/}"
    [ -h "$path" ] || [ ! -d "$path" ] || walk "$path" "$2${path##*/}/"
  done
}
orch_walk() { [ ! -d "$1" ] || walk "$1" ''; }

# Reads exactly $1 bytes, which `head -c` does not promise.
copy() {
  [ "$1" -lt 1048576 ] || dd bs=1048576 count=$(($1 / 1048576)) $whole 2>/dev/null || return
  [ $(($1 % 1048576)) = 0 ] || dd bs=$(($1 % 1048576)) count=1 $whole 2>/dev/null
}
whole=

# No more than was announced, so that a growing log arrives as it was.
orch_send() {
  [ -r "$1" ] || fail "$1: Permission denied"
  if [ "$2" = 0 ] && [ "$(copy 1 <"$1" | wc -c)" -gt 0 ] && [ ! -s "$1" ]; then
    fail "$1 has content but no size, like the files in /proc"
  fi
  hasher_for "$2"
  { sum=$(copy "$2" <"$1" >&4 & copy "$2" <"$1" | $hasher; wait); } 4>&1
  printf '%.64s' "$sum"
}

orch_concatenate() { cat "$@" || exit; }

orch_begin() {
  ending=$2-$$
  if dd iflag=fullblock count=0 </dev/null 2>/dev/null; then whole=iflag=fullblock; return; fi
  # Other dds read exact amounts only from a file.
  spool=$1/$ending.all
  (umask 077; set -C; cat >"$spool") || exit
  exec <"$spool"
}

# Arguments: how stages' names begin, then folders. Prints the stages that cannot be removed.
orch_sweep() {
  prefix=$1
  shift
  for folder; do
    for path in "${folder%/}/$prefix"????-[0-9]*; do
      [ -e "$path" ] || [ -h "$path" ] || continue
      process=${path##*-}
      process=${process%%.*}
      [ -d "/proc/$process" ] || kill -0 "$process" 2>/dev/null ||
        remove "$path" || printf '%s\0' "$path"
    done
  done
}

# Up to orch_publish_tree, `.` is a new folder that nobody takes for the finished copy.
orch_stage_tree() {
  # A run-as user may be unable to return to the login's folder.
  case $1 in /*) home=/;; *) home=$PWD;; esac
  mkdir -m "$2" "${1%/}/$ending.tree" || exit
  tree=${1%/}/$ending.tree
  cd -P "$tree" || exit
}

orch_publish_tree() {
  cd "$home" || exit
  [ ! -e "$1" ] || fail "$1 was made by something else meanwhile"
  mv "$tree" "$1" || exit
  tree=
}

orch_folder() { mkdir -m "$2" "$1" || exit; }
orch_mode() { chmod "$@" || exit; }

orch_link() {
  [ -h "$1" ] && [ "$(readlink "$1"; echo .)" = "$2
." ] && return
  stage=${1%/*}/$ending
  ln -s -- "$2" "$stage" || exit
  # mv would follow a link to a folder.
  [ ! -h "$1" ] || [ ! -d "$1" ] || rm -f "$1" || exit
  mv -f "$stage" "$1" || exit
  stage=
  echo linked
}

# Arguments: path, size, digest, mode.
orch_receive() {
  hasher_for "$2"
  stage=${1%/*}/$ending
  umask 077
  set -C; true >"$stage" || exit; set +C
  if [ -f "$1" ] && [ ! -h "$1" ]; then
    # Carries over the owner and an ACL. Only GNU can leave the content out.
    cp -p --attributes-only "$1" "$stage" 2>/dev/null || cp -p "$1" "$stage" || exit
    chmod 600 "$stage" || exit
  fi
  sum=$({ copy "$2" | { tee "$stage" || echo unwritten >&5; } | $hasher; } 5>&1)
  case $sum in
    *unwritten*) fail "$1 could not be written";;
    "$3"*) ;;
    *) fail "what arrived for $1 differs from the source";;
  esac
  # Not every dd can sync.
  dd if=/dev/null of="$stage" conv=notrunc,fsync 2>/dev/null
  chmod "$4" "$stage" && mv -f "$stage" "$1" || exit
  stage=
}

# Small new files in one folder, at one process each.
# Arguments: folder, mode, the files' digests, then each file's name and size.
orch_receive_new() {
  folder=$1 mode=$2 expected=$3 left=$(($# / 2 - 1))
  shift 3
  pick_hasher
  umask 077
  stage=$folder/$ending
  mkdir "$stage" || exit
  while [ "$left" -gt 0 ]; do
    copy "$2" >"$stage/$1" || fail "$folder/$1 could not be written"
    set -- "$@" "$stage/$1"
    shift 2
    left=$((left - 1))
  done
  sums=$($hasher "$@" | sed -n 's/^\\\{0,1\}\([0-9a-f]\{64\}\) .*/\1/p' | tr -d '\n')
  [ "$sums" = "$expected" ] || fail "what arrived for $folder differs from the source"
  sync "$@" 2>/dev/null
  chmod "$mode" "$@" && mv -f "$@" "$folder/" && rmdir "$stage" || exit
  stage=
}

orch_end() { printf 'done'; }
