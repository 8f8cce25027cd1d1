from tests.compiling import steps_of


def module_with(tmp_path, file, source):
    path = tmp_path / "mine/lib/puppet" / file
    path.parent.mkdir(parents=True)
    path.write_text(source)
    return tmp_path


def test_a_purge_knows_the_resources_that_ruby_runs(tmp_path):
    modules = module_with(tmp_path, "provider/user/mine.rb", "")
    code = """
        resources { 'User': purge => true }
        user { 'title': name => 'name', alias => 'alias', provider => mine }
        user { 'off': provider => mine, tag => off }
    """
    steps = steps_of(code, modules=modules, skip_tags=["off"]).steps
    (purge,) = (step for step in steps if step.get("type") == "resources")
    assert purge["late"]
    assert purge["params"]["managed"] == ["alias", "name", "off", "title"]


def test_only_the_purge_of_a_ruby_type_needs_ruby(tmp_path):
    modules = module_with(tmp_path, "type/mine.rb", "Puppet::Type.newtype(:mine) { ensurable }")
    assert steps_of("resources { 'mine': purge => true }", modules=modules).ruby
    assert not steps_of("resources { 'mine': ; 'host': purge => true }", modules=modules).ruby
