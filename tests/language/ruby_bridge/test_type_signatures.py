"""What the compiler accepts of a module's type: never less than the type itself would."""

import pytest

from orchestrator.errors import InputError
from tests.compiling import Code
from tests.lab import require
from tests.language.test_codebase import write

TYPE = "acme/lib/puppet/type/thing.rb"


@pytest.fixture
def declare(tmp_path):
    require("ruby")

    def declare(body, code, *, options="", **files):
        source = f"Puppet::Type.newtype(:thing{options}) do\nnewparam(:name)\n{body}\nend"
        others = {f"acme/lib/puppet/type/{name}.rb": text for name, text in files.items()}
        write(tmp_path, {TYPE: source, **others})
        return Code(code=code, modulepath=[tmp_path]).compile("host", {}).resources[-1].parameters

    return declare


@pytest.mark.parametrize(
    "body",
    [
        "newparam(:size) if Facter.value(:kernel) == 'Linux'",
        "newparam(:size) if Facter['kernel'].value == 'Linux'",
        "newparam(:size) if Puppet.features.something_on_the_target?",
        "a_word_of_a_newer_puppet :size",
        "Puppet::Type.type(:file).parameters&.each { |name| newparam(name) }",
        "require 'a_gem_on_the_target'; newparam(:size)",
    ],
)
def test_attributes_that_only_a_target_knows_are_accepted(declare, body):
    assert declare(body, "thing { 'a': size => 1 }") == {"size": 1}


@pytest.mark.parametrize(
    ("body", "options"),
    [
        ("newparam(:size)", ", parent: Object"),
        ("newparam(:size, parent: Puppet::Type::File::Owner)", ""),
        ("newparam(:size, parent: Puppet::SomeContext)", ""),
        ("Puppet::Type.type(:other); newparam(:size); autorequire(:file) { [] }", ""),
    ],
)
def test_a_type_that_builds_on_others_is_still_checked(declare, body, options):
    other = "Puppet::Type.newtype(:other) { newparam(:name) }"
    assert declare(body, "thing { 'a': size => 1 }", options=options, other=other) == {"size": 1}
    with pytest.raises(InputError, match="colour"):
        declare(body, "thing { 'a': colour => 1 }", options=options, other=other)


def test_a_provider_in_the_types_file_can_be_named(declare):
    assert declare("provide(:own) {}", "thing { 'a': provider => own }") == {"provider": "own"}


@pytest.mark.parametrize("kind", ["thing", "package"])
def test_a_provider_in_another_module_may_add_an_attribute(declare, tmp_path, kind):
    source = f"Puppet::Type.type(:{kind}).newparam(:size)"
    write(tmp_path, {f"extra/lib/puppet/provider/{kind}/more.rb": source})
    assert declare("", f"{kind} {{ 'a': size => 1 }}") == {"size": 1}


def test_types_that_puppets_packages_bring_compile_without_their_modules():
    code = """
        Augeas { incl => '/a' }
        selboolean { 'a': value => on } selmodule { 'a': syncversion => true }
        zfs { 'a/b': quota => '1G' } zpool { 'a': disk => 'sdb' } zone { 'a': autoboot => true }
        scheduled_task { 'a': command => 'C:/a.exe' } k5login { '/a': principals => ['b'] }
    """
    assert Code(code=code).compile("host", {}).resources[-1].ref == "K5login[/a]"
    with pytest.raises(InputError, match="valeu"):
        Code(code="selboolean { 'a': valeu => on }").compile("host", {})
