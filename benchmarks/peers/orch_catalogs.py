"""orch's side of puppet_catalogs.rb, with the same arguments.

This is what `orch run` does for each host, so checks and steps count too, as does a cold start.
"""

import json
import sys
import time
from pathlib import Path

from orchestrator.catalog.sharing import SharedCatalogs
from orchestrator.catalog.site import Site
from orchestrator.catalog.tags import TagFilter
from orchestrator.language.catalog_json import catalog_to_data

manifest, modulepath, hosts, catalogs = map(Path, sys.argv[1:])
fleet = json.loads(hosts.read_text())
began = time.perf_counter()
site = Site(
    manifest=manifest, code=None, modulepath=[modulepath], project_module=None, hiera_config=None
)
shared = SharedCatalogs(site, TagFilter())
seconds = time.perf_counter() - began
texts = []
for facts in fleet:
    began = time.perf_counter()
    catalog, _ = shared.prepare(facts["fqdn"], facts, {}, "posix")
    seconds += time.perf_counter() - began
    texts.append(json.dumps(catalog_to_data(catalog, reveal_sensitive=True)))
catalogs.write_text(f"[{','.join(texts)}]")
print(seconds)
