"""The PowerShell dialect: running scripts on Windows, over WinRM or SSH."""
