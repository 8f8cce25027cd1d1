"""A different secret in every place that takes one, and a search of all that orch leaves."""

import base64
import json
import re
import subprocess

SECRET = re.compile(r"hush-[\w-]+")
# Lists every command line on the host, again and again, from inside it.
WATCH = "while [ ! -e /srv/stop ]; do cat /proc/[0-9]*/cmdline; sleep 0.05; done >/srv/seen 2>&1 &"
HIERA = "version: 5\nhierarchy: [{name: A, path: a.eyaml, lookup_key: eyaml_lookup_key}]"
MANIFEST = """
$sealed = lookup('sealed')
$lines = lookup('lines')
notice("it is ${sealed}")
File { ensure => file }
file { '/srv/m/content': content => Sensitive('hush-content') }
file { '/srv/m/epp': content => inline_epp('<%= $a %>', {a => Sensitive('hush-epp')}) }
file { '/srv/m/refused': content => Sensitive('hush-refused'), validate_cmd => '/bin/cat % /no' }
file { '/srv/m/url': source => "http://me:hush-url@${closed}/a" }
file { '/srv/m/deferred': content => Sensitive(Deferred('file', ['/srv/m/token'])) }
file { '/srv/m/sealed': content => "password=${sealed}\\n" }
file { '/srv/m/lines': content => $lines.regsubst('^', '  ', 'G') }
notify { 'a': message => Sensitive('hush-notify') }
notify { 'b': message => Deferred('upcase', [Sensitive('hush-deferred')]) }
notify { "titled ${sealed}": }
file_line { 'a': path => '/srv/m/line', line => Sensitive('hush-line') }
ini_setting { 'a': path => '/srv/m/ini', setting => a, value => Sensitive('hush-ini') }
ini_setting { 'b': path => '/srv/m/old', setting => a, value => $sealed }
ini_subsetting { 'a':
  path => '/srv/m/sub', setting => a, subsetting => b, value => Sensitive('hush-sub'),
}
concat_file { ['/srv/m/joined', '/srv/m/joined-old']: }
concat_fragment { 'a': target => '/srv/m/joined', content => Sensitive('hush-fragment') }
concat_fragment { 'b': target => '/srv/m/joined-old', content => $sealed }
exec { 'a': command => Sensitive('echo hush-exec; sleep 0.2; false'), provider => shell }
exec { 'b': command => 'echo $A; false', environment => Sensitive('A=hush-env'), provider => shell }
exec { 'c': command => "echo ${sealed}; sleep 0.2; false", provider => shell }
exec { 'true': unless => Sensitive('sleep 0.2; : hush-unless'), path => '/bin' }
user { 'bot': ensure => present, password => 'hush-hash' }
cron { 'a': command => Sensitive('echo hush-cron'), environment => Sensitive('A=hush-cron-env') }
host { 'a': ip => '192.0.2.1', comment => Sensitive('hush-host'), target => '/srv/m/hosts' }
mount { '/a':
  ensure => present, device => a, fstype => cifs, target => '/srv/m/fstab',
  options => Sensitive('password=hush-mount'),
}
mailalias { 'a': recipient => Sensitive('hush-alias'), target => '/srv/m/aliases' }
nagios_command { 'a': command_line => Sensitive('a hush-nagios'), target => '/srv/m/nagios' }
ssh_authorized_key { 'a': type => rsa, key => Sensitive('hush-key'), target => '/srv/m/keys' }
yumrepo { 'a':
  baseurl => "http://me:hush-baseurl@${closed}/", password => 'hush-yum', enabled => 0,
  proxy_password => Sensitive('hush-proxy'),
}
vcsrepo { '/srv/m/git': source => "http://me:hush-git@${closed}/a.git" }
"""
PLAN = """plan site(TargetSpec $targets, Sensitive[String] $word) {
  out::message($word)
  run_task('site', $targets, word => $word, _catch_errors => true)
  run_command('sleep 0.2', $targets, _env_vars => {'A' => $word.unwrap})
  $sealed = lookup('sealed')
  return apply($targets, _catch_errors => true) {
    notice($sealed)
    notify { "a ${sealed}": message => $word }
    exec { "/bin/false ${sealed}": }
  }
}"""


