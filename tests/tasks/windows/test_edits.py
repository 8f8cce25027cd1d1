"""file_line, ini_setting and host on Windows. Each case has a file, and all share one run."""

import re

import pytest

from orchestrator.language.values.regexp import compile_pattern
from tests.runs import Runs

LINE, INI, HOST = "file_line", "ini_setting", "host"
PORT = "section => 's', setting => 'port', value => 2"


def marked(text, encoding):
    return f"\ufeff{text}".encode(encoding)


# A type, its attributes, and the file before and after.
CASES = [
    (LINE, "line => 'b'", "a", "a\r\nb\r\n"),
    (LINE, "line => 'b'", "", "b\r\n"),
    (LINE, "line => 'port'", "PORT\npo\u00adrt\n", "PORT\npo\u00adrt\nport\n"),
    (LINE, "line => 'p 2', match => '^p \\d$'", "P 1\r\np 1\r\nz", "P 1\r\np 2\r\nz"),
    (LINE, "line => 'x', after => '^a', multiple => true", "a\nb\na", "a\nx\nb\na\nx\n"),
    (LINE, "line => 'x', after => '^a', match => 'x'", "a\na\n", "a\nx\na\n"),
    (LINE, 'line => "x\\ny"', "x\r\n", "x\r\nx\r\ny\r\n"),
    (LINE, "line => 'x', match => 'a', replace => false", "a\n", "a\n"),
    (LINE, "line => 'x', match => 'b', append_on_no_match => false", "a\n", "a\n"),
    (
        LINE,
        "line => 'a1', match => 'a', multiple => true, "
        "replace_all_matches_not_matching_line => true",
        "a1\na2\n",
        "a1\na1\n",
    ),
    (LINE, "line => 'a', ensure => absent", "a\r\na", ""),
    (LINE, "match => 'a', match_for_absence => true, ensure => absent", "A\nab\n", "A\n"),
    *(
        (LINE, "line => 'snø ☃'", marked("a\r\n", name), marked("a\r\nsnø ☃\r\n", name))
        for name in ("utf-8", "utf-16-le", "utf-16-be")
    ),
    (LINE, "line => '€', match => '^é'", b"\xe9\r\n\xf8\x81\r\n", b"\x80\r\n\xf8\x81\r\n"),
    (LINE, "line => 'ж', encoding => 'Windows-1251'", b"\xff\n", b"\xff\n\xe6\n"),
    (INI, PORT, None, "[s]\r\nport = 2\r\n"),
    (INI, PORT, "[S]\nport=1\n[s]\nPort=1\nport=1", "[S]\nport=1\n[s]\nPort=1\nport=2"),
    (INI, PORT, "[s]\n;port=1\n  a=1\n\n[t]\n", "[s]\n;port=1\n  port = 2\n  a=1\n\n[t]\n"),
    (INI, PORT, marked("[s]\r\n", "utf-16-le"), marked("[s]\r\nport = 2\r\n", "utf-16-le")),
    (INI, PORT, b"a=\xe9", b"a=\xe9\r\n\r\n[s]\r\nport = 2\r\n"),
    (INI, f"{PORT}, force_new_section_creation => false", "[t]\n", "[t]\n"),
    (INI, f"{PORT}, refreshonly => true", "[s]\n", "[s]\n"),
    (INI, f"{PORT}, refreshonly => true, subscribe => File_line['c0']", "[s]\n", "[s]\nport = 2\n"),
    (INI, f"{PORT}, ensure => absent", "[s]\nport=1\n[t]\nport=1\n", "[s]\n[t]\nport=1\n"),
    (INI, "setting => 'a', value => '$1', key_val_separator => ' '", "[s]\n", "a $1\n[s]\n"),
    (INI, "section => 't'", "[s]\n", "[s]\n\n[t]\n"),
    (HOST, "ip => '192.0.2.1', comment => 'c'", "#", "#\r\n192.0.2.1\tNAME\t# c\r\n"),
    (HOST, "ip => '::2'", "10.0.0.1 NAME\n::1 NAME a b #c", "10.0.0.1 NAME\n::2\tNAME\ta b\t# c"),
    (HOST, "host_aliases => [], comment => ''", "::1 NAME a #c\r\n", "::1\tNAME\r\n"),
    (HOST, "ip => '::1', host_aliases => ['a']", "::1  NAME  a\n", "::1  NAME  a\n"),
    (
        HOST,
        "ensure => absent",
        "::1 NAME\n::2 NAME.x\n#::3 NAME\n::4 NAME",
        "::2 NAME.x\n#::3 NAME\n",
    ),
    (INI, "setting => 'a', value => [1, 2]", "a=2\r\nb=0\r\na=3", "b=0\r\na=1\r\na=2"),
    (INI, "section => 's', setting => 'a', value => [1, 2]", "[s]\n", "[s]\na = 1\na = 2\n"),
]
PATTERNS = [
    *(r"^\d+$", r"^\w+\Z", r"a\z", r"^\h{,2}$", r"(?i)^ab", r"^(?<x>.)\k<x>", r"^(a)\1", r"^.$"),
    *(r"^[^a]{2}$", r"^[[:upper:]]+$", r"^\p{Alpha}$", r"^[a-z&&[^a]]", r"^😀+$", r"^[^😀\n]$"),
    *(r"\u{1F600}", r"[😀-🙏é]", r"(?m)a.", r"(?x) a \s b # c", r"\bb", r"^\S\S$"),
]
SUBJECTS = ["12", "١٢", "é", "a", "aa", "AB", "a b", "b", "😀", "😀😀", "🙂", "𝐀", "", "fff"]


