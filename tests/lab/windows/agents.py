"""Agents to upgrade. agent.c says how they act, and needs the folder C:\\lab."""

import functools
import json

from tests.lab.windows.installers import msi, product_code, program

PUPPET = "Puppet Agent (64-bit)"
OPENVOX = "OpenVox Agent (64-bit)"
UPGRADE_CODE = "{2AD3D11C-61B3-4710-B106-B4FDEC5FA358}"
CONFIGURE = (
    '"[INSTALLDIR]service.exe" configure "[PUPPET_AGENT_ENVIRONMENT]" "[PUPPET_AGENT_STARTUP_MODE]"'
    ' "[PUPPET_SERVER]"'
)
DEFERRED_PROGRAM = 1024 + 34


def agent_exe(version):
    return program("agent.c", f"-DVERSION={json.dumps(version)}")


def recorder_exe(log, code):
    return program("recorder.c", f"-DLOG={json.dumps(log)}", f"-DCODE={code}")


@functools.cache
def agent_msi(version, name=PUPPET):
    """Like the vendors': it replaces any version of either, and brings back what it remembers."""
    sql = [
        f"UPDATE Property SET Value='{name}' WHERE Property='ProductName'",
        f"UPDATE Property SET Value='{product_code(name, version)}' WHERE Property='ProductCode'",
        f"UPDATE Property SET Value='{UPGRADE_CODE}' WHERE Property='UpgradeCode'",
        "DELETE FROM Upgrade",
        "INSERT INTO Upgrade (UpgradeCode,VersionMin,VersionMax,Attributes,ActionProperty)"
        f" VALUES ('{UPGRADE_CODE}','0.0.0','127.0.0',256,'WIX_UPGRADE_DETECTED')",
        "INSERT INTO CustomAction (Action,Type,Source,Target)"
        f" VALUES ('Configure',{DEFERRED_PROGRAM},'INSTALLDIR','{CONFIGURE}')",
        "INSERT INTO InstallExecuteSequence (Action,Condition,Sequence)"
        " VALUES ('Configure','NOT REMOVE',5100)",
    ]
    files = {"service.exe": agent_exe(version)}
    return msi(PUPPET, version, files=files, service="puppet", sql=sql)
