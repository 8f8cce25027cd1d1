"""orch's side of puppet_catalogs.rb, with the same arguments.

This is what `orch run` does for each host, so checks and steps count too, as do the first compile
and the start of workers. As in a user's later runs, the parse cache has the modules.
"""

import gc
import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import trio

from orchestrator.compile.pool import CompilePool
from orchestrator.compile.request import CompileRequest, HostProfile, Product, Recipe
from orchestrator.compile.result import CompileResult
from orchestrator.fleet.window import DEFAULT_CONCURRENCY
from orchestrator.language.codebase import CodePaths
from orchestrator.language.host.built_ins import Server


async def compile_all(recipe: Recipe) -> dict[str, CompileResult]:
    async def work(hosts: Iterator[HostProfile]) -> None:
        for host in hosts:
            results[host.certname] = await pool.compile(CompileRequest(recipe, host))

    pool, waiting = CompilePool(), iter(fleet)
    results: dict[str, CompileResult] = {}
    async with trio.open_nursery() as workers:
        workers.start_soon(pool.run)
        async with trio.open_nursery() as window:
            for _ in range(DEFAULT_CONCURRENCY):
                window.start_soon(work, waiting)
        workers.cancel_scope.cancel()
    return results


gc.set_threshold(100_000, 3, 3)  # As the command line does.
manifest, modulepath, hosts, catalogs = map(Path, sys.argv[1:])
fleet = [HostProfile(facts["fqdn"], facts) for facts in json.loads(hosts.read_text())]
paths = CodePaths(manifest, modulepath=(modulepath,), server=Server(major_version=7))
began = time.perf_counter()
trio.run(compile_all, Recipe(paths))
seconds = time.perf_counter() - began
# The catalogs, to hold against Puppet's, are not part of a run.
found = trio.run(compile_all, Recipe(paths, Product.CATALOG_WITH_SECRETS))
catalogs.write_text(json.dumps([found[host.certname].catalog for host in fleet]))
print(seconds)
