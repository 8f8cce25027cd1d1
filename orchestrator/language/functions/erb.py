"""Functions that render ERB templates."""

from orchestrator import relocation
from orchestrator.language.evaluation.calls import CallSite
from orchestrator.language.functions.module_files import are_in_modules
from orchestrator.language.functions.registry import function
from orchestrator.language.modules import Modules
from orchestrator.language.values import PuppetError
from orchestrator.secrecy import concatenated


def _read(modules: Modules, name: str) -> tuple[str, str]:
    path = modules.find_file("templates", name)
    if path is None:
        raise PuppetError(
            f"Could not find template '{name}'; 'module/name' means module/templates/name"
        )
    # Templates write their own path into the files that they make.
    return modules.erb_source(path), relocation.original(str(path))


@function("template", "String*", context=True, legacy=True, pure=are_in_modules)
def template(site: CallSite, *names: str) -> str:
    for name in names:
        site.refuse_climbing_fact(name)
    files = (_read(site.evaluator.loader.modules, name) for name in names)
    return concatenated([site.evaluator.ruby.render(site, source, path) for source, path in files])


@function("inline_template", "String*", context=True, legacy=True, pure=True)
def inline_template(site: CallSite, *sources: str) -> str:
    return concatenated([site.evaluator.ruby.render(site, source, None) for source in sources])
