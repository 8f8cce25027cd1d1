"""Running a few lines of Ruby in a host's runtime, through a real run of orch."""

import json

from tests.runs import Runs

TYPE = """
import json, os

from orch_runner.api import Provider
from orch_runner.ruby.cache import Cache
from orch_runner.ruby.runtime import find_runtime

TYPE = {"attributes": {"name": {"type": "String"}, "asked": {"type": "String"}}}


class provider(Provider):
    def changes(self):
        asked, channel = json.loads(self.resource["asked"]), self.host.contents._channel
        cache = Cache(channel, asked["keep"])
        try:
            seen = {"folders": cache.folders(asked["archives"]), "scratch": cache.scratch()}
            seen["files"] = [sorted(os.listdir(folder)) for folder in seen["folders"]]
            if asked["code"]:
                runtime = find_runtime(channel, cache, asked["requires"])
                # Puppet and Facter must not reach the network that a plain host shares.
                offline = ["unshare", "-n"] if os.geteuid() == 0 else []
                argv = [*offline, *runtime.argv, "-e", asked["code"]]
                ended = self.host.commands.run(argv, env={**asked["env"], **runtime.env})
                seen.update(vars(runtime), stdout=ended.stdout.strip(), stderr=ended.stderr)
        finally:
            cache.close()
        self.resource.log(json.dumps(seen))
        return []
"""


class Probe:
    def __init__(self, orch, host):
        self.host = host
        self.runs = Runs(orch, host)
        orch.write("modules/probe/orch/types/ruby_probe.py", TYPE)

    def manifest(self, code="1", *, keep=True, requires=(), archives=(), env=None, beside=""):
        asked = {"code": code, "keep": keep, "requires": requires, "archives": archives}
        text = json.dumps(asked | {"env": env or {}}).replace("\\", "\\\\").replace("'", "\\'")
        return f"ruby_probe {{ 'it': asked => '{text}' }}\n{beside}"

    def __call__(self, code="1", *flags, **options):
        """The runtime's attributes, with `stdout`, `stderr`, `folders` and orch's `outcome`."""
        report = self.runs(self.manifest(code, **options), *flags)
        seen = json.loads(report.resources["Ruby_probe[it]"]["logs"][0]["message"])
        return seen | {"outcome": report.outcome}

    def failure(self, code="1", *flags, **options):
        return self.runs(self.manifest(code, **options), *flags, code=1).message("Ruby_probe[it]")
