import re

import pytest

from tests.runs import Runs

KEY = r'"HKLM\System\CurrentControlSet\Control\Session Manager\Environment"'
FOUND = {"A": "x;Y;z", "B": "x;y;z;", "C": "x;y;z", "D": "x;y;z", "E": "x", "F": "x", "G": "b,a"}
MANIFEST = r"""
windows_env {
  'a=y': ;
  'A=C:\new=1': ;
  'B': value => ['z', 'w'], mergemode => prepend;
  'C=X': mergemode => append;
  'D': value => ['Y', 'missing'], ensure => absent;
  'E': ensure => absent, mergemode => clobber;
  'F': value => Sensitive('hunter22'), mergemode => clobber;
  'G': value => ['a', 'b'], separator => ',';
  'H=%A%;b': type => 'REG_EXPAND_SZ';
  'MINE=1': user => 'admin';
  'NONE=1': ensure => absent;
}
"""


def variables(host, key=KEY):
    rows = re.findall(r"(?m)^ +(\w+) +REG_(\w+) +(.*?)\r?$", host.cmd(f"reg query {key}").stdout)
    return {name: (kind, text) for name, kind, text in rows}


@pytest.mark.slow
def test_variables_converge(orch, shared_windows_host):
    host, run = shared_windows_host, Runs(orch, shared_windows_host)
    adding = (
        f'reg add {KEY} /v {name} /t REG_EXPAND_SZ /d "{text}" /f' for name, text in FOUND.items()
    )
    host.cmd(" & ".join(adding))

    assert len(run(MANIFEST, "--noop").having("noop")) == 9
    report = run(MANIFEST)

    assert len(report.having("changed")) == 9
    assert "hunter22" not in repr(report)
    assert {name: found for name, found in variables(host).items() if len(name) == 1} == {
        "A": ("EXPAND_SZ", r"x;Y;z;C:\new=1"),
        "B": ("EXPAND_SZ", "z;w;x;y"),
        "C": ("EXPAND_SZ", "y;z;X"),
        "D": ("EXPAND_SZ", "x;z"),
        "F": ("SZ", "hunter22"),
        "G": ("EXPAND_SZ", "a,b"),
        "H": ("EXPAND_SZ", "%A%;b"),
    }
    assert variables(host, r"HKCU\Environment")["MINE"] == ("SZ", "1")
    assert run(MANIFEST).statuses == {}


@pytest.mark.slow
def test_the_path_keeps_leading_to_powershell(orch, shared_windows_host):
    code = r"""windows_env { 'PATH=C:\tools': mergemode => clobber; 'A=1': user => 'nobody' }"""
    report = Runs(orch, shared_windows_host)(code, code=1)
    assert "--allow-lockout" in report.message(r"Windows_env[PATH=C:\tools]")
    assert report.message("Windows_env[A=1]") == "there is no account 'nobody'"
