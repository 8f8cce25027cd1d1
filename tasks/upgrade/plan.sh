# shellcheck shell=sh disable=SC2034,SC2154
# From the request to one exact transaction, or a refusal.
#
# A backend (dnf.sh, apt.sh, zypper.sh) defines the functions below for its $manager. Lists have
# one item to a line: IFS is a newline and globbing is off (see `files_in`). A BUILD is
# [EPOCH:]VERSION-RELEASE. A function that "fails" returns non-zero with the cause in $output,
# as `logged` leaves it; any may also call `fail`.
#
#   pm_installed NAME    prints the build that is fully installed, or nothing
#   pm_files NAME        prints the files of a package that is there, even in part
#   pm_newer A B         whether build A is newer than build B
#   pm_is_busy           whether another process holds the package manager's lock
#   pm_set_repository    adds the new repository and retires the old ones, with repository.sh
#   pm_refresh           strictly refreshes the new repository; fails
#   pm_candidates NAME   prints the builds that the new repository offers, held or not
#   pm_holds NAME...     prints a line about each hold on these packages
#   pm_preview           prints "install NAME" or "remove NAME" for each package that installing
#                        $wanted (lines of "NAME BUILD") would touch; on a refusal, calls `fail`
#   pm_trust_keys        makes the package manager trust the new keys; fails
#   pm_download          fetches $wanted, before the agent is paused; fails
#   pm_install           installs $wanted in one transaction, again if $finishing is `scripts`; fails
#   pm_settle            after an install, even one that was killed: completes or owes what was
#                        cut short, and puts holds back. It may run in a later call, so it reads
#                        only $run
#   pm_undo              takes back what the others changed outside the repository files
#
# They may read $package, $current (the installed agent's name), $downgrade and the settings that
# orchestrator/actions/upgrade/linux_settings.py lists. A flag is set if it is not empty. Under
# $noop they write only below $root, and the last five are not called.

# files_in FOLDER PATTERN: paths without $root.
files_in() {
    for _file in $(find "$root$1/" -maxdepth 1 -name "$2" ! -type d 2>/dev/null | sort); do
        printf '%s\n' "$1/${_file##*/}"
    done
}

# Prints "NAME BUILD" of the agent that is installed, whoever its vendor is.
installed_agent() {
    for _name in $package $replaces; do
        _build=$(pm_installed "$_name")
        [ -z "$_build" ] || {
            printf '%s %s\n' "$_name" "$_build"
            return
        }
    done
}

# manager_comes_free COMMAND: the command runs once a second meanwhile.
manager_comes_free() {
    _until=$(($(now) + lock_timeout))
    while pm_is_busy; do
        [ "$(now)" -lt "$_until" ] || return 1
        "$@"
        sleep 1
    done
}

wait_for_manager() {
    manager_comes_free stop_if_abandoned ||
        fail manager-locked "$manager was still locked by another process after $lock_timeout s"
}

# Whole segments only: 8.1 is 8.1.0 and not 8.10.0. A pre-release has to be asked for by name.
fits_request() {
    case $1 in "$version") return 0 ;; esac
    case ${1#*:} in
    "$version" | "$version"-* | "$version"+*) return 0 ;;
    esac
    case ${1%-*} in *~*) return 1 ;; esac
    case ${1#*:} in "$version".*) return 0 ;; esac
    [ "$version" = latest ]
}

resolve() {
    offered=$(pm_candidates "$package") || exit
    target=
    for build in $offered; do
        fits_request "$build" || continue
        if [ -z "$target" ] || pm_newer "$build" "$target"; then target=$build; fi
    done
    [ -z "$target" ] || return 0
    [ -n "$offered" ] || fail no-version "$repo_url has no $package for this platform"
    offered=$(printf '%s\n' "$offered" | sort -uV | tail -n 20 | paste -s -d ' ' -)
    fail no-version "$repo_url has no $package $version. It offers: $offered"
}

