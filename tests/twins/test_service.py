import pytest

UNITS = r"""
unit() {
    {
        printf '[Service]\nExecStartPre=sh -c "echo %s >>/srv/t/starts"\n' "$1"
        printf "ExecStart=sleep infinity\n${2-[Install]\nWantedBy=multi-user.target}\n"
    } >/lib/systemd/system/$1.service
    systemctl daemon-reload
}
"""
SCRIPT = r"""
cat >/etc/init.d/old <<'END'
#!/bin/sh
### BEGIN INIT INFO
# Provides: old
# Required-Start:
# Required-Stop:
# Default-Start: 2 3 4 5
# Default-Stop: 0 1 6
### END INIT INFO
[ "$1" = status ] && exec test -e /run/old
echo "$1" >>/srv/t/calls
case $1 in start) touch /run/old;; stop) rm /run/old;; esac
END
chmod +x /etc/init.d/old
"""


def states(*units):
    show = "echo $u $(systemctl is-active $u) $(systemctl is-enabled $u)"
    return f"for u in {' '.join(units)}; do {show}; done; sort starts"


def test_awkward_units(twins):
    setup = """
        unit masked; systemctl mask masked
        unit hidden; systemctl enable --now hidden
        unit off; systemctl mask off
        unit static ''; unit static2 ''
        unit inst@
        unit failed; systemctl start failed; systemctl kill -s KILL failed
        unit suffix; systemctl enable --now suffix
        printf '[Timer]\\nOnCalendar=yearly\\n[Install]\\nWantedBy=timers.target\\n' \\
            >/lib/systemd/system/static.timer
        systemctl daemon-reload
    """
    manifest = """
        service { 'masked': ensure => running, enable => true }
        service { 'hidden': ensure => stopped, enable => mask }
        service { 'off': ensure => stopped, enable => false }
        service { 'static': ensure => running, enable => true }
        service { 'static2': enable => false }
        service { 'inst@one': ensure => true, enable => 'true' }
        service { 'failed': ensure => running }
        service { 'a title': name => 'suffix.service', ensure => false, enable => false }
        service { 'static.timer': ensure => running, enable => true }
        service { 'none': ensure => stopped, enable => false }
        service { 'never': enable => mask }
    """
    names = "masked hidden off static static2 inst@one failed suffix static.timer none never"
    twins(manifest, setup=UNITS + setup, state=states(names), code=2)
    twins(manifest, state=states(names), code=0)


def test_attributes_of_other_systems_are_ignored(twins):
    manifest = """
        service { 'foreign': ensure => running, flags => '-v', timeout => 60, control => 'X',
          manifest => '/x.xml', logonaccount => 'app', logonpassword => 'hunter22',
          hasrestart => false, hasstatus => false, pattern => 'none', path => '/none' }
    """
    twins(manifest, setup=UNITS + "unit foreign", state=states("foreign"), code=2)


def test_refreshes(twins):
    setup = "for u in up down late own listed ending; do unit $u; done\n"
    manifest = """
        notify { 'a': }
        Service { subscribe => Notify['a'] }
        service { ['up', 'down']: }
        service { 'late': ensure => running }
        service { 'ending': ensure => stopped }
        service { 'own': restart => 'echo reloaded >>/srv/t/starts' }
        service { 'listed': restart => ['/bin/sh', '-c', 'echo "from a list" >>/srv/t/starts'] }
    """
    setup += "systemctl start up own listed ending; rm starts"
    twins(manifest, setup=UNITS + setup, state=states("up down late own ending"), code=2)


@pytest.mark.parametrize("attributes", ["ensure => running", "enable => true"])
def test_a_unit_that_does_not_exist(twins, attributes):
    twins(f"service {{ 'typo': {attributes} }}", code=4)


def test_an_init_script(twins):
    manifest = "service { 'old': ensure => %s, enable => %s }"
    state = "cat calls; ls /etc/rc3.d | grep old"
    setup = f"{SCRIPT} systemctl daemon-reload"
    twins(manifest % ("running", "true"), setup=setup, state=state, code=2)
    twins(manifest % ("stopped", "false"), state=state, code=2)


def test_the_process_table(twins):
    manifest = """
        Service { provider => base }
        service { 'a': ensure => running, pattern => 'sleep[[:space:]]+700[[:digit:]]',
          start => 'touch /srv/t/started-again' }
        service { 'b': ensure => stopped, pattern => 'sleep 7010' }
        service { 'c': ensure => running, status => 'false', start => 'touch /srv/t/c' }
    """
    setup = "for n in 7001 7010; do systemd-run -q sleep $n; done"
    twins(manifest, setup=setup, state="ls; ps -C sleep -o args= | grep 70", code=2)


def test_an_edited_unit_is_read_anew(twins):
    both = twins(
        "service { 'edited': ensure => running }",
        setup=UNITS + "unit edited; systemctl start edited\n"
        "echo '# new' >>/lib/systemd/system/edited.service",
        state="systemctl show --value -p NeedDaemonReload edited",
        code=2,
        differs="Puppet reloads systemd only when it starts or restarts the unit",
    )
    assert (both.puppet.state, both.orch.state) == ("yes", "no")
