"""Real RubyGems."""

import pytest

from tests.lab import require
from tests.runs import apply, converge

BUILD = """
mkdir -p /srv/gems/gems && cd /srv/gems/gems && for version in 1.9 1.10 2.0; do
  echo "Gem::Specification.new('lab-tool', '$version') { |s| s.summary = s.author = 'lab' }" >spec
  gem build spec || exit
done; gem generate_index -d /srv/gems
"""


@pytest.mark.slow
def test_versions_from_a_server_and_from_a_file(orch, lab, host):
    require("gem")
    host.run(BUILD)
    server = lab.web_server()
    for file in host.path("/srv/gems").rglob("*.*"):
        if file.is_file():
            copy = server.folder / file.relative_to(host.path("/srv/gems"))
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(file.read_bytes())

    def gem(ensure, source=server.url):
        return f"""package {{ 'lab-tool':
            ensure => '{ensure}', provider => gem, source => '{source}',
            install_options => ['--clear-sources'],
        }}"""

    converge(orch, host, gem("present", "/srv/gems/gems/lab-tool-1.9.gem"))
    converge(orch, host, gem("~> 1.10"))
    assert host.output("gem list lab-tool") == "lab-tool (1.10, 1.9)"
    converge(orch, host, gem("latest"))
    assert host.output("gem list lab-tool") == "lab-tool (2.0, 1.10, 1.9)"
    apply(orch, host, gem("absent"))
    assert host.output("gem list lab-tool") == ""
