from tasks.runner.formats.ini import IniFile


def test_a_setting_keeps_its_spacing_and_line_ends():
    file = IniFile("top=1\r\n[a] ; why\r\n  key = old\r\n\r\n# about b\r\n[b]\r\nlast=1")
    file.set("a", "key", "new")
    file.set("a", "more", "2")
    file.set("b", "after", "3")
    file.set("", "top", "4")
    assert file.text() == (
        "top=4\r\n[a] ; why\r\n  key = new\r\nmore=2\r\n\r\n"
        "# about b\r\n[b]\r\nlast=1\r\nafter=3\r\n"
    )


def test_repeated_keys_and_sections_become_one_value():
    file = IniFile("[a]\nkey=1\n[b]\nkey=2\n[a]\nkey=3\n")
    assert file.get("a", "key") == "3"
    file.set("a", "key", "4")
    assert file.text() == "[a]\n[b]\nkey=2\n[a]\nkey=4\n"


def test_a_value_of_several_lines_cannot_start_a_section():
    file = IniFile("[a]\nurl=one\n# old mirror\n  two?x=1\nnext=1\n", multiline=True)
    assert file.get("a", "url") == "one\ntwo?x=1"
    file.set("a", "url", "three\n[b]")
    assert file.text() == "[a]\nurl=three\n    [b]\n# old mirror\nnext=1\n"
    assert not file.has_section("b")


def test_removing_a_section_leaves_the_next_one_its_comment():
    file = IniFile("[a]\n# inner\nkey=1\n\n# about b\n[b]\n")
    file.remove_section("a")
    assert file.text() == "# about b\n[b]\n"
