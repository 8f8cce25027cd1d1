"""Control repositories: environment.conf, environments, classifiers and what a server provides."""

import json
import subprocess

import pytest

TELL = """notify { "${environment} ${lookup('word')} ${profile::base::from}": }"""


def control_repo(orch, folder=".", word="main"):
    orch.write(
        f"{folder}/environment.conf",
        "# A comment\nmodulepath = site-*:modules:$basemodulepath\nmanifest = 'entry/site.pp'\n"
        "config_version = 'bin/version $environmentpath $environment'\nenvironment_timeout = 0\n",
    )
    orch.write(f"{folder}/entry/site.pp", f"include profile::base {TELL}")
    orch.write(
        f"{folder}/site-own/profile/manifests/base.pp", f"class profile::base {{ $from = {word} }}"
    )
    orch.write(f"{folder}/hiera.yaml", "{version: 5, hierarchy: [{name: a, path: common.yaml}]}")
    orch.write(f"{folder}/data/common.yaml", f"word: {word}")
    orch.write(f"{folder}/bin/version", '#!/bin/sh\ncat "$1/$2/data/common.yaml"').chmod(0o755)


def targets(orch, **variables):
    listed = [{"name": name, "vars": each} for name, each in variables.items()]
    orch.write("inventory.yaml", json.dumps({"targets": listed, "config": {"transport": "local"}}))


def preview(orch, *flags, code=0):
    done = orch("run", "-t", "all", "--noop", "--format=json", *flags, code=code)
    values = {name: item["value"] for name, item in done.items.items()}
    return {
        name: [each["resource"][7:-1] for each in value.get("resources", ())] or value["_error"]
        for name, value in values.items()
    }, values


def git(orch, *arguments):
    who = ["-c", "user.name=T", "-c", "user.email=t@example.com"]
    subprocess.run(["git", *who, *arguments], cwd=orch.project, check=True, capture_output=True)


def test_a_folder_with_environment_conf_is_a_project(orch):
    control_repo(orch)
    targets(orch, a={})
    said, values = preview(orch)
    assert said == {"a": ["production main main"]}
    assert (values["a"]["environment"], values["a"]["config_version"]) == (
        "production",
        "word: main",
    )
    below = orch("validate", "--format=json", cwd=orch.project / "data", code=0)
    assert below.json["nodes"][0]["resources"] == 1


def test_one_run_serves_folders_and_branches(orch):
    control_repo(orch, word="branch")
    git(orch, "init", "-b", "feature/new-1")
    git(orch, "add", ".")
    git(orch, "commit", "-m", "1")
    git(orch, "checkout", "-b", "work")
    control_repo(orch, word="edited")
    control_repo(orch, "environments/staging", word="folder")
    named = {"b": "staging", "c": "feature/new-1", "d": "work"}
    targets(orch, a={}, **{name: {"node_environment": each} for name, each in named.items()})
    assert preview(orch)[0] == {
        "a": ["production edited edited"],
        "b": ["staging folder folder"],
        "c": ["feature_new_1 branch branch"],
        "d": ["work edited edited"],
    }
    chosen = preview(orch, "--environment=feature_new_1")[0]
    assert {each[0] for each in chosen.values()} == {"feature_new_1 branch branch"}
    assert (
        orch("lookup", "word", "-t", "b", "--format=json").items["b"]["value"]["value"] == "folder"
    )
    assert "Did you mean 'staging'" in orch("validate", "--environment=stagin", code=2).stderr


ENC = """#!/bin/sh
case $1 in
  a) echo '{classes: {web: {port: 81}, base: }, parameters: {site: enc, kernel: mine}}';;
  b) printf -- '---\\n:classes: [base]\\n:environment: staging\\n:parameters:\\n  site: enc\\n';;
  silent) ;;
  *) echo 'no such node' >&2; exit 3;;
esac
"""
CLASSES = """
class base { notify { "base ${environment} ${site} ${trusted['external']['rack']}": } }
class web(Integer $port = 80) { notify { "web ${port} ${kernel}": } }
node default { notify { 'node': } }
"""


def test_a_classifier_gives_classes_parameters_and_the_environment(orch):
    orch.write("enc", ENC).chmod(0o755)
    orch.write("external", '#!/bin/sh\necho "{\\"rack\\": \\"r-$1\\"}"').chmod(0o755)
    orch.write("bolt-project.yaml", "trusted-external-command: external\norch: {enc: enc}")
    for folder in (".", "environments/staging"):
        orch.write(f"{folder}/manifests/site.pp", CLASSES)
    targets(orch, a={}, b={"site": "own"}, silent={}, unknown={})
    said, _ = preview(orch, code=1)
    assert said["a"] == ["node", "web 81 mine", "base production enc r-a"]
    assert said["b"] == ["node", "base staging own r-b"]
    assert "exited with 3 for unknown. no such node" in said["unknown"]["msg"]
    assert said["silent"]["kind"] == "orch/classification-failed"
    assert preview(orch, "-e", "notify { $site: }", code=1)[0]["a"] == ["enc"]


