#!/bin/sh
set -eu
cd "$PT__boltdir"
secret=$(head -n 1 "$PT_folder/$PT_name")
printf '{"value": "%s"}\n' "$(printf %s "$secret" | sed 's/[\\"]/\\&/g')"
