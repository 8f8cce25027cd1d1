"""Applying a manifest to one lab host and reading the report."""


class Report:
    def __init__(self, outcome, target):
        self.outcome = outcome
        self.value = outcome.items[target]["value"]
        self.resources = {entry["resource"]: entry for entry in self.value.get("resources", ())}
        statuses = {ref: entry["status"] for ref, entry in self.resources.items()}
        self.statuses = {ref: status for ref, status in statuses.items() if status != "unchanged"}
        self.owed = [debt["resource"] for debt in self.value.get("owed_refreshes", ())]
        self.error = self.value.get("_error", {}).get("msg")

    def having(self, status):
        """The resources with this status, in the order of the run."""
        return [ref for ref, found in self.statuses.items() if found == status]

    def message(self, ref):
        return self.resources[ref]["message"]

    def changes(self, ref):
        changes = self.resources[ref]["changes"]
        return [(one["attribute"], one.get("before"), one.get("after")) for one in changes]

    def __repr__(self):
        return repr(self.outcome)


class Runs:
    def __init__(self, orch, host):
        self.orch = orch
        self.host = host
        orch.use(host)

    def __call__(self, manifest, *flags, code=0):
        __tracebackhide__ = True
        self.orch.write("site.pp", manifest)
        outcome = self.orch("run", "-t", self.host.name, "--format", "json", *flags, code=code)
        return Report(outcome, self.host.name)

    def converge(self, manifest, state):
        """Preview, apply and apply again; the report of the first real run.

        `state` is a shell command that prints what the manifest manages.
        """
        before = self.host.run(state, check=False).stdout
        preview = self(manifest, "--noop", "--diff")
        assert self.host.run(state, check=False).stdout == before
        applied = self(manifest)
        assert self.host.run(state, check=False).stdout != before
        assert set(applied.having("changed")) <= {
            *preview.having("noop"),
            *preview.having("deferred"),
        }
        assert self(manifest).having("changed") == []
        return applied


def apply(orch, host, manifest, *flags, code=0):
    __tracebackhide__ = True
    return Runs(orch, host)(manifest, *flags, code=code)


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