def seal(orch, **values):
    def openssl(command, text=None):
        arguments = ["openssl", *command.split()]
        return subprocess.check_output(arguments, input=text, cwd=orch.project / "keys")

    orch.write("hiera.yaml", HIERA)
    (orch.project / "keys").mkdir()
    pair = "-keyout private_key.pkcs7.pem -out public_key.pkcs7.pem"
    openssl(f"req -x509 -newkey rsa:2048 -nodes -subj / {pair}")
    encrypt = "smime -encrypt -binary -aes256 -outform DER public_key.pkcs7.pem"
    data = {
        key: f"ENC[PKCS7,{base64.b64encode(openssl(encrypt, text.encode())).decode()}]"
        for key, text in values.items()
    }
    orch.write("data/a.eyaml", json.dumps(data))


def write_inventory(orch, host, closed):
    orch.use(host)
    at = f"{host.address}:{host.port}"
    sudo = {"run-as": "root", "sudo-password": "hush-login"}
    key = host.lab.key.read_text()

    def target(name, uri=f"dev@{at}", **ssh):
        return {"name": name, "uri": f"ssh://{uri}", "config": {"ssh": ssh}}

    winrm = {"user": "a", "password": "hush-winrm"}
    targets = [
        target("web1", password="hush-login", **sudo),
        target("wrong", password="hush-wrong"),
        target("sudo", password="hush-login", **sudo | {"sudo-password": "hush-sudo"}),
        target("uri", f"dev:hush-uri@{at}"),
        target("keyed", f"root@{at}", **{"private-key": {"key-data": key}}),
        target("badkey", **{"private-key": {"key-data": "hush-key-data"}}),
        target("plugin", password={"_plugin": "env_var", "var": "WORD"}),
        {"name": "win", "uri": f"winrm://{closed}", "config": {"winrm": winrm}},
    ]
    orch.write("inventory.yaml", json.dumps({"targets": targets}))
    orch.env["WORD"] = "hush-plugin"
    return key.splitlines()[2]


def test_no_secret_shows_anywhere(orch, lab):
    host = lab.host()
    closed = f"{lab.new_address()}:81"
    host.add_user("dev", password="hush-login", sudo="password")
    key_line = write_inventory(orch, host, closed)
    seal(orch, sealed="hush-sealed", lines="hush-first-line\nhush-second-line")
    orch.write("bolt-project.yaml", "name: site")
    orch.write("site.pp", f"$closed = '{closed}'{MANIFEST}")
    orch.write("plans/init.pp", PLAN)
    orch.write("tasks/init.sh", '#!/bin/sh\necho "$PT_word"; cat >&2; sleep 0.2; exit 1')
    word = {"word": {"type": "String", "sensitive": True}}
    orch.write("tasks/init.json", json.dumps({"parameters": word}))
    host.run(
        "mkdir -p /srv/m /etc/yum.repos.d; cd /srv/m; echo hush-token >token; touch line;"
        "for f in sealed old joined-old; do echo 'a = hush-former' >$f; done"
    )
    host.run(f"({WATCH}) >/dev/null 2>&1 </dev/null")
    ad_hoc = f"ssh://dev:hush-ad-hoc@{host.address}:{host.port}"
    commands = [
        (1, "command", "sleep 0.2", "--env-var", "A=hush-env-var", "-t", f"all,{ad_hoc}"),
        (1, "command", "true", "--password=hush-flag", "--sudo-password=hush-flag2", "-t", "uri"),
        (1, "command", "true", "--password-prompt", "-t", "uri", "--format=json"),
        (0, "run", "--noop", "--diff", "-t", "web1"),
        (1, "run", "--diff", "-t", "web1", "--format=json"),
        (1, "task", "run", "site", "word=hush-task", "-t", "web1", "--stream"),
        (0, "plan", "run", "site", "word=hush-plan", "-t", "web1"),
        (2, "plan", "run", "site", "word=hush-plan", "other=hush-other", "-t", "web1"),
        (0, "graph", "-t", "keyed"),
        (2, "validate", "-e", "file { '/a': mode => Sensitive('hush-mode') }"),
        (2, "validate", "-e", "fail(lookup('sealed'))"),
        (0, "compile", "-t", "keyed", "-e", "notify { lookup('sealed'): message => Sensitive(1) }"),
    ]
    found = {}
    for code, *words in commands:
        flags = ("-v", "--log-file", "log")
        found[" ".join(words)] = repr(orch(*words, *flags, input="hush-prompt\n", code=code))
    found["inventory"] = repr(orch("inventory", "show", "--detail", code=0))
    found["history"] = repr(orch("history", "--format=json", code=0))
    host.run("touch /srv/stop")
    for path in (orch.project / "log", *orch.home.rglob("*")):
        if path.is_file():
            found[path.name] = path.read_text(errors="replace")
    found["processes"] = host.path("/srv/seen").read_text(errors="replace")
    # Backups hold what a file held before, for root alone.
    left = "grep -rhao --exclude-dir=backups 'hush-[a-z-]*' /tmp /var/tmp /var/lib/orch /home /root"
    found["leftovers"] = host.output(left, check=False)

    assert "sleep\x000.2" in found["processes"]
    assert host.read("/srv/m/sealed") == "password=hush-sealed\n"
    leaks = {where: set(SECRET.findall(text.lower())) for where, text in found.items()}
    assert {where: secrets for where, secrets in leaks.items() if secrets} == {}
    assert not any(key_line in text for text in found.values())


