"""Functions that render ERB templates."""

from functools import lru_cache
from pathlib import Path

from orchestrator.language.evaluation.calls import CallSite
from orchestrator.language.functions.registry import function
from orchestrator.language.modules import Modules, read_verbatim
from orchestrator.language.values import PuppetError


@lru_cache(maxsize=4096)
def _read(modules: Modules, name: str) -> tuple[str, Path]:
    path = modules.find_file("templates", name)
    if path is None:
        raise PuppetError(
            f"Could not find template '{name}'; 'module/name' means module/templates/name"
        )
    return read_verbatim(path), path


@function("template", "String*", context=True, legacy=True)
def template(site: CallSite, *names: str) -> str:
    from orchestrator.language.ruby_bridge.erb import render

    files = (_read(site.scope.compilation.loader.modules, name) for name in names)
    return "".join(render(site, source, str(path)) for source, path in files)


@function("inline_template", "String*", context=True, legacy=True)
def inline_template(site: CallSite, *sources: str) -> str:
    from orchestrator.language.ruby_bridge.erb import render

    return "".join(render(site, source, None) for source in sources)
