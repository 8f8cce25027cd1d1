"""orch's side of puppet_catalogs.rb, with the same arguments.

This is what `orch run` does for each host, so checks and steps count too, as does a cold start.
"""

import json
import sys
import time
from pathlib import Path

from orchestrator.compile.compiler import Compiler
from orchestrator.compile.request import CompileRequest, HostProfile, Product, Recipe
from orchestrator.compile.sharing import SharedResults
from orchestrator.language.codebase import CodePaths

manifest, modulepath, hosts, catalogs = map(Path, sys.argv[1:])
fleet = [HostProfile(facts["fqdn"], facts) for facts in json.loads(hosts.read_text())]
began = time.perf_counter()
paths = CodePaths(manifest, modulepath=(modulepath,))
with Compiler(paths) as compiler:
    shared, recipe = SharedResults(), Recipe(paths)
    for host in fleet:
        request = CompileRequest(recipe, host)
        if not shared.find(request):
            shared.keep(request, compiler.compile(request))
    seconds = time.perf_counter() - began
    # The catalogs, to hold against Puppet's, are not part of a run.
    recipe = Recipe(paths, Product.CATALOG_WITH_SECRETS)
    found = [compiler.compile(CompileRequest(recipe, host)).catalog for host in fleet]
catalogs.write_text(json.dumps(found))
print(seconds)
