"""One host's lookups: through the project's layer, the module's, and the module's defaults."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain, count
from typing import Any, NamedTuple

import msgspec

from orchestrator.errors import InputError, Position
from orchestrator.language import limits
from orchestrator.language.diagnostics import Code, Diagnostic
from orchestrator.language.evaluation.calls import CallSite
from orchestrator.language.evaluation.lookup_context import NotFound
from orchestrator.language.evaluation.scope import UNSET
from orchestrator.language.hiera.absence import Searched
from orchestrator.language.hiera.answer import Consulted
from orchestrator.language.hiera.backends import Backends, Question
from orchestrator.language.hiera.config import Level
from orchestrator.language.hiera.eyaml import unused_options
from orchestrator.language.hiera.interpolation import Interpolator
from orchestrator.language.hiera.keys import Segments, dig, split_key
from orchestrator.language.hiera.locations import for_backend, locate, missed_file
from orchestrator.language.hiera.lookup_options import checked_options, convert
from orchestrator.language.hiera.merging import HASH, Merge, parse_merge
from orchestrator.language.hiera.probes import probe_of
from orchestrator.language.hiera.store import Store, exists
from orchestrator.language.hiera.unread_data import unread_gap
from orchestrator.language.host.gaps import certname_gap
from orchestrator.language.secret_flow import remember
from orchestrator.language.stack import with_room
from orchestrator.language.values import PuppetError, Regexp
from orchestrator.suspects import is_name_of_secret, suspects_in

_OPTIONS = "lookup_options"


class _Lookup(msgspec.Struct, frozen=True):
    site: CallSite
    # These two stand in for keys and for variables alike.
    overrides: Mapping[str, Any] = msgspec.field(default_factory=dict)
    defaults: Mapping[str, Any] = msgspec.field(default_factory=dict)
    # The keys whose values are being interpolated.
    within: tuple[str, ...] = ()
    # Counts the lookups that the first of those has led to.
    lookups: Iterator[int] = msgspec.field(default_factory=count)

    def variable(self, name: str, segments: Segments) -> Any:
        if name in self.overrides:
            return self.overrides[name]
        value = self.site.variable(name, *segments)
        return self.defaults.get(name) if value is None else value

    def is_hosts(self, name: str) -> bool:
        is_given = name in self.overrides or name in self.defaults
        return not is_given and self.site.scope.leaves_to_host(name)


class _Layer(NamedTuple):
    name: str
    levels: tuple[Level, ...]
    module: str | None = None


class _Located(NamedTuple):
    variables: dict[tuple[str, Segments], Any]
    paths: list[str]
    # Filled in only for a backend that is a function.
    options: dict[str, Any]


class Search:
    def __init__(self, store: Store, *, in_plan: bool = False) -> None:
        self.store = store
        self._in_plan = in_plan
        # Set to a list to record what is consulted.
        self.consulted: list[Consulted] | None = None
        self._located: dict[Level, _Located] = {}
        self._options: dict[tuple[str, ...], dict[str, Any]] = {}
        # By a key's module: the last search in vain, and the lookup_options of its layers.
        self._searched: dict[str | None, tuple[Searched, list[dict[str, Any]]]] = {}
        self._warned: set[str] = set()
        self._backends = Backends()
        # The lookup that a backend is working on. One that it starts itself is part of that.
        self._outer: _Lookup | None = None

    def value(
        self,
        key: str,
        site: CallSite,
        merge: Any = None,
        overrides: Mapping[str, Any] | None = None,
        defaults: Mapping[str, Any] | None = None,
    ) -> Any:
        """The value, or UNSET. `merge` takes the place of the one in lookup_options."""
        is_plain = not (merge is not None or overrides or defaults or self._outer)
        if is_plain and self._is_known_absent(key, site):
            return UNSET
        lookup = _Lookup(site, overrides or {}, defaults or {})
        if self._outer:
            lookup = msgspec.structs.replace(
                lookup, within=self._outer.within, lookups=self._outer.lookups
            )
        value = self._find(key, lookup, merge)
        if is_plain and value is UNSET:
            self._note_absent(key, site)
        return value

    def _is_known_absent(self, key: str, site: CallSite) -> bool:
        known = self._searched.get(_module_of(key))
        if known is None or split_key(key)[0] != key or key in self.store.unread:
            return False
        searched, options = known
        # Options may be at fault, which is an error even for a key that has no value.
        return not any(_options_of(key, each) for each in options) and searched.lacks(key, site)

    def _note_absent(self, key: str, site: CallSite) -> None:
        if self.consulted is not None or key == _OPTIONS or split_key(key)[0] != key:
            return
        searched, groups = Searched(), list(filter(None, self._layers(key, site)))
        for layer in chain.from_iterable(groups):
            for level in layer.levels:
                if level.backend == "function":
                    return
                located = self._located[level]
                files = (self.store.file(path, level.backend) for path in located.paths)
                searched.files += (file.values for file in files if file)
                searched.has_probes |= not layer.module and probe_of(level) is not None
                searched.note_variables(located.variables, site)
        options = [self._options[tuple(layer.name for layer in group)] for group in groups]
        self._searched[_module_of(key)] = searched, list(filter(None, options))

    def _find(self, key: str, lookup: _Lookup, merge: Any = None) -> Any:
        root, segments = split_key(key)
        if root == _OPTIONS:
            return UNSET
        if key in lookup.within:
            raise PuppetError(f"Recursive lookup: {' -> '.join((*lookup.within, key))}")
        if not lookup.within:
            lookup = msgspec.structs.replace(lookup, lookups=count())
        elif len(lookup.within) > limits.DEEPEST_VALUE:
            raise PuppetError(f"Lookups are nested more than {limits.DEEPEST_VALUE} deep")
        elif next(lookup.lookups) >= limits.MOST_INTERPOLATED_LOOKUPS:
            most = limits.MOST_INTERPOLATED_LOOKUPS
            raise PuppetError(f"'{lookup.within[0]}' interpolates more than {most:,} lookups")
        lookup = msgspec.structs.replace(lookup, within=(*lookup.within, key))
        if (unread := self.store.unread.get(root)) and not self._in_plan:
            lookup.site.evaluator.add(unread_gap(root, unread.position(root)))
        layers, fallback = self._layers(root, lookup.site)
        options = self._options_for(root, layers, lookup)
        strategy = parse_merge(options.get("merge") if merge is None else merge)
        value = dig(self._in_layers(root, segments, layers, strategy, lookup), segments, key)
        if value is UNSET and fallback:
            strategy = parse_merge(self._options_for(root, fallback, lookup).get("merge"))
            value = dig(self._in_layers(root, segments, fallback, strategy, lookup), segments, key)
        if value is not UNSET:
            lookup.site.secrets.suspects |= suspects_in(value, is_secret=is_name_of_secret(key))
        if value is UNSET or options.get("convert_to") is None:
            return value
        return convert(key, value, options["convert_to"], lookup.site)

    def _layers(self, key: str, site: CallSite) -> tuple[list[_Layer], list[_Layer]]:
        """Those that are merged, and the one that is read when they have nothing."""
        project = self.store.project()
        levels = project and (project.plan_hierarchy if self._in_plan else project.hierarchy)
        layers = [_Layer("project", levels or ())]
        name = _module_of(key)
        folder = site.module_path(name) if name else None
        config = self.store.module(folder) if folder else None
        if config is None:
            return [*layers, _Layer("module", ())], []
        layers.append(_Layer(f"module {name}", config.hierarchy, name))
        fallback = _Layer(f"defaults of module {name}", config.default_hierarchy, name)
        return layers, [fallback] if fallback.levels else []

    def _options_for(self, key: str, layers: list[_Layer], lookup: _Lookup) -> dict[str, Any]:
        names = tuple(layer.name for layer in layers)
        if names not in self._options:
            self._options[names] = {}  # For the lookups that the options themselves interpolate.
            found = self._in_layers(_OPTIONS, (), layers, HASH, _Lookup(lookup.site))
            self._options[names] = {} if found is UNSET else found
        return _options_of(key, self._options[names])

    def _in_layers(
        self, key: str, segments: Segments, layers: list[_Layer], merge: Merge, lookup: _Lookup
    ) -> Any:
        # Where the key was found. Finding a line takes time, and only an error needs it.
        sources: list[Callable[[], Position]] = []

        def in_file(layer: _Layer, level: Level, path: str) -> Any:
            data = self.store.file(path, level.backend)
            for warning in data.warnings if data else ():
                self._warn(warning, lookup)
            if self.consulted is not None and key != _OPTIONS:
                position, outcome = Position(path), "no key" if data else "no file"
                if data and key in data.values:
                    position, outcome = data.position(key), "found"
                self.consulted.append(
                    Consulted(key, merge.strategy, layer.name, level.name, position, outcome)
                )
            if data is None or key not in data.values:
                return UNSET
            sources.append(partial(data.position, key))
            for warning in data.misread(key):
                self._warn(warning, lookup)
            value = self._expand(data.values[key], level, lookup)
            return checked_options(value, layer.module) if key == _OPTIONS else value

        def in_backend(layer: _Layer, level: Level, options: dict[str, Any], place: str) -> Any:
            notes: list[str] = []
            is_explained = self.consulted is not None and key != _OPTIONS
            position = len(self.consulted or ())  # Before the lookups that it leads to.
            if level.has_location:
                options = options | {"uri" if level.is_uri else "path": place}
            value, outcome = UNSET, "no file"
            if "path" not in options or exists(place):
                question = Question(
                    key,
                    segments,
                    lookup.site,
                    layer.module,
                    self._interpolator(lookup).value,
                    notes.append if is_explained else None,
                    partial(self._delegate, level, lookup, options.get("path")),
                )
                value = self._ask(level, options, question, lookup)
                outcome = "no key" if value is UNSET else "found"
            if self.consulted is not None and is_explained:
                step = (key, merge.strategy, layer.name, level.name, Position(place), outcome)
                self.consulted.insert(position, Consulted(*step, tuple(notes)))
            if value is UNSET:
                return UNSET
            sources.append(lambda: level.position)
            if level.kind == "data_hash":  # The other kinds interpolate for themselves.
                value = self._expand(value, level, lookup)
            return checked_options(value, layer.module) if key == _OPTIONS else value

        def in_level(layer: _Layer, level: Level) -> Any:
            # A module's levels go by the operating system, which hosts have in common anyway.
            probe = None if layer.module else probe_of(level)
            if probe and all(lookup.is_hosts(name) for name, _ in probe.variables):
                with lookup.site.host.probing(probe, key):
                    located = self._locate(level, lookup)
            else:
                located = self._locate(level, lookup)
                if (noted := lookup.site.host.data_paths) is not None:
                    noted.update(located.paths)
            if level.backend != "function":
                return merge.over(located.paths, partial(in_file, layer, level))
            lookup.site.host.data_paths = None
            places = located.paths if level.has_location else [f"{level.function}()"]
            return merge.over(places, partial(in_backend, layer, level, located.options))

        def in_layer(layer: _Layer) -> Any:
            return merge.over(layer.levels, lambda level: in_level(layer, level))

        try:
            return merge.over(layers, in_layer)
        except PuppetError as error:
            others = ", ".join(str(source()) for source in sources[:-1])
            hint = f"It is also set in {others}." if others else None
            position = sources[-1]()
            raise InputError(f"Lookup of '{key}' failed: {error}", position, hint=hint) from None

    def _ask(
        self, level: Level, options: dict[str, Any], question: Question, lookup: _Lookup
    ) -> Any:
        outer, self._outer = self._outer, lookup
        try:
            with _blamed_on(level):
                return self._backends.value(level, options, question)
        finally:
            self._outer = outer

    def _delegate(
        self,
        level: Level,
        lookup: _Lookup,
        own_path: str | None,
        backend: str,
        options: dict[str, Any],
        key: str | None,
    ) -> Any:
        """One of orch's own backends, called by a module's: a file's data, or a key's value."""
        options = dict(options)
        if not isinstance(path := options.pop("path", None), str):
            raise PuppetError(f"The {backend} backend needs the option 'path'")
        if path != own_path:
            lookup.site.check_path(path)
        if (data := self.store.file(path, backend)) is None:
            raise PuppetError(f"There is no file {path}")
        for warning in data.warnings:
            self._warn(warning, lookup)
        if key is None:
            return data.values
        if key not in data.values:
            raise NotFound
        return self._decrypt(data.values[key], options, level, lookup)

    def _locate(self, level: Level, lookup: _Lookup) -> _Located:
        # A path may hold a local variable, so it stands only while its variables do.
        known = self._located.get(level)
        if known and all(lookup.variable(*n) is value for n, value in known.variables.items()):
            return known
        used: dict[tuple[str, Segments], Any] = {}

        def variable(name: str, at: Segments) -> Any:
            value = used.setdefault((name, at), lookup.variable(name, at))
            # A guessed domain matters here only if it misses a file, which is checked below.
            return dict(value) if at == ("domain",) and isinstance(value, dict) else value

        def leave_out(cause: str) -> None:
            hint = "Begin the path with fixed text, or set 'datadir'."
            lookup.site.evaluator.add(Diagnostic(Code.MISSING_DATA, cause, hint, level.position))

        with _blamed_on(level):
            interpolator = Interpolator(
                variable, lambda t: self._warn(f"{level.position}: {t}", lookup)
            )
            paths = locate(level, interpolator, leave_out)
            options = (
                for_backend(level.options, interpolator) if level.backend == "function" else {}
            )
        located = self._located[level] = _Located(used, paths, options)
        if any(map(_is_certname, used)):
            self._check_certname(level, paths, interpolator, lookup)
        for warning in unused_options(level.options) if level.backend == "eyaml" else ():
            self._warn(f"{level.position}: {warning}", lookup)
        return located

    def _check_certname(
        self, level: Level, paths: list[str], interpolator: Interpolator, lookup: _Lookup
    ) -> None:
        """Notices a file that is meant for this host, and is named after its fqdn."""
        host = lookup.site.host
        renamed = host.as_likely_named()
        if renamed and (missed := missed_file(level, paths, interpolator.variable, renamed)):
            gap = certname_gap(host, f"only that name leads to {missed}")
            lookup.site.evaluator.add(gap._replace(position=level.position))

    def _interpolator(self, lookup: _Lookup) -> Interpolator:
        def look_up(key: str) -> Any:
            if key in lookup.overrides:
                return lookup.overrides[key]
            found = with_room(self._find, key, lookup)
            return lookup.defaults.get(key, "") if found is UNSET else found

        return Interpolator(lookup.variable, lambda t: self._warn(t, lookup), look_up)

    def _expand(self, value: Any, level: Level, lookup: _Lookup) -> Any:
        interpolator = self._interpolator(lookup)
        if level.backend != "eyaml":
            return interpolator.value(value)
        with _blamed_on(level):
            options = replace(interpolator, lookup=None).value(level.options)
        return self._decrypt(value, options, level, lookup)

    def _decrypt(self, value: Any, options: dict[str, Any], level: Level, lookup: _Lookup) -> Any:
        def decrypt(text: str) -> str:
            return self.store.keyring.decrypt(text, options, level.root, lookup.site.secrets)

        expanded = self._interpolator(lookup).value(value, decrypt)
        remember(expanded, lookup.site.secrets)
        return expanded

    def _warn(self, text: str, lookup: _Lookup) -> None:
        if text not in self._warned:
            self._warned.add(text)
            lookup.site.evaluator.report(Code.DOUBTFUL_DATA, text, lookup.site.token)


def _module_of(key: str) -> str | None:
    name, qualified, _ = key.partition("::")
    return name if qualified else None


def _options_of(key: str, table: dict[str, Any]) -> dict[str, Any]:
    if table.get(key) is not None:
        return dict(table[key])
    patterns = (name for name in table if name.startswith("^"))
    return next((table[name] or {} for name in patterns if Regexp(name).search(key)), {})


def _is_certname(variable: tuple[str, Segments]) -> bool:
    name, at = variable[0].removeprefix("::"), variable[1]
    return name == "clientcert" or (name == "trusted" and at[:1] != ("extensions",))


@contextmanager
def _blamed_on(level: Level) -> Iterator[None]:
    try:
        yield
    except PuppetError as error:
        raise InputError(f"In the level '{level.name}': {error}", level.position) from None
