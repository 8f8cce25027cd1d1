FILE = r"""top = 1

[one]
  ; example = 0
  key=old
  twice = 1
  twice = 2
  args = "-Xmx1g -v -Dx=1"
  list = a,b

[last]
only = 1
"""
SETTINGS = {
    "change": "setting => key, value => ' new '",
    "number": "setting => key, value => 1.5",
    "boolean": "setting => key, value => false",
    "empty": "setting => key, value => ''",
    "secret": "setting => key, value => Sensitive('new')",
    "add": "setting => new, value => 1",
    "example": "setting => example, value => 1",
    "twice": "setting => twice, value => 3",
    "global": "section => '', setting => new, value => 1",
    "section": "section => 'a b/c', setting => new, value => 1",
    "bare": "section => bare",
    "unforced": "section => no, setting => new, value => 1, force_new_section_creation => false",
    "indent": "setting => new, value => 1, indent_char => \"\\t\", indent_width => '1'",
    "separator": "setting => new, value => 1, key_val_separator => '='",
    "brackets": "setting => new, value => 1, section_prefix => '', section_suffix => ':'",
    "absent": "setting => key, ensure => absent",
    "idle": "setting => key, value => new, refreshonly => true",
    "hashed": "setting => key, value => new, show_diff => md5",
}
SUBSETTINGS = {
    "change": "setting => args, subsetting => '-Xmx', value => '2g'",
    "end": "setting => args, subsetting => '-q'",
    "start": "setting => args, subsetting => '-q', insert_type => start",
    "before": "setting => args, subsetting => '-q', insert_type => before, insert_value => '-v'",
    "after": "setting => args, subsetting => '-q', insert_type => after, insert_value => '-X'",
    "index": "setting => args, subsetting => '-q', insert_type => index, insert_value => 2",
    "pair": "setting => args, subsetting => '-Dx', subsetting_key_val_separator => '=', value => b",
    "exact": "setting => args, subsetting => '-Xm', use_exact_match => true",
    "comma": "setting => list, subsetting => c, subsetting_separator => ','",
    "quoted": "setting => new, subsetting => a, value => b, quote_char => '\"'",
    "absent": "setting => args, subsetting => '-v', ensure => absent",
    "emptied": "setting => key, subsetting => old, ensure => absent, delete_if_empty => true",
}


def edit(twins, kind, cases):
    resources = (f"'{name}': path => '/srv/t/{name}', {code};" for name, code in cases.items())
    twins(
        setup=f"tee {' '.join(cases)} <<'END'\n{FILE}END",
        manifest=f"{kind} {{ default: section => one; {' '.join(resources)} }}",
        state="grep '' *",
        code=2,
    )


def test_settings(twins):
    edit(twins, "ini_setting", SETTINGS)


def test_subsettings(twins):
    edit(twins, "ini_subsetting", SUBSETTINGS)


def test_new_linked_and_mounted_files(twins):
    twins(
        setup="echo 'a = 1' | tee hard >bound; ln hard hard2; touch view; mount --bind bound view",
        manifest="""['hard', 'bound', 'new'].each |$name| {
          ini_setting { $name: path => "/srv/t/${name}", setting => a, value => 2 }
        }""",
        state="grep '' *; stat -c '%n %a %h' *",
        code=2,
    )
