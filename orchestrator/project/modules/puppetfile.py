"""What a Puppetfile's declarations mean. r10k is the reference."""

import os
import re
from pathlib import Path

from orchestrator.errors import InputError, suggest
from orchestrator.project.modules.declarations import (
    LATEST,
    Declaration,
    FromForge,
    FromGit,
    FromTarball,
    Puppetfile,
    Source,
)
from orchestrator.project.modules.puppetfile_syntax import Call, Symbol, Value, parse_calls

_NUMBER, _WORDS = r"(?:0|[1-9][0-9]*)", r"[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*"
VERSION = re.compile(rf"{_NUMBER}\.{_NUMBER}\.{_NUMBER}(?:-{_WORDS})?(?:\+{_WORDS})?")
TITLE = re.compile(r"(?:(\w+)[-/])?(\w+)", re.ASCII)
# `exclusion` is librarian-puppet's, and means nothing where no dependencies are followed.
_CALLS = ("mod", "forge", "moduledir", "exclusion")
_REFS = ("ref", "tag", "commit", "branch", "version")
_COMMON_OPTIONS = ("type", "install_path", "exclude_spec", "local")
_OPTIONS = {
    "git": ("git", "source", "default_branch", *_REFS),
    "forge": ("source", "version"),
    "tarball": ("source", "version", "checksum"),
}
_OTHER_SOURCES = ("svn", "hg", "path", "github_tarball", "tarball")


def parse_puppetfile(text: str, path: Path, moduledir: Path) -> Puppetfile:
    """`moduledir` holds until the file names another."""
    puppetfile = Puppetfile([])
    for call in parse_calls(text, str(path), _CALLS):
        if call.name == "mod":
            module = _module(call, path.parent, moduledir, puppetfile.warnings)
            _refuse_overlap(module, puppetfile.modules)
            puppetfile.modules.append(module)
            if not module.has_install_path and moduledir not in puppetfile.moduledirs:
                puppetfile.moduledirs.append(moduledir)
            continue
        if len(call.arguments) != 1 or call.options:
            raise InputError(f"'{call.name}' takes one string", call.position)
        value = _text(call.arguments[0], f"the value of '{call.name}'")
        if call.name == "forge":
            puppetfile.forge = value
        elif call.name == "moduledir":
            moduledir = Path(os.path.normpath(path.parent / value))
    puppetfile.moduledirs = puppetfile.moduledirs or [moduledir]
    return puppetfile


def _module(call: Call, directory: Path, moduledir: Path, warnings: list[str]) -> Declaration:
    if not call.arguments or len(call.arguments) + bool(call.options) > 2:
        raise InputError("'mod' takes a name, and then either a version or options", call.position)
    title = TITLE.fullmatch(_text(call.arguments[0], "a module's name"))
    if not title:
        raise InputError("a module's name must be 'name' or 'owner/name'", call.position)
    given = {"version": call.arguments[1]} if len(call.arguments) == 2 else call.options
    options = {key: value for key, value in given.items() if value.literal is not None}
    kind = _kind(call, options)
    source: Source | None = None
    if kind != "local":
        warnings += _unused_options(kind, options)
    if kind == "git":
        source = _from_git(call, options, warnings)
    elif kind == "tarball":
        source = _from_tarball(call, options)
    elif kind == "forge":
        if not title[1]:
            hint = "Write 'owner/name', or give :git or :local."
            raise InputError(
                f"the Forge module '{title[2]}' has no owner", call.position, hint=hint
            )
        source = FromForge(f"{title[1]}-{title[2]}", _version(options.get("version")))
    if install_path := options.get("install_path"):
        folder = _install_path(install_path, directory) / title[2]
        return Declaration(title[2], folder, source, call.position, False, has_install_path=True)
    without_spec = _switch(options, "exclude_spec", True)
    return Declaration(title[2], moduledir / title[2], source, call.position, without_spec)


