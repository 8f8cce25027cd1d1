# For a launcher that died before it had cleaned up. Only root can empty a read-only folder as it is.
remove() {
  folder=$1/${ORCH_NAME:?}
  rm -rf -- "$folder" 2>/dev/null || { chmod -R -- u+rwx "$folder"; rm -rf -- "$folder"; }
}
if [ -n "$ORCH_MAY_MOVE" ]; then
  for place in /tmp /var/tmp "$HOME" /var/lib /dev/shm; do
    [ ! -d "$place/$ORCH_NAME" ] || remove "$place" || exit
  done
fi
remove "${ORCH_PARENT:-${TMPDIR:-/tmp}}"