def test_derived_secrets_and_logins_do_not_show(orch, host):
    orch.use(host)
    seal(orch, sealed="hush-a b", short="q7z")
    orch.write(
        "site.pp",
        """
        $sealed = lookup('sealed')
        $forms = [shell_escape($sealed), to_json($sealed), base64('encode', $sealed, 'strict')]
        ($forms + lookup('short')).each |$at, $form| {
          file { "/srv/${at}": content => "key=${form}\\n" }
          notify { "${at} ${form}": }
        }
        file { '/srv/app.conf':
          content => inline_epp("a 1;\\npin <%= \\$a %>;\\n", {a => Sensitive('x9y')}),
        }
        -> exec { 'test': command => '/bin/sh -c "cat /srv/app.conf /srv/[0-3]; false"' }
        file { '/srv/url': content => "https://app:hush-url@db\\n" }
        notify { 'https://app:hush-title@db': }
        define account($password) { user { $title: password => $password } }
        account { 'bot': password => 'hush-pw' }
        service { 'none': logonpassword => 'hush-logon' }
        vcsrepo { '/srv/none': ensure => absent, basic_auth_password => 'hush-git' }
        """,
    )
    shown = repr(orch("run", "-t", "web1", "--diff", code=1))
    shown += repr(orch("compile", "-t", "web1", code=0))
    assert re.findall(r"hush|aHVzaC|q7z|x9y", shown) == []
    assert "+https://app:[redacted]@db" in shown
    assert "Notify[3 [redacted]]" in shown
    assert host.read("/srv/2") == "key=aHVzaC1hIGI=\n"


def test_old_private_content_shows_only_on_request(orch, host):
    orch.use(host)
    host.run(
        "cd /srv; echo hush-closed >closed; echo 'a = hush-ini' >ini; chmod 600 closed ini;"
        "mkdir -m 700 folder; echo hush-inside >folder/a; echo public >open"
    )
    manifest = """
        file { '/srv/former': content => %s }
        ini_setting { 'b': path => '/srv/shared', setting => b, value => %s }
    """
    secrets = ("Sensitive('hush-former')", "Sensitive('hush-value')")
    orch("run", "-t", "web1", "-e", manifest % secrets, code=0)
    orch.write(
        "site.pp",
        manifest % ('"new\\n"', "new")
        + """
        file { ['/srv/closed', '/srv/folder/a', '/srv/open']: content => "new\\n", mode => '0644' }
        ini_setting { 'a': path => '/srv/ini', setting => a, value => new }
        """,
    )
    revealed = orch("run", "-t", "web1", "--noop", "--diff", "--show-sensitive", code=0).stdout
    assert len(set(SECRET.findall(revealed))) == 5
    shown = orch("run", "-t", "web1", "--diff", code=0).stdout
    assert SECRET.findall(shown) == []
    assert ("-public" in shown, shown.count("+new")) == (True, 4)
    later = orch("run", "-t", "web1", "--diff", "-e", manifest % ("later", "new"), code=0).stdout
    assert "-new" in later


def test_a_plan_shows_no_secret_that_it_has_unwrapped(orch):
    orch.write("bolt-project.yaml", "name: site")
    orch.write(
        "plans/init.pp",
        """plan site(Sensitive[String] $word) {
          $loud = $word.unwrap.upcase
          out::message("it is ${loud}")
          $ran = run_command("echo ${loud}; false", 'localhost', _catch_errors => true)
          return { same => $ran.first['stdout'] == "${loud}\\n", ran => $ran, word => $loud }
        }""",
    )
    command = ("plan", "run", "site", "word=hush-word")
    shown = repr(orch(*command, "--stream", code=0))
    assert "same: true" in shown
    assert "hush" not in (shown + repr(orch("history", "--format=json", code=0))).lower()
    assert orch(*command, "--show-sensitive", "--format=json", code=0).json["word"] == "HUSH-WORD"
