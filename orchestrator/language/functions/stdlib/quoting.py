"""stdlib's functions that make text safe for a shell or for XML."""

import re
from typing import Any

from orchestrator.language.functions.registry import port, stdlib_function
from orchestrator.language.values import ByteString, PuppetError, ruby


@stdlib_function("shell_escape", "Any", pure=True)
def shell_escape(value: Any) -> str:
    escaped = re.sub(r"[^A-Za-z0-9_\-.,:+/@\n]", r"\\\g<0>", ruby.to_s(value))
    return escaped.replace("\n", "'\n'") or "''"


@stdlib_function("shell_join", "Array", pure=True)
def shell_join(words: list[Any]) -> str:
    return " ".join(map(shell_escape, words))


@stdlib_function("shell_split", "Any", pure=True)
def shell_split(line: Any) -> list[str]:
    import shlex

    try:
        return [ByteString(word) for word in shlex.split(ruby.to_s(line))]
    except ValueError as error:
        raise PuppetError(f"shell_split(): {error}") from None


@stdlib_function("batch_escape", "Any", pure=True)
def batch_escape(value: Any) -> str:
    escaped = re.sub(r"[$\\]", r"\\\g<0>", ruby.to_s(value)).replace('"', '""')
    return f'"{escaped}"'


@stdlib_function("powershell_escape", "Any", pure=True)
def powershell_escape(value: Any) -> str:
    return re.sub(r"[ '`|\n$]", r"`\g<0>", ruby.to_s(value)).replace('"', '\\`"')


@port("stdlib::xml_encode", "String, Enum[text, attr]?", pure=True)
def xml_encode(text: str, place: str = "text") -> str:
    import html

    if place == "text":
        return html.escape(text, quote=False)
    return '"{}"'.format(html.escape(text).replace("&#x27;", "&apos;"))
