"""Which Puppet code a command is about."""

from pathlib import Path
from typing import Annotated

import typer

# A list, so that what a shell has made of an unquoted `web*` can be explained.
ManifestArgument = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[MANIFEST]",
        help="A file or a folder; by default the project's manifests/, else its site.pp.",
        show_default=False,
    ),
]
CodeOption = Annotated[
    str | None,
    typer.Option("--execute", "-e", metavar="CODE", help="Puppet code, in place of a manifest."),
]


def split_arguments(arguments: list[str] | None) -> tuple[str | None, list[str]]:
    """The manifest, and the arguments that have no meaning."""
    words = list(arguments or ())
    plausible = [
        word
        for word in words
        if word.endswith(".pp") or not Path(word).exists() or any(Path(word).glob("**/*.pp"))
    ]
    if not plausible:
        # A lone file is taken for the manifest, even without `.pp` in its name.
        return (words[0], []) if len(words) == 1 else (None, words)
    words.remove(plausible[0])
    return plausible[0], words