def as_bytes(content, name):
    return content.replace("NAME", name).encode() if isinstance(content, str) else content


@pytest.mark.slow
def test_edits_converge(orch, shared_windows_host):
    host, manifest, before, after = shared_windows_host, "", {}, {}
    runs = Runs(orch, host)
    cases = list(CASES)
    lines = [f"{subject}\n" for subject in SUBJECTS]
    for pattern in PATTERNS:
        kept = "".join(line for line in lines if not compile_pattern(pattern).search(line))
        removal = "ensure => absent, match_for_absence => true, multiple => true"
        cases.append((LINE, f"match => '{pattern}', {removal}", "".join(lines), kept))
    for number, (kind, attributes, old, new) in enumerate(cases):
        name = f"c{number}"
        path = f"C:/edits/{name}"
        where = "target" if kind == HOST else "path"
        manifest += f"{kind} {{ '{name}': {where} => '{path}', {attributes} }}\n"
        before[path], after[path] = as_bytes(old, name), as_bytes(new, name)
        if old is not None:
            host.write(path, before[path])

    def files():
        return {path: host.read_bytes(path) if host.exists(path) else None for path in before}

    preview = runs(manifest, "--noop", "--diff")
    assert files() == before
    applied = runs(manifest)
    assert files() == after
    assert applied.having("changed") == preview.having("noop")
    assert "-p 1\r\n+p 2" in preview.resources["File_line[c3]"]["changes"][0]["diff"]
    assert applied.changes("Ini_setting[c18]") == [("value", "1", "2")]
    assert applied.changes("Host[c30]") == [
        ("host_aliases", "a", "absent"),
        ("comment", "c", "absent"),
    ]
    assert runs(manifest).statuses == {}


@pytest.mark.slow
def test_what_cannot_be_edited_fails_alone(orch, shared_windows_host):
    host = shared_windows_host
    host.write("C:/failing/ansi", b"a\xe9\nab\n")
    report = Runs(orch, host)(
        r"""
        file_line { 'many': path => 'C:\failing\ansi', line => 'x', match => '^a' }
        file_line { 'loss': path => 'C:\failing\ansi', line => '☃' }
        file_line { 'gone': path => 'C:\failing\gone', line => 'x' }
        ini_setting { 'far': path => 'C:\failing\no\a.ini', setting => 'a', value => 1 }
        host { 'bare': ensure => present }
        host { 'db.example.com': ip => '192.0.2.10' }
        """,
        code=None,
    )
    assert "matches 2 lines of C:/failing/ansi, first 1 and 2" in report.message("File_line[many]")
    assert "without loss" in report.message("File_line[loss]")
    assert "does not exist" in report.message("File_line[gone]")
    assert "does not exist" in report.message("Ini_setting[far]")
    assert "'ip' is needed" in report.message("Host[bare]")
    assert host.read_bytes("C:/failing/ansi") == b"a\xe9\nab\n"
    hosts = host.read("C:/windows/system32/drivers/etc/hosts")
    assert re.search(r"(?m)^192\.0\.2\.10\tdb\.example\.com\r?$", hosts)
