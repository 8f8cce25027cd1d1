"""Types that are an entry of a file. As in Puppet, only their default files are listed."""

from typing import Iterable, Iterator, List, Optional

from ...files.textfile import decoded
from ...formats import yumconfig
from ...provider import Change
from .. import host, mailalias, nagios, sshkey, yumrepo
from . import Purge


class Entries(Purge):
    def removals(self) -> Iterator[Optional[Change]]:
        if self.type == "yumrepo":
            return self._repositories()
        text = decoded(self.host.files.read(self.resource["target"]))
        if self.type == "sshkey":
            return self._host_keys(text)
        if self.type.startswith("nagios_"):
            return self._nagios_objects(text)
        is_host = self.type == "host"
        names = host.names_in(text) if is_host else mailalias.names_in(text)
        provider = host.provider if is_host else mailalias.provider
        target = self.resource["target"]
        return (self.removal(provider, name, target=target) for name in self._unmanaged(names))

    def _unmanaged(self, names: Iterable[str]) -> List[str]:
        return [name for name in dict.fromkeys(names) if name not in self.managed]

    def _repositories(self) -> Iterator[Optional[Change]]:
        files = self.host.files
        parsed = (files.parsed(path, yumconfig.parse) for path in yumconfig.repository_files(files))
        for name in self._unmanaged(name for file in parsed for name in file.sections()):
            if name not in ("", "main"):
                yield self.removal(yumrepo.provider, name)

    def _host_keys(self, text: str) -> Iterator[Optional[Change]]:
        target = self.resource["target"]
        for name, kind in dict.fromkeys(sshkey.keys_in(text)):
            if self.managed.isdisjoint([name, f"{name}@{kind}"]):
                title = f"{name}@{kind}"
                yield self.removal(sshkey.provider, title, name=name, type=kind, target=target)

    def _nagios_objects(self, text: str) -> Iterator[Optional[Change]]:
        key, target = self.resource["key"], self.resource["target"]
        for name in self._unmanaged(nagios.values_in(text, key)):
            yield self.removal(nagios.provider, name, key=key, target=target, directives={})


provider = Entries
