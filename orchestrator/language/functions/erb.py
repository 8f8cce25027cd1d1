"""Functions that render ERB templates."""

import codecs
from functools import lru_cache
from pathlib import Path

from orchestrator.language.evaluation.calls import CallSite
from orchestrator.language.functions.registry import function
from orchestrator.language.modules import Modules
from orchestrator.language.values import PuppetError
from orchestrator.secrecy import concatenated
from orchestrator.textfiles import decode_text, read_bytes


@lru_cache(maxsize=4096)
def _read(modules: Modules, name: str) -> tuple[str, Path]:
    path = modules.find_file("templates", name)
    if path is None:
        raise PuppetError(
            f"Could not find template '{name}'; 'module/name' means module/templates/name"
        )
    data = read_bytes(path)
    # Puppet passes UTF-8's mark on to the result, and scripts for PowerShell 5.1 depend on that.
    mark = "\ufeff" if data.startswith(codecs.BOM_UTF8) else ""
    return mark + decode_text(data, str(path)), path


@function("template", "String*", context=True, legacy=True)
def template(site: CallSite, *names: str) -> str:
    from orchestrator.language.ruby_bridge.erb import render

    for name in names:
        site.refuse_climbing_fact(name)
    files = (_read(site.scope.compilation.loader.modules, name) for name in names)
    return concatenated([render(site, source, str(path)) for source, path in files])


@function("inline_template", "String*", context=True, legacy=True)
def inline_template(site: CallSite, *sources: str) -> str:
    from orchestrator.language.ruby_bridge.erb import render

    return concatenated([render(site, source, None) for source in sources])
