"""Whatever is shared must be what the host would have got from a compilation of its own."""

import copy
import pickle
import random
import re
from pathlib import Path

import pytest

from orchestrator.compile import sharing
from orchestrator.compile.request import CompileRequest, HostProfile, Product, Recipe
from orchestrator.compile.sharing import SharedResults
from orchestrator.errors import InputError
from orchestrator.language.host.identity import Identity
from tests.compiling import Site
from tests.lab import require
from tests.language.fleets import host_facts

LANGUAGE = Path(__file__).parent.parent / "language"
FACTS = {"os": {"name": "Debian", "major": "12"}, "networking": {"fqdn": "a.x"}, "n": 1, "up": 1}
BASE = ("web1.x", FACTS, {"role": "web"})
# Each differs from BASE in one thing.
VARIANTS = {
    "name": ("web2.x", FACTS, BASE[2]),
    "other name": ("db1.x", FACTS, BASE[2]),
    "domain": ("web1.y", FACTS, BASE[2]),
    "os.name": (BASE[0], FACTS | {"os": {"name": "Rocky", "major": "12"}}, BASE[2]),
    "os.major": (BASE[0], FACTS | {"os": {"name": "Debian", "major": "13"}}, BASE[2]),
    "order": (BASE[0], FACTS | {"os": {"major": "12", "name": "Debian"}}, BASE[2]),
    "os as text": (BASE[0], FACTS | {"os": "Debian"}, BASE[2]),
    "fqdn": (BASE[0], FACTS | {"networking": {"fqdn": "b.x"}}, BASE[2]),
    "float": (BASE[0], FACTS | {"n": 1.0}, BASE[2]),
    "boolean": (BASE[0], FACTS | {"n": True}, BASE[2]),
    "new fact": (BASE[0], FACTS | {"extra": "x"}, BASE[2]),
    "undef fact": (BASE[0], FACTS | {"extra": None}, BASE[2]),
    "role": (BASE[0], FACTS, {"role": "db"}),
    "no role": (BASE[0], FACTS, {}),
    "hidden": (BASE[0], FACTS, BASE[2] | {"n": 2}),
}
# These never read the fact `up`, so it must not keep hosts apart.
NARROW = [
    "$facts['os']['name']",
    "$::facts[os][name]",
    "$facts['os']",
    "$os['major']",
    "$facts['os']['name', 'major']",
    "$facts['os'][downcase('NAME')]",
    "$::operatingsystem",
    "$n",
    "$facts['extra']",
    "$extra",
    "$extrb",
    "$::extrb",
    "defined('$extra')",
    "$role",
    "$facts.dig('os', 'name')",
    "$facts.dig('os', downcase('NAME'))",
    "$facts.get('os.major')",
    "$facts.get('os.\"major\"')",
    "fact('os.name')",
    "getvar('os.name')",
    "fqdn_rand(1000000)",
    "$trusted['certname']",
    "$trusted['domain']",
    "$clientcert",
    "$settings::certname",
    "$settings::all_local['certname']",
    "lookup('by_level')",
    "lookup('interpolated')",
    "rubyish::same($n)",
    "lookup('mapped', undef, undef, 'none')",
    "inline_epp('<%= $facts[os][major] %>')",
    "inline_template('<%= @role %><%= @n.inspect %>')",
    """inline_template('<%= @facts["os"]["name"].upcase %>')""",
    """inline_template('<%= @os["name"] %><%= @os.keys.map(&:upcase) %>')""",
    """inline_template('<%= "#@os["+"name]" %>')""",
    """inline_template("<%= \\"#@os['name']\\" %>")""",
    """inline_template('<%= scope["::os"] %><%= has_variable?("extra") %>')""",
    """inline_template('<%= scope.call_function("fqdn_rand", [100000]) %>')""",
]
WIDE = [
    "$facts",
    "$facts.keys",
    "'extra' in $facts",
    "$facts.get('')",
    "inline_template('<%= @facts.size %>')",
    "inline_template('<%= scope.to_hash.size %>')",
    "inline_template('<%= instance_variables.size %>')",
    """inline_template('<%= Facter.value("n") %>')""",
    """[inline_template('<% @os["name"] += "!" %>'), $os['major']]""",
]
PROGRAMS = [
    "node /^web/ { notice(web) } node 'db1.x' { notice(db) }",
    "node /^web(\\d)/ { notice($1) } node default { }",
    "class c { notice($0) } node /^web\\d/ { include c } node default { }",
    "node 'web1.x', 'web2.x' { notice($title) } node default { }",
    "$extra = 1",
    "class c($by_level) { notice($by_level) } include c",
    "function dig($all, $key) { $all['n'] } notice($facts.dig('os'))",
]
VOLATILE = [
    "Timestamp()",
    "time()",
    "strftime('%s')",
    "shuffle([1, 2])",
    "file('/proc/sys/kernel/random/uuid')",
    "glob('/nothing*')",
    "loadjson('/nothing', 1)",
    *(
        f"inline_template('<%= {code} %>')"
        for code in (
            *("Time.now", "rand", "rand 5", "[1].shuffle", "[[1]].map(&:sample)", "`true`", "$$"),
            *("%x(true)", "ENV.size", '"#{rand(2)}"', "1.send(:rand)", "scope.function_time([])"),
            *("::File.exist?(%(/))", "shuffle = [1]; shuffle.shuffle"),
        )
    ),
]


