import os
import re

import pytest

from tests.docs.pages import MANUAL, PAGES, ROOT, anchors, inline


def links(page):
    return [link.attrs["href"] for link in inline(page, "link_open")]


def leads_somewhere(page, link):
    file, _, anchor = link.partition("#")
    target = os.path.normpath(os.path.join(os.path.dirname(page), file)) if file else page
    return (ROOT / target).exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES)
def test_links_and_named_files_exist(page):
    local = [link for link in links(page) if not link.startswith("https://")]
    assert [link for link in local if not leads_somewhere(page, link)] == []

    spans = [code.content for code in inline(page, "code_inline")]
    ours = re.compile(r"(orchestrator|transports|tests|benchmarks|docs|examples)/[\w/.-]+")
    assert [path for path in filter(ours.fullmatch, spans) if not (ROOT / path).exists()] == []


def test_the_readme_lists_every_page():
    table = re.findall(r"^\| \[.*?\]\((docs/.*?)\)", (ROOT / "README.md").read_text(), re.MULTILINE)
    assert sorted(table) == MANUAL
