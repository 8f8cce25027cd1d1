"""Windows test hosts: PowerShell under Wine, behind a WS-Man server or sshd."""
