# shellcheck shell=sh disable=SC2034,SC2154
# The agent's services: their state is recorded before anything stops, and brought back.

has_systemd() { [ -d /run/systemd/system ]; }

service_exists() {
    if has_systemd; then
        [ "$(systemctl show -p LoadState -- "$1" 2>/dev/null)" != LoadState=not-found ]
    else
        [ -x "/etc/init.d/$1" ]
    fi
}

service_pid() { systemctl show -p MainPID -- "$1" | sed 's/.*=//'; }

service_runs() {
    if has_systemd; then
        systemctl is-active --quiet -- "$1"
    else
        "/etc/init.d/$1" status </dev/null >/dev/null 2>&1 3>&-
    fi
}

# As between two starts of a unit with Restart=, for which `is-active` fails.
service_is_starting() { has_systemd && [ "$(systemctl is-active -- "$1")" = activating ]; }

service_mode() {
    if has_systemd; then
        systemctl is-enabled -- "$1" 2>/dev/null | tail -n 1
    elif find /etc/rc[2-5].d/ /etc/rc3.d/ -name "S??$1" 2>/dev/null | grep -q .; then
        echo enabled
    else
        echo disabled
    fi
}

# service_do start|stop|restart NAME
service_do() {
    if has_systemd; then logged systemctl "$1" -- "$2"; else logged "/etc/init.d/$2" "$1"; fi
}

set_service_mode() {
    if has_systemd; then
        case $(service_mode "$1") in masked*) logged systemctl unmask -- "$1" ;; esac
        case $2 in
        enabled) logged systemctl enable -- "$1" ;;
        disabled) logged systemctl disable -- "$1" ;;
        masked) logged systemctl mask -- "$1" ;;
        masked-runtime) logged systemctl mask --runtime -- "$1" ;;
        enabled-runtime) logged systemctl disable -- "$1" && logged systemctl enable --runtime -- "$1" ;;
        esac
    elif has chkconfig; then
        if [ "$2" = enabled ]; then logged chkconfig "$1" on; else logged chkconfig "$1" off; fi
    else
        logged update-rc.d "$1" defaults && logged update-rc.d "$1" "${2%d}"
    fi
}

restore_mode() {
    [ "$(service_mode "$1")" = "$2" ] || set_service_mode "$1" "$2" ||
        problem service "Could not make $1 $2 again:$NL$(last_words)"
}

record_services() {
    for name in $services; do
        service_exists "$name" || continue
        if service_runs "$name" || service_is_starting "$name"; then was=running; else was=stopped; fi
        note services "$was $(service_mode "$name") $name"
    done
}

# restore_services VERB: `restart` when running ones have to load a new version, else `start`.
restore_services() {
    [ -s "$run/services" ] || return 0
    [ "$1" = start ] || ! has_systemd || logged systemctl daemon-reload
    started=
    while IFS=' ' read -r was mode name; do
        if ! service_exists "$name"; then
            [ "$was" = stopped ] || warn "The service $name was running, and no longer exists"
            continue
        fi
        # Removing a deb masks its unit, which then cannot start.
        case $mode in masked*) ;; *) restore_mode "$name" "$mode" ;; esac
        if [ "$was" = stopped ]; then
            ! service_runs "$name" || service_do stop "$name" ||
                problem service "Could not stop $name again:$NL$(last_words)"
        elif [ "$1" = restart ] || ! service_runs "$name"; then
            service_do "$1" "$name"
            started="$started$NL$name"
        fi
        case $mode in masked*) restore_mode "$name" "$mode" ;; esac
    done <"$run/services"
    rm -f "$run/services"
    [ -n "$started" ] || return 0
    # Starting succeeds even for a program that ends at once.
    sleep 2
    for name in $started; do
        service_runs "$name" || problem service "The service $name was running, and does not stay up"
    done
}