def _kind(call: Call, options: dict[str, Value]) -> str:
    if "git" in options:
        return "git"
    if _switch(options, "local", False):
        return "local"
    kind = next((key for key in _OTHER_SOURCES if key in options), None)
    if kind is None:
        kind = _word(options["type"], ":type") if "type" in options else "forge"
        if kind in (*_OPTIONS, "local"):
            return kind
    raise InputError(
        f"orch does not install modules from a '{kind}' source",
        call.position,
        hint="Use :git, a Forge version or :type => 'tarball'. "
        "Or put the module in place yourself, and declare it with :local => true.",
    )


def _unused_options(kind: str, options: dict[str, Value]) -> list[str]:
    """r10k ignores these. One that may have been meant to choose the code is an error here."""
    known = (*_COMMON_OPTIONS, *_OPTIONS[kind])
    is_pinned = any(key in options and key in known for key in (*_REFS, "checksum"))
    warnings = []
    for key, value in options.items():
        if key not in known:
            message, hint = f"a {kind} module has no option :{key}", suggest(key, known)
            if hint or not is_pinned:
                raise InputError(message, value.position, hint=hint)
            warnings.append(f"{value.position}: {message}, so it is ignored.")
    return warnings


def _from_git(call: Call, options: dict[str, Value], warnings: list[str]) -> FromGit:
    url = options.get("git") or options.get("source")
    if not url or not url.literal:
        raise InputError("a Git module needs an address in :git or :source", call.position)
    default = options.get("default_branch")
    source = FromGit(_text(url, "a Git address"), None, default and _word(default, "a branch"))
    keys = [key for key in options if key in _REFS]
    if not keys:
        return source
    if len(keys) > 1:
        warnings.append(f"{call.position}: of :{' and :'.join(keys)}, only the last one counts.")
    ref = options[keys[-1]]
    if ref.literal == Symbol("control_branch"):
        return source._replace(is_branch=True, follows_control_branch=True)
    return source._replace(ref=_word(ref, f":{keys[-1]}"), is_branch=keys[-1] == "branch")


def _from_tarball(call: Call, options: dict[str, Value]) -> FromTarball:
    if "source" not in options:
        raise InputError("a tarball module needs :source", call.position)
    given = options.get("version") or options.get("checksum")
    checksum = given and _text(given, "a checksum").lower()
    if given and not re.fullmatch(r"[0-9a-f]{64}", checksum or ""):
        raise InputError("a tarball's version must be its SHA-256", given.position)
    return FromTarball(_text(options["source"], ":source"), checksum)


def _version(value: Value | None) -> str | None:
    if value is None:
        return None
    if value.literal == Symbol("latest"):
        return LATEST
    if not isinstance(value.literal, str) or not VERSION.fullmatch(value.literal):
        raise InputError(
            "a Forge module's version must be exact, such as '1.2.3', or :latest",
            value.position,
            hint="Ranges belong under 'modules' in bolt-project.yaml.",
        )
    return value.literal


def _install_path(value: Value, directory: Path) -> Path:
    folder = Path(os.path.normpath(directory / _text(value, ":install_path")))
    if not Path(os.path.realpath(folder)).is_relative_to(os.path.realpath(directory)):
        raise InputError(f":install_path leads out of {directory}", value.position)
    return folder


def _refuse_overlap(module: Declaration, earlier: list[Declaration]) -> None:
    for other in earlier:
        if other.name == module.name:
            message = f"the module '{module.name}' is already declared at line"
            raise InputError(f"{message} {other.position.line}", module.position)
        for outer, inner in ((other, module), (module, other)):
            if inner.has_install_path and outer.source and outer.folder in inner.folder.parents:
                message = f"'{inner.name}' would be installed inside '{outer.name}'"
                raise InputError(message, inner.position)


def _text(value: Value, what: str) -> str:
    if not isinstance(value.literal, str) or not value.literal.isprintable():
        raise InputError(f"{what} must be one line of text in quotes", value.position)
    return value.literal


def _word(value: Value, what: str) -> str:
    literal = value.literal.name if isinstance(value.literal, Symbol) else value.literal
    if not literal:
        raise InputError(f"{what} must not be empty", value.position)
    return _text(value._replace(literal=literal), what)


def _switch(options: dict[str, Value], key: str, default: bool) -> bool:
    # In Ruby any string is true, and `:local => 'true'` is common.
    return options[key].literal is not False if key in options else default
