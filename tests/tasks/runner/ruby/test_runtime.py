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
