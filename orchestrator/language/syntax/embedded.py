"""Checks the text of a heredoc that names its syntax, as in `@(END:json)`."""

import base64
import json
import re

from orchestrator.language.syntax.source import ParseError, Token


def check_syntax(text: str, syntax: str, token: Token) -> None:
    """The last part of `a+b` decides. As in Puppet, a syntax without a checker passes."""
    from orchestrator.language.syntax.parser import parse_manifest, parse_template

    kind = syntax.rpartition("+")[2]
    try:
        if kind == "json":
            json.loads(text)
        elif kind == "base64":
            base64.b64decode(re.sub(r"[\r\n \t]", "", text), validate=True)
        elif kind == "pp":
            parse_manifest(text, "heredoc")
        elif kind == "epp":
            parse_template(text, "heredoc")
    except (ValueError, ParseError) as error:
        cause = error.message if isinstance(error, ParseError) else error
        raise token.error(
            f"this heredoc is not valid {kind}: {cause}", f"Correct it, or remove ':{syntax}'."
        ) from None