@pytest.fixture(scope="module")
def hiera(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hiera")
    files = {
        "hiera.yaml": """
version: 5
defaults: {datadir: ., data_hash: yaml_data}
hierarchy:
  - {name: os, path: "%{facts.os.name}.yaml"}
  - {name: role, mapped_paths: [role, each, "%{each}.yaml"]}
  - {name: common, path: common.yaml}
""",
        "Debian.yaml": "{by_level: debian, c::by_level: debian}",
        "web.yaml": "mapped: web",
        "common.yaml": """
{by_level: any, c::by_level: any, interpolated: "%{facts.os.major} %{scope('trusted.hostname')}"}
""",
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    return folder / "hiera.yaml"


def site_of(code=None, *, manifest=None, modulepath=(LANGUAGE / "modules",), hiera=None):
    if "template(" in (code or "") or "rubyish" in (code or ""):
        require("ruby")
    return Site(
        manifest=manifest, code=code, modulepath=modulepath, project_module=None, hiera_config=hiera
    )


class Sharing:
    def __init__(self, site):
        self._site, self._shared = site, SharedResults()

    def prepare(self, *host):
        """Both request and result take the way that they would to a worker and back."""
        request = self._site.request(*host)
        if found := self._shared.find(request):
            return found
        result = pickle.loads(
            pickle.dumps(self._site.compiler.compile(pickle.loads(pickle.dumps(request))))
        )
        self._shared.keep(request, result)
        return result


def outcome(shared, host):
    try:
        result = shared.prepare(*copy.deepcopy(host), "posix")
    except InputError as error:
        return str(error)
    return repr([result.messages, result.steps.steps, result.steps.payload.expected])


def shares(site, first, second):
    shared = Sharing(site)
    return shared.prepare(*first, "posix") is shared.prepare(*second, "posix")


@pytest.mark.parametrize("code", [*(f"notice(String([{x}]))" for x in NARROW + WIDE), *PROGRAMS])
def test_no_host_gets_anothers_catalog(code, hiera):
    site = site_of(code, hiera=hiera)
    hosts = [BASE, *VARIANTS.values()]
    alone = [outcome(Sharing(site), host) for host in hosts]
    assert alone[0].startswith("["), alone[0]

    for step in (1, -1):
        shared = Sharing(site)
        assert [outcome(shared, host) for host in hosts[::step]] == alone[::step]
    if any(code == f"notice(String([{each}]))" for each in NARROW) or code in PROGRAMS[:-1]:
        assert shares(site, BASE, (BASE[0], FACTS | {"up": 2}, BASE[2]))


def test_hosts_of_one_node_pattern_share():
    assert shares(site_of(PROGRAMS[0]), BASE, VARIANTS["name"])


def test_what_may_change_is_never_shared():
    code = "case $role {" + "".join(f"{at}: {{ notice({x}) }}" for at, x in enumerate(VOLATILE))
    site = site_of(code + "}")
    hosts = {each: ("web", FACTS, {"role": at}) for at, each in enumerate(VOLATILE)}

    assert [each for each, host in hosts.items() if shares(site, host, host)] == []
    assert shares(site, BASE, BASE)


def test_platforms_do_not_share():
    shared = Sharing(site_of("cron { 'a': command => 'true' }"))
    shared.prepare(*BASE, "posix")

    with pytest.raises(InputError, match="Windows"):
        shared.prepare(*BASE, "windows")


@pytest.mark.parametrize("changed", ["tree/old", "tree/new", "preferred"])
def test_a_changed_source_is_seen(tmp_path, changed):
    files = tmp_path / "m/files"
    (files / "tree").mkdir(parents=True)
    (files / "tree/old").write_text("old")
    sources = "['puppet:///modules/m/preferred', 'puppet:///modules/m/tree']"
    site = site_of(f"file {{ '/a': source => {sources}, recurse => true }}", modulepath=[tmp_path])
    shared = Sharing(site)
    before = outcome(shared, BASE)

    (files / changed).write_text("changed")

    assert before != outcome(shared, BASE) == outcome(Sharing(site), BASE)


@pytest.mark.parametrize(("limit", "value"), [("_MOST_RESULTS", 2), ("_MOST_BYTES", 10_000)])
def test_the_least_recently_used_is_dropped(monkeypatch, limit, value):
    monkeypatch.setattr(sharing, limit, value)
    shared = Sharing(site_of("notify { $role: }"))

    a, b, _, _, a_again, b_again = (
        shared.prepare("web", FACTS, {"role": role}, "posix") for role in "abacab"
    )

    assert a_again is a
    assert b_again is not b


@pytest.mark.parametrize(
    "folder", ["catalogs", pytest.param("sites", marks=pytest.mark.slow)], ids=str
)
def test_equal_answers_give_equal_catalogs(folder, puppet_modules):
    """Over real code: a host that answers as another did compiles to the same catalog."""
    require("ruby")
    fleet = [host_facts("debian12", 1), host_facts("debian12", 2), host_facts("rocky9", 3)]
    fleet.append(host_facts("debian12", 4, name="web1"))
    compared = 0
    for manifest in sorted((LANGUAGE / folder).glob("*.pp")):
        if manifest.name.startswith("fail_"):
            continue
        modulepath = [LANGUAGE / "modules", puppet_modules]
        site = site_of(manifest=manifest, modulepath=modulepath)

        def compiled(facts, site=site):
            result = site.result(facts["fqdn"], facts, product=Product.CATALOG_WITH_SECRETS)
            return result.reads, repr([result.catalog | {"name": None}, result.messages])

        def answers(facts, reads, site=site):
            return site.request(facts["fqdn"], facts).inputs().answers(reads)

        try:
            reads, expected = compiled(fleet[0])
        except InputError:
            assert manifest.stem.startswith("node_")
            continue
        for facts in fleet[1:] if reads and answers(fleet[0], reads) else ():
            if answers(facts, reads) == answers(fleet[0], reads):
                assert compiled(facts)[1] == expected, manifest.name
                compared += 1
    assert compared > 20


FUNCTION = "Puppet::Functions.create_function(:'m::f') do\n%s\nend"
LEGACY = "module Puppet::Parser::Functions\n%s\nnewfunction(:g, type: :rvalue) { |a| %s }\nend"


def test_a_ruby_function_is_shared_only_if_it_can_read_nothing_else(tmp_path):
    require("ruby")
    pure = [
        FUNCTION % "def f; require 'digest'; Digest::MD5.hexdigest(own); end; def own; 'a'; end",
        FUNCTION % "dispatch(:f) { }; def f; File.basename(closure_scope['::role']); end",
        LEGACY % ("", "x = lookupvar('role'); x.upcase"),
    ]
    impure = [
        *(
            FUNCTION % f"def f; {body}; end"
            for body in (
                *("Time.now.to_i", "File.read('/dev/null')", "File.join(rand.to_s)", "$$"),
                *("require 'digest'; Digest::MD5.file('/dev/null').to_s", "require 'etc'"),
                *("call_function('time')", "[1].shuffle", "`true`"),
            )
        ),
        FUNCTION % "def f; shuffle; end; def shuffle; [1].shuffle; end",
        LEGACY % ("seen = []", "seen.push(1).size"),
        LEGACY % ("", "rand(9)"),
    ]
    for number, source in enumerate(pure + impure):
        is_legacy = "newfunction" in source
        name = f"parser/functions/g{number}.rb" if is_legacy else f"functions/m/f{number}.rb"
        (path := tmp_path / "m/lib/puppet" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(re.sub(r"(?<=[: ])([fg])\b", rf"\g<1>{number}", source))
    calls = (
        f"'{number}': {{ notice({'g' if 'newfunction' in source else 'm::f'}{number}()) }}"
        for number, source in enumerate(pure + impure)
    )
    site = site_of(f"case $role {{ {' '.join(calls)} }}", modulepath=[tmp_path])
    hosts = {each: ("web", FACTS, {"role": str(at)}) for at, each in enumerate(pure + impure)}

    assert [each for each, host in hosts.items() if shares(site, host, host)] == pure


BY_NODE = """
version: 5
defaults: {datadir: ., data_hash: yaml_data}
hierarchy:
  - {name: node, path: "nodes/%{trusted.certname}.yaml"}
  - {name: rack, glob: "racks/%{facts.rack}/*.yaml"}
  - {name: both, paths: ["%{::tier}/%{facts.rack}.yaml", "%{tier}.yaml"]}
  - {name: common, path: common.yaml}
"""


def test_hosts_share_on_what_their_own_files_hold(tmp_path):
    files = {"a": "key: 1", "b": "key: 1\nunread: 2", "c": "key: 2", "d": "unread: 3"}
    (tmp_path / "nodes").mkdir()
    for name, text in files.items():
        (tmp_path / f"nodes/{name}.yaml").write_text(text)
    (tmp_path / "hiera.yaml").write_text(BY_NODE)
    shared = Sharing(site_of("notice(lookup(key, Any, first, 0))", hiera=tmp_path / "hiera.yaml"))

    a, b, c, d, e, f = (shared.prepare(name, {"rack": name}, {}, "posix") for name in "abcdef")

    assert [each.messages[-1].text for each in (a, b, c, d, e, f)] == list("112000")
    assert a is b
    assert d is e is f


@pytest.mark.parametrize("seed", range(12))
def test_sharing_changes_no_result_on_a_random_site(tmp_path, seed):
    pick = random.Random(seed).choice
    names, racks = [f"h{n}" for n in range(8)], ["r1", "r2", "r3", "..", "/r1", "%{x}", 7, None]
    values = ["1", "'1'", "1.0", "010", "[a, a]", "[[b]]", "{x: 1}", "{y: 2}", "~"]
    values += ["'%{facts.rack}'", "'%{trusted.certname}'", "\"%{lookup('b')}\""]
    lines = [f"{key}: {value}" for key in "abc" for value in values]
    lines += ["lookup_options: {a: {merge: unique}}", "lookup_options: {b: {merge: deep}}"]
    places = [f"nodes/{name}{domain}" for name in names for domain in ("", "", ".x")]
    places += ["racks/r1/1", "racks/r1/2", "racks/r2/1", "web/r2", "web", "db", "common"]
    for _ in range(10):
        (path := tmp_path / f"{pick(places)}.yaml").parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{pick(lines)}\n{pick(lines)}\n")
    (tmp_path / "hiera.yaml").write_text(BY_NODE)
    lookups = [f"lookup({pick('abc')}, Any, {pick(['undef', 'first', 'unique'])}, 0)" for _ in "12"]
    before = pick(
        ["", "", "$tier = web", "class k { $tier = db notice(lookup(c, Any, first, 0)) }"]
    )
    after = "include k" if "class" in before else ""
    site = site_of(
        f"{before} notice(String([{', '.join(lookups)}])) {after}", hiera=tmp_path / "hiera.yaml"
    )

    def result(shared, host):
        try:
            request = CompileRequest(Recipe(site.paths), copy.deepcopy(host))
            if (found := shared.find(request)) is None:
                shared.keep(request, found := site.compiler.compile(request))
        except InputError as error:
            return str(error)
        return found.messages

    hosts = []
    for _ in range(40):
        name, variables = pick(names), pick([{}, {"tier": "web"}, {"tier": "db"}])
        identity = Identity(likely_certname=pick([None, None, f"{name}.x"]))
        hosts.append(HostProfile(name, {"rack": pick(racks[:3] * 3 + racks)}, variables, identity))
    shared = SharedResults()

    assert [result(shared, it) for it in hosts] == [result(SharedResults(), it) for it in hosts]


@pytest.mark.parametrize(
    "config",
    [
        "version: 4\ndatadir: .\nhierarchy: [{name: n, backend: yaml, path: 'n/%{clientcert}'}]",
        *(
            f"version: 5\nhierarchy: [{{name: n, datadir: ., data_hash: yaml_data, {level}}}]"
            for level in (
                "path: 'n/%{::unset}%{trusted.certname}%{unset.deep}%{facts.none.deep}.yaml'",
                "path: 'n/%{::}%{trusted.hostname}%{module_name}%{calling_class}.yaml'",
                "path: 'n/%{trusted.hostname}%{module_name}%{caller_module_name}.yaml'",
                "glob: '{n,%{environment}}/%{ clientcert }.y*ml'",
            )
        ),
    ],
)
def test_no_host_gets_the_data_of_anothers_file(tmp_path, config):
    (tmp_path / "n").mkdir()
    for name in "ab":
        (tmp_path / f"n/{name}.yaml").write_text(f"password: of-{name}")
    (tmp_path / "hiera.yaml").write_text(config)
    code = "notify { lookup(password, undef, undef, 'of-none'): }"
    shared = Sharing(site_of(code, hiera=tmp_path / "hiera.yaml"))
    found = [re.search(r"of-\w+", outcome(shared, (name, FACTS, {})))[0] for name in "abc"]
    assert found == ["of-a", "of-b", "of-none"]


def test_the_outlines_of_a_diff_are_shared():
    site, shared = site_of("notify { a: }"), SharedResults()
    first, second = (site.request(name, FACTS, product=Product.OUTLINE) for name in "ab")
    shared.keep(first, result := site.compiler.compile(first))
    assert shared.find(second) is result
