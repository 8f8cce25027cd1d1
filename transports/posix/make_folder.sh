# Makes a private folder and prints its path. See transports/files.py.
CDPATH= cd -- "${ORCH_PARENT:-${TMPDIR:-/tmp}}" &&
  mkdir -m 700 "$ORCH_NAME" &&
  printf '%s\n' "${PWD%/}/$ORCH_NAME"
