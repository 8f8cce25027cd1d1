#!/bin/sh
set -eu
if [ -e "$PT_root/crashed" ]; then
  echo '{"_error": {"kind": "webapp/crashed", "msg": "The application has crashed."}}'
  exit 1
fi
version=$(sed -n 's/^version=//p' "$PT_root/app.conf")
printf '{"version": "%s"}\n' "$version"
