"""stdlib's functions that read and write JSON, YAML and other languages' literals."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from orchestrator.errors import InputError
from orchestrator.language import limits
from orchestrator.language.evaluation.calls import CallSite
from orchestrator.language.evaluation.function import Unported
from orchestrator.language.formats.text import to_string
from orchestrator.language.functions.registry import stdlib_function
from orchestrator.language.functions.stdlib.arrays import delete_undef_values
from orchestrator.language.functions.stdlib.facts import get_module_path
from orchestrator.language.values import Deferred, PuppetError, Sensitive, ruby
from orchestrator.textfiles import read_text

_PRETTY = {"indent": "  ", "space": " ", "space_before": "", "object_nl": "\n", "array_nl": "\n"}


def _json(value: Any, style: dict[str, str], depth: int = 0) -> str:
    """Python's `json` differs from Ruby's on empty collections, floats and keys."""
    import json

    if isinstance(value, dict):
        colon = f"{style['space_before']}:{style['space']}"
        brackets, newline = "{}", style["object_nl"]
        parts = [
            _json(ruby.to_s(key), style) + colon + _json(item, style, depth + 1)
            for key, item in value.items()
        ]
    elif isinstance(value, list):
        brackets, newline = "[]", style["array_nl"]
        parts = [_json(item, style, depth + 1) for item in value]
    elif value is None or isinstance(value, (int, float)):
        return to_string(value) or "null"
    else:
        return json.dumps(ruby.to_s(value), ensure_ascii=False)
    body = f",{newline}".join(style["indent"] * (depth + 1) + part for part in parts)
    start = newline if parts or isinstance(value, list) else ""
    end = newline and newline + style["indent"] * depth
    return brackets[0] + start + body + end + brackets[1]


def keeping_secret(data: Any, render: Callable[[Any], str]) -> str | Sensitive:
    """Renders data with its secrets in clear; the result is then a secret itself."""
    limits.check_printable(data)
    secrets = []

    def reveal(value: Any) -> Any:
        if isinstance(value, Sensitive):
            secrets.append(value)
            return reveal(value.value)
        if isinstance(value, dict):
            return {key: reveal(item) for key, item in value.items()}
        return list(map(reveal, value)) if isinstance(value, list) else value

    text = render(reveal(data))
    return Sensitive(text) if secrets else text


@stdlib_function("to_json", "Any", pure=True)
def to_json(data: Any) -> str | Sensitive:
    return keeping_secret(data, lambda plain: _json(plain, dict.fromkeys(_PRETTY, "")))


@stdlib_function("to_json_pretty", "Collection, Optional[Boolean]?, Optional[Hash]?", pure=True)
def to_json_pretty(data: Any, skip_undef: Any = False, options: Any = None) -> str | Sensitive:
    given = delete_undef_values(options or {})
    for key in given.keys() - {*_PRETTY, "allow_nan", "max_nesting"}:
        raise Unported(f"to_json_pretty(): unrecognized option '{key}'")
    style = _PRETTY | {key: to_string(value) for key, value in given.items()}
    data = delete_undef_values(data) if skip_undef else data
    return keeping_secret(data, lambda plain: _json(plain, style) + "\n")


@stdlib_function("to_yaml", "Any, Hash[Enum[indentation, line_width], Integer]?", pure=True)
def to_yaml(data: Any, options: dict[str, int] | None = None) -> str | Sensitive:
    from orchestrator.language.formats.ruby_yaml import dump

    return keeping_secret(data, lambda plain: dump(plain, **options or {}))


def _literal(value: Any, colon: str, scalar: Callable[[Any], str]) -> str:
    if isinstance(value, list):
        return f"[{', '.join(_literal(item, colon, scalar) for item in value)}]"
    if isinstance(value, dict):
        entries = (colon.join(_literal(x, colon, scalar) for x in pair) for pair in value.items())
        return f"{{{', '.join(entries)}}}"
    return scalar(value)


@stdlib_function("to_ruby", "Any", pure=True)
def to_ruby(data: Any) -> str | Sensitive:
    return keeping_secret(data, lambda plain: _literal(plain, " => ", ruby.inspect))


@stdlib_function("to_python", "Any", pure=True)
def to_python(data: Any) -> str | Sensitive:
    def scalar(value: Any) -> str:
        return str(value) if value is None or isinstance(value, bool) else ruby.inspect(value)

    return keeping_secret(data, lambda plain: _literal(plain, ": ", scalar))


@stdlib_function("parsepson", "String[1], Any?", pure=True)
@stdlib_function("parsejson", "String, Any?", legacy=True, pure=True)
def parsejson(text: str, *default: Any) -> Any:
    from orchestrator.jsonfiles import parse_json

    try:
        return parse_json(text, "<text>", [])
    except InputError as error:
        if default:
            return default[0]
        # Ruby's parser takes comments.
        refusal = Unported if "/*" in text or "//" in text else PuppetError
        raise refusal(f"Not valid JSON: {error}") from None


@stdlib_function("parseyaml", "String, Any?", legacy=True, pure=True)
def parseyaml(text: str, *default: Any) -> Any:
    from orchestrator.language.formats.ruby_yaml import load

    try:
        data = load(text)
    except PuppetError:
        if not default:
            raise
        data = None
    return next(iter(default), None) if data is None or data is False else data


def _declare_loader(name: str, parse: Callable[..., Any]) -> None:
    @stdlib_function(name, "String, Any?", context=True, legacy=True)
    def load_file(site: CallSite, path: str, *default: Any) -> Any:
        if path.startswith(("http://", "https://")):
            raise Unported(f"{name}(): a URL needs stdlib on the module path")
        site.check_path(path)
        try:
            os.stat(path)
            return parse(read_text(Path(path)), *default)
        except FileNotFoundError:
            site.log("warning", f"Can't load '{path}' File does not exist!")
            return next(iter(default), None)
        except (OSError, ValueError, PuppetError) as error:
            raise PuppetError(f"{name}(): Cannot read '{path}': {error}") from None


_declare_loader("loadjson", parsejson)
_declare_loader("loadyaml", parseyaml)


def _holds_deferred(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(_holds_deferred, value.values() if isinstance(value, dict) else value))
    return isinstance(value, Deferred)


@stdlib_function("deferrable_epp", "String, Hash", context=True, pure=True)
def deferrable_epp(site: CallSite, template: str, variables: dict[str, Any]) -> Any:
    if not _holds_deferred(variables):
        return site.call("epp", template, variables)
    text = site.call("file", site.call("find_template", template))
    return site.call("new", site.find_type("Deferred"), "inline_epp", [text, variables])


@stdlib_function("load_module_metadata", "String, Boolean?", context=True, pure=True)
def load_module_metadata(site: CallSite, module: str, allow_missing: bool = False) -> Any:
    path = Path(get_module_path(site, module), "metadata.json")
    if path.is_file():
        return site.call("loadjson", str(path))
    if not allow_missing:
        raise PuppetError(f"load_module_metadata(): No metadata.json file for module {module}")
    return {}
