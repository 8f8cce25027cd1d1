"""Compiling in the test's own process."""

from orchestrator.catalog.tags import TagFilter
from orchestrator.compile.compiler import Compiler
from orchestrator.compile.request import CompileRequest, HostProfile, Product, Recipe
from orchestrator.facts.legacy import with_legacy_facts
from orchestrator.facts.saved import STAND_IN_FACTS
from orchestrator.language.codebase import Codebase, CodePaths
from orchestrator.language.host.built_ins import Server
from orchestrator.language.host.inputs import HostInputs
from orchestrator.runtime.own_ruby import find_ruby

_open = []
# Most tests compare with the Puppet that is installed here.
PUPPET_7 = Server(major_version=7)


def _alone(new):
    """Ends the Ruby of earlier tests' code, which starts again if it is needed."""
    while _open:
        _open.pop().close()
    _open.append(new)
    return new


class Code:
    """The language alone, with the resource types of `find_type` and the facts as given."""

    def __init__(self, *, find_type=lambda _: None, settings=None, server=PUPPET_7, **paths):
        self.codebase = Codebase(CodePaths(server=server, **paths), find_type, find_ruby)
        self._settings = settings

    def compile(self, node, facts, variables=None, identity=None):
        if self.codebase not in _open:
            _alone(self.codebase)
        return self.codebase.compile(
            HostInputs(node, facts, variables, identity, server=self.codebase.server),
            self._settings,
        )


class Site:
    """With orch's own types and checks, and legacy facts."""

    def __init__(self, *, modulepath=(), server=PUPPET_7, **paths):
        self.paths = CodePaths(modulepath=tuple(modulepath), server=server, **paths)
        self.compiler = _alone(Compiler(self.paths))

    def compile(self, node, facts):
        return self.compiler.codebase.compile(
            HostInputs(node, with_legacy_facts(facts), server=self.paths.server)
        )

    def request(self, node, facts, variables=None, platform="posix", **recipe):
        host = HostProfile(node, facts, variables or {}, platform=platform)
        return CompileRequest(Recipe(self.paths, **recipe), host)

    def result(self, node="host", facts=STAND_IN_FACTS, **request):
        return self.compiler.compile(self.request(node, facts, **request))

    def catalog(self, node, facts):
        return self.result(node, facts, product=Product.CATALOG_WITH_SECRETS).catalog


def steps_of(code, *, tags=(), skip_tags=(), modules=None, platform="posix"):
    site = Site(code=code, modulepath=[modules] if modules else [])
    return site.result(platform=platform, tags=TagFilter.parse(tags, skip_tags)).steps
