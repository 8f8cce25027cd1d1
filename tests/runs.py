"""Applying a manifest to one lab host and reading the report."""


class Report:
    def __init__(self, outcome, target):
        self.outcome = outcome
        self.value = outcome.items[target]["value"]
        self.resources = {entry["resource"]: entry for entry in self.value.get("resources", ())}
        self.statuses = {ref: entry["status"] for ref, entry in self.resources.items()}
        self.owed = [debt["resource"] for debt in self.value.get("owed_refreshes", ())]
        self.error = self.value.get("_error", {}).get("msg")

    def having(self, status):
        """The resources with this status, in the order of the run."""
        return [ref for ref, found in self.statuses.items() if found == status]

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