check_direction() {
    downgrade=
    [ -n "$current" ] || return 0
    _from=${before#* } _to=$target
    if [ "$current" != "$package" ]; then
        # Two vendors' epochs and releases say nothing about each other.
        _from=${_from#*:} _to=${_to#*:}
        _from=${_from%-*}-1 _to=${_to%-*}-1
    fi
    pm_newer "$_from" "$_to" || return 0
    [ -n "$allow_downgrade" ] ||
        fail downgrade "$package $target is older than $before. Pass --allow-downgrade to install it"
    downgrade=1
}

# Companions go with the agent's version, where the repository has them at it.
choose_packages() {
    wanted="$package $target"
    for name in $companions; do
        for build in $(pm_candidates "$name"); do
            [ "${build%-*}" = "${target%-*}" ] || continue
            wanted="$wanted$NL$name $build"
            break
        done
    done
}

check_holds() {
    # shellcheck disable=SC2086 # one argument for each name
    holds=$(pm_holds $package $replaces $companions) || exit
    [ -n "$holds" ] || return 0
    [ -n "$override_holds" ] || fail held "The agent is held: $holds"
    warn "Overriding for this upgrade only: $holds"
}

# New dependencies are welcome. Anything else that goes, or changes, must be in the profile.
check_transaction() {
    steps=$(pm_preview) || exit
    surprises=
    for step in $steps; do
        matches "${step#* }" "$package$NL$replaces$NL$companions$NL$allowed" && continue
        case $step in
        remove\ *) surprises="$surprises, $step" ;;
        *) [ -z "$(pm_installed "${step#* }")" ] || surprises="$surprises, change ${step#* }" ;;
        esac
    done
    [ -z "$surprises" ] ||
        fail transaction "$manager would also ${surprises#, }, which the profile does not allow"
    matches "install $package" "$steps" ||
        fail transaction "$manager would not install $package $target"
}

# The vendors mark such a build in its release: 8.23.1-1.redhatfips9.
check_fips() {
    [ -n "$fips" ] || return 0
    case $target in *fips*) return 0 ;; esac
    case ${before#* } in *fips*)
        fail fips "This host is in FIPS mode and has $before, but $target is no FIPS build. \
Name a repository of such builds with --repo-url"
        ;;
    esac
}

find_owed_work() {
    finishing=$(owed_work "$package" "$target") || exit
    if [ "$finishing" = hook ] && [ -z "$post_install" ]; then
        finishing=
        [ -n "$noop" ] || rm -f "$state/owed-$package"
    fi
    [ -z "$finishing" ] || warn "An earlier upgrade to $target did not finish its $finishing"
}

# An old repository that stays on could replace the agent at the host's next update.
keep_repository_alone() {
    if [ -f "$run/touched" ]; then
        stop_if_abandoned
        pm_trust_keys || fail key "Could not import the keys:$NL$(last_words)"
        say altered yes
        rm -f "$run/touched"
    fi
    conclude unchanged
}

plan() {
    before=$(installed_agent)
    current=${before%% *}
    note before "$before"
    say before "$before"
    for name in $refused; do
        [ -z "$(pm_installed "$name")" ] ||
            fail refused "This host has $name, which has to be upgraded together with its agent"
    done
    wait_for_manager
    pm_set_repository
    pm_refresh || fail repository "Could not refresh $repo_id at $repo_url:$NL$(last_words)"
    resolve
    say target "$package $target"
    if [ "$before" = "$package $target" ]; then
        find_owed_work
        [ -n "$finishing" ] || keep_repository_alone
        [ "$finishing" != hook ] || return 0
    fi
    check_fips
    check_direction
    [ -z "$downgrade" ] || say downgrade yes
    choose_packages
    check_holds
    check_transaction
    warn_of_implicit_server
}

conclude() {
    say outcome "$1"
    exit 0
}
