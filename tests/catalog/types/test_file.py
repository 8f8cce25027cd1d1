import pytest

from orchestrator.catalog.index import ResourceIndex
from orchestrator.catalog.payload import Payload
from orchestrator.catalog.spec import CatalogError
from orchestrator.catalog.types.file import File
from orchestrator.catalog.validation import declare
from orchestrator.language.compiled import Resource

FILE = File()


def file(title, platform="posix", **parameters):
    return declare(Resource("File", title, parameters, [], "compilable_type"), FILE, platform)


@pytest.mark.parametrize(
    ("parameters", "complaint"),
    [
        ({"path": "etc/motd"}, "absolute path"),
        ({"path": "C:/motd"}, "absolute path"),
        ({"mode": 644}, "a string such as"),
        ({"mode": "0999"}, "a string such as"),
        ({"ensure": "directoy"}, "ensure must be"),
        ({"ensure": "latest"}, "ensure must be"),
        ({"ensure": "link"}, "needs a target"),
        ({"ensure": "file", "target": "/b"}, "target is for links"),
        ({"content": "", "source": "/b"}, "cannot both be set"),
        ({"content": ["a", "b"]}, "a string or"),
        ({"source": "ftp://host/b"}, "source must be"),
        ({"source": "http://host:port/b"}, "source must be"),
        ({"source": "puppet:///modules/m/missing"}, "no source was found"),
        ({"source": "puppet:///modules/m/../../b"}, "must stay inside"),
        ({"recurse": "remote"}, "needs a source"),
        ({"source": "/b", "checksum_value": "abc"}, "length of a sha256"),
        ({"mtime": "1"}, "does not support"),
    ],
)
def test_mistakes_are_refused(tmp_path, parameters, complaint):
    with pytest.raises(CatalogError, match=complaint):
        resource = file("/a", **parameters)
        FILE.to_step(resource, ResourceIndex([resource]), Payload({"m": tmp_path}))


@pytest.mark.parametrize(
    ("platform", "one", "other"),
    [("posix", "/etc/app", "//etc/./x/../app/"), ("windows", "C:\\Apps\\One\\", "c:/apps/one")],
)
def test_two_spellings_of_a_path_are_duplicates(platform, one, other):
    with pytest.raises(CatalogError, match="manages the same thing"):
        ResourceIndex([file(one, platform), file(other, platform)])


@pytest.mark.parametrize(("platform", "root"), [("posix", "/"), ("windows", "C:\\")])
def test_a_file_runs_after_its_nearest_directory(platform, root):
    top, near, deep = (file(root + path, platform) for path in ("", "a", "a/x/y"))
    index = ResourceIndex([top, near, deep])
    assert list(FILE.runs_after(deep, index)) == [near]
    assert list(FILE.runs_after(near, index)) == [top]
    assert not any(FILE.runs_after(top, index))


def test_a_link_runs_after_its_target():
    near, target, link = file("/a"), file("/b"), file("/a/x/link", target="../../b")
    assert list(FILE.runs_after(link, ResourceIndex([near, target, link]))) == [near, target]


@pytest.mark.parametrize("ensure", ["symlink", "/c"])
def test_target_wins_over_an_ensure_that_names_no_kind(ensure):
    params = file("/a", ensure=ensure, target="/b").params
    assert (params["ensure"], params["target"]) == ("link", "/b")
