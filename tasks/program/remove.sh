# For a launcher that died before it had cleaned up. Only root can empty a read-only folder as it is.
folder=${ORCH_PARENT:-${TMPDIR:-/tmp}}/${ORCH_NAME:?}
rm -rf -- "$folder" 2>/dev/null || { chmod -R -- u+rwx "$folder"; rm -rf -- "$folder"; }
