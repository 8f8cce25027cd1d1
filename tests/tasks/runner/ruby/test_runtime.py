"""Which Ruby a host's run gets, and what that Ruby can do."""

import json

import pytest

from tests.ruby_probe import Probe

pytestmark = pytest.mark.usefixtures("portable_runtime")

ABILITIES = r"""
%w[puppet facter puppet/resource_api fiddle openssl yaml json etc syslog zlib digest rexml/document
   net/http net/ftp bigdecimal].each { |name| require name }
%w[ORCH_STATE_DIR RUBYOPT RUBYLIB].each { |name| ENV.delete(name) }
certificate = OpenSSL::X509::Certificate.new(File.read("/root/own.pem"))
puts JSON.generate(
  puppet: Puppet.version,
  own_ruby: IO.popen([RbConfig.ruby, "-eprint 1"], err: %i[child out]).read == "1",
  pid: Fiddle::Function.new(Fiddle::Handle::DEFAULT["getpid"], [], Fiddle::TYPE_INT).call == $$,
  yaml: YAML.safe_load(Zlib.inflate(Zlib.deflate("a: \u00e9"))),
  trusts: OpenSSL::SSL::SSLContext::DEFAULT_CERT_STORE.verify(certificate),
  inherited: `env`.lines.grep(/ORCH_|LD_|SSL_|GEM_|runtime-/),
  libraries: File.read("/proc/self/maps").scan(%r{ (/.+\.so[.\d]*)$}).flatten.uniq,
  load_path: $LOAD_PATH,
)
"""
GLIBC = ("ld-linux", "libc.", "libm.", "libdl.", "libpthread.", "librt.", "libutil.", "libnss_")
OWN_CA = (
    "openssl req -x509 -newkey ed25519 -nodes -subj /CN=own -keyout /dev/null -out /root/own.pem"
)


@pytest.mark.slow
def test_the_portable_ruby_needs_only_glibc_and_trusts_what_the_host_does(
    orch, host, portable_runtime
):
    host.hide("ruby")
    host.install_python("3.6")
    host.run(f"{OWN_CA}; cd /etc/ssl/certs; cp ~/own.pem $(openssl x509 -hash -noout <~/own.pem).0")
    host.write("/srv/other/json.rb", "abort 'the wrong library'")
    host.restart_sshd(config='SetEnv ORCH_STATE_DIR="/srv/it\'s a $tate"')
    hostile = {"RUBYLIB": "/srv/other", "RUBYOPT": "-rmissing"}
    probe = Probe(orch, host)

    for _ in "compiling", "compiled":
        seen = probe(ABILITIES, env=hostile)

        found = json.loads(seen["stdout"])
        own = seen["argv"][0].removesuffix("bin/ruby")
        assert own.startswith("/srv/it's a $tate/ruby-1/runtime-")
        assert seen["description"] == f"Puppet {found['puppet']}, portable"
        assert (found["own_ruby"], found["pid"], found["trusts"]) == (True, True, True)
        assert (found["yaml"], found["inherited"]) == ({"a": "é"}, [])
        assert all(folder.startswith(own) for folder in found["load_path"])
        hosts_own = [path.split("/")[-1] for path in found["libraries"] if own not in path]
        assert "libc.so.6" in hosts_own
        assert [name for name in hosts_own if not name.startswith(GLIBC)] == []
        assert host.output("ls /srv/it*/ruby-1/*/compiled | wc -l") != "0"
    assert portable_runtime.record.size <= 15_000_000


def test_an_installed_puppet_is_used_where_it_will_do(orch, host):
    orch.env["ORCH_RUNTIME_DIR"] = str(orch.home / "runtimes")
    orch.env["ORCH_CONDA_CHANNEL"] = str(orch.home / "no-mirror")
    host.write("/usr/bin/puppet", "#!/usr/bin/ruby\n", 0o755)
    probe, api = Probe(orch, host), ["puppet/resource_api"]

    seen = probe("require 'puppet/version'; puts Puppet.version", requires=api)

    assert seen["description"] == f"Puppet {seen['stdout']}, installed"
    assert host.output("ls /var/lib/orch") == ""

    host.remove("/usr/lib/ruby/vendor_ruby/puppet/resource_api.rb")
    message = probe.failure(requires=api)
    assert "could not be built" in message
    assert "would do, if it had the package ruby-puppet-resource-api" in message

    # The vendors' layout wins over the distribution's.
    top = "/opt/puppetlabs/puppet"
    version = f"{top}/lib/ruby/vendor_ruby/puppet/version.rb"
    host.run(f"mkdir -p {top}/bin {top}/vendor_modules; cp /usr/bin/ruby {top}/bin/ruby")
    host.write(f"{top}/bin/puppet", f"#!{top}/bin/ruby\n", 0o755)
    host.write(version, "  PUPPETVERSION = '8.23.1'\n  IMPLEMENTATION = 'openvox'\n")
    gem = f"{top}/lib/ruby/vendor_gems/gems/puppet-resource_api-1.9.0"
    host.write(f"{gem}/lib/puppet/resource_api.rb", "")
    seen = probe(requires=api)
    assert (seen["description"], seen["argv"][0]) == (
        "OpenVox 8.23.1, installed",
        f"{top}/bin/ruby",
    )
    assert seen["module_folders"] == [f"{top}/vendor_modules"]

    host.restart_sshd(config="SetEnv GEM_PATH=/srv/rvm")
    assert probe("p ENV['GEM_PATH']")["stdout"] == "nil"

    host.remove("/usr/bin/puppet")
    host.write(version, "  PUPPETVERSION = '6.28.0'\n")
    assert "Puppet 6.28.0 is too old" in probe.failure()


def test_a_processor_without_a_runtime_is_told_what_to_install(orch, host):
    host.write("/usr/local/bin/python3", '#!/bin/sh\nexec linux32 /usr/bin/python3 "$@"\n', 0o755)

    message = Probe(orch, host).failure()

    assert f"no portable Ruby for {host.output('linux32 uname -m')} processors" in message
    assert "Install Puppet or OpenVox 7 or later on the target" in message
