#!/bin/sh
set -eu
mkdir -p "$PT_root"
if [ "$PT_state" = drained ]; then touch "$PT_root/drained"; else rm -f "$PT_root/drained"; fi
printf '{"state": "%s"}\n' "$PT_state"
