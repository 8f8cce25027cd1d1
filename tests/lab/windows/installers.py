"""Real MSIs, an exe installer and a service program. Each is returned as bytes."""

import functools
import json
import tempfile
import uuid
from pathlib import Path
from xml.sax.saxutils import quoteattr

from tests.lab.parts import call, require
from tests.lab.windows.prefix import compile_program

SCHEDULE = "INSERT INTO InstallExecuteSequence (Action,Condition,Sequence) VALUES"
FAILURE = "INSERT INTO CustomAction (Action,Type,Target) VALUES"
FORCED_OUTCOMES = [
    f"{FAILURE} ('Fail',19,'forced')",
    f"{FAILURE} ('FailLate',19,'forced')",
    f"{SCHEDULE} ('Fail','LAB_FAIL',1300)",
    f"{SCHEDULE} ('FailLate','LAB_FAIL_LATE',6500)",
    f"{SCHEDULE} ('ScheduleReboot','LAB_REBOOT',6550)",
]


def service_exe():
    return program("service.c")


def exe_installer(name, version):
    """setup.c says what it does."""
    return program("setup.c", f"-DNAME={json.dumps(name)}", f"-DVERSION={json.dumps(version)}")


def product_code(name, version):
    return f"{{{_guid(name, version)}}}"


def msi(name, version, *, files=None, service=None, properties=None, sql=()):
    r"""An MSI that replaces older versions of `name`, and fills C:\Program Files\NAME.

    It holds a file VERSION and `files`, and starts a service named `service`. `properties` maps
    names to defaults; their values end up in HKLM\Software\NAME. `sql` alters its tables.
    LAB_FAIL=1 and LAB_FAIL_LATE=1 make msiexec exit with 1603, and LAB_REBOOT=1 with 3010.
    """
    require("msi")
    files = {"VERSION": version, **(files or {})}
    if service:
        files = {"service.exe": service_exe(), **files}
    with tempfile.TemporaryDirectory(prefix="orch-lab-") as folder:
        for index, content in enumerate(files.values()):
            data = content.encode() if isinstance(content, str) else content
            Path(folder, f"f{index}").write_bytes(data)
        Path(folder, "a.wxs").write_text(_source(name, version, files, service, properties or {}))
        call("wixl", "-a", "x64", "-o", "a.msi", "a.wxs", cwd=folder)
        queries = [word for query in [*FORCED_OUTCOMES, *sql] for word in ("-q", query)]
        call("msibuild", "a.msi", *queries, cwd=folder)
        return Path(folder, "a.msi").read_bytes()


def _source(name, version, files, service, properties):
    parts = [
        f'<File Id="f{i}" Source="f{i}" Name={quoteattr(file)} KeyPath="{"no" if i else "yes"}"/>'
        for i, file in enumerate(files)
    ]
    if service:
        named = f"Name={quoteattr(service)}"
        parts += [
            f'<ServiceInstall Id="s" {named} Type="ownProcess" Start="auto"',
            ' ErrorControl="normal"/>',
            f'<ServiceControl Id="c" {named} Start="install" Stop="both" Remove="uninstall"',
            ' Wait="yes"/>',
        ]
    where = quoteattr(f"Software\\{name}")
    defaults = ""
    for key, value in properties.items():
        parts.append(
            f'<RegistryValue Root="HKLM" Key={where} Name="{key}" Type="string" Value="[{key}]"/>'
        )
        defaults += f'<Property Id="{key}" Value={quoteattr(value)}/>' if value else ""
    return f"""<Wix xmlns="http://schemas.microsoft.com/wix/2006/wi">
<Product Id="{_guid(name, version)}" Name={quoteattr(name)} Version="{version}" Language="1033"
  Manufacturer="Lab" UpgradeCode="{_guid(name)}">
<Package InstallerVersion="500" Compressed="yes" InstallScope="perMachine"/>
<Media Id="1" Cabinet="a.cab" EmbedCab="yes"/>
<MajorUpgrade DowngradeErrorMessage="A newer version is installed."/>{defaults}
<Directory Id="TARGETDIR" Name="SourceDir"><Directory Id="ProgramFiles64Folder">
<Directory Id="INSTALLDIR" Name={quoteattr(name)}>
<Component Id="Main" Guid="{_guid(name, "Main")}" Win64="yes">{"".join(parts)}</Component>
</Directory></Directory></Directory>
<Feature Id="All" Level="1"><ComponentRef Id="Main"/></Feature></Product></Wix>"""


def _guid(*names):
    return str(uuid.uuid5(uuid.NAMESPACE_OID, repr(names))).upper()


@functools.cache
def program(source, *flags):
    require("msi")
    with tempfile.TemporaryDirectory(prefix="orch-lab-") as folder:
        compile_program(source, Path(folder, "a.exe"), *flags)
        return Path(folder, "a.exe").read_bytes()
