"""Applies Puppet code to one lab host and reads the report by resource."""


class Report:
    def __init__(self, outcome):
        self.outcome = outcome
        (item,) = outcome.json["items"]
        self.resources = {entry["resource"]: entry for entry in item["value"]["resources"]}

    @property
    def statuses(self):
        """The status of each resource that is not unchanged."""
        found = {ref: entry["status"] for ref, entry in self.resources.items()}
        return {ref: status for ref, status in found.items() if status != "unchanged"}

    def message(self, ref):
        return self.resources[ref]["message"]

    def changes(self, ref):
        changes = self.resources[ref]["changes"]
        return [(one["attribute"], one.get("before"), one.get("after")) for one in changes]


def apply(orch, host, manifest, *flags, code=0):
    __tracebackhide__ = True
    orch.use(host)
    orch.write("site.pp", manifest)
    return Report(orch("run", "site.pp", "-t", host.name, "--format", "json", *flags, code=code))


def converge(orch, host, manifest, *flags):
    """Apply, and see that a second run changes nothing. Returns the first report."""
    first = apply(orch, host, manifest, *flags)
    assert apply(orch, host, manifest, *flags).statuses == {}
    return first


def snapshot(host, *folders):
    """The names, contents and times of all files in some folders."""
    # SQLite touches these two even for a reader.
    files = f"find {' '.join(folders)} -type f ! -name '*.sqlite-shm' ! -name '*.sqlite-wal'"
    return host.output(f"{files} -printf '%T@ ' -exec sha256sum {{}} ';' | sort", check=False)
