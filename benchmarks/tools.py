"""How each of the other tools is run. All get a place for every host at once."""

from collections.abc import Sequence
from pathlib import Path

from benchmarks.bench import Project
from benchmarks.measure import Sample
from tests.lab import Host, Lab

_SCRIPTS = Path(__file__).with_name("peers")


class Peers:
    def __init__(self, project: Project, lab: Lab, hosts: Sequence[Host], port: int) -> None:
        project.use(lab, hosts, port)
        self._project = project
        self._bin = project.bench.peers
        self._login = [lab.key, port]
        self._hosts = hosts
        self._width = len(hosts)
        settings = {
            "ssh_user": "root",
            "ssh_port": port,
            "ssh_key": str(lab.key),
            "ssh_known_hosts_file": str(project.folder / ".ssh/known_hosts"),
            "ssh_strict_host_key_checking": "yes",
        }
        project.write("fleet.py", f"hosts = {[(host.address, settings) for host in hosts]!r}")

    def floor(self, *command: str) -> Sample:
        python = self._project.bench.orch.with_name("python")
        return self._project.run(python, _SCRIPTS / "floor.py", *self._login, *command)

    def parallel_ssh(self, command: str) -> Sample:
        script = _SCRIPTS / "parallel_ssh.py"
        return self._project.run(self._bin / "python", script, *self._login, command)

    def pdsh(self, command: str) -> Sample:
        arguments = ["-S", "-R", "ssh", "-f", str(self._width), "-w", "^addresses", command]
        return self._project.run("pdsh", *arguments, env={"PDSH_SSH_ARGS_APPEND": "-F ssh_config"})

    def puppet_apply(self, manifest: str) -> Sample:
        """Through pdsh, with the manifest in place. It must find nothing to change."""
        for host in self._hosts:
            # A lab host has Puppet's libraries, and lacks only the command.
            host.write("/srv/puppet", Path("/usr/bin/puppet").read_text(), 0o755)
            host.write("/srv/site.pp", (self._project.folder / manifest).read_text())
        # In a network of its own, because Facter probes cloud metadata addresses.
        return self.pdsh("unshare -n /srv/puppet apply --detailed-exitcodes /srv/site.pp")

    def pyinfra(self, *arguments: str) -> Sample:
        # -y saves pyinfra its pass for a preview.
        options = ["-y", f"--parallel={self._width}", "fleet.py"]
        return self._project.run(self._bin / "pyinfra", *options, *arguments)

    def ansible(self, program: str, *arguments: str, mitogen: bool = False) -> Sample:
        folder = self._project.folder
        shared = "" if mitogen else "-o ControlMaster=auto -o ControlPersist=5"
        env = {
            "ANSIBLE_FORKS": str(self._width),
            "ANSIBLE_PIPELINING": "true",
            "ANSIBLE_TIMEOUT": "120",
            "ANSIBLE_PYTHON_INTERPRETER": "/usr/bin/python3",
            "ANSIBLE_SSH_ARGS": f"-F {folder}/ssh_config {shared}",
            "ANSIBLE_SSH_CONTROL_PATH_DIR": str(folder),
            "ANSIBLE_HOME": str(folder),
        }
        if mitogen:
            plugins = next(self._bin.parent.glob("lib/*/site-packages/ansible_mitogen/plugins"))
            env["ANSIBLE_STRATEGY_PLUGINS"] = str(plugins / "strategy")
            env["ANSIBLE_STRATEGY"] = "mitogen_linear"
        return self._project.run(self._bin / program, "-i", "addresses", *arguments, env=env)
