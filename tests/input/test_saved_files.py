"""Files as editors and Windows save them give the result of clean ones."""

import json

import pytest

from orchestrator.cli.arguments.parameters import read_parameters
from orchestrator.errors import InputError
from orchestrator.facts.external import parse_external
from orchestrator.facts.saved import read_facts
from orchestrator.jsonfiles import parse_json
from orchestrator.textfiles import read_text
from tests.compiling import Code
from transports.errors import HostIdentityError
from transports.ssh.config_file import read_blocks
from transports.ssh.known_hosts import KnownHostsFile

FORMS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "big-endian": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "untidy": lambda text: text.replace("\n", "  \n\n").encode(),
}
in_every_form = pytest.mark.parametrize("save", FORMS.values(), ids=FORMS)
HIERA = """version: '5'
hierarchy:
  - {name: yaml, path: c.yaml, data_hash: yaml_data}
  - {name: json, path: c.json, data_hash: json_data}
"""


def compile_in(folder, files, save=str.encode):
    (folder / "data").mkdir()
    for name, text in {"hiera.yaml": HIERA, **files}.items():
        (folder / name).write_bytes(save(text.replace("HERE", str(folder))))
    environment = Code(manifest=folder / "site.pp", hiera_config=folder / "hiera.yaml")
    return environment.compile("web1", {})


@in_every_form
def test_code_and_data(tmp_path, save):
    files = {
        "data/c.yaml": "a:\n  - é\n",
        "data/c.json": '{\n"b": 2}\n',
        "t.epp": "<%- | $x | -%>\n<%= $x %>\n",
        "site.pp": """# A comment
            notify { 'n': message => [lookup('a'), lookup('b'), loadyaml('HERE/data/c.yaml'),
                loadjson('HERE/data/c.json'), epp('HERE/t.epp', {x => 3}).strip] }""",
    }
    message = compile_in(tmp_path, files, save).resources[-1].parameters["message"]
    assert message == [["é"], 2, {"a": ["é"]}, {"b": 2}, "3"]


@in_every_form
def test_facts_and_parameters(tmp_path, save):
    path = tmp_path / "a.json"
    path.write_bytes(save('{\n"a": "é"\n}\n'))
    assert read_facts(path, pytest.fail)[0] == {"a": "é"}
    assert read_parameters([], f"@{path}") == {"a": "é"}


@in_every_form
def test_openssh_files(tmp_path, save):
    path = tmp_path / "file"
    path.write_bytes(save("Host web1\n  Port 22\n"))
    (block,) = [block for block in read_blocks(path, tmp_path) if block.directives]
    assert block.condition.hosts == ("web1",)
    assert block.directives[0].arguments == ("22",)
    path.write_bytes(save("web1 ssh-ed25519 AAAA\n"))
    assert [entry.key for entry in KnownHostsFile(str(path)).find("web1")] == ["AAAA"]


def test_no_key_is_appended_to_known_hosts_in_utf_16(tmp_path):
    path, content = tmp_path / "known_hosts", "a ssh-ed25519 AAAA\n".encode("utf-16")
    path.write_bytes(content)
    with pytest.raises(HostIdentityError, match="save it as UTF-8"):
        KnownHostsFile(str(path)).add("b", "ssh-ed25519", "BBBB", hash_name=False)
    assert path.read_bytes() == content


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("a=1".encode("utf-16-le"), "a:1: .* UTF-16 with no byte order mark"),
        (b"\xef\xbb\xbfa\n\n\xe9", "a:3: this is not valid UTF-8"),
    ],
)
def test_an_encoding_is_not_guessed(tmp_path, content, complaint):
    (tmp_path / "a").write_bytes(content)
    with pytest.raises(InputError, match=complaint):
        read_text(tmp_path / "a")


def test_a_comment_ends_at_a_line_ending_of_cr_alone(tmp_path):
    catalog = compile_in(tmp_path, {"site.pp": "# A comment\rnotify { 'n': }\r"})
    assert catalog.resources[-1].ref == "Notify[n]"


def test_ambiguous_hiera_data_is_warned_of_where_it_is_used(tmp_path):
    files = {
        "data/c.yaml": "unused: 0644\nversion: 8.10\n",
        "data/c.json": '{"a": 1,\n"a": 2}',
        "site.pp": "notify { [String(lookup('a')), \"${lookup('version')}\"]: }",
    }
    texts = [message.text for message in compile_in(tmp_path, files).messages]
    assert len(texts) == 2
    assert "c.json:2:1: the key 'a' is written twice" in texts[0]
    assert "c.yaml:2:10: YAML reads this value as a number and drops its last zero" in texts[1]


def test_ambiguous_external_facts_are_warned_of():
    warnings, failures = [], []
    texts = [("a.yaml", "release: 8.10"), ("b.json", '{\n// note\n"b": 1}')]
    assert parse_external(texts, warnings.append, failures.append) == {"release": 8.1}
    assert warnings[0].startswith("a.yaml:1:10: YAML reads")
    assert "b.json:2:1: invalid JSON" in failures[0]


def test_an_ambiguous_number_in_a_yaml_plan_is_warned_of(orch):
    orch.write("bolt-project.yaml", "name: site\n")
    orch.write("plans/a.yaml", "steps: []\nreturn: 8.10\n")
    assert "a.yaml:2:9: YAML reads" in orch("plan", "run", "site::a", code=0).stderr


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('{"a": {"a": 1},\n "\\u0061": 2}', "f:2:2: the key 'a' is already on line 1"),
        ('{"a": 1,\n}', "no comma after the last item"),
        ('{"a": "C:\\Users"}', "backslash twice"),
        ("[1,\nNaN]", "f:2:1: this number"),
        ("9" * 5000, "too large"),
        ('"\\ud800"', "surrogate"),
        ("[" * 50_000, "f:1:101: this is nested more than 100"),
    ],
    ids=range(7),
)
def test_faulty_json_is_refused_with_its_cause(text, complaint):
    with pytest.raises(InputError, match=complaint):
        parse_json(text, "f")


def test_json_syntax_inside_text_is_text():
    value = [{'"a":': "}{", "a": ["NaN", "\\", "😀"]}, {"a": None}]
    assert parse_json(json.dumps(value), "f") == value
