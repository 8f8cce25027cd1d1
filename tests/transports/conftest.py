import pytest


@pytest.fixture(autouse=True)
def ssh_folder(tmp_path, monkeypatch):
    """An empty ~/.ssh, with no agent and no system-wide ssh config."""
    folder = tmp_path / ".ssh"
    folder.mkdir()
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("SSH_AUTH_SOCK", raising=False)
    monkeypatch.setattr("transports.ssh.config.SYSTEM_CONFIG", tmp_path / "system_config")
    return folder
