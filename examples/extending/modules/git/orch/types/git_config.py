"""One setting in the system's git configuration."""

from orch_runner.api import Change, Provider

TYPE = {
    "attributes": {
        "name": {"type": "Pattern[/\\A\\w+\\./]", "doc": "The key, such as core.editor."},
        "value": {"type": "String", "doc": "Leave it out to remove the setting."},
    },
}


class GitConfig(Provider):
    commands = ("git",)

    def changes(self):
        key, wanted = self.resource["name"], self.resource.get("value")
        found = self.git("--get", key, check=False)
        current = found.stdout.rstrip("\n") if found.code == 0 else None
        if current != wanted:
            arguments = ["--unset", key] if wanted is None else [key, wanted]
            yield Change("value", lambda: self.git(*arguments), current, wanted)

    def git(self, *arguments, check=True):
        return self.host.commands.run(["git", "config", "--system", *arguments], check=check)


provider = GitConfig
