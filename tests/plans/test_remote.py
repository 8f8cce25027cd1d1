"""Plans on hosts behind SSH and WinRM."""

import pytest


@pytest.fixture
def run(orch):
    def run(host, body, *flags, code=0):
        orch.use(host)
        orch.write("bolt-project.yaml", "name: site\n")
        orch.write("plans/init.pp", f"plan site(TargetSpec $targets) {{\n{body}\n}}")
        return orch("plan", "run", "site", "-t", host.name, "--format=json", *flags, code=code).json

    return run


def test_apply_blocks_see_variables_facts_and_hiera_on_one_login(orch, run, shared_host):
    orch.write("hiera.yaml", "{version: 5, hierarchy: [{name: k, path: '%{facts.kernel}.yaml'}]}")
    orch.write("data/Linux.yaml", "site::word: hiera")
    orch.write("files/f", "served")
    orch.write(
        "manifests/init.pp",
        "class site($word) { file { \"/root/${word}\": source => 'puppet:///modules/site/f' } }",
    )
    logins = shared_host.logins
    value = run(
        shared_host,
        """
        $t = get_target($targets)
        $targets.apply_prep
        $t.set_var('v', 'var').set_var('both', 'lost').add_facts({role => 'fact'})
        $both = 'plan'
        $name = 'mine'
        $who = run_command('whoami', $t)
        $secret = Sensitive('hunter2')
        $runs = [true, false, false].map |$noop| {
          apply($t, _noop => $noop, _description => 'Configure') {
            include site
            $words = [$v, $both, $name, $facts['role'], $trusted['certname'],
                      $t.name, file::read('site/f'), $who.first['stdout']]
            file { '/root/out': content => $words.join(' ') }
            file { '/root/secret': content => $secret }
          }.first
        }
        $failed = apply($t, _catch_errors => true) { exec { '/bin/false': } }.first
        $wrong = apply($t, '_catch_errors' => true) { run_command('id', $t) }.first
        $unread = apply($t, _catch_errors => true) { file::read('site/none') }.first
        $raised = catch_errors() || { apply($t) { fail('no') } }
        return [
          [$t.facts['kernel'], $runs[0] =~ ApplyResult, $runs[0].action, $runs[2].message],
          $runs.map |$r| { [$r.report['status'], $r.report['noop']] },
          [$failed.error.kind, $wrong.error.kind, $unread.error.kind, $raised.kind],
          $wrong.error.msg, $runs,
        ]
        """,
    )
    assert value[:3] == [
        ["Linux", True, "apply", "changed: 0, failed: 0, unchanged: 3 skipped: 0, noop: 0"],
        [["unchanged", True], ["changed", False], ["unchanged", False]],
        ["bolt/resource-failure", "bolt/apply-error", "bolt/apply-error", "bolt/apply-failure"],
    ]
    assert "does not work in an apply() block" in value[3]
    assert "hunter2" not in str(value)
    assert shared_host.read("/root/out") == "var plan mine fact web1 web1 served root\n"
    assert shared_host.read("/root/hiera") == "served"
    assert shared_host.logins == logins + 1


def test_run_as_reaches_every_step_of_a_sub_plan(orch, run, shared_host):
    shared_host.add_user("app")
    orch.write("tasks/me.sh", "#!/bin/sh\nwhoami")
    orch.write(
        "plans/sub.pp",
        """plan site::sub(TargetSpec $targets) {
          write_file('x', '/tmp/written', $targets)
          apply($targets) { file { '/tmp/applied': ensure => file } }
          return parallelize([undef, root]) |$user| {
            run_task('site::me', $targets, _run_as => $user).first.message
          }
        }""",
    )
    body = "return run_plan('site::sub', $targets, _run_as => app)"
    assert run(shared_host, body) == ["app\n", "root\n"]
    assert shared_host.output("stat -c %U /tmp/written /tmp/applied").split() == ["app", "app"]


def test_reboot_waits_for_another_boot(orch, run, shared_host):
    """The tasks are stand-ins: the host is down for one look, and then restarts only once."""
    orch.write(
        "modules/reboot/tasks/init.sh",
        "#!/bin/sh\ntouch /tmp/down /tmp/booted; echo '{\"timeout\": 0}'",
    )
    orch.write(
        "modules/reboot/tasks/last_boot_time.sh",
        "#!/bin/sh\nrm /tmp/down && exit 1; ls /tmp/booted; exit 0",
    )
    call = "return run_plan(reboot, $targets, disconnect_wait => 0, retry_interval => 0, {})"
    (back,) = run(shared_host, call.format("message => bye"))
    assert back["value"] == {"_output": "rebooted"}
    assert "1 succeeded" in orch("history", "show").stdout
    late = run(shared_host, call.format("reconnect_timeout => 0"), code=1)
    assert late["kind"] == "bolt/reboot-failed"


def test_reboot_restarts_no_batch_before_the_last_is_back(orch, hosts):
    """The tasks are stand-ins, and the second host never boots again."""
    fleet = hosts(3)
    orch.use(*fleet)
    fleet[1].write("/tmp/broken", "")
    orch.write(
        "modules/reboot/tasks/init.sh",
        "#!/bin/sh\ntouch /tmp/told; [ -e /tmp/broken ] || touch /tmp/up; echo '{\"timeout\": 0}'",
    )
    orch.write("modules/reboot/tasks/last_boot_time.sh", "#!/bin/sh\nls /tmp/up; exit 0")
    waits = ["disconnect_wait=0", "reconnect_timeout=0"]
    rolling = ["--batch-size", "1", "--max-failures", "0"]
    outcome = orch("plan", "run", "reboot", *waits, *rolling, "-t", "all", "--format=json", code=1)

    assert [host.exists("/tmp/told") for host in fleet] == [True, True, False]
    assert outcome.json["msg"].endswith("restart: web2")
    assert outcome.json["details"]["result_set"][2]["value"]["_error"]["kind"] == "orch/not-started"


@pytest.mark.slow
def test_every_kind_of_step_over_winrm(orch, run, windows_host):
    orch.write("scripts/s.ps1", "param($Word) $Word")
    orch.write("tasks/t.ps1", "param([int]$n) @{twice = 2 * $n} | ConvertTo-Json")
    value = run(
        windows_host,
        r"""
        wait_until_available($targets)
        write_file('text', 'C:\in.txt', $targets)
        $text = run_command('Get-Content C:\in.txt', $targets).first['stdout'].strip
        apply($targets) { file { 'C:/out.txt': content => "${text} ${facts['kernel']}" } }
        return [
          run_script('site/scripts/s.ps1', $targets,
                     pwsh_params => {'Word' => hi}).first['stdout'].strip,
          run_task('site::t', $targets, n => 2).first['twice'],
          file::read(download_file('C:\out.txt', 'back', $targets).first['path']),
        ]
        """,
    )
    assert value == ["hi", 4, "text windows"]


@pytest.mark.slow
def test_resources_are_read_without_their_passwords(run, shared_host, portable_runtime):
    shared_host.add_user("reader", password="hunter2")
    found, unknown = run(
        shared_host,
        """
        return [get_resources($targets, [User, File['/tmp']])[0]['resources'],
                catch_errors() || { get_resources($targets, 'zpool') }]
        """,
    )
    state = {(each["type"], each["title"]): each["parameters"] for each in found}
    assert state["User", "reader"]["home"] == "/home/reader"
    assert state["User", "reader"]["password"] == "[redacted]"
    assert state["File", "/tmp"]["ensure"] == "directory"
    assert "puppetlabs/zfs_core" in unknown["details"]["result_set"][0]["value"]["_error"]["msg"]
