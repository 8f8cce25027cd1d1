"""A web server from public modules with nothing to change, against Puppet on the same host."""

import json
from collections.abc import Iterator

from benchmarks.bench import Bench, Project
from benchmarks.figures import Figure, faster_than
from benchmarks.measure import Sample, expect, take_turns
from tests.lab import Host, Lab, cache
from tests.lab.parts import call

_MODULES = ("apache", "concat", "logrotate", "memcached", "stdlib", "systemd", "inifile")
_SITE = r"""
class { 'apache': default_vhost => false, server_tokens => 'Prod' }
include apache::mod::status, apache::mod::headers, apache::mod::expires, apache::mod::proxy
['www', 'shop', 'blog', 'docs', 'wiki', 'static'].each |$name| {
  apache::vhost { "${name}.example.com":
    port => 80, docroot => "/var/www/${name}", headers => ['set X-Frame-Options DENY'],
    rewrites => [{ rewrite_rule => ['^/old/(.*) /$1 [R]'] }],
  }
  logrotate::rule { $name: path => "/var/log/${name}.log", rotate => '5' }
}
# The module says `latest`, for which orch would fetch apt's lists and Puppet would not.
Package <| title == 'logrotate' |> { ensure => installed }
class { 'memcached': max_memory => 64 }
# The apache module defines this fact in Ruby.
file { '/etc/motd': content => "Apache ${facts['apache_version']}\n" }
"""
_PACKAGES = "puppet-agent apache2 logrotate memcached"
_PUPPET = "puppet apply --detailed-exitcodes --modulepath=/srv/modules /srv/site.pp"


def figures(bench: Bench) -> Iterator[Figure]:
    with Lab() as lab:
        project = bench.project()
        host = prepare(lab, project)
        total = 0

        def orch() -> Sample:
            nonlocal total
            sample = project.orch("run", "-t", "all", "--format", "json", "--detailed-exitcodes")
            total = json.loads(sample.stdout)["items"][0]["value"]["summary"]["total"]
            return sample

        def puppet() -> Sample:
            return project.run("ssh", "-F", "ssh_config", host.address, _PUPPET)

        # Either would end with 2 if it found anything to change.
        times = take_turns({"orch": orch, "`puppet apply`": puppet}, bench.rounds)
    work = f"A web server of {total} resources with its Ruby facts, nothing to change"
    yield faster_than(work, times, "`puppet apply`", at_least=5)


def prepare(lab: Lab, project: Project) -> Host:
    """A booted host, whose network is private: Facter probes cloud metadata addresses."""
    host = lab.systemd_host("web1.example.test", hostname="web1.example.test")
    host.write("/etc/hosts", "127.0.0.1 localhost\n127.0.1.1 web1.example.test web1\n")
    lab.debian_archive().enable(host)
    install = f"apt-get install -y --no-install-recommends {_PACKAGES}"
    host.run(f"apt-get update && DEBIAN_FRONTEND=noninteractive {install}", timeout=900)
    project.use(lab, [host])
    host.write("/srv/site.pp", project.write("site.pp", _SITE).read_text())
    for folder in (project.folder / "modules", host.path("/srv/modules")):
        folder.mkdir()
        call("cp", "-rL", *(cache.puppet_modules() / name for name in _MODULES), folder)
    project.orch("run", "-t", "all")
    expect(host.read("/etc/motd").startswith("Apache 2."), "the Ruby fact to be resolved")
    expect(host.succeeds("systemctl is-active apache2"), "Apache to run")
    return host
