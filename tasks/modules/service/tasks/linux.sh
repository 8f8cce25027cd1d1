#!/bin/sh
export LC_ALL=C
PATH=$PATH:/usr/sbin:/sbin
fail() { printf '%s\n' "$*" >&2; exit 1; }

case $PT_action in
  start | stop | restart | enable | disable | status) ;;
  *) fail "The action must be start, stop, restart, enable, disable or status.";;
esac
case ${PT_provider:-null} in
  null) [ -d /run/systemd/system ] && PT_provider=systemd;;
  systemd) [ -d /run/systemd/system ] || fail "This host does not run systemd.";;
  windows) fail "The provider windows is only for Windows.";;
esac

if [ "$PT_provider" = systemd ]; then
  [ "$(systemctl show -p LoadState "$PT_name")" != LoadState=not-found ] ||
    fail "There is no service named $PT_name."
  control() { systemctl "$1" "$PT_name"; }
  is_running() { systemctl is-active --quiet "$PT_name"; }
  is_enabled() { systemctl is-enabled --quiet "$PT_name" 2>/dev/null; }
else
  case $PT_name in */*) fail "A service's name has no slash.";; esac
  [ -x "/etc/init.d/$PT_name" ] || fail "There is no service named $PT_name."
  control() {
    case $1 in
      enable | disable)
        if command -v update-rc.d; then update-rc.d "$PT_name" defaults && update-rc.d "$PT_name" "$1"
        elif [ "$1" = enable ]; then chkconfig "$PT_name" on
        else chkconfig "$PT_name" off; fi;;
      # A daemon is not to inherit the task's parameters.
      *) (cd / && env -i PATH="$PATH" "/etc/init.d/$PT_name" "$1");;
    esac
  }
  is_running() { control status >/dev/null 2>&1; }
  is_enabled() { ls /etc/rc[2345].d/S??"$PT_name" >/dev/null 2>&1; }
fi

[ "$PT_action" = status ] || control "$PT_action" >&2 </dev/null || exit
is_running && status=running || status=stopped
is_enabled && enabled=true || enabled=false
printf '{"status": "%s", "enabled": "%s"}' $status $enabled
