import pytest

FOLDER = "/etc/yum.repos.d"
SETUP = f"""
rm -rf {FOLDER}; mkdir {FOLDER}
printf '[a]\\nname=A\\nenabled=1\\nother=kept\\n\\n[b]\\nenabled=0\\n' >{FOLDER}/vendor.repo
"""
# The order of a section's settings, the gaps and the spelling of truth mean nothing.
STATE = f"""
awk '/^\\[/ {{ section = $0 }} NF {{ print FILENAME, section, $0 }}' {FOLDER}/* |
  sed 's/=True$/=1/; s/=False$/=0/' | sort
"""
CASES = {
    "as nginx declares it": """'n':
        baseurl => 'https://example.test/el/9/$basearch/', descr => 'nginx repo', enabled => '1',
        gpgcheck => '1', priority => '1', gpgkey => 'https://example.test/a file:///b',
        module_hotfixes => '1', sslcacert => '/etc/ca.crt', proxy => absent""",
    "edit": "'a': enabled => 0, descr => absent, exclude => 'kernel* a;b', metadata_expire => '6h'",
    "remove one of two": "'a': ensure => absent",
    "remove both": "['a', 'b']: ensure => absent",
    "empty values": "'a': gpgkey => '', exclude => ''",
}


@pytest.mark.parametrize("body", CASES.values(), ids=CASES)
def test_as_puppet(twins, body):
    twins(f"yumrepo {{ {body} }}", setup=SETUP, state=STATE, code=2)
