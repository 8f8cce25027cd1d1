"""One manifest, one run, over SSH and WinRM."""

MANIFEST = """
$windows = $facts['os']['family'] == 'windows'
$root = $windows ? { true => 'C:/app', default => '/opt/app' }
$shell = $windows ? { true => powershell, default => shell }

file { $root: ensure => directory }
file { "${root}/motd": content => "${trusted['certname']} runs ${kernel} ☃\\n" }
ini_setting { 'port': path => "${root}/app.ini", section => 'main', setting => 'port', value => 80 }
host { 'db.example.com': ip => '192.0.2.5' }
exec { 'reload':
  command     => 'mkdir reloaded',
  provider    => $shell,
  cwd         => $root,
  refreshonly => true,
  subscribe   => [File["${root}/motd"], Ini_setting['port']],
}
if $windows {
  registry_key { 'HKLM\\Software\\App': }
  registry_value { 'HKLM\\Software\\App\\Port': type => dword, data => 80 }
}
"""


def test_one_run_converges_both_and_the_second_changes_nothing(lab, orch):
    linux, windows = lab.hosts(2), lab.windows_host()
    orch.use(*linux, windows)
    orch.write("site.pp", MANIFEST)

    orch("run", "-t", "all", "--detailed-exitcodes", code=2)

    assert linux[1].read("/opt/app/motd") == "web2 runs Linux ☃\n"
    assert windows.read("C:/app/motd") == "win1 runs windows ☃\n"
    assert linux[0].exists("/opt/app/reloaded")
    assert windows.exists("C:/app/reloaded")
    orch("run", "-t", "all", "--detailed-exitcodes", code=0)

    said = orch("command", "'snø ☃'; exit 3010", "-t", "win1", "--format", "json", code=1)
    value = said.items["win1"]["value"]
    assert (value["stdout"].strip(), value["exit_code"]) == ("snø ☃", 3010)

    facts = orch("facts", "-t", "win1", "--format", "json", code=0).items["win1"]["value"]
    assert (facts["osfamily"], facts["architecture"]) == ("windows", "x64")
    assert facts["os"]["release"]["major"]
    assert facts["identity"]["user"]
    assert facts["fqdn"].startswith(facts["networking"]["hostname"])


def test_what_windows_lacks_is_refused_before_any_change(orch, windows_host):
    orch.use(windows_host)
    code = "file { 'C:/first': ensure => file }\ncron { 'x': command => 'y' }"
    done = orch("run", "-e", code, "-t", "win1", code=1)
    assert "does not support 'cron' on Windows" in done.stdout
    assert not windows_host.exists("C:/first")
