CASES = {
    "append": "line => new",
    "present": "line => 'b=2', match => '^a'",
    "match": "line => 'b=9', match => '^b='",
    "literal": "line => 'b=9', match => /^b=/",
    "star": "line => 'b=9', match => '^*b='",
    "classes": r"line => 'b=9', match => '(?i)\A[[:space:]]*B=\h$'",
    "multiple": "line => 'a=9', match => '^a=', multiple => 'true'",
    "all": "line => 'a=1', match => '^a=', multiple => true, "
    "replace_all_matches_not_matching_line => true",
    "kept": "line => 'b=9', match => '^b=', replace => false",
    "unmatched": "line => 'z=9', match => '^z=', append_on_no_match => false",
    "after": "line => new, after => '^b'",
    "after_each": "line => new, after => '^a', multiple => true",
    "after_first": "line => new, match => '^z', after => '^a'",
    "after_none": "line => new, after => '^z'",
    "empty": "line => ''",
    "absent": "ensure => absent, line => 'b=2', match => '^a'",
    "absent_match": "ensure => absent, match => '^a', match_for_absence => true, multiple => true",
    "latin": "line => new, encoding => 'iso-8859-1'",
}


def edit(twins, cases, **options):
    twins(
        setup=f"printf 'a=1\\nb=2\\na=3\\n# end' | tee {' '.join(cases)}",
        manifest="\n".join(
            f"file_line {{ '{name}': path => '/srv/t/{name}', {code} }}"
            for name, code in cases.items()
        ),
        state="grep '' *",
        **options,
    )


def test_every_attribute(twins):
    edit(twins, CASES, code=2)


def test_an_ambiguous_pattern_fails(twins):
    cases = {
        "match": "line => new, match => '^a'",
        "after": "line => new, after => '^a'",
        "absent": "ensure => absent, match => '^a', match_for_absence => true",
    }
    edit(twins, cases, code=4)


def test_every_view_is_edited(twins):
    twins(
        setup="""echo old | tee hard bound point soft >over; ln hard hard2; ln -s soft link
        touch view; mount --bind bound view; mount --bind over point; chown bin hard""",
        manifest="""['hard', 'bound', 'point', 'link'].each |$name| {
          file_line { $name: path => "/srv/t/${name}", line => $name }
        }""",
        state="grep '' *; stat -c '%n %F %U %h' *",
        code=2,
    )


def test_a_missing_file_fails(twins):
    twins("file_line { 'a': path => '/srv/t/none', line => a }", state="ls", code=4)
