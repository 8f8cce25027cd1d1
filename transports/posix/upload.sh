# Receives one file on stdin. See transports/files.py.
fail() { printf '%s\n' "$1" >&2; exit 1; }
case $ORCH_PATH in /*) path=$ORCH_PATH;; *) path=./$ORCH_PATH;; esac
folder=${path%/*}/
stage=$folder$ORCH_STAGE
[ ! -d "$path" ] || fail 'it is a folder'
[ -d "$folder" ] || fail 'its folder does not exist'
[ -f "$path" ] || [ ! -e "$path" ] || fail 'it is not a regular file'

hasher=
for tool in sha256sum 'shasum -a 256' sha256 'openssl dgst -sha256'; do
  if command -v "${tool%% *}" >/dev/null 2>&1; then hasher=$tool; break; fi
done
matches() {
  [ $(($(wc -c <"$1"))) = "$ORCH_SIZE" ] || return
  [ -n "$hasher" ] || return 0
  case $($hasher <"$1") in *"$ORCH_SHA256"*) ;; *) return 1;; esac
}

# A link is replaced, and lends the new file nothing of what it points to.
exists=
[ -h "$path" ] || [ ! -f "$path" ] || exists=1
if [ -n "$exists" ] && [ -n "$hasher" ] && [ -r "$path" ] && matches "$path"; then
  [ -z "$ORCH_MODE" ] || chmod "$ORCH_MODE" "$path" || exit
  echo same
  exit
fi

trap 'trap "" HUP INT TERM PIPE; rm -f "$stage"' EXIT
trap 'exit 1' HUP INT TERM PIPE
[ -z "$exists$ORCH_MODE" ] || umask 077
(set -C; : >"$stage") || exit
locked=
if [ -n "$exists" ]; then
  # The one portable way to carry over the owner, the mode and an ACL.
  cp -p "$path" "$stage" || exit
  [ -w "$stage" ] || { locked=1; chmod u+w "$stage"; } || exit
  [ -z "$ORCH_MODE" ] || chmod 600 "$stage" || exit
fi
echo send
cat >"$stage" || exit
matches "$stage" || fail 'what arrived differs from the source'
# Not every dd can sync.
dd if=/dev/null of="$stage" conv=notrunc,fsync 2>/dev/null
[ -z "$locked" ] || chmod u-w "$stage" || exit
[ -z "$ORCH_MODE" ] || chmod "$ORCH_MODE" "$stage" || exit
mv -f "$stage" "$path" && echo done
