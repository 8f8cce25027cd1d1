"""The project's Markdown pages, and the examples and links in them."""

import re
import shlex
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
MANUAL = sorted(f"docs/{path.name}" for path in ROOT.glob("docs/*.md"))
PAGES = ["README.md", *MANUAL, "examples/bolt-project/README.md"]


@dataclass(frozen=True)
class Example:
    page: str
    line: int
    text: str
    # What a console block shows after a command.
    output: str = ""

    @property
    def arguments(self):
        """The words after `orch`, up to a pipe or redirection."""
        words = shlex.split(self.text, comments=True)[1:]
        ends = [at for at, word in enumerate(words) if word in ("|", ">", "<", "&&", "||")]
        return words[: min(ends, default=None)]

    def __str__(self):
        return f"{self.page}:{self.line}"


@cache
def tokens(page):
    return MarkdownIt().enable("table").parse((ROOT / page).read_text())


def inline(page, kind):
    found = (child for token in tokens(page) for child in token.children or ())
    return [child for child in found if child.type == kind]


def anchors(page):
    """The names that GitHub gives the page's headings."""
    found = tokens(page)
    titles = (found[at + 1].content for at, one in enumerate(found) if one.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def blocks(language, pages=PAGES):
    return [
        Example(page, token.map[0] + 1, token.content)
        for page in pages
        for token in tokens(page)
        if token.type == "fence" and token.info == language
    ]


def commands(pages=PAGES):
    """Each `orch` line of the sh and console blocks."""
    found = []
    for block in blocks("sh", pages):
        for match in re.finditer(r"^orch (?:.*\\\n)*.*", block.text, re.MULTILINE):
            found.append(_command(block, match, match[0].replace("\\\n", "")))
    for block in blocks("console", pages):
        for match in re.finditer(r"^\$ (orch .*)\n((?:(?!\$ ).*\n)*)", block.text, re.MULTILINE):
            found.append(_command(block, match, match[1], match[2]))
    return sorted(found, key=lambda command: (command.page, command.line))


def _command(block, match, text, output=""):
    line = block.line + 1 + block.text.count("\n", 0, match.start())
    return Example(block.page, line, text, output)
