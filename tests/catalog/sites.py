from orchestrator.catalog.facts.files import STAND_IN_FACTS
from orchestrator.catalog.site import Site
from orchestrator.catalog.tags import TagFilter


def steps_of(code, *, tags=(), skip_tags=(), modules=None, platform="posix"):
    site = Site(
        manifest=None,
        code=code,
        modulepath=[modules] if modules else [],
        project_module=None,
        hiera_config=None,
    )
    catalog = site.compile("host", STAND_IN_FACTS)
    return site.steps(site.check(catalog, platform, TagFilter.parse(tags, skip_tags)))
