# Puppet's public packages, or Puppet Core when a Forge API key is given as the password.
format: 1
name: puppet
family: puppet
major: '8'

linux:
  package: puppet-agent
  # Older distributions call theirs `puppet`.
  replaces: [openvox-agent, puppet]
  servers: [puppetserver, puppetdb, pe-puppetserver, pe-puppetdb, openvox-server, openvoxdb,
            puppet-master, puppet-master-passenger, puppet-server]
  services: [puppet, pxp-agent]
  preserve: [/etc/puppetlabs/puppet/puppet.conf, /etc/puppetlabs/puppet/ssl]
  version_command: /opt/puppetlabs/bin/puppet --version
  repository_id: puppet{major}
  rpm:
    url: https://yum.puppet.com/puppet{major}/{os}/{release}/$basearch
    keys: &keys
      # The copy without an expiry date. The one that expired has the same fingerprint.
      - source: https://apt.puppet.com/DEB-GPG-KEY-future
        fingerprint: &fingerprint D6811ED3ADEEB8441AF5AA8F4528B6CD9E61EF26
  apt:
    url: https://apt.puppet.com
    suite: '{codename}'
    component: puppet{major}
    keys: *keys
  retire:
    keep: [puppet-tools]
    ids: [puppet, 'puppet[0-9]*', pc_repo, puppet_enterprise, 'puppetlabs-*', 'openvox[0-9]*']
    files: [puppet, puppet-release, 'puppet[0-9]*', pc_repo, puppet_enterprise, 'puppetlabs-*',
            'openvox[0-9]*']
    urls:
      - '*://yum.puppet.com/puppet[0-9/]*'
      - '*://yum.puppetlabs.com/puppet[0-9/]*'
      - '*://apt.puppet.com*'
      - '*://apt.puppetlabs.com*'
      - '*-puppetcore.puppet.com*'
      - '*://yum.voxpupuli.org/openvox*'
      - '*://apt.voxpupuli.org*'

windows:
  url: https://downloads.puppet.com/windows/puppet{major}/puppet-agent-{version}-{arch}.msi
  latest_url: https://downloads.puppet.com/windows/puppet{major}/puppet-agent-{arch}-latest.msi
  signer: Puppet
  display_name: Puppet Agent*
  replaces: [OpenVox Agent*]
  upgrade_code: 2AD3D11C-61B3-4710-B106-B4FDEC5FA358
  services: [puppet, pxp-agent]
  preserve: ['%ProgramData%\PuppetLabs\puppet\etc\puppet.conf']

authenticated:
  username: forge-key
  rpm:
    url: https://yum-puppetcore.puppet.com/puppet{major}/{os}/{release}/$basearch
    keys: &core_keys
      - source: https://yum-puppetcore.puppet.com/public/RPM-GPG-KEY-puppet
        fingerprint: *fingerprint
  apt:
    url: https://apt-puppetcore.puppet.com
    suite: '{codename}'
    component: puppet{major}
    keys: *core_keys
  windows_url: https://artifacts-puppetcore.puppet.com/v1/download?type=native&version={version}&os_name=windows&os_version={release}&os_arch={arch}&fips={fips}