def test_an_unknown_variable_is_an_error_unless_puppet_7_is_asked_for(orch):
    code = 'file { "${tpyo}/": ensure => directory, purge => true, recurse => true }'
    assert "--puppet-version 7" in orch("validate", "-e", code, code=2).stderr
    assert "Unknown variable" in orch("validate", "-e", code, "--puppet-version=7", code=0).stderr
    targets(orch, a={})
    versions = (
        """notify { "${puppetversion} ${inline_template('<%= Puppet.version %>')} ${kernel}": }"""
    )
    assert preview(orch, "-e", versions)[0]["a"] == ["8.10.0 8.10.0 Linux"]
    orch.write("bolt-project.yaml", "orch: {puppet-version: 7}")
    assert preview(orch, "-e", versions)[0]["a"] == ["7.23.0 7.23.0 Linux"]


def test_generated_values_are_kept_privately_in_the_project(orch):
    orch.write(
        "modules/m/lib/puppet/functions/m/kept.rb",
        """Puppet::Functions.create_function(:'m::kept') do
             def kept
               path = File.join(Puppet[:vardir], 'password')
               File.write(path, rand.to_s) unless File.exist?(path)
               File.read(path)
             end
           end""",
    )
    orch.write(
        "bolt-project.yaml",
        "orch: {server-facts: {servername: old.example}, settings: {server: s}}",
    )
    code = """notice(m::kept(), $servername, $settings::server)"""
    first, second = (orch("validate", "-e", code, code=0).stderr for _ in range(2))
    vardir = orch.project / ".orch/vardir"
    assert f"{(vardir / 'password').read_text()} old.example s" in first
    assert "copy it here" in first and "copy it here" not in second
    assert vardir.stat().st_mode & 0o777 == 0o700
    git(orch, "init")
    git(orch, "check-ignore", vardir / "password")


def test_a_folder_has_all_its_files_checked(orch):
    control_repo(orch)
    assert orch("validate", ".", "--format=json", code=0).json["files"] == 4
    broken = {
        "site-own/profile/manifests/unused.pp": "class profile::unused {\n  $a = = 1 }",
        "site-own/profile/templates/a.epp": "text\n<% if { %>",
        "site-own/profile/templates/test/b.erb": "text\n<% end ) %>",
        "data/nodes/other.yaml": "a: 1\n b: [",
    }
    for name, text in broken.items():
        orch.write(name, text)
    orch.write("site-own/profile/spec/fixtures/meant.pp", "= =")
    said = orch("validate", ".", code=2).stderr
    assert [name for name in broken if f"{name}:2" not in said] == []
    assert "meant.pp" not in said


def test_what_would_break_in_puppet_8_is_listed(orch):
    control_repo(orch)
    targets(orch, a={"rack": 1})
    orch.write("entry/site.pp", "$top = '1' + 1\ninclude profile::base")
    orch.write(
        "site-own/profile/manifests/unused.pp",
        """class profile::unused($own = $top) inherits profile::base {
          [1].each |$each| { notice($each, $own, $from, $rack, $::osfamily, $profile::base::from) }
          notice($tpyo, $profile::base::form)
          $hash = {a => 1, 'a' => 2}
        }""",
    )
    found = orch("validate", "--for-puppet-8", "--format=json", code=2).json["breaks_in_puppet_8"]
    assert [(each["line"], each["message"].split()[-1]) for each in found] == [
        (1, "1"),
        (3, "'tpyo'"),
        (3, "'profile::base::form'"),
        (4, "once"),
    ]


@pytest.mark.parametrize("text", ["modulepath site", "\ufeffmanifest = gone.pp\r\n"])
def test_a_wrong_environment_conf_is_named(orch, text):
    orch.write("environment.conf", text)
    assert "environment.conf" in orch("validate", code=2).stderr


def test_data_that_only_a_servers_hiera_yaml_would_find_stops_the_host(orch):
    orch.write("environment.conf", "")
    orch.write("manifests/site.pp", "class a($word = own) { notify { $word: } } include a")
    orch.write("hieradata/common.yaml", "b::word: unused")
    orch.write("hieradata/broken.yaml", "[")
    targets(orch, a={})
    assert preview(orch)[0] == {"a": ["own"]}
    orch.write("hieradata/nodes/a.yaml", "a::word: meant")
    error = preview(orch, code=1)[0]["a"]
    assert error["kind"] == "orch/missing-input"
    assert "hieradata/nodes/a.yaml:1: 'a::word' is set here, but no hiera.yaml" in error["msg"]
    orch.write("hiera.yaml", "{version: 5, hierarchy: []}")
    assert preview(orch)[0] == {"a": ["own"]}


def test_a_control_repository_does_not_hide_the_module_of_its_own_name(orch):
    control_repo(orch)
    orch.write("bolt-project.yaml", "name: profile")
    orch("validate", code=0)


def test_the_invented_host_has_an_agent_for_code_that_manages_it(orch):
    orch("validate", "-e", "notice(versioncmp($aio_agent_version, '7'))", code=0)


def test_a_hiera_yaml_that_hiera_never_reads_is_not_held_to_its_rules(orch):
    control_repo(orch)
    for folder in ("docker", "data/roles", "site-own/profile/data/app"):
        orch.write(f"{folder}/hiera.yaml", ":hierarchy: [common]")
    orch("validate", ".", code=0)
    orch.write("modules/data_only/hiera.yaml", ":hierarchy: [common]")
    assert "data_only/hiera.yaml:1: version 3" in orch("validate", ".", code=2).stderr


def test_code_is_held_against_puppet_8_without_a_readable_inventory(orch):
    control_repo(orch)
    orch.write("inventory.yaml", "targets: {_plugin: absent}")
    assert "variables count as unknown" in orch("validate", "--for-puppet-8", code=0).stderr
