"""The files of a fresh Windows host: a Wine prefix with the Windows build of PowerShell."""

import os
import shutil
import tempfile
from pathlib import Path

from tests.lab import cache
from tests.lab.parts import SYSTEM_PATH, call, require

HERE = Path(__file__).parent
POWERSHELL = "powershell=7.5.4"
COMPILER = "x86_64-w64-mingw32-gcc"
USER = "admin"

# Placed at random, one heap in a few thousand covers a page that Wine needs, and its process
# fails to start.
FIXED_HEAP = ["setarch", "--addr-no-randomize"]
ENVIRONMENT = {
    "PATH": SYSTEM_PATH,
    "HOME": "/nonexistent",  # or Wine links the profile's folders to it
    "USER": USER,
    "LANG": "C.UTF-8",
    "WINEARCH": "win64",
    "WINEDEBUG": "-all",
    "WINEDLLOVERRIDES": "mshtml=;winedbg.exe=d;winemenubuilder.exe=d;powershell.exe=n",
    "NO_COLOR": "1",
    "POWERSHELL_TELEMETRY_OPTOUT": "1",
    "POWERSHELL_UPDATECHECK": "Off",
    "POWERSHELL_DIAGNOSTICS_OPTOUT": "1",
    # WinRM's MaxMemoryPerShellMB. It also spares Wine the page tables of a 256 GB reservation.
    "DOTNET_GCHeapHardLimit": "0x40000000",
    # The rest only makes PowerShell start sooner.
    "DOTNET_EnableDiagnostics": "0",
    "DOTNET_EnableWriteXorExecute": "0",
    "DOTNET_TieredPGO": "0",
    "DOTNET_gcConcurrent": "0",
}

# mscoree is off for wineboot alone, which would ask to download Mono. PowerShell needs it.
INSTALL = r"""
export WINEDLLOVERRIDES="mscoree=;$WINEDLLOVERRIDES"
wine wineboot --init
wine winecfg -v win10
wine reg add 'HKCU\Software\Wine\Drivers' /v Graphics /d null /f
for service in winebus wineusb winehid PlugPlay; do
    wine reg delete "HKLM\\System\\CurrentControlSet\\Services\\$service" /f || true
done
wineserver --wait
"""
# Fills PowerShell's caches, and proves that it runs.
WARM_UP = r"""
wine powershell -NoProfile -Command 'Test-Path C:/ | ConvertTo-Json' 2>&1 | grep true
wineserver --wait
"""


def compile_program(source, program, *flags):
    call(COMPILER, "-O2", "-s", *flags, "-o", program, HERE / source)


def linux_pwsh(home):
    """PowerShell for Linux, which starts sooner than Wine, and the environment for it."""
    require("micromamba")
    pwsh = cache.conda_package(POWERSHELL, "linux-64") / "bin/pwsh"
    env = {**ENVIRONMENT, "HOME": str(home), "PATH": f"{pwsh.parent}:{os.environ['PATH']}"}
    env["DOTNET_SYSTEM_GLOBALIZATION_INVARIANT"] = "1"
    return pwsh, env


def linux_powershell(home, script, *arguments):
    """What a script prints under PowerShell for Linux."""
    pwsh, env = linux_pwsh(home)
    return call(pwsh, "-NoProfile", "-File", script, *arguments, env=env)


def prefix():
    sources = [(HERE / name).read_text() for name in ("launch.c", "desktop.c")]
    wine = Path("/usr/lib/wine/wine64")
    version = wine.stat().st_mtime if wine.exists() else None
    recipe = [POWERSHELL, ENVIRONMENT, INSTALL, WARM_UP, sources, version]
    return cache.cached(cache.SHARED / "windows", recipe, _build)


def _build(folder):
    folder.mkdir()
    drive = folder / "drive_c"
    _in_wine(folder, INSTALL)
    (folder / "dosdevices/z:").unlink()
    (folder / ".update-timestamp").write_text("disable\n")
    shutil.copytree(cache.conda_package(POWERSHELL, "win-64") / "powershell", drive / "pwsh")
    powershell = drive / "windows/system32/WindowsPowerShell/v1.0/powershell.exe"
    compile_program("launch.c", powershell, "-municode", "-DPOWERSHELL")
    compile_program("launch.c", drive / "windows/launch.exe", "-municode")
    compile_program("desktop.c", drive / "windows/desktop.exe")
    _in_wine(folder, WARM_UP)


def _in_wine(folder, script):
    contained = ["unshare", "-npf", "--mount-proc", "--kill-child", *FIXED_HEAP]
    with tempfile.TemporaryDirectory(prefix="orch-lab-") as scratch:
        env = {**ENVIRONMENT, "WINEPREFIX": str(folder), "TMPDIR": scratch}
        call(*contained, "timeout", "300", "sh", "-ec", script, env=env, cwd=folder, umask=0o022)
    # Debian's Wine notes here where its server's socket was.
    (folder / "wineserver").unlink(missing_ok=True)
