#!/bin/sh
PATH=$PATH:/usr/sbin:/sbin
fail() { printf '%s\n' "$*" >&2; exit 1; }

# The restart comes after this task has answered, so what would stop it is checked now.
[ "$(id -u)" = 0 ] || fail "Only root can restart this host. Use --run-as root."
command -v shutdown >/dev/null || fail "This host has no shutdown command."
[ "${PT_timeout:-0}" -ge 3 ] || PT_timeout=3
[ "$PT_shutdown_only" = true ] && how=-P || how=-r
[ "$PT_message" = null ] && PT_message=

# shutdown counts in minutes, so the odd seconds are slept.
$(command -v setsid) nohup sh -c 'sleep "$1"; shift; exec shutdown "$@"' sh $((PT_timeout % 60)) \
  $how -- "+$((PT_timeout / 60))" ${PT_message:+"$PT_message"} </dev/null >/dev/null 2>&1 &
printf '{"status": "queued", "timeout": %s}' "$PT_timeout"
